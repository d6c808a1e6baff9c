"""What core's own tables hold about people. See `core.personal_data`."""

from django.utils.translation import gettext_lazy as _

from core.models import Channel, DiskReading, Heartbeat, Message, Wakeup
from core.personal_data import LoginTable, declare, holds_none

holds_none(DiskReading, Heartbeat, Wakeup)


@declare(Message)
class Messages(LoginTable):
    title = _("Messages to their login")
    sheet_name = "messages"
    columns = ["created", "kind", "transport", "address", "sent"]


@declare(Channel)
class Channels(LoginTable):
    title = _("Ways to reach their login")
    sheet_name = "channels"
    columns = ["created", "transport", "name", "least_severity"]
    free_text = ["name"]
