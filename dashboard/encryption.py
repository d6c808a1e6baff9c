"""Encrypts the secrets that must be read again, and so cannot be hashed. The keys derive from the site's secret."""

from base64 import urlsafe_b64encode
from typing import Any

from cryptography.fernet import Fernet
from django.core.signing import JSONSerializer
from django.utils.crypto import salted_hmac


def cipher(purpose: str, further_secret: str = "") -> Fernet:
    return Fernet(urlsafe_b64encode(salted_hmac(purpose, further_secret, algorithm="sha256").digest()))


class SessionSerializer(JSONSerializer):
    """A session holds a password link's token, or an authenticator app's secret, while its form is filled in."""

    def dumps(self, obj: Any) -> bytes:
        return cipher("session").encrypt(super().dumps(obj))

    def loads(self, data: bytes) -> Any:
        is_plain = data.startswith(b"{")  # as version 0.1.0 stored it
        return super().loads(data if is_plain else cipher("session").decrypt(data))
