from django.conf import settings
from django.urls import reverse
from django.utils.translation import gettext as _

from core import outbox
from core.models import Message
from dashboard.operations.disk import disk


@outbox.kind("disk")
def disk_warning(message: Message) -> outbox.Letter | None:
    if not (warning := disk().warning):
        return None
    advice = _("Add space, or keep raw samples for less time. On a full disk, watches cannot hand over samples.")
    subject = _("Broomline's disk is running out")
    return outbox.Letter(subject, f"{warning}\n\n{advice}", link=settings.SITE_URL + reverse("system"))
