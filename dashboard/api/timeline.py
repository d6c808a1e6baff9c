"""A worker's timeline and trail in the API."""

from datetime import datetime, timedelta
from math import isnan
from typing import Any

from django.utils import timezone
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from core.clock import EPOCH, from_second, midnight
from core.errors import Refusal
from dashboard.access import find_worker
from dashboard.api.auth import user_of
from dashboard.api.fields import query_of
from dashboard.audit import log_view
from fleet.models import Site
from fleet.models.logins import Scope
from recognition.bouts import NO_DATA, WAITING, Bout
from registry.activities import legend
from timelines.models import Horizon
from timelines.reading import readable_bouts, readable_spans
from timelines.trails import worker_positions
from uploads.api.errors import Problem
from uploads.api.forms import Moment
from uploads.samples import LARGEST_CLOCK_ERROR

LONGEST_TIMELINE = timedelta(days=32)
LONGEST_TRAIL = timedelta(days=2)


class TimeQuery(serializers.Serializer[Any]):
    def get_fields(self) -> dict[str, serializers.Field[Any, Any, Any, Any]]:
        return {
            "from": Moment(required=False, help_text="By default, the start of today at the worker's site."),
            "to": Moment(required=False, help_text="By default, now."),
        }


class BoutSerializer(serializers.Serializer[Any]):
    """The context holds the `states` by code, and the site's `zone`."""

    start = serializers.DateTimeField()
    end = serializers.DateTimeField()
    activity = serializers.CharField(help_text="An activity's name, or unsure, not_worn, no_data or waiting.")
    confidence = serializers.FloatField(allow_null=True, help_text="From 0 to 1; null for no_data and waiting.")

    def to_representation(self, instance: Bout) -> dict[str, Any]:
        # Written out, since a month has some 50,000 bouts and the fields' own methods take several times as long.
        context = self.context
        return {
            "start": datetime.fromtimestamp(instance.start, context["zone"]).isoformat(),
            "end": datetime.fromtimestamp(instance.end, context["zone"]).isoformat(),
            "activity": context["states"][instance.activity].name,
            "confidence": None if instance.activity in (NO_DATA, WAITING) else instance.confidence,
        }


class TimelineSerializer(serializers.Serializer[Any]):
    bouts = BoutSerializer(many=True)


class TimelineView(APIView):
    scopes = {"GET": Scope.READ_TIMELINES}

    @extend_schema(
        summary="A worker's timeline",
        description=f"For {LONGEST_TIMELINE.days} days at most. Time outside a roster, and the newest minutes "
        "that the watch has yet to send, have no bout.",
        parameters=[TimeQuery],
        responses={200: TimelineSerializer, "4XX": Problem},
    )
    def get(self, request: Request, staff_number: str) -> Response:
        user = user_of(request)
        worker = find_worker(user, staff_number)
        bouts = readable_bouts(user, worker, *asked_time(request, worker.site, LONGEST_TIMELINE))
        log_view(request, worker=worker)
        context = {"states": legend(), "zone": worker.site.zone}
        return Response(TimelineSerializer({"bouts": bouts}, context=context).data)


class TrailPointSerializer(serializers.Serializer[Any]):
    """The context holds the site's `zone`."""

    time = serializers.DateTimeField()
    lat = serializers.FloatField()
    lon = serializers.FloatField()
    accuracy_m = serializers.FloatField(allow_null=True)

    def to_representation(self, instance: tuple[float, float, float, float]) -> dict[str, Any]:
        second, lat, lon, accuracy_m = instance
        return {
            "time": datetime.fromtimestamp(second, self.context["zone"]).isoformat(),
            "lat": lat,
            "lon": lon,
            "accuracy_m": None if isnan(accuracy_m) else round(accuracy_m, 1),
        }


class TrailSerializer(serializers.Serializer[Any]):
    positions = TrailPointSerializer(many=True)


class TrailView(APIView):
    scopes = {"GET": Scope.READ_POSITIONS}

    @extend_schema(
        summary="A worker's trail",
        description=f"For {LONGEST_TRAIL.days} days at most. Time off shift and planned breaks have no positions.",
        parameters=[TimeQuery],
        responses={200: TrailSerializer, "4XX": Problem},
    )
    def get(self, request: Request, staff_number: str) -> Response:
        user = user_of(request)
        worker = find_worker(user, staff_number)
        spans = readable_spans(user, worker, *asked_time(request, worker.site, LONGEST_TRAIL))
        positions = []
        for first, last in spans:
            positions += worker_positions(worker, from_second(first), from_second(last)).tolist()
        log_view(request, worker=worker)
        return Response(TrailSerializer({"positions": positions}, context={"zone": worker.site.zone}).data)


def asked_time(request: Request, site: Site, longest: timedelta) -> tuple[datetime, datetime]:
    """The start and end that the query asks for, less what lies ahead and what has expired."""
    asked = query_of(request, TimeQuery)
    latest = timezone.now() + LARGEST_CLOCK_ERROR  # no sample lies further ahead
    start = asked.get("from", midnight(site.today(), site.zone))
    end = asked.get("to", latest)
    if not EPOCH <= start <= end or min(end, latest) - start > longest:
        limit = f"{longest.days} days" if longest.days else f"{longest.seconds // 60} minutes"
        raise Refusal(f"Give a `from` after 1970, and a `to` at most {limit} after it.")
    end = min(end, latest)
    if first_kept := Horizon.current().days_before:
        start = max(start, midnight(first_kept, site.zone))  # what has expired is not missing
    return min(start, end), end
