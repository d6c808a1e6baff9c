from django.conf import settings
from django.utils.translation import gettext as _

from core import outbox
from core.models import Message
from timelines.alerts.wording import explanation, who
from timelines.models.alerts import Alert


@outbox.kind("emergency")
def emergency(message: Message) -> outbox.Letter | None:
    """It names who and when. The place stays on the site, behind a login."""
    alert = Alert.objects.unanswered().filter(pk=message.details["alert_id"]).first()
    if not alert or not message.user or not message.user.is_active:
        return None
    return outbox.Letter(
        subject=f"{alert.get_kind_display()}: {who(alert)}",
        body=f"{explanation(alert)} {_('Nobody has taken it yet.')}",
        link=settings.SITE_URL + alert.get_absolute_url(),
    )
