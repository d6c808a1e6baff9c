"""Broomline's own API for devices."""

from typing import Any

from django.db import transaction
from django.utils import timezone
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from core.commits import group_commit
from core.errors import Refusal
from uploads import feeds, intake, pairing, positions, samples
from uploads.api.base import DeviceView, SenderView, accept
from uploads.api.bodies import parse_body, parse_json, short_message
from uploads.api.contact import check_rate, note_contact
from uploads.api.errors import ERRORS, IsTracker, PositionsOff
from uploads.api.forms import Details, JsonUpload, PositionList, ReportedEvent, read_upload
from uploads.feeds import Delivery
from uploads.models import Upload, WatchSession


class Receipt(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    bad_clock = serializers.BooleanField(help_text="The samples are kept, but out of timelines until an admin acts.")
    warning = serializers.CharField(required=False, help_text="Why positions or events in it were not kept.")
    positions = serializers.BooleanField(
        required=False, help_text="With `with_settings`: whether the site collects them."
    )


class PositionsReceipt(serializers.Serializer[Any]):
    positions = serializers.IntegerField(help_text="How many are on disk.")
    warning = serializers.CharField(required=False, help_text="Why the others were skipped. Do not send them again.")


class EventReceipt(serializers.Serializer[Any]):
    id = serializers.IntegerField()


class Pairing(serializers.Serializer[Any]):
    code = serializers.CharField(max_length=40, help_text="As on the card. Case, dashes and spaces do not matter.")
    for_movement = serializers.BooleanField(default=False, help_text="Refuse a tracker's code, and leave it unspent.")


class Paired(serializers.Serializer[Any]):
    key = serializers.CharField()
    serial = serializers.CharField()
    is_tracker = serializers.BooleanField(help_text="Only its positions and events count.")
    positions = serializers.BooleanField(help_text="Whether the site collects positions.")


class UploadView(DeviceView):
    @extend_schema(
        summary="Hand over samples",
        description="Any form may be gzipped. CSV and binary bodies take their details from the query string.",
        parameters=[Details(partial=True), OpenApiParameter("with_settings", bool)],
        request={
            "application/json": JsonUpload,
            "text/csv": OpenApiTypes.STR,
            "application/octet-stream": OpenApiTypes.BINARY,
        },
        responses={201: Receipt, **ERRORS},
    )
    def post(self, request: Request) -> Response:
        check_rate(self.device)
        arrived = timezone.now()
        delivery = Delivery()
        try:
            details, recording, data = read_upload(request, delivery)
        finally:
            intake.store_events(self.device, delivery)
        clock_error = details["sent"] - arrived if details.get("sent") else None
        clock_is_off = clock_error is not None and abs(clock_error) > samples.LARGEST_CLOCK_ERROR
        suspect = clock_is_off or samples.is_too_old_to_be_sent(recording)

        @group_commit
        @transaction.atomic
        def register(written: Upload) -> tuple[Upload, intake.Kept]:
            note_contact(self.device, details.get("battery"), clock_error, useful=True)  # which holds the device
            upload = samples.register(written, details["session"], recording, clock_is_suspect=suspect)
            if clock_error and clock_is_off:
                WatchSession.objects.filter(pk=upload.session_id).update(clock_error_s=clock_error.total_seconds())
            return upload, intake.store_positions(self.device, delivery, beside=upload)

        upload, kept = register(samples.write(self.device.pk, recording, data))
        receipt = {"id": upload.pk, "bad_clock": upload.bad_clock, **_warning(kept)}
        if request.query_params.get("with_settings") == "true":
            receipt["positions"] = positions.collected()
        return Response(Receipt(receipt).data, status=201)


class PositionsView(DeviceView):
    @extend_schema(
        summary="Hand over positions",
        description="In any order, and as often as needed. A position that cannot be used is skipped.",
        request={"application/json": PositionList},
        responses={201: PositionsReceipt, **ERRORS},
    )
    def post(self, request: Request) -> Response:
        check_rate(self.device)  # before a large body is parsed
        kept = accept(self.device, parse_body(request, _read_positions))
        if kept.warning == intake.POSITIONS_OFF:
            raise PositionsOff(kept.warning)
        if kept.warning and not kept.positions:
            raise Refusal(kept.warning)
        return Response(PositionsReceipt({"positions": kept.positions, **_warning(kept)}).data, status=201)


class EventsView(DeviceView):
    @extend_schema(
        summary="Call for help, or report a fall",
        description="It is taken whatever its time and place say, and is never told to wait.",
        request={"application/json": ReportedEvent},
        responses={201: EventReceipt, **ERRORS},
    )
    def post(self, request: Request) -> Response:
        delivery = feeds.read_own_event(parse_body(request, parse_json))
        [event] = intake.store_events(self.device, delivery)
        note_contact(self.device, requests=0)
        return Response(EventReceipt({"id": event.pk}).data, status=201)


class PairView(SenderView):
    authentication_classes = []

    @extend_schema(
        summary="Exchange a pairing code for the device's key",
        description="The device's earlier key stops working. If the answer is lost, ask again within 10 minutes.",
        request={"application/json": Pairing},
        responses={201: Paired, **ERRORS},
    )
    def post(self, request: Request) -> Response:
        asked = Pairing(data=parse_json(short_message(request)))
        asked.is_valid(raise_exception=True)
        try:
            device, key = pairing.redeem(**asked.validated_data)
        except pairing.TrackersCode as refusal:
            raise IsTracker(str(refusal)) from None
        paired = {
            "key": key,
            "serial": device.serial,
            "is_tracker": device.is_tracker,
            "positions": positions.collected(),
        }
        return Response(Paired(paired).data, status=201)


def _read_positions(body: bytes) -> Delivery:
    message = parse_json(body)
    if not isinstance(message.get("positions"), list):
        raise Refusal('positions: Give a list, each {"time", "lat", "lon", "accuracy_m"}.')
    delivery = Delivery()
    feeds.read_own(message, delivery)
    return delivery


def _warning(kept: intake.Kept) -> dict[str, str]:
    return {"warning": kept.warning} if kept.warning else {}
