from collections.abc import Callable
from datetime import date
from functools import wraps
from itertools import groupby
from operator import itemgetter
from typing import Any

from django.http import HttpResponse
from django.shortcuts import render
from django.utils.http import content_disposition_header
from django.utils.translation import gettext as _
from django.views.decorators.http import require_safe

from core.clock import DAY
from core.spreadsheet import XLSX
from dashboard.access import PageRequest, supervisors
from dashboard.audit import log_view
from dashboard.forms import options
from dashboard.lists import page_of
from dashboard.reports import files
from dashboard.reports.forms import ReportForm, choices, today_for
from dashboard.reports.log_entries import log_export, records_shown
from dashboard.reports.overview import headline, trend
from dashboard.reports.table import query, shown
from timelines.models.reports import Grouping, Period
from timelines.reports import Question, Report

ROWS_PER_PAGE = 25


def asks_for_report(view: Callable[[PageRequest, Question], HttpResponse]) -> Callable[[PageRequest], HttpResponse]:
    """Reads the query string. A bad one gets the report page, with the cause and the form to put it right."""

    @wraps(view)
    def reading(request: PageRequest) -> HttpResponse:
        form = ReportForm(request.GET, request.user)
        if form.is_valid():
            return view(request, form.question())
        context = {"problems": form.problems(), **_filters(request, request.GET.dict())}
        return render(request, "reports/report.html", context, status=400)

    return reading


@supervisors
@require_safe
@asks_for_report
def report_page(request: PageRequest, asked: Question) -> HttpResponse:
    report = Report(request.user, asked)
    page = page_of(request, report, ROWS_PER_PAGE)
    log_view(request, **records_shown(asked, page))
    typed = request.GET.dict() | {"from": str(asked.first), "to": str(asked.last), "by": asked.by}
    periods = _usual_periods(today_for(asked.crew or asked.worker, asked.site))
    links = {
        "query": query(asked),
        "groupings": [(by.label, query(asked, by=by), by == asked.by) for by in Grouping],
        "periods": [(title, query(asked, **{"from": first, "to": last})) for title, (first, last) in periods],
    }
    context = shown(report, page) | _filters(request, typed) | links | {"page": page}
    if report.total.shifts:
        context |= {"headline": headline(report), "trend": trend(report)}
    return render(request, "reports/report.html", context)


@supervisors
@require_safe
@asks_for_report
def print_page(request: PageRequest, asked: Question) -> HttpResponse:
    report = _exported(request, asked)
    return render(request, "reports/print.html", shown(report, report.rows(), printed=True) | {"query": query(asked)})


@supervisors
@require_safe
@asks_for_report
def csv_file(request: PageRequest, asked: Question) -> HttpResponse:
    report = _exported(request, asked)
    return _download(files.as_csv(report), "text/csv; charset=utf-8", files.file_name(report, "csv"))


@supervisors
@require_safe
@asks_for_report
def xlsx_file(request: PageRequest, asked: Question) -> HttpResponse:
    report = _exported(request, asked)
    return _download(files.as_xlsx(report), XLSX, files.file_name(report, "xlsx"))


def _exported(request: PageRequest, asked: Question) -> Report:
    report = Report(request.user, asked)
    log_export(request.user, report)
    return report


def _download(content: bytes, kind: str, name: str) -> HttpResponse:
    return HttpResponse(content, kind, headers={"Content-Disposition": content_disposition_header(True, name)})


def _filters(request: PageRequest, typed: dict[str, Any]) -> dict[str, Any]:
    offered = choices(request.user)
    crews = offered["crew"].order_by("site__sort_key", "site", "sort_key").values_list("site__name", "pk", "name")
    by_site = [(site, [(pk, name) for _site, pk, name in rows]) for site, rows in groupby(crews, itemgetter(0))]
    return {
        "typed": typed,
        "sites": [(str(pk), name) for pk, name in offered["site"].values_list("pk", "name")],
        "crews": [(site, options(there, typed.get("crew"))) for site, there in by_site],
    }


def _usual_periods(today: date) -> list[tuple[str, tuple[date, date]]]:
    return [
        (_("Today"), (today, today)),
        (_("Yesterday"), Period.DAY.around(today - DAY)),
        (_("Last week"), Period.WEEK.around(today - 7 * DAY)),
        (_("This month"), (today.replace(day=1), today)),
        (_("Last month"), Period.MONTH.around(today.replace(day=1) - DAY)),
    ]
