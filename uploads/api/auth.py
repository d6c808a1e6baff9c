from django.contrib.auth.models import AnonymousUser
from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.request import Request

from fleet.keys import hash_key
from fleet.models import Device


class Bearer(BaseAuthentication):
    def key(self, request: Request) -> str:
        """The word Bearer is optional, since some apps send the key just as it was typed."""
        words = request.headers.get("Authorization", "").split()
        return words[-1] if words else ""

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class DeviceKey(Bearer):
    def authenticate(self, request: Request) -> tuple[AnonymousUser, Device]:
        if not (key := self.key(request)):
            raise AuthenticationFailed("No device key: send the header Authorization: Bearer KEY.")
        if not (device := Device.objects.filter(key_hash=hash_key(key)).first()):
            raise AuthenticationFailed("The device key is wrong or has been revoked.")
        return AnonymousUser(), device


class DeviceKeyOrQuery(DeviceKey):
    """For apps whose only setting is an address."""

    def key(self, request: Request) -> str:
        return request.query_params.get("token") or super().key(request)
