"""The read API for alerts and emergencies."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from core.models import Severity
from core.search import same_text
from dashboard.api.auth import user_of
from dashboard.api.paging import PAGE_PARAMETERS, paged
from dashboard.api.serializers import CrewNameSerializer, PageSerializer, WorkerNameSerializer
from dashboard.audit import log_view
from fleet.access import own_records
from fleet.models.logins import Scope
from timelines.emergencies.answering import to_answer
from timelines.models.alerts import Alert
from uploads.api.errors import Problem

SEVERITY_NAMES = [severity.name.lower() for severity in Severity]


class AlertQuerySerializer(serializers.Serializer[Any]):
    worker = serializers.CharField(required=False, max_length=40, help_text="Only this staff number's.")
    kind = serializers.ChoiceField(Alert.Kind.values, required=False)
    state = serializers.ChoiceField(["open", "closed"], required=False)
    changed_since = serializers.DateTimeField(
        required=False, help_text="Only those that opened, were acknowledged or closed at or after this moment."
    )


class PlaceSerializer(serializers.Serializer[Any]):
    lat = serializers.FloatField()
    lon = serializers.FloatField()
    accuracy_m = serializers.FloatField(allow_null=True)


class AlertSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    kind = serializers.ChoiceField(Alert.Kind.values)
    severity = serializers.SerializerMethodField(help_text=f"One of {', '.join(SEVERITY_NAMES)}.")
    worker = WorkerNameSerializer(allow_null=True, help_text="Null for a call from a device that nobody wears.")
    crew = CrewNameSerializer(allow_null=True)
    watch = serializers.CharField(source="device", allow_null=True, help_text="In an emergency, the device's serial.")
    place = PlaceSerializer(source="called_from", allow_null=True, help_text="Where a call for help or a fall was.")
    opened = serializers.DateTimeField()
    acknowledged = serializers.DateTimeField(allow_null=True)
    acknowledged_by = serializers.CharField(allow_blank=True)
    closed = serializers.DateTimeField(allow_null=True)
    ending = serializers.ChoiceField(Alert.Ending.values, allow_blank=True, help_text="Why it closed.")
    note = serializers.CharField(allow_blank=True)
    changed_at = serializers.DateTimeField()

    def get_severity(self, alert: Alert) -> str:
        return alert.severity.name.lower()


class AlertsSerializer(PageSerializer):
    results = AlertSerializer(many=True)


class AlertsView(APIView):
    scopes = {"GET": Scope.READ_ALERTS}

    @extend_schema(
        operation_id="alerts",
        summary="Alerts and emergencies",
        description="Those of your crews, and your own. The newest come first.",
        parameters=[AlertQuerySerializer, *PAGE_PARAMETERS],
        responses={200: AlertsSerializer, "4XX": Problem},
    )
    def get(self, request: Request) -> Response:
        user = user_of(request)
        query = AlertQuerySerializer(data=request.query_params.dict())
        query.is_valid(raise_exception=True)
        asked = query.validated_data
        alerts = to_answer(user) | Alert.objects.filter(own_records(user))
        if "worker" in asked:
            alerts = alerts.filter(same_text("worker__staff_number", asked["worker"]))
        if "kind" in asked:
            alerts = alerts.filter(kind=asked["kind"])
        if "state" in asked:
            alerts = alerts.filter(closed__isnull=asked["state"] == "open")
        if "changed_since" in asked:
            alerts = alerts.filter(changed_at__gte=asked["changed_since"])
        alerts = alerts.prefetch_related("worker__site", "crew", "device", "emergency__event")
        page = paged(request, alerts.order_by("-pk"))
        _log(request, page["results"])
        return Response(AlertsSerializer(page).data)


def _log(request: Request, alerts: list[Alert]) -> None:
    workers = {alert.worker for alert in alerts}
    if len(workers) == 1:
        log_view(request, worker=workers.pop())
    elif dates := [alert.working_date for alert in alerts]:
        log_view(request, crews={alert.crew_id for alert in alerts}, days=(min(dates), max(dates)))
