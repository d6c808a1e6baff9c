"""Other people's apps and servers, each answered in the way that it needs."""

from contextlib import suppress
from datetime import timedelta
from typing import Any
from urllib.parse import parse_qsl

from django.http import HttpResponse
from django.utils import timezone
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.request import Request
from rest_framework.response import Response

from core.bulk import RowValues
from core.commits import group_commit
from core.errors import Refusal
from fleet.models import Device
from recognition.formats.devices.sensor_logger import read_push
from recognition.signal.recording import Recording
from uploads import feeds, fragments, intake, samples
from uploads.api.auth import DeviceKeyOrPassword, DeviceKeyOrQuery, ForwarderKey, device_with_key
from uploads.api.base import DeviceView, SenderView, accept
from uploads.api.bodies import parse_body, parse_json, short_message
from uploads.api.contact import check_rate, note_contact, note_streaming
from uploads.api.errors import ERRORS
from uploads.errors import TooMuch
from uploads.feeds import Delivery
from uploads.intake import Cause
from uploads.models import Forwarder

CONTACT_NOTED_EVERY = timedelta(seconds=10)  # all of a server's devices would queue for its row


class SensorLoggerReceipt(serializers.Serializer[Any]):
    samples = serializers.IntegerField(help_text="How many samples of the watch's motion the message held.")


class TraccarReceipt(serializers.Serializer[Any]):
    positions = serializers.IntegerField(help_text="How many are on disk.")


class TraccarServerReceipt(TraccarReceipt):
    warning = serializers.CharField(required=False, help_text="Why the message was refused. Do not send it again.")


class SensorLoggerView(DeviceView):
    authentication_classes = [DeviceKeyOrQuery]
    receipt = SensorLoggerReceipt()  # made once: a site takes hundreds of messages a second

    @extend_schema(
        summary="Take the Sensor Logger app's HTTP push",
        description="The device key may also be given as `?token=KEY`.",
        request=OpenApiTypes.OBJECT,
        responses={200: SensorLoggerReceipt, **ERRORS, (499, "text/plain"): OpenApiTypes.STR},
    )
    def post(self, request: Request) -> HttpResponse:
        check_rate(self.device)
        session_name, delivery, motion = parse_body(request, _read_push)
        rows = fragments.rows_of(self.device, session_name, motion) if isinstance(motion, Recording) else []
        _store_push(self.device, delivery, rows)
        if isinstance(motion, Refusal):
            intake.note_refusal(self.device, Cause.NO_WATCH_DATA, str(motion))
            return HttpResponse(str(motion), "text/plain; charset=utf-8", 499)  # the app shows it to the wearer
        return Response(self.receipt.to_representation({"samples": len(motion or ())}))


@group_commit
def _store_push(device: Device, delivery: Delivery, fragment_rows: list[RowValues]) -> None:
    """Most messages take one statement. A transaction round it would triple the trips to PostgreSQL."""
    fragments.keep(fragment_rows)
    kept = intake.store_positions(device, delivery)
    is_useful = kept.positions > 0 if device.is_tracker else bool(fragment_rows)
    if is_useful:
        note_streaming(device)
    else:
        note_contact(device)


def _read_push(body: bytes) -> tuple[str, Delivery, Recording | Refusal | None]:
    """The session's name, the positions, and the watch's motion or why it cannot be used."""
    message = parse_json(body)
    session_name = str(message.get("sessionId", ""))
    delivery = feeds.read_sensor_logger(message)
    try:
        if recording := read_push(message):
            samples.check_times(recording)
            samples.check_span(recording)
    except Refusal as refusal:
        return session_name, delivery, Refusal(str(refusal))  # without the traceback, which holds the whole message
    return session_name, delivery, recording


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
