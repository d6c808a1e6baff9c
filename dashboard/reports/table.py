"""A report as the screen and the printed page show it."""

from collections.abc import Iterable
from typing import Any
from urllib.parse import urlencode

from django.utils.formats import date_format
from django.utils.html import format_html_join

from dashboard.reports import wording
from timelines.models.reports import Grouping
from timelines.report_parts import Question, Row
from timelines.reports import Report


def shown(report: Report, rows: Iterable[Row]) -> dict[str, Any]:
    asked, total = report.question, report.total
    parts = zip(report.states, total.seconds, strict=True)
    return {
        "report": report,
        "subject": wording.subject(asked),
        "period": wording.period(asked),
        "warnings": wording.warnings(report),
        "notes": wording.notes(report),
        "label_title": wording.label_titles(asked.by)[0],
        "lines": [_line(asked, row) for row in rows],
        "total": _cells(total),
        "shares": [(state, seconds, seconds / total.shift_s) for state, seconds in parts if seconds],
    }


def query(asked: Question, **changes: object) -> str:
    """The query string that asks for this report."""
    parts = {
        "from": asked.first,
        "to": asked.last,
        "by": asked.by,
        "site": asked.site and asked.site.pk,
        "crew": asked.crew and asked.crew.pk,
        "worker": asked.worker and asked.worker.staff_number,
    }
    return "?" + urlencode({name: value for name, value in (parts | changes).items() if value})


def _line(asked: Question, row: Row) -> tuple[str, str, str, str]:
    """Its name, the small print below, a link to the next finer report, and its cells."""
    name, *details = wording.labels(asked.by, row)
    finer = ""
    if row.day:
        name, finer = date_format(row.day), query(asked, by=Grouping.WORKER, **{"from": row.day, "to": row.day})
    elif row.worker:
        details, finer = details[:2], query(asked, by=Grouping.DATE, worker=row.worker.staff_number)
    elif asked.by == Grouping.SITE:
        finer = query(asked, by=Grouping.CREW, site=row.sites[0].pk)
    elif row.crews:
        finer = query(asked, by=Grouping.WORKER, crew=row.crews[0].pk)
    return name, " · ".join(details), finer, _cells(row)


def _cells(row: Row) -> str:
    """A template loop over this many cells would be the slowest part of the page."""
    cells = [f"{row.shifts:,}", *wording.on_clock(row)]
    return format_html_join("", '<td class="number{}">{}</td>', ((" muted" * (cell == "0:00"), cell) for cell in cells))
