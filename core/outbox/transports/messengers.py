"""SMS gateways, Telegram, WeCom, DingTalk, Feishu and the rest, through Apprise."""

import logging

from django.utils.translation import gettext as _

from core.errors import Outage, Refusal
from core.models import Message
from core.outbox.letter import Letter
from core.outbox.transports.http import TIMEOUT_S

# Apprise's log quotes addresses, which hold the service's secret, so no handler may get it.
logging.getLogger("apprise").addFilter(lambda record: False)
logging.getLogger("apprise").propagate = False  # the filter does not reach its plugins' own loggers


def service_name(url: str) -> str:
    """The name of the service that an Apprise address is for. Refuses one that Apprise cannot read."""
    from apprise import Apprise  # heavy, and seldom needed in the web process

    service = Apprise.instantiate(url, suppress_exceptions=True)
    if service is None:
        raise Refusal(_("Apprise cannot read that address. It looks like tgram://BOT_TOKEN/CHAT_ID."))
    return str(service.service_name)


def deliver(message: Message, letter: Letter) -> None:
    from apprise import Apprise, NotifyFormat, NotifyType

    assert message.channel
    services = Apprise()
    services.add(message.channel.secrets["url"])
    delivered = services.notify(
        title=_without_mentions(letter.subject_line),
        body=f"{_without_mentions(letter.short_body)}\n{letter.link}".strip(),
        body_format=NotifyFormat.TEXT,  # Apprise escapes it for the services that read markup
        notify_type=NotifyType.FAILURE if message.urgent else NotifyType.INFO,
        timeout=TIMEOUT_S,
    )
    if not delivered:  # Apprise does not tell a refusal from a failure
        raise Outage(_("The service did not accept it, or did not answer."))


def _without_mentions(text: str) -> str:
    """Chat services read @everyone as a command, even in plain text."""
    return text.replace("@", "\N{FULLWIDTH COMMERCIAL AT}")
