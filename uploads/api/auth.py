"""The places where a sender can put its key."""

from base64 import b64decode
from typing import Any

from django.contrib.auth.models import AnonymousUser
from django.db.models import QuerySet
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.request import Request

from core import prepared
from fleet.keys import hash_key
from fleet.models import Device
from uploads.models import Forwarder


def _senders() -> QuerySet[Device]:
    """The devices, with the fields that every request needs."""
    return Device.objects.only("key_hash", "serial", "is_tracker", "allowance_used_until", "last_useful")


@prepared.select
def _devices_with(key_hash: str) -> QuerySet[Device]:
    return _senders().filter(key_hash=key_hash)


def devices_by_key(keys: list[str]) -> dict[str, Device]:
    """The device of each key that is right."""
    keys_by_hash: dict[str | None, str] = {hash_key(key): key for key in keys if key}
    return {keys_by_hash[device.key_hash]: device for device in _senders().filter(key_hash__in=keys_by_hash)}


def device_with_key(key: str) -> Device:
    if not key:
        raise AuthenticationFailed("No device key: send the header Authorization: Bearer KEY.")
    for device in _devices_with(hash_key(key)):
        return device
    raise AuthenticationFailed("The device key is wrong or has been revoked.")


class Bearer(BaseAuthentication):
    def key(self, request: Request) -> str:
        """The word Bearer is optional, since some apps send the key just as it was typed."""
        words = request.headers.get("Authorization", "").split()
        return words[-1] if words else ""

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class BearerScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    """Describes each kind of key in the OpenAPI schema, under the name of its class."""

    target_class = Bearer
    match_subclasses = True
    name = "bearer"

    def __init__(self, target: Any) -> None:
        self.target = target
        self.name = type(target).__name__

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}


class DeviceKey(Bearer):
    def authenticate(self, request: Request) -> tuple[AnonymousUser, Device]:
        return AnonymousUser(), device_with_key(self.key(request))


class DeviceKeyOrQuery(DeviceKey):
    """For apps whose only setting is an address."""

    def key(self, request: Request) -> str:
        return request.query_params.get("token") or super().key(request)


class DeviceKeyOrPassword(DeviceKeyOrQuery):
    """For apps that log in with HTTP Basic. The user name does not matter."""

    def key(self, request: Request) -> str:
        scheme, _, credentials = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() != "basic" or "token" in request.query_params:
            return super().key(request)
        try:
            return b64decode(credentials).decode().partition(":")[2]
        except ValueError:
            return ""


class ForwarderKey(Bearer):
    def authenticate(self, request: Request) -> tuple[AnonymousUser, Forwarder]:
        if not (forwarder := Forwarder.objects.filter(key_hash=hash_key(self.key(request))).first()):
            raise AuthenticationFailed("Send a tracking server's key, in the header Authorization: Bearer KEY.")
        return AnonymousUser(), forwarder
