"""Other people's tracking apps and servers, each answered in the way that it needs."""

from contextlib import suppress
from datetime import timedelta
from typing import Any
from urllib.parse import parse_qsl

from django.utils import timezone
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.request import Request
from rest_framework.response import Response

from core.errors import Refusal
from fleet.models import Device
from uploads import feeds, intake
from uploads.api.auth import DeviceKeyOrPassword, DeviceKeyOrQuery, ForwarderKey, device_with_key
from uploads.api.base import DeviceView, SenderView, accept
from uploads.api.bodies import parse_json, short_message
from uploads.api.errors import ERRORS
from uploads.errors import TooMuch
from uploads.feeds import Delivery
from uploads.models import Forwarder

CONTACT_NOTED_EVERY = timedelta(seconds=10)  # all of a server's devices would queue for its row


class TraccarReceipt(serializers.Serializer[Any]):
    positions = serializers.IntegerField(help_text="How many are on disk.")


class TraccarServerReceipt(TraccarReceipt):
    warning = serializers.CharField(required=False, help_text="Why the message was refused. Do not send it again.")


class TraccarClientView(SenderView):
    """The app sends a refused position for ever, ahead of all others. So what can never be used gets a 200 too."""

    authentication_classes = []  # the key may be in the body
    receipt = TraccarReceipt()

    @extend_schema(
        summary="Take a position from the Traccar Client app, or by the OsmAnd protocol",
        description="Give the device key as the app's device identifier, or as `?token=KEY`.",
        request=OpenApiTypes.OBJECT,
        responses={200: TraccarReceipt, **ERRORS},
    )
    def post(self, request: Request) -> Response:
        values: dict[str, Any] = request.query_params.dict()
        try:
            body = short_message(request)
        except TooMuch:
            with suppress(AuthenticationFailed):  # the key may be in that body
                self._identify(request, values)
            raise
        delivery = Delivery()
        with delivery.skipping("The message"):
            if body.lstrip().startswith(b"{"):
                message = parse_json(body)
                values["id"] = message.get("device_id")
                delivery = feeds.read_traccar_json(message)
            else:
                values |= dict(parse_qsl(body.decode(errors="replace")))
                delivery = feeds.read_osmand(values)
        kept = accept(self._identify(request, values), delivery)
        return Response(self.receipt.to_representation({"positions": kept.positions}))

    def _identify(self, request: Request, values: dict[str, Any]) -> Device:
        key = DeviceKeyOrQuery().key(request) or str(values.get("id") or values.get("deviceid") or "")
        self.known_device = device_with_key(key)
        return self.known_device

    @extend_schema(exclude=True)
    def get(self, request: Request) -> Response:
        return self.post(request)

    def get_authenticate_header(self, request: Request) -> str:
        return "Bearer"


class OwnTracksView(DeviceView):
    authentication_classes = [DeviceKeyOrPassword]

    @extend_schema(
        summary="Take a position from the OwnTracks app in HTTP mode",
        description="Give the device key as the password, with any user name.",
        request=OpenApiTypes.OBJECT,
        responses={200: {"type": "array", "items": {"type": "object"}}, **ERRORS},
    )
    def post(self, request: Request) -> Response:
        delivery = Delivery()
        if body := short_message(request).strip():
            with delivery.skipping("The message"):
                delivery = feeds.read_owntracks(parse_json(body))
        accept(self.device, delivery)
        return Response([])  # the app reads this as a list of messages for itself


class TraccarServerView(SenderView):
    """The server keeps few messages for another try, so those that can never be used must not take their place."""

    authentication_classes = [ForwarderKey]
    receipt = TraccarServerReceipt()

    @extend_schema(
        summary="Take the positions and events that a Traccar server forwards",
        description="It needs a tracking server's key. A device's `uniqueId` is its serial number here.",
        request=OpenApiTypes.OBJECT,
        responses={200: TraccarServerReceipt, **ERRORS},
    )
    def post(self, request: Request) -> Response:
        assert isinstance(request.auth, Forwarder)
        forwarder = Forwarder.objects.filter(pk=request.auth.pk)
        now = timezone.now()
        try:
            serial, delivery = feeds.read_forwarded(parse_json(short_message(request)))
            serial = intake.printable(serial)
            if not (device := Device.objects.filter(serial=serial).first()):
                raise Refusal(f"No watch or tracker is enrolled with the serial number {serial[:100]}.")
            if not device.key_hash:
                raise Refusal(f"{serial} has no key, or a revoked one, so nothing is taken for it. Make it a new key.")
        except Refusal as refusal:
            forwarder.update(last_contact=now, refused_at=now, refusal=intake.printable(str(refusal)))
            return Response(self.receipt.to_representation({"positions": 0, "warning": str(refusal)}))
        self.known_device = device
        kept = accept(device, delivery)
        forwarder.exclude(last_contact__gt=now - CONTACT_NOTED_EVERY).update(last_contact=now)
        return Response(self.receipt.to_representation({"positions": kept.positions}))
