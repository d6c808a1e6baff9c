from collections.abc import Iterable
from typing import Any, TypeVar

from django import forms
from django.conf import settings
from django.db.models import Q
from django.utils import timezone
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.exceptions import PermissionDenied
from rest_framework.pagination import PageNumberPagination
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from core.errors import Refusal
from dashboard.access import find_worker, home_site
from dashboard.api.auth import user_of
from dashboard.audit import log_view
from dashboard.reports import wording
from dashboard.reports.api_shapes import ReportOut, ShiftsOut, WorkersOut
from dashboard.reports.forms import DatesForm, ReportForm
from fleet.access import Permission, may, visible_records, visible_workers
from fleet.models import AuditEntry, Crew, Membership, Site
from registry.activities import State, legend
from registry.models import ModelVersion
from timelines.models import Shift
from timelines.models.reports import Grouping
from timelines.report_parts import Row
from timelines.reports import Report
from uploads.api.errors import Problem

Form = TypeVar("Form", bound=DatesForm)


class Pages(PageNumberPagination):
    page_size, page_size_query_param, max_page_size = 25, "page_size", 1000


def parameters(form: forms.Form) -> list[OpenApiParameter]:
    kinds = {"from": OpenApiTypes.DATE, "to": OpenApiTypes.DATE, "site": OpenApiTypes.INT, "crew": OpenApiTypes.INT}
    return [
        *(
            OpenApiParameter(
                name, kinds.get(name, str), description=str(field.help_text), enum=Grouping.values * (name == "by")
            )
            for name, field in form.fields.items()
        ),
        OpenApiParameter("page", int, description="From 1. Follow `next` to read them all."),
        OpenApiParameter("page_size", int, description=f"{Pages.page_size} by default, {Pages.max_page_size} at most."),
    ]


class ReportView(APIView):
    @extend_schema(
        operation_id="report",
        summary="Totals by worker, crew, site or date",
        description="For admins and supervisors. A shift counts on the date it starts, in its site's time zone.",
        parameters=parameters(ReportForm({})),
        responses={200: ReportOut, "4XX": Problem},
    )
    def get(self, request: Request) -> Response:
        user, pages = user_of(request), Pages()
        if not may(user, Permission.SUPERVISE):
            raise PermissionDenied("Reports are for admins and supervisors.")
        if site := home_site(user):
            timezone.activate(site.zone)
        asked = _valid(ReportForm(request.query_params, user)).question()
        report = Report(user, asked)
        rows: list[Row] = pages.paginate_queryset(report, request) or []  # type: ignore[arg-type]
        wording.log(user, AuditEntry.Action.VIEW, asked, rows)
        about = {"from": asked.first, "to": asked.last, "by": asked.by, "total": _totals(report, report.total)}
        about |= {"unfinished": report.unfinished, "simulated": report.simulated_data or report.simulated_model}
        return Response(about | pages.get_paginated_response([_row(report, row) for row in rows]).data)


class WorkersView(APIView):
    @extend_schema(
        operation_id="workers",
        summary="The workers whom you may see",
        description="By name. Former members of your crews are included.",
        parameters=parameters(forms.Form()),
        responses={200: WorkersOut, "4XX": Problem},
    )
    def get(self, request: Request) -> Response:
        user, pages = user_of(request), Pages()
        workers = pages.paginate_queryset(visible_workers(user).prefetch_related("site"), request) or []
        memberships = Membership.objects.filter(Q(worker__in=workers), visible_records(user)).select_related("crew")
        today = {worker.pk: worker.site.today() for worker in workers}
        crews = {row.worker_id: row.crew for row in memberships if row.covers(today[row.worker_id])}
        return pages.get_paginated_response(
            [
                {"staff_number": w.staff_number, "name": w.name, "site": _site(w.site), "crew": _crew(crews.get(w.pk))}
                for w in workers
            ]
        )


class ShiftsView(APIView):
    @extend_schema(
        operation_id="shifts",
        summary="A worker's shifts",
        description="Oldest first, with times in the time zone of the worker's site.",
        parameters=parameters(DatesForm({})),
        responses={200: ShiftsOut, "4XX": Problem},
    )
    def get(self, request: Request, staff_number: str) -> Response:
        user, pages, now = user_of(request), Pages(), timezone.now()
        worker = find_worker(user, staff_number)
        asked = _valid(DatesForm(request.query_params)).cleaned_data
        theirs = Shift.objects.filter(
            visible_records(user, "day__"), day__worker=worker, day__date__range=(asked["from"], asked["to"])
        )
        shifts = pages.paginate_queryset(theirs.select_related("day__crew").defer("packed_bouts"), request) or []
        states, results = legend().values(), []
        for shift in shifts:
            totals = shift.totals(now)
            results.append(
                {"id": shift.pk, "date": shift.day.date, "crew": _crew(shift.day.crew), "rostered": shift.day.rostered}
                | {"start": timezone.localtime(shift.start), "end": timezone.localtime(shift.end)}
                | _times(states, [totals.get(state.code, 0) for state in states])
            )
        versions = ModelVersion.objects.filter(pk__in={pk for shift in shifts for pk in shift.version_ids})
        simulated = settings.DEMO == "simulated" or versions.filter(simulated=True).exists()
        log_view(request, worker=worker)
        return Response({"simulated": simulated} | pages.get_paginated_response(results).data)


def _valid(form: Form) -> Form:
    if not form.is_valid():
        raise Refusal(" ".join(form.problems()))
    return form


def _row(report: Report, row: Row) -> dict[str, Any]:
    about: dict[str, Any] = {"date": row.day} if row.day else {}
    if row.worker:
        about["worker"] = {"staff_number": row.worker.staff_number, "name": row.worker.name}
    if report.question.by in (Grouping.WORKER, Grouping.CREW):
        about["crews"] = [_crew(crew) for crew in row.crews]
    return about | {"sites": [_site(site) for site in row.sites]} | _totals(report, row)


def _totals(report: Report, row: Row) -> dict[str, Any]:
    return {"shifts": row.shifts} | _times(report.states, row.seconds)


def _times(states: Iterable[State], seconds: list[int]) -> dict[str, Any]:
    return {"shift_seconds": sum(seconds), "seconds": dict(zip((s.name for s in states), seconds, strict=True))}


def _site(site: Site) -> dict[str, Any]:
    return {"id": site.pk, "name": site.name, "time_zone": site.time_zone}


def _crew(crew: Crew | None) -> dict[str, Any] | None:
    return {"id": crew.pk, "name": crew.name} if crew else None
