from datetime import datetime, timedelta
from typing import Any

from django.utils import timezone
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from core.clock import EPOCH, midnight
from core.errors import Refusal
from dashboard.access import find_worker
from dashboard.api.auth import user_of
from dashboard.audit import log_view
from fleet.models import Site
from fleet.models.logins import Scope
from recognition.bouts import NO_DATA, WAITING, Bout
from registry.activities import legend
from timelines.models import Horizon
from timelines.reading import readable_bouts
from uploads.api.errors import Problem
from uploads.api.forms import Moment
from uploads.samples import LARGEST_CLOCK_ERROR

LONGEST = timedelta(days=32)


class TimelineQuerySerializer(serializers.Serializer[Any]):
    def get_fields(self) -> dict[str, serializers.Field[Any, Any, Any, Any]]:
        return {
            "from": Moment(required=False, help_text="By default, the start of today at the worker's site."),
            "to": Moment(required=False, help_text=f"By default, now. At most {LONGEST.days} days after `from`."),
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
        description="Time outside a roster, and the newest minutes that the watch has yet to send, have no bout.",
        parameters=[TimelineQuerySerializer],
        responses={200: TimelineSerializer, "4XX": Problem},
    )
    def get(self, request: Request, staff_number: str) -> Response:
        user = user_of(request)
        worker = find_worker(user, staff_number)
        bouts = readable_bouts(user, worker, *_asked_time(request, worker.site))
        log_view(request, worker=worker)
        context = {"states": legend(), "zone": worker.site.zone}
        return Response(TimelineSerializer({"bouts": bouts}, context=context).data)


def _asked_time(request: Request, site: Site) -> tuple[datetime, datetime]:
    """The start and end that the query asks for, less what lies ahead and what has expired."""
    query = TimelineQuerySerializer(data=request.query_params)
    query.is_valid(raise_exception=True)
    latest = timezone.now() + LARGEST_CLOCK_ERROR  # no sample lies further ahead
    start = query.validated_data.get("from", midnight(site.today(), site.zone))
    end = query.validated_data.get("to", latest)
    if not EPOCH <= start <= end or min(end, latest) - start > LONGEST:
        raise Refusal(f"Give a `from` after 1970, and a `to` at most {LONGEST.days} days after it.")
    end = min(end, latest)
    if first_kept := Horizon.current().days_before:
        start = max(start, midnight(first_kept, site.zone))  # what has expired is not missing
    return min(start, end), end
