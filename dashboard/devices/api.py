"""What the pages on watches show their managers, in the API. `dashboard.fleet_api.watches` has who wears which."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from django.contrib.auth.models import User
from django.db.models import F, Q, QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from core.clock import from_micros
from dashboard.api.auth import reader_of
from dashboard.api.derived import DERIVED_PARAMETERS, DerivedPageSerializer, derived_page, id_for
from dashboard.api.lists import ListQuery, ListView, Rows, RowView, documented
from dashboard.api.samples import SamplesSerializer
from dashboard.api.serializers import JobSerializer
from dashboard.devices.assignments import gap_rows, managed_gaps
from dashboard.devices.watches import latest_uploads
from dashboard.fleet_api.watches import WatchNameSerializer
from dashboard.rollout.board import fresh_from
from fleet.access import Permission, managed_devices
from fleet.models import Device
from fleet.models.logins import Scope
from timelines.reading import readable_spans
from uploads import clocks
from uploads.api.errors import Problem
from uploads.health import LATEST_S, Health, Latest, health
from uploads.models import FileImport, Forwarder, LastRefusal, Upload, WatchSession


class RefusalSerializer(serializers.Serializer[Any]):
    at = serializers.DateTimeField()
    cause = serializers.ChoiceField(LastRefusal.Cause.values)
    reason = serializers.CharField(help_text="As the device was told.")


class WatchStateSerializer(WatchNameSerializer):
    health = serializers.ChoiceField(Health.values, help_text="As on the roll-out board.")
    last_contact = serializers.DateTimeField(allow_null=True)
    battery = serializers.IntegerField(allow_null=True, help_text="Per cent, at the last contact.")
    clock_error_s = serializers.FloatField(allow_null=True, help_text="Above 0, the watch is ahead.")
    last_refusal = RefusalSerializer(allow_null=True, help_text="Its latest request that was of no use.")


class HealthQuery(ListQuery):
    health = serializers.ChoiceField(Health.values, required=False)


class WatchStates(Rows):
    scopes = {"GET": Scope.READ_WATCHES}
    permission = Permission.MANAGE

    def visible(self, user: User) -> QuerySet[Device]:
        devices = managed_devices(user).select_related("last_refusal")
        return devices.annotate(health=health(), refused_at=F("last_refusal__at"))


@documented("watch_states", "How well each watch is sending", "For admins and managers. Each contact is a change.")
class WatchStatesView(WatchStates, ListView):
    serializer = WatchStateSerializer
    query = HealthQuery
    stamps = []
    compared = ["serial", "health", "last_contact", "battery", "clock_error_s", "refused_at"]

    def matching(self, asked: dict[str, Any]) -> Q:
        return Q(health=asked["health"]) if "health" in asked else Q()


class UploadSerializer(serializers.Serializer[Any]):
    """Once a day is packed, one row stands for consecutive uploads."""

    session = serializers.CharField(source="session.name")
    start = serializers.DateTimeField()
    end = serializers.DateTimeField()
    received = serializers.DateTimeField()
    samples = serializers.IntegerField()
    bad_clock = serializers.BooleanField()


class WatchDetailsSerializer(WatchStateSerializer):
    offset_mg = serializers.SerializerMethodField(help_text="The sensor's zero offset in x, y and z, once it is known.")
    latest_uploads = serializers.SerializerMethodField()

    def get_offset_mg(self, device: Device) -> list[int] | None:
        calibration = device.calibrations.order_by("start").last()
        return [calibration.x, calibration.y, calibration.z] if calibration else None

    @extend_schema_field(UploadSerializer(many=True))
    def get_latest_uploads(self, device: Device) -> Any:
        return UploadSerializer(latest_uploads(device), many=True).data


@documented("watch_state", "One watch's state, with its latest uploads", "For admins and managers.")
class WatchStateView(WatchStates, RowView):
    serializer = WatchDetailsSerializer

    def worker_ids(self, rows: Sequence[Device]) -> set[int]:
        """The uploads' times tell when these workers had the watch recording."""
        [device] = rows
        if not (uploads := list(latest_uploads(device))):
            return set()
        assignments = device.assignments.during(min(upload.start for upload in uploads), uploads[0].end)
        return set(assignments.values_list("worker", flat=True))


class LatestSamplesSerializer(serializers.Serializer[Any]):
    received = serializers.DateTimeField()
    rate_hz = serializers.FloatField(allow_null=True)
    gravity_g = serializers.FloatField(help_text="Near 1 if the unit is right.")
    samples = serializers.SerializerMethodField(help_text="Null while the watch's wearer is off shift.")

    @extend_schema_field(SamplesSerializer(allow_null=True))
    def get_samples(self, latest: Latest) -> Any:
        # A program that asked every few seconds would otherwise collect what the worker's `samples/` withholds.
        if _is_off_shift(self.context["device"], latest):
            return None
        return SamplesSerializer(latest.recording).data


def _is_off_shift(device: Device, latest: Latest) -> bool:
    """Whether the wearer was off shift when the samples were taken or, as the clock may be wrong, when they came."""
    for moment in from_micros(int(latest.recording.times[-1])), latest.received:
        for assignment in device.assignments.at(moment):
            if not readable_spans(None, assignment.worker, moment, moment + timedelta(seconds=1)):
                return True
    return False


class LiveTestSerializer(serializers.Serializer[Any]):
    latest = LatestSamplesSerializer(allow_null=True, help_text="Null unless samples came in the last minutes.")
    last_fix = serializers.DateTimeField(allow_null=True, help_text="The time of a position from those minutes.")
    last_event = serializers.DateTimeField(source="last_event.time", allow_null=True, help_text="A call, or a fall.")


class LiveTestView(APIView):
    scopes = {"GET": Scope.READ_SAMPLES}

    @extend_schema(
        operation_id="watch_live_test",
        summary="The live test of a watch",
        description=f"For admins and managers: the last {LATEST_S} seconds that it sent, by its own clock.",
        responses={200: LiveTestSerializer, "4XX": Problem},
    )
    def get(self, request: Request, pk: int) -> Response:
        device = get_object_or_404(managed_devices(reader_of(request, Permission.MANAGE)), pk=pk)
        return Response(LiveTestSerializer(fresh_from(request, device), context={"device": device}).data)


class WatchSessionSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    watch = WatchNameSerializer(source="device")
    name = serializers.CharField()
    from_file = serializers.BooleanField()
    start = serializers.DateTimeField(allow_null=True, help_text="Null once its samples have expired.")
    end = serializers.DateTimeField(allow_null=True)
    held = serializers.IntegerField(help_text="The uploads that stay out of timelines until the clock is right.")
    clock_offset_s = serializers.FloatField(allow_null=True, help_text="What was added to put its clock right.")


@documented("watch_sessions", "Imported recordings, and sessions with a wrong clock", "For admins and managers.")
class WatchSessionsView(ListView):
    scopes = {"GET": Scope.READ_WATCHES}
    serializer = WatchSessionSerializer
    permission = Permission.MANAGE
    stamps = []
    compared = ["start", "end", "held", "clock_offset_s"]

    def visible(self, user: User) -> QuerySet[WatchSession]:
        wrong_clock = Q(pk__in=Upload.objects.filter(bad_clock=True).values("session"))
        shown = Q(from_file=True) | wrong_clock | Q(clock_offset_s__isnull=False)
        sessions = WatchSession.objects.filter(shown, device__in=managed_devices(user))
        return clocks.with_extent(sessions).select_related("device").order_by("-pk")


class FileImportSerializer(JobSerializer):
    watch = WatchNameSerializer(source="device")
    name = serializers.CharField()
    received = serializers.DateTimeField()
    progress = serializers.FloatField(help_text="From 0 to 1.")
    outcome = serializers.CharField(allow_blank=True, help_text="What was stored.")
    session_id = serializers.IntegerField(allow_null=True)


@documented("file_imports", "Imports of loggers' files", "For admins and managers. The newest come first.")
class FileImportsView(ListView):
    scopes = {"GET": Scope.READ_WATCHES}
    serializer = FileImportSerializer
    permission = Permission.MANAGE
    stamps = []
    compared = ["due", "error", "progress", "outcome", "session_id"]

    def visible(self, user: User) -> QuerySet[FileImport]:
        return FileImport.objects.filter(device__in=managed_devices(user)).select_related("device").order_by("-pk")


class GapSerializer(serializers.Serializer[Any]):
    id = serializers.SerializerMethodField()
    watch = WatchNameSerializer(source="device")
    start = serializers.DateTimeField(source="first")
    end = serializers.DateTimeField()

    def get_id(self, row: dict[str, Any]) -> int:
        return id_for(row["device"].pk, row["first"])


class GapsSerializer(DerivedPageSerializer):
    results = GapSerializer(many=True)


class UnassignedView(APIView):
    scopes = {"GET": Scope.READ_WATCHES}

    @extend_schema(
        operation_id="unassigned_samples",
        summary="The times in which a watch had samples, but no worker",
        description="For admins and managers.",
        parameters=DERIVED_PARAMETERS,
        responses={200: GapsSerializer, "4XX": Problem},
    )
    def get(self, request: Request) -> Response:
        gaps = managed_gaps(reader_of(request, Permission.MANAGE))
        page = derived_page(request, "gaps", gaps, lambda shown: GapSerializer(gap_rows(shown), many=True).data)
        return Response(GapsSerializer(page).data)


class TrackingServerSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    name = serializers.CharField()
    last_contact = serializers.DateTimeField(allow_null=True)
    refused_at = serializers.DateTimeField(allow_null=True)
    refusal = serializers.CharField(allow_blank=True)


@documented("tracking_servers", "The servers that pass on positions, without their keys", "For admins.")
class TrackingServersView(ListView):
    scopes = {"GET": Scope.READ_SYSTEM}
    serializer = TrackingServerSerializer
    permission = Permission.ADMINISTER
    stamps = []

    def visible(self, user: User) -> QuerySet[Forwarder]:
        return Forwarder.objects.order_by("name")
