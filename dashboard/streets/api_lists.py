"""Beats, imports of streets, recorded sweeps and issued reports in the API."""

from collections.abc import Sequence
from typing import Any

from django.contrib.auth.models import User
from django.db.models import F, Q, QuerySet
from rest_framework import serializers
from rest_framework.request import Request

from dashboard.api.fields import PlausibleDay
from dashboard.api.lists import ListView, WorkerQuery, documented
from dashboard.api.serializers import CrewNameSerializer, JobSerializer, SiteNameSerializer, WorkerReferenceSerializer
from dashboard.audit import log_crews_of
from fleet.access import Permission, inspected_sites, managed_sites, supervised_crews, supervised_sites, visible_records
from fleet.models.logins import Scope
from streets import handing
from streets.models import BeatTerms, HandedBeat, IssuedReport, RecordedSweep, StreetMap
from streets.town import Town


class SegmentsSerializer(serializers.Serializer[Any]):
    """For rows with `segments` and a `site_id`. The context is that of `SegmentsView`."""

    id = serializers.IntegerField()
    site = SiteNameSerializer()
    streets = serializers.SerializerMethodField(help_text="The names of those that it has any part of.")
    length_m = serializers.SerializerMethodField()

    def get_streets(self, row: Any) -> list[str]:
        town: Town = self.context["towns"][row.site_id]
        return town.names_of(row.segments)

    def get_length_m(self, row: Any) -> float:
        return round(float(self.context["towns"][row.site_id].length_m[row.segments].sum()), 1)


class SegmentsView(ListView):
    def circumstances(self, user: User) -> list[object]:
        """Importing streets again can rename them."""
        maps = StreetMap.objects.filter(site__in=supervised_sites(user)).exclude(first_day=None)
        return [*super().circumstances(user), sorted(maps.values_list("pk", flat=True))]

    def context(self, user: User, rows: Sequence[Any]) -> dict[str, Any]:
        """A site's newest map has the segments of all its earlier ones."""
        return {"towns": {pk: StreetMap.objects.in_use(pk)[0].town for pk in {row.site_id for row in rows}}}


class BeatNameSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    name = serializers.CharField()


class BeatTermsSerializer(SegmentsSerializer):
    site = SiteNameSerializer(source="beat.site")
    beat = BeatNameSerializer()
    crew = CrewNameSerializer(allow_null=True)
    weekdays = serializers.SerializerMethodField(help_text="When it is due; 1 is Monday. Empty for once a week.")
    first_day = serializers.DateField()
    last_day = serializers.DateField(allow_null=True)
    changed_at = serializers.DateTimeField()

    def get_weekdays(self, terms: BeatTerms) -> list[int]:
        return [int(digit) + 1 for digit in terms.weekdays]


@documented("beats", "Beats", "A row for each run of days on which a beat had the same streets, crew and weekdays.")
class BeatsView(SegmentsView):
    scopes = {"GET": Scope.READ_PEOPLE}
    serializer = BeatTermsSerializer
    stamps = []  # deleting its crew sets none
    compared = ["changed_at", "crew_id", "beat__name"]

    def visible(self, user: User) -> QuerySet[BeatTerms]:
        theirs = Q(crew__in=supervised_crews(user)) | Q(beat__site__in=managed_sites(user))
        terms = BeatTerms.objects.filter(theirs).annotate(site_id=F("beat__site"))
        return terms.select_related("beat__site", "crew").order_by("pk")


class RecordedSweepSerializer(SegmentsSerializer):
    date = serializers.DateField()
    reason = serializers.CharField()
    author = serializers.CharField()
    created = serializers.DateTimeField()
    withdrawn = serializers.DateTimeField(allow_null=True, help_text="A withdrawn record no longer counts.")
    withdrawn_by = serializers.CharField(allow_blank=True)


@documented("recorded_sweeps", "Streets that a supervisor recorded as swept", "For admins and managers.")
class RecordedSweepsView(SegmentsView):
    scopes = {"GET": Scope.READ_REPORTS}
    serializer = RecordedSweepSerializer
    permission = Permission.MANAGE
    stamps = ["created", "withdrawn"]

    def visible(self, user: User) -> QuerySet[RecordedSweep]:
        return RecordedSweep.objects.filter(site__in=managed_sites(user)).select_related("site")


class IssuedReportSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    site = SiteNameSerializer()
    month = serializers.DateField(help_text="Its first day.")
    revision = serializers.IntegerField()
    issued = serializers.DateTimeField()


@documented("issued_reports", "The revisions of monthly service reports", "`streets/report/` gives their figures.")
class IssuedReportsView(ListView):
    scopes = {"GET": Scope.READ_STREETS}
    serializer = IssuedReportSerializer
    permission = Permission.INSPECT
    stamps = ["issued"]

    def visible(self, user: User) -> QuerySet[IssuedReport]:
        issued = IssuedReport.objects.filter(site__in=inspected_sites(user)).defer("packed_report")
        return issued.select_related("site").order_by("-pk")


class StreetMapSerializer(JobSerializer):
    site = SiteNameSerializer()
    file_name = serializers.CharField()
    created = serializers.DateTimeField()
    first_day = serializers.DateField(allow_null=True, help_text="Null for a draft.")
    from_openstreetmap = serializers.BooleanField()
    pavements = serializers.IntegerField(help_text="The lines that count for the street beside them.")
    left_out = serializers.IntegerField(help_text="The lines that are no streets.")


@documented("street_maps", "Imports of streets", "For admins and managers. The newest come first.")
class StreetMapsView(ListView):
    scopes = {"GET": Scope.READ_REPORTS}
    serializer = StreetMapSerializer
    permission = Permission.MANAGE
    stamps = []

    def visible(self, user: User) -> QuerySet[StreetMap]:
        maps = StreetMap.objects.filter(site__in=managed_sites(user)).defer("packed_town")
        return maps.select_related("site").order_by("-pk")


class HandedBeatSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    date = serializers.DateField()
    beat = BeatNameSerializer()
    worker = WorkerReferenceSerializer()


class HandedQuery(WorkerQuery):
    date = PlausibleDay(required=False)


@documented("handed_beats", "Who was handed which beat for a day", "Those of your crews, and your own.")
class HandedBeatsView(ListView):
    scopes = {"GET": Scope.READ_PEOPLE}
    serializer = HandedBeatSerializer
    permission = None
    query = HandedQuery
    worker = "worker"
    stamps = []
    compared = ["worker_id"]

    def visible(self, user: User) -> QuerySet[HandedBeat]:
        handed = handing.in_force().filter(visible_records(user))
        return handed.select_related("beat", "worker").order_by("-date", "pk")

    def matching(self, asked: dict[str, Any]) -> Q:
        return super().matching(asked) & (Q(date=asked["date"]) if "date" in asked else Q())

    def log(self, request: Request, rows: Sequence[Any]) -> None:
        log_crews_of(request, self.worker_ids(rows))
