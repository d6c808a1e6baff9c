"""Raw samples in the API."""

from datetime import timedelta
from typing import Any

import numpy as np
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from dashboard.access import find_worker
from dashboard.api.auth import user_of
from dashboard.api.timeline import TimeQuery, asked_time
from dashboard.audit import log_view
from fleet.models.logins import Scope
from recognition.signal.recording import MICROS, Recording
from timelines.reading import readable_samples
from uploads.api.errors import Problem

LONGEST_MIN = 60


class SamplesSerializer(serializers.Serializer[Any]):
    times = serializers.ListField(child=serializers.FloatField(), help_text="Seconds since 1970.")
    x = serializers.ListField(child=serializers.IntegerField(), help_text="Thousandths of g, one for each time.")
    y = serializers.ListField(child=serializers.IntegerField())
    z = serializers.ListField(child=serializers.IntegerField())

    def to_representation(self, instance: Recording) -> dict[str, Any]:
        # As arrays, since an hour has some 90,000 samples.
        x, y, z = np.ascontiguousarray(instance.mg.T)
        return {"times": instance.times / MICROS, "x": x, "y": y, "z": z}


class SamplesView(APIView):
    scopes = {"GET": Scope.READ_SAMPLES}

    @extend_schema(
        operation_id="samples",
        summary="A worker's raw samples",
        description=f"Give `from` and `to`, at most {LONGEST_MIN} minutes apart. Time outside a roster has none.",
        parameters=[TimeQuery],
        responses={200: SamplesSerializer, "4XX": Problem},
    )
    def get(self, request: Request, staff_number: str) -> Response:
        user = user_of(request)
        worker = find_worker(user, staff_number)
        recording = readable_samples(user, worker, *asked_time(request, worker.site, timedelta(minutes=LONGEST_MIN)))
        log_view(request, worker=worker)
        return Response(SamplesSerializer(recording).data)
