"""The roll call in the API."""

from collections import defaultdict
from typing import Any

from django.utils import timezone
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from dashboard.api.auth import reader_of
from dashboard.api.fields import Id, query_of
from dashboard.api.paging import PAGE_PARAMETERS, paged
from dashboard.api.serializers import CrewNameSerializer, PageSerializer, WorkerReferenceSerializer
from dashboard.audit import log_view
from dashboard.supervise.roll import Standing, call_roll
from fleet.access import Permission, supervised_crews, supervised_sites
from fleet.models import Worker
from fleet.models.logins import Scope
from fleet.plans import members_now
from streets.handing import handed_on
from uploads.api.errors import Problem


class RollQuery(serializers.Serializer[Any]):
    crew = Id(required=False, help_text="Only this crew, by its id.")
    standing = serializers.ChoiceField(list(map(str, Standing)), required=False)


class RollEntrySerializer(serializers.Serializer[Any]):
    worker = WorkerReferenceSerializer()
    crew = CrewNameSerializer()
    date = serializers.DateField(help_text="The working day: yesterday, while its night shift lasts.")
    beats = serializers.ListField(child=serializers.CharField(), help_text="Those handed to the worker for that day.")
    standing = serializers.ChoiceField(
        list(map(str, Standing)),
        help_text="`unheard` is not absence: the shift has begun, and nothing more is known. `later` has yet to begin.",
    )


class RollSerializer(PageSerializer):
    results = RollEntrySerializer(many=True)


class RollCallView(APIView):
    scopes = {"GET": Scope.READ_TIMELINES}

    @extend_schema(
        operation_id="roll_call",
        summary="Who has started today",
        description="The members of your crews now, by id.",
        parameters=[RollQuery, *PAGE_PARAMETERS],
        responses={200: RollSerializer, "4XX": Problem},
    )
    def get(self, request: Request) -> Response:
        user = reader_of(request, Permission.SUPERVISE)
        asked = query_of(request, RollQuery)
        now = timezone.now()
        sites = list(supervised_sites(user))
        crews = supervised_crews(user).in_bulk([asked["crew"]] if "crew" in asked else None)
        roll = call_roll(members_now(sites, now).filter(crew__in=list(crews)), sites, now)
        standings = [asked["standing"]] if "standing" in asked else list(Standing)
        page = paged(request, sorted(pk for pk, entry in roll.items() if entry.standing in standings))
        workers = Worker.objects.filter(pk__in=page["results"]).order_by("pk")
        log_view(request, crews=[roll[pk].crew_id for pk in page["results"]])
        beats = defaultdict(list)
        for day in {roll[pk].date for pk in page["results"]}:
            for handed in handed_on(day).filter(worker__in=workers):
                beats[handed.worker_id, day].append(handed.beat.name)
        page["results"] = []
        for worker in workers:
            entry = roll[worker.pk]
            named = {"worker": worker, "crew": crews[entry.crew_id], "beats": beats[worker.pk, entry.date]}
            page["results"].append(entry._asdict() | named)
        return Response(RollSerializer(page).data)
