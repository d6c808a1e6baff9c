"""Signed webhooks, by the Standard Webhooks specification (standardwebhooks.com)."""

import secrets
from base64 import b64encode

import orjson
from django.utils import timezone

from core.models import Message
from core.outbox.letter import Letter
from core.outbox.transports import http


def new_signing_secret() -> str:
    return "whsec_" + b64encode(secrets.token_bytes(32)).decode()


def deliver(message: Message, letter: Letter) -> None:
    from standardwebhooks import Webhook  # only the process that delivers needs it

    assert message.channel
    address = message.channel.secrets
    body = orjson.dumps({"type": letter.event, "timestamp": message.created, "data": dict(letter.facts)})
    now = timezone.now()
    headers = {
        "Content-Type": "application/json",
        "webhook-id": message.identity,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": Webhook(address["signing_secret"]).sign(message.identity, now, body.decode()),
    }
    http.check(http.post(address["url"], body, headers))
