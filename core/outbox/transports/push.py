"""Web Push (RFC 8030), encrypted for the browser (RFC 8291) and signed by the site (RFC 8292)."""

import re
from base64 import urlsafe_b64encode
from datetime import timedelta
from http import HTTPStatus
from typing import Any
from urllib.parse import urlsplit

import http_ece
import orjson
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from django.conf import settings
from django.utils import timezone
from django.utils.http import urlsafe_base64_decode
from django.utils.translation import gettext as _

from core.encryption import derived_key
from core.errors import Refusal
from core.models import Channel, Message
from core.outbox.letter import Letter
from core.outbox.transports import http

# A browser chooses its own push address, so the site calls only those of Chrome, Firefox, Edge and Safari.
PUSH_SERVICES = re.compile(
    r"https://(fcm\.googleapis\.com|jmt17\.google\.com|updates\.push\.services\.mozilla\.com"
    r"|[a-z0-9-]+\.notify\.windows\.com|web\.push\.apple\.com)/[!-~]{1,2000}"
)
KEPT_FOR = timedelta(hours=12)  # by the push service, for a phone that is off
LONGEST_BODY = 500  # characters; a push message holds 4 KB


def public_key() -> str:
    """What a browser needs to subscribe to this site."""
    point = _private_key().public_key().public_bytes(Encoding.X962, PublicFormat.UncompressedPoint)
    return urlsafe_b64encode(point).decode().rstrip("=")


def check_subscription(subscription: dict[str, Any]) -> None:
    """Refuse a browser's subscription that has an unknown address, or keys that nothing can be encrypted for."""
    if not PUSH_SERVICES.fullmatch(subscription["endpoint"]):
        raise Refusal(_("This browser uses a push service that the site does not know."))
    try:
        _encrypted(subscription, b"test")
    except Exception:  # base64, the curve and http_ece each have errors of their own
        raise Refusal(_("This browser's keys cannot be used.")) from None


def deliver(message: Message, letter: Letter) -> None:
    from py_vapid import Vapid

    assert message.channel
    subscription = message.channel.secrets
    notification = {
        "title": letter.subject_line,
        "body": letter.short_body[:LONGEST_BODY],
        "link": letter.link,
        "urgent": message.urgent,
    }
    claims = {
        "aud": f"https://{urlsplit(subscription['endpoint']).netloc}",
        "sub": f"mailto:{settings.DEFAULT_FROM_EMAIL.rpartition('<')[2].rstrip('>')}",
        "exp": int((timezone.now() + KEPT_FOR).timestamp()),
    }
    headers = Vapid(_private_key(), conf={"no-strict": True}).sign(claims) | {
        "Content-Encoding": "aes128gcm",
        "TTL": str(int(KEPT_FOR.total_seconds())),
        "Urgency": "high" if message.urgent else "normal",
    }
    status = http.post(subscription["endpoint"], _encrypted(subscription, orjson.dumps(notification)), headers)
    if status in (HTTPStatus.NOT_FOUND, HTTPStatus.GONE):
        # Nobody may count on it from now on.
        Channel.objects.filter(pk=message.channel.pk).update(least_severity=Channel.Wanted.NONE)
        raise Refusal(_("The browser has ended these notifications. Turn them on again there."))
    http.check(status)


def _encrypted(subscription: dict[str, Any], content: bytes) -> bytes:
    encrypted: bytes = http_ece.encrypt(
        content,
        private_key=ec.generate_private_key(ec.SECP256R1()),  # for this message alone
        dh=urlsafe_base64_decode(subscription["keys"]["p256dh"]),
        auth_secret=urlsafe_base64_decode(subscription["keys"]["auth"]),
        version="aes128gcm",
    )
    return encrypted


def _private_key() -> ec.EllipticCurvePrivateKey:
    # 31 bytes always lie below the order of the curve.
    return ec.derive_private_key(int.from_bytes(derived_key("web push")[:31]) + 1, ec.SECP256R1())
