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
from fleet.models.logins import Scope
from recognition.bouts import NO_DATA, WAITING
from registry.activities import legend
from timelines.models import Horizon
from timelines.reading import readable_bouts
from uploads.api.errors import Problem
from uploads.api.forms import Moment
from uploads.samples import LARGEST_CLOCK_ERROR

LONGEST = timedelta(days=32)


class Range(serializers.Serializer[Any]):
    def get_fields(self) -> dict[str, serializers.Field[Any, Any, Any, Any]]:
        return {
            "from": Moment(required=False, help_text="By default, the start of today at the worker's site."),
            "to": Moment(required=False, help_text=f"By default, now. At most {LONGEST.days} days after `from`."),
        }


class BoutOut(serializers.Serializer[Any]):
    start = serializers.DateTimeField()
    end = serializers.DateTimeField()
    activity = serializers.CharField(help_text="An activity's name, or unsure, not_worn, no_data or waiting.")
    confidence = serializers.FloatField(allow_null=True, help_text="From 0 to 1; null for no_data and waiting.")


class TimelineOut(serializers.Serializer[Any]):
    bouts = BoutOut(many=True)


class TimelineView(APIView):
    scopes = {"GET": Scope.READ_TIMELINES}

    @extend_schema(
        summary="A worker's timeline",
        description="Time outside a roster, and the newest minutes that the watch has yet to send, have no bout.",
        parameters=[Range],
        responses={200: TimelineOut, "4XX": Problem},
    )
    def get(self, request: Request, staff_number: str) -> Response:
        user = user_of(request)
        worker = find_worker(user, staff_number)
        zone, asked = worker.site.zone, Range(data=request.query_params)
        asked.is_valid(raise_exception=True)
        latest = timezone.now() + LARGEST_CLOCK_ERROR  # no sample lies further ahead
        start = asked.validated_data.get("from", midnight(worker.site.today(), zone))
        end = asked.validated_data.get("to", latest)
        start, end = (min(start, latest), min(end, latest)) if start <= end else (start, end)
        if not EPOCH <= start <= end or end - start > LONGEST:
            raise Refusal(f"Give a `from` after 1970, and a `to` at most {LONGEST.days} days after it.")
        if first_kept := Horizon.current().days_before:
            start = max(start, midnight(first_kept, zone))  # what has expired is not missing
        names = {code: state.name for code, state in legend().items()}
        bouts = [
            {
                "start": datetime.fromtimestamp(bout.start, zone).isoformat(),
                "end": datetime.fromtimestamp(bout.end, zone).isoformat(),
                "activity": names[bout.activity],
                "confidence": None if bout.activity in (NO_DATA, WAITING) else bout.confidence,
            }
            for bout in readable_bouts(user, worker, start, max(start, end))
        ]
        log_view(request, worker=worker)
        return Response({"bouts": bouts})
