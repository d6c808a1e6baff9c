"""The ways in which a message can leave. Each raises an Outage if a later try may succeed, and else a Refusal."""

from collections.abc import Callable

from core.models import Channel, Message
from core.outbox.letter import Letter
from core.outbox.transports import mail, messengers, push, webhook

TRANSPORTS: dict[str, Callable[[Message, Letter], None]] = {
    Channel.Transport.EMAIL: mail.deliver,
    Channel.Transport.PUSH: push.deliver,
    Channel.Transport.APPRISE: messengers.deliver,
    Channel.Transport.WEBHOOK: webhook.deliver,
}
