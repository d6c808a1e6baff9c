from django.conf import settings
from django.urls import reverse
from django.utils.translation import ngettext

from core import outbox
from core.models import Message
from fleet.access import supervised_records
from timelines.alerts.wording import explanation
from timelines.models.alerts import Alert


@outbox.kind("alerts")
def new_alerts(message: Message) -> outbox.Letter | None:
    """Those of the alerts that are still unanswered, and still the recipient's to see."""
    if not message.user or not message.user.is_active:
        return None
    unanswered = Alert.objects.unanswered().filter(supervised_records(message.user))
    alerts = unanswered.filter(pk__in=message.details["alert_ids"]).select_related("worker__site")
    paragraphs = [
        f"{alert.worker.name} ({alert.worker.staff_number}): {alert.get_kind_display()}\n{explanation(alert)}"
        for alert in alerts.order_by("worker__sort_key", "pk")
    ]
    if not paragraphs:
        return None
    subject = ngettext("Broomline: %(count)d new alert", "Broomline: %(count)d new alerts", len(paragraphs))
    link = settings.SITE_URL + reverse("alerts")
    return outbox.Letter(subject % {"count": len(paragraphs)}, "\n\n".join(paragraphs), link=link)
