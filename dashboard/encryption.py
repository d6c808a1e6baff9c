"""Sessions rest encrypted."""

from typing import Any

from django.core.signing import JSONSerializer

from core.encryption import cipher


class SessionSerializer(JSONSerializer):
    """A session holds a password link's token, or an authenticator app's secret, while its form is filled in."""

    def dumps(self, obj: Any) -> bytes:
        return cipher("session").encrypt(super().dumps(obj))

    def loads(self, data: bytes) -> Any:
        is_plain = data.startswith(b"{")  # as version 0.1.0 stored it
        return super().loads(data if is_plain else cipher("session").decrypt(data))
