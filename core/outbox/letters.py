from django.conf import settings
from django.utils.translation import gettext as _

from core.models import Message
from core.outbox.letter import Letter
from core.outbox.sending import kind


@kind("event")
def event(message: Message) -> Letter:
    return Letter("", "", event=message.details["type"], facts=message.details["data"])


@kind("test")
def test(message: Message) -> Letter:
    return Letter(_("Broomline: a test"), _("This channel works."), link=settings.SITE_URL, event="test")
