"""The Sensor Logger app's HTTP push: a message a second from every watch."""

from contextlib import suppress
from typing import Any, NamedTuple

from django.http import HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.exceptions import APIException
from rest_framework.request import Request
from rest_framework.response import Response

from core.bulk import RowValues
from core.commits import group_commit
from core.errors import Refusal
from core.scheduling import give_way
from fleet.models import Device
from recognition.formats.devices.sensor_logger import read_push
from recognition.signal.recording import Recording
from uploads import feeds, fragments, intake, samples
from uploads.api.auth import DeviceKeyOrQuery, devices_by_key
from uploads.api.base import DeviceView
from uploads.api.bodies import parse_body, parse_json
from uploads.api.contact import check_rate, note_contact, note_streaming
from uploads.api.errors import ERRORS
from uploads.feeds import Delivery
from uploads.intake import Cause

Receipt = dict[str, Any]


class SensorLoggerReceipt(serializers.Serializer[Any]):
    samples = serializers.IntegerField(help_text="How many samples of the watch's motion the message held.")


_receipt = SensorLoggerReceipt()  # made once: a site takes hundreds of messages a second


class Push(NamedTuple):
    """One message, read and ready to store."""

    device: Device
    delivery: Delivery
    fragment_rows: list[RowValues]
    samples: int
    problem: str  # why its motion cannot be used


class SensorLoggerView(DeviceView):
    authentication_classes = [DeviceKeyOrQuery]

    @extend_schema(
        summary="Take the Sensor Logger app's HTTP push",
        description="The device key may also be given as `?token=KEY`.",
        request=OpenApiTypes.OBJECT,
        responses={200: SensorLoggerReceipt, **ERRORS, (499, "text/plain"): OpenApiTypes.STR},
    )
    def post(self, request: Request) -> HttpResponse:
        push = _read(request, self.device)
        _store([push])
        if push.problem:
            intake.note_refusal(self.device, Cause.NO_WATCH_DATA, push.problem)
            return HttpResponse(push.problem, "text/plain; charset=utf-8", 499)  # the app shows it to the wearer
        return Response(_receipt.to_representation(push))


def take_together(requests: list[Request]) -> list[Receipt | None]:
    """Store many messages with one look-up of their keys and one commit of their samples, and give their receipts.

    A message that must be refused has None instead, and is left untouched for the view to refuse.
    """
    keys = [DeviceKeyOrQuery().key(request) for request in requests]
    devices = devices_by_key(keys)
    pushes = [_read_if_sound(request, devices.get(key)) for request, key in zip(requests, keys, strict=True)]
    if sound := [push for push in pushes if push]:  # even an empty commit would wait for SQLite's write lock
        _store(sound)
    return [_receipt.to_representation(push) if push else None for push in pushes]


def _read_if_sound(request: Request, device: Device | None) -> Push | None:
    if not device:
        return None
    give_way()
    with suppress(Refusal, APIException):
        push = _read(request, device)
        if not push.problem:
            return push
    return None


def _read(request: Request, device: Device) -> Push:
    check_rate(device)
    session_name, delivery, motion = parse_body(request, _parse)
    if isinstance(motion, Recording):
        return Push(device, delivery, fragments.rows_of(device, session_name, motion), len(motion), problem="")
    return Push(device, delivery, fragment_rows=[], samples=0, problem=str(motion or ""))


def _parse(body: bytes) -> tuple[str, Delivery, Recording | Refusal | None]:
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


@group_commit
def _store(pushes: list[Push]) -> None:
    """Keep the messages' samples and positions, and note that their devices were heard from.

    One transaction round it all would hold several devices at once, and could deadlock with a fleet's import.
    """
    fragments.keep([row for push in pushes for row in push.fragment_rows])
    for push in pushes:
        kept = intake.store_positions(push.device, push.delivery)
        is_useful = kept.positions > 0 if push.device.is_tracker else push.samples > 0
        if is_useful:
            note_streaming(push.device)
        else:
            note_contact(push.device)
