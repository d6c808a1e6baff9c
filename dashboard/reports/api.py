"""The read API for reports and shifts."""

from typing import Any, TypeVar

from django import forms
from django.conf import settings
from django.contrib.auth.models import User
from django.db.models import Q
from django.utils import timezone
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from core.errors import Refusal
from dashboard.access import find_worker, home_site
from dashboard.api.auth import reader_of, user_of
from dashboard.api.derived import derived_page
from dashboard.api.lists import ListQuery
from dashboard.api.paging import PAGE_PARAMETERS, paged
from dashboard.audit import log_view
from dashboard.models import SHIFTS_OF_WORKER
from dashboard.reports.forms import DatesForm, ReportForm
from dashboard.reports.log_entries import records_shown
from dashboard.reports.serializers import ReportSerializer, ShiftSerializer, ShiftsSerializer
from fleet.access import Permission, visible_records
from fleet.models.logins import Scope
from registry.activities import legend
from registry.models import ModelVersion
from timelines.models import Shift
from timelines.models.reports import Grouping
from timelines.reports import Question, Report
from uploads.api.errors import Problem

Form = TypeVar("Form", bound=DatesForm)
TYPES = {"from": OpenApiTypes.DATE, "to": OpenApiTypes.DATE, "site": OpenApiTypes.INT, "crew": OpenApiTypes.INT}


def parameters(form: forms.Form) -> list[OpenApiParameter]:
    """The description of a query string that this form reads."""
    own = [
        OpenApiParameter(
            name,
            TYPES.get(name, OpenApiTypes.STR),
            description=str(field.help_text),
            enum=Grouping.values if name == "by" else None,
        )
        for name, field in form.fields.items()
    ]
    return own + PAGE_PARAMETERS


def asked_question(request: Request) -> tuple[User, Question]:
    """Who asks for a report, and what of."""
    user = reader_of(request, Permission.SUPERVISE)
    if site := home_site(user):
        timezone.activate(site.zone)
    return user, _valid(ReportForm(request.query_params, user)).question()


class ReportView(APIView):
    scopes = {"GET": Scope.READ_REPORTS}

    @extend_schema(
        operation_id="report",
        summary="Totals by worker, crew, site or date",
        description="A shift counts on the date it starts, in its site's time zone.",
        parameters=parameters(ReportForm({})),
        responses={200: ReportSerializer, "4XX": Problem},
    )
    def get(self, request: Request) -> Response:
        user, asked = asked_question(request)
        report = Report(user, asked)
        answer = paged(request, report) | {
            "from": asked.first,
            "to": asked.last,
            "by": asked.by,
            "total": report.total,
            "unfinished": report.unfinished,
            "rough_ranges": report.rough_ranges,
            "simulated": report.simulated_data or report.simulated_model,
        }
        log_view(request, **records_shown(asked, answer["results"]))
        context = {"report": report, "states": report.legend, "by": asked.by}
        return Response(ReportSerializer(answer, context=context).data)


class ShiftsView(APIView):
    scopes = {"GET": Scope.READ_TIMELINES}

    @extend_schema(
        operation_id="shifts",
        summary="A worker's shifts",
        description="Oldest first, with times in the time zone of the worker's site. "
        "`changed_since` covers every date, and takes no `from` or `to`.",
        parameters=[*parameters(DatesForm({})), ListQuery],
        responses={200: ShiftsSerializer, "4XX": Problem},
    )
    def get(self, request: Request, staff_number: str) -> Response:
        user = user_of(request)
        worker = find_worker(user, staff_number)
        shifts = Shift.objects.filter(visible_records(user, "day__"), _asked_dates(request), day__worker=worker)
        shifts = shifts.select_related("day__crew").defer("packed_bouts")
        version_ids: set[int] = set()  # with `changed_since`, those of every shift, since a copy holds them all

        def serialize(rows: list[Shift]) -> Any:
            version_ids.update(pk for shift in rows for pk in shift.version_ids)
            return ShiftSerializer(rows, many=True, context={"states": legend(), "now": timezone.now()}).data

        page = derived_page(request, f"{SHIFTS_OF_WORKER}{worker.pk}", shifts, serialize)
        simulated_versions = ModelVersion.objects.filter(pk__in=version_ids, simulated=True)
        log_view(request, worker=worker)
        simulated = settings.DEMO == "simulated" or simulated_versions.exists()
        return Response(ShiftsSerializer(page | {"simulated": simulated}).data)


def _asked_dates(request: Request) -> Q:
    """A filter for the shifts on the request's dates. A copy is kept of all dates."""
    if "changed_since" not in request.query_params:
        asked = _valid(DatesForm(request.query_params)).cleaned_data
        return Q(day__date__range=(asked["from"], asked["to"]))
    if request.query_params.keys() & {"from", "to"}:
        raise Refusal("`changed_since` covers every date, and takes no `from` or `to`.")
    return Q()


def _valid(form: Form) -> Form:
    if not form.is_valid():
        raise Refusal(" ".join(form.problems()))
    return form
