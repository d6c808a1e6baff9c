"""Streets for programs. No answer names a worker, so a token with only streets:read may stand in the address."""

import re
from datetime import datetime
from typing import Any

import numpy as np
from django.http import HttpResponse
from django.utils import timezone
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.settings import api_settings
from rest_framework.views import APIView

from core.errors import Refusal
from dashboard.api.auth import TokenInAddress, reader_of, user_of
from dashboard.api.fields import query_of
from dashboard.api.paging import PAGE_PARAMETERS, paged
from dashboard.api.serializers import PageSerializer, SiteNameSerializer
from dashboard.streets import service_files
from dashboard.streets.look_up import verdict
from dashboard.streets.pages import asked_day, find_site
from dashboard.streets.service import GROUPINGS, asked_report
from fleet.access import Permission, inspected_sites
from fleet.models import Site
from fleet.models.logins import Scope
from matching.geojson import feature_collection
from streets.anonymity import hides_times, pooled_beats
from streets.lookup import Lookup, Visit, find_streets
from streets.models import StreetMap
from streets.service import ServiceLine
from streets.states import Ledger, StreetState, being_worked_out, complete_until, stretches
from uploads.api.errors import Problem

SITE = OpenApiParameter("site", int, description="The site's id. By default, your first site that has streets.")
PERIOD = [
    SITE,
    OpenApiParameter("from", OpenApiTypes.DATE, description="The first date. Without either date, this month."),
    OpenApiParameter("to", OpenApiTypes.DATE, description="The last date, which is included. A year at most."),
    OpenApiParameter(
        "revision", str, description="For a whole month: a revision's number, or `draft`. By default, the last issued."
    ),
]
DAY = OpenApiParameter("date", OpenApiTypes.DATE, description="By default, today.")
MOST_SUGGESTIONS = 20
AS_GEOJSON = {(200, service_files.GEOJSON): OpenApiTypes.OBJECT, "4XX": Problem}


class ServiceFiguresSerializer(serializers.Serializer[Any]):
    due_m = serializers.FloatField(help_text="Each street counts once for each time it was due. The rest add up to it.")
    swept_m = serializers.FloatField()
    recorded_m = serializers.FloatField(help_text="Swept according to a supervisor, and not part of `swept_m`.")
    unknown_m = serializers.FloatField(help_text="Positions or a sure activity were lacking. It is not missed.")
    passed_m = serializers.FloatField(help_text="Passed without sweeping.")
    not_visited_m = serializers.FloatField()
    still_due_m = serializers.FloatField(help_text="Its day or week is not over.")


class ServiceRowSerializer(ServiceFiguresSerializer):
    beat = serializers.CharField(required=False, help_text="By beat or street.")
    street = serializers.CharField(required=False, help_text="By street. Empty for streets without a name.")
    date = serializers.DateField(required=False, help_text="By date.")


class ServiceReportSerializer(PageSerializer):
    site = SiteNameSerializer()
    revision = serializers.IntegerField(allow_null=True, help_text="Null unless these are an issued report's figures.")
    issued = serializers.DateTimeField(allow_null=True)
    simulated = serializers.BooleanField()
    total = ServiceFiguresSerializer(help_text="Of all pages together.")
    results = ServiceRowSerializer(many=True)

    def get_fields(self) -> dict[str, serializers.Field[Any, Any, Any, Any]]:
        return {"from": serializers.DateField(), "to": serializers.DateField(), **super().get_fields()}


class StreetsView(APIView):
    authentication_classes = [*api_settings.DEFAULT_AUTHENTICATION_CLASSES, TokenInAddress]  # type: ignore[list-item]
    scopes = {"GET": Scope.READ_STREETS}

    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        """Map programs ask for GeoJSON, which the REST framework has no renderer for. Errors are JSON regardless."""
        return super().perform_content_negotiation(request, force=True)

    def streets_of(self, request: Request) -> tuple[Site, StreetMap]:
        user = reader_of(request, Permission.INSPECT)
        here = find_site(inspected_sites(user), request.query_params.get("site"))
        if not (street_map := here.newest_map):
            raise NotFound("No streets have been imported for this site.")
        return here.site, street_map


class ServiceView(StreetsView):
    @extend_schema(
        operation_id="service_report",
        summary="The service report: metres due, swept and unknown",
        parameters=[
            *PERIOD,
            OpenApiParameter("by", str, enum=list(GROUPINGS), description="What a row is. By default, a beat."),
            *PAGE_PARAMETERS,
        ],
        responses={200: ServiceReportSerializer, "4XX": Problem},
    )
    def get(self, request: Request) -> Response:
        site, street_map = self.streets_of(request)
        if (by := request.query_params.get("by", "beat")) not in GROUPINGS:
            raise Refusal(f"`by` must be one of {', '.join(GROUPINGS)}.")
        report = asked_report(user_of(request), request.query_params, site, street_map)
        page = paged(request, GROUPINGS[by](report))
        page["results"] = [_labels(line) | service_files.figures(line) for line in page["results"]]
        answer = service_files.about(report) | {"total": service_files.figures(report.total)} | page
        return Response(ServiceReportSerializer(answer).data)


class ServiceMapView(StreetsView):
    @extend_schema(
        operation_id="service_report_geojson",
        summary="The service report as GeoJSON",
        description="A line for each segment, with its `beat`, `street`, `length_m` and the figures of the report.",
        parameters=PERIOD,
        responses=AS_GEOJSON,
    )
    def get(self, request: Request) -> HttpResponse:
        report = asked_report(user_of(request), request.query_params, *self.streets_of(request))
        return _map_file(request, service_files.as_geojson(report))


class DayMapView(StreetsView):
    @extend_schema(
        operation_id="streets_geojson",
        summary="The streets of one date as GeoJSON",
        description="A line for each stretch that was due or swept, with its `street`, `beat`, `length_m`, `due` and "
        "`state`: swept, recorded, unknown, passed, not_visited or still_due.",
        parameters=[SITE, DAY],
        responses=AS_GEOJSON,
    )
    def get(self, request: Request) -> HttpResponse:
        site, street_map = self.streets_of(request)
        day = asked_day(request.query_params.get("date"), site)
        town = street_map.town
        ledger = Ledger(site, street_map, day, day)
        masks, due = ledger.on_day(day)
        beat_of_segment, beat_names = pooled_beats(user_of(request), site, day, ledger.plan(day).beat)
        found = list(stretches(town, masks))
        properties = (
            {
                "street": town.names[town.street[stretch.segment]],
                "beat": beat_names.get(int(beat_of_segment[stretch.segment])),
                "length_m": round(stretch.length_m, 1),
                "due": bool(due[stretch.segment]),
                "state": stretch.state.name.lower(),
            }
            for stretch in found
        )
        content = feature_collection((stretch.points for stretch in found), properties, date=day)
        return _map_file(request, content)


class NetworkView(StreetsView):
    @extend_schema(
        operation_id="street_network_geojson",
        summary="All the streets in use as GeoJSON",
        description="A line for each segment, due or not, with its `street` and `length_m`.",
        parameters=[SITE],
        responses=AS_GEOJSON,
    )
    def get(self, request: Request) -> HttpResponse:
        town = self.streets_of(request)[1].town
        segments = np.flatnonzero(town.in_use)
        properties = (
            {"street": town.names[town.street[segment]], "length_m": round(float(town.length_m[segment]), 1)}
            for segment in segments
        )
        return _map_file(request, feature_collection(town.whole(segments), properties))


class LookUpQuery(serializers.Serializer[Any]):
    street = serializers.CharField(max_length=200, help_text="Its name, or words that only its name has.")


class VisitSerializer(serializers.Serializer[Any]):
    """The context says whether it `hides_times`."""

    date = serializers.DateField()
    start = serializers.DateTimeField(allow_null=True, help_text="Null where times would single out a worker.")
    end = serializers.DateTimeField(allow_null=True)
    confidence = serializers.FloatField(help_text="From 0 to 1.")

    def to_representation(self, instance: Visit) -> dict[str, Any]:
        visit = instance._asdict() | {"date": timezone.localdate(instance.start)}
        if self.context["hides_times"]:
            visit |= {"start": None, "end": None}
        return super().to_representation(visit)


class MetresByState(serializers.DictField):
    child = serializers.FloatField()

    def to_representation(self, value: dict[StreetState, float]) -> dict[str, float]:
        return {state.name.lower(): round(value.get(state, 0), 1) for state in StreetState}


class Metres(serializers.FloatField):
    def to_representation(self, value: float) -> Any:
        return round(value, 1)


class SectionSerializer(serializers.Serializer[Any]):
    ends = serializers.ListField(child=serializers.CharField(), help_text="The streets at its ends that have names.")
    length_m = Metres()
    metres = MetresByState(help_text="By state. The rest was neither due nor swept.")
    weekly = serializers.BooleanField(help_text="It is due once a week, so the whole week counts.")
    visits = VisitSerializer(many=True)


class LookUpSerializer(serializers.Serializer[Any]):
    site = SiteNameSerializer()
    street = serializers.CharField(source="name")
    date = serializers.DateField(source="day")
    verdict = serializers.SerializerMethodField(help_text="The answer in one sentence.")
    being_worked_out = serializers.SerializerMethodField(help_text="A past date's answer may change in a few minutes.")
    complete_until = serializers.SerializerMethodField(help_text="Today's answer may lack what was sent after this.")
    length_m = Metres()
    due_m = Metres()
    metres = MetresByState(source="totals", help_text="By state. The rest was neither due nor swept.")
    sections = SectionSerializer(many=True, help_text="From one end of the street to the other.")
    swept_before = VisitSerializer(source="last_before", allow_null=True, help_text="Within a week.")
    swept_after = VisitSerializer(source="first_after", allow_null=True)

    def get_verdict(self, found: Lookup) -> str:
        return verdict(found)

    def get_being_worked_out(self, found: Lookup) -> bool:
        return found.day < found.site.today() and being_worked_out(found.site, found.day, found.day)

    def get_complete_until(self, found: Lookup) -> datetime | None:
        moment = complete_until(found.site, found.day)
        return moment and timezone.localtime(moment)


class LookUpView(StreetsView):
    @extend_schema(
        operation_id="street_look_up",
        summary="Whether one street was swept on one date, and when",
        description="A text that fits several streets gets 400, with their names.",
        parameters=[LookUpQuery, SITE, DAY],
        responses={200: LookUpSerializer, "4XX": Problem},
    )
    def get(self, request: Request) -> Response:
        site, street_map = self.streets_of(request)
        day = asked_day(request.query_params.get("date"), site)
        text = query_of(request, LookUpQuery)["street"]
        ledger = Ledger(site, street_map, day, day)
        town = ledger.map_on(day).town
        streets = find_streets(town, text)
        if not streets:
            raise NotFound("No street has that name. Try a part of it.")
        if len(streets) > 1:
            names = "; ".join(town.names[street] for street in streets[:MOST_SUGGESTIONS])
            raise Refusal(f"{len(streets)} streets have such a name: {names}")
        found = Lookup(ledger, streets[0], day)
        context = {"hides_times": hides_times(user_of(request), site, day, found.segments)}
        return Response(LookUpSerializer(found, context=context).data)


def _map_file(request: Request, content: bytes) -> HttpResponse:
    """The answer with a GeoJSON file. QGIS asks for ranges of it, and gives up on a server that ignores them.

    A range is answered up to the file's end, so that the file is worked out once and its parts fit together.
    """
    asked = re.fullmatch(r"bytes=([0-9]{1,12})-[0-9]*", request.headers.get("Range", ""))
    if not asked or int(asked[1]) >= len(content):
        return HttpResponse(content, service_files.GEOJSON, headers={"Accept-Ranges": "bytes"})
    start = int(asked[1])
    headers = {
        "Content-Range": f"bytes {start}-{len(content) - 1}/{len(content)}",
        "Content-Encoding": "identity",  # the range counts uncompressed bytes
    }
    return HttpResponse(content[start:], service_files.GEOJSON, status=206, headers=headers)


def _labels(line: ServiceLine) -> dict[str, Any]:
    labels = {"beat": line.beat, "street": line.street, "date": line.day}
    return {key: label for key, label in labels.items() if label is not None}
