"""Sending by the channels that people and admins have set up."""

from typing import Any

from django.conf import settings

from core.models import Channel
from core.outbox.sending import Recipient, send

Transport = Channel.Transport


def by_channel(channel: Channel, language: str) -> Recipient:
    return Recipient(channel.transport, f"channel {channel.pk}", language, channel.user_id, channel.pk)


def webhooks_for(event: str) -> list[Channel]:
    return [channel for channel in Channel.objects.filter(transport=Transport.WEBHOOK) if event in channel.events]


def announce(event: str, *, topic: str, **data: Any) -> None:
    """Tell the webhooks that want this event, once for each topic. `data` is sent as it is, so it holds no names."""
    recipients = [by_channel(channel, settings.LANGUAGE_CODE) for channel in webhooks_for(event)]
    send("event", recipients, topic=f"{event} {topic}", type=event, data=data)
