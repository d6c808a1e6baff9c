"""What a shift's page shows beyond its totals and bouts, in the API."""

from typing import Any

from django.utils import timezone
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from dashboard.access import find_shift
from dashboard.api.auth import user_of
from dashboard.api.serializers import WorkerReferenceSerializer
from dashboard.audit import log_view
from dashboard.fleet_api.watches import WatchNameSerializer
from dashboard.reports.serializers import ShiftSerializer
from dashboard.supervise.account import account_of
from dashboard.templatetags.streets import track_of
from fleet.models.logins import Scope
from registry.activities import legend
from uploads.api.errors import Problem


class BoutLengthsSerializer(serializers.Serializer[Any]):
    activity = serializers.CharField(source="state.name")
    bouts = serializers.IntegerField()
    usual_s = serializers.FloatField(help_text="The median.")
    longest_s = serializers.IntegerField()


class AccountSerializer(serializers.Serializer[Any]):
    """The context holds the `states` by code."""

    shift = ShiftSerializer()
    worker = WorkerReferenceSerializer(source="shift.day.worker")
    break_start = serializers.DateTimeField(source="shift.break_start", allow_null=True, help_text="As planned.")
    break_end = serializers.DateTimeField(source="shift.break_end", allow_null=True)
    worn_share = serializers.FloatField(allow_null=True, help_text="Of the shift so far. No correction changes it.")
    longest_without_a_break_s = serializers.IntegerField(source="unbroken_s")
    over_limit = serializers.BooleanField(help_text="That is longer than the site allows.")
    bout_lengths = BoutLengthsSerializer(many=True)
    watches = WatchNameSerializer(many=True)
    model_ids = serializers.ListField(source="shift.version_ids", child=serializers.IntegerField())


class ShiftView(APIView):
    scopes = {"GET": Scope.READ_TIMELINES}

    @extend_schema(operation_id="shift", summary="One shift", responses={200: AccountSerializer, "4XX": Problem})
    def get(self, request: Request, pk: int) -> Response:
        shift = find_shift(user_of(request), pk)
        account = account_of(shift, timezone.now())
        account["bout_lengths"] = [total for total in account["totals"] if total.bouts]
        log_view(request, worker=shift.day.worker)
        return Response(AccountSerializer(account, context={"states": legend()}).data)


class SweptSerializer(serializers.Serializer[Any]):
    swept_m = serializers.IntegerField(allow_null=True, help_text="Null where no trail was matched to the streets.")
    lines = serializers.ListField(
        child=serializers.ListField(child=serializers.ListField(child=serializers.FloatField())),
        help_text="Each is a list of latitudes with longitudes, along a street.",
    )


class ShiftStreetsView(APIView):
    scopes = {"GET": Scope.READ_POSITIONS}

    @extend_schema(
        operation_id="shift_streets",
        summary="What the worker swept in one shift",
        responses={200: SweptSerializer, "4XX": Problem},
    )
    def get(self, request: Request, pk: int) -> Response:
        shift = find_shift(user_of(request), pk)
        log_view(request, worker=shift.day.worker)
        swept: dict[str, Any] = {"swept_m": None, "lines": []}
        if track := track_of(shift):
            swept = {"swept_m": track["swept_m"], "lines": track["map"]["track"]["swept"]}
        return Response(SweptSerializer(swept).data)
