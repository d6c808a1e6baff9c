from contextlib import suppress
from typing import Any

from django.db import DatabaseError, transaction
from django.http import HttpResponse
from django.utils import timezone
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from core.errors import Refusal
from fleet.models import Device
from recognition.formats import read_push
from recognition.signal.recording import Recording
from uploads import fragments, samples
from uploads.api.auth import Bearer, DeviceKey, DeviceKeyOrQuery
from uploads.api.bodies import discard_body, parse_body, parse_json
from uploads.api.contact import check_rate, note_contact
from uploads.api.errors import Problem
from uploads.api.forms import Details, JsonUpload, read_upload
from uploads.models import WatchSession

REFUSED = (400, 413, 415)


class Receipt(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    bad_clock = serializers.BooleanField(help_text="The samples are kept, but out of timelines until an admin acts.")


class DeviceView(APIView):
    """A device key opens these views and no others."""

    authentication_classes = [DeviceKey]
    permission_classes = []

    @property
    def device(self) -> Device:
        assert isinstance(self.request.auth, Device)
        return self.request.auth

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        check_rate(self.device)

    def handle_exception(self, exc: Exception) -> Response:
        response = super().handle_exception(exc)
        discard_body(self.request)
        if response.status_code in REFUSED and isinstance(self.request.auth, Device):
            with suppress(DatabaseError):  # the refusal is still the best answer
                note_contact(self.device)
        return response


class BearerScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class, match_subclasses, name = Bearer, True, "bearer"

    def __init__(self, target: Any) -> None:
        self.target, self.name = target, type(target).__name__

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}


class UploadView(DeviceView):
    @extend_schema(
        summary="Hand over samples",
        description="Any form may be gzipped. CSV and binary bodies take their details from the query string.",
        parameters=[Details(partial=True)],
        request={
            "application/json": JsonUpload,
            "text/csv": OpenApiTypes.STR,
            "application/octet-stream": OpenApiTypes.BINARY,
        },
        responses={201: Receipt, "4XX": Problem, 503: Problem},
    )
    def post(self, request: Request) -> Response:
        arrived = timezone.now()
        details, recording = read_upload(request)
        clock_error = details["sent"] - arrived if details.get("sent") else None
        suspect = clock_error is not None and abs(clock_error) > samples.LARGEST_CLOCK_ERROR
        written = samples.write(self.device.pk, recording)
        with transaction.atomic():  # one commit, since each waits for the disk
            note_contact(self.device, details.get("battery"), clock_error)
            upload = samples.register(
                written,
                details["session"],
                recording,
                clock_is_suspect=suspect or samples.is_too_old_to_be_sent(recording),
            )
            if suspect and clock_error:
                WatchSession.objects.filter(pk=upload.session_id).update(clock_error_s=clock_error.total_seconds())
        return Response({"id": upload.pk, "bad_clock": upload.bad_clock}, status=201)


class SensorLoggerView(DeviceView):
    authentication_classes = [DeviceKeyOrQuery]

    @extend_schema(
        summary="Take the Sensor Logger app's HTTP push",
        description="The device key may also be given as `?token=KEY`.",
        request=OpenApiTypes.OBJECT,
        responses={200: OpenApiTypes.OBJECT, (499, "text/plain"): OpenApiTypes.STR, "4XX": Problem, 503: Problem},
    )
    def post(self, request: Request) -> HttpResponse:
        try:
            session_name, recording = parse_body(request, _read_push)
        except Refusal as refusal:
            note_contact(self.device)
            return HttpResponse(str(refusal), "text/plain; charset=utf-8", 499)  # the app shows this to the wearer
        with transaction.atomic():
            note_contact(self.device)
            if recording:
                fragments.keep(self.device, session_name, recording)
        return Response({"samples": len(recording or ())})


def _read_push(body: bytes) -> tuple[str, Recording | None]:
    message = parse_json(body)
    if recording := read_push(message):
        samples.check_times(recording)
        samples.check_span(recording)
    return str(message.get("sessionId", "")), recording
