from django.conf import settings
from django.utils.formats import time_format
from django.utils.translation import gettext as _

from core import outbox
from core.models import Message
from timelines.alerts.wording import doubt_about_caller, explanation, who
from timelines.models.alerts import Alert


@outbox.kind("emergency")
def emergency(message: Message) -> outbox.Letter | None:
    """It names who and when. The place stays on the site, behind a login."""
    alert = Alert.objects.unanswered().filter(pk=message.details["alert_id"]).first()
    if not alert or not message.user or not message.user.is_active:
        return None
    sentences = [explanation(alert)]
    if alert.emergency.calls > 1:  # the first call may be an old one, which somebody left open
        latest = {"calls": alert.emergency.calls, "time": time_format(alert.emergency.last_at.astimezone(alert.zone))}
        sentences.append(_("Reported %(calls)s times, last at %(time)s.") % latest)
    if next_wearer := alert.emergency.next_wearer():
        sentences.append(doubt_about_caller(next_wearer))
    sentences.append(_("Nobody has taken it yet."))
    return outbox.Letter(
        subject=f"{alert.get_kind_display()}: {who(alert)}",
        body=" ".join(sentences),
        link=settings.SITE_URL + alert.get_absolute_url(),
    )
