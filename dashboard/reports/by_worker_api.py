"""Attendance, breaks and heavy work in the API."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from datetime import date
from typing import Any, ClassVar

from django.utils import timezone
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from core.errors import Refusal
from dashboard.api.paging import paged
from dashboard.api.serializers import PageSerializer, WorkerReferenceSerializer
from dashboard.audit import log_view
from dashboard.reports.api import asked_question, parameters
from dashboard.reports.forms import ReportForm
from fleet.models import Worker
from fleet.models.logins import Scope
from timelines import grids
from timelines.reports import Selection
from uploads.api.errors import Problem

MOST_DAYS = 62

# Each entry of a report, after the id of its worker and its date.
Entries = Iterable[tuple[int, date, dict[str, Any]]]


class AttendedSerializer(serializers.Serializer[Any]):
    date = serializers.DateField()
    state = serializers.ChoiceField(
        list(map(str, grids.Attendance)),
        help_text="`seen` by a watch or a correction, or `marked` present. `unheard` is not absence.",
    )
    reason = serializers.CharField(allow_blank=True, help_text="Of an absence, in words.")


class ShiftBreaksSerializer(serializers.Serializer[Any]):
    date = serializers.DateField()
    breaks = serializers.IntegerField(source="seen")
    longest_seconds = serializers.IntegerField(source="longest_s", help_text="Without a break.")
    limit_seconds = serializers.IntegerField(source="limit_s")
    hot = serializers.BooleanField()
    mostly_known = serializers.BooleanField(help_text="If false, a time within the limit says nothing.")


class HeavyWeekSerializer(serializers.Serializer[Any]):
    date = serializers.DateField(help_text="The week's Monday. Only the days that were asked for count.")
    heavy_seconds = serializers.IntegerField(source="heavy_s")
    known_seconds = serializers.IntegerField(
        source="known_s", help_text="Of any activity, but not in shifts whose models knew no heavy one."
    )
    shift_seconds = serializers.IntegerField(source="shift_s")


def _page_of_workers(name: str, entry: type[serializers.Serializer[Any]]) -> type[PageSerializer]:
    fields = {"worker": WorkerReferenceSerializer(), "entries": entry(many=True)}
    row = type(f"{name}RowSerializer", (serializers.Serializer,), fields)
    return type(f"{name}Serializer", (PageSerializer,), {"results": row(many=True)})


class ByWorkerView(APIView):
    """A page of workers by name, each with their entries by date."""

    scopes = {"GET": Scope.READ_REPORTS}
    serializer: ClassVar[type[PageSerializer]]

    def entries(self, selection: Selection, workers: list[Worker]) -> Entries:
        raise NotImplementedError

    def get(self, request: Request) -> Response:
        user, question = asked_question(request)
        if (question.last - question.first).days >= MOST_DAYS:
            raise Refusal(f"Ask for {MOST_DAYS} days or less.")
        selection = Selection(user, question)
        page = paged(request, selection.worker_ids)
        workers = list(Worker.objects.filter(pk__in=page["results"]).select_related("site"))
        by_worker = defaultdict(list)
        for worker_id, day, entry in sorted(self.entries(selection, workers), key=lambda found: found[:2]):
            by_worker[worker_id].append(entry | {"date": day})
        crews = selection.days.filter(worker__in=workers).values_list("crew", flat=True).distinct()
        log_view(request, worker=question.worker, crews=crews, days=(question.first, question.last))
        page["results"] = [{"worker": worker, "entries": by_worker[worker.pk]} for worker in workers]
        return Response(self.serializer(page).data)


def _documented(name: str, summary: str) -> Callable[[type[Any]], type[Any]]:
    def describe(view: type[Any]) -> type[Any]:
        schema = extend_schema(
            operation_id=name,
            summary=summary,
            description=f"Workers by name, for {MOST_DAYS} days at most.",
            parameters=[parameter for parameter in parameters(ReportForm({})) if parameter.name != "by"],
            responses={200: view.serializer, "4XX": Problem},
        )
        return extend_schema_view(get=schema)(view)

    return describe


@_documented("attendance", "Attendance: an entry for each day")
class AttendanceView(ByWorkerView):
    serializer = _page_of_workers("Attendance", AttendedSerializer)

    def entries(self, selection: Selection, workers: list[Worker]) -> Entries:
        asked = selection.question
        cells = grids.attendance(selection.days, workers, asked.first, asked.last, timezone.now())
        return [(*cell, attended._asdict()) for cell, attended in cells.items()]


@_documented("breaks", "Breaks: an entry for each shift")
class BreaksView(ByWorkerView):
    serializer = _page_of_workers("Breaks", ShiftBreaksSerializer)

    def entries(self, selection: Selection, workers: list[Worker]) -> Entries:
        cells = grids.breaks(selection.days, workers, timezone.now())
        return [(*cell, shift._asdict()) for cell, shifts in cells.items() for shift in shifts]


@_documented("heavy_work", "Heavy work: an entry for each week")
class HeavyWorkView(ByWorkerView):
    serializer = _page_of_workers("HeavyWork", HeavyWeekSerializer)

    def entries(self, selection: Selection, workers: list[Worker]) -> Entries:
        cells = grids.heavy_work(selection.days, workers, timezone.now())
        return [(*cell, week._asdict()) for cell, week in cells.items()]
