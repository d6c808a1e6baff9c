"""A report as the screen and the printed page show it."""

from collections.abc import Iterable
from html import escape
from typing import Any, NamedTuple
from urllib.parse import urlencode

from django.utils.formats import date_format
from django.utils.safestring import SafeString, mark_safe

from dashboard.reports import wording
from registry.activities import State
from registry.models import Activity
from timelines.models.reports import Grouping
from timelines.reports import Question, Report, ReportRow

PRINTED_COLUMNS = 11  # the states that fit across a landscape page


class ReportLine(NamedTuple):
    name: str
    details: str  # the small print below the name
    finer: str  # the query string of the next finer report, if there is one
    cells: SafeString


class ReportTable(NamedTuple):
    states: list[State]
    lines: list[ReportLine]
    total: SafeString


def shown(report: Report, rows: Iterable[ReportRow], *, printed: bool = False) -> dict[str, Any]:
    """The context of `reports/table.html`. In print, columns that would not fit go on in further tables."""
    asked = report.question
    total = report.total
    width = PRINTED_COLUMNS if printed else len(report.states)
    parts = [slice(first, first + width) for first in range(0, len(report.states), width)]
    tables = [
        ReportTable(report.states[part], [], cells)
        for part, cells in zip(parts, _cells(report, total, parts), strict=True)
    ]
    for row in rows:
        heading = _heading(asked, row, linked=not printed)
        for table, cells in zip(tables, _cells(report, row, parts), strict=True):
            table.lines.append(ReportLine(*heading, cells))
    seconds_by_state = zip(report.states, total.seconds, strict=True)
    return {
        "report": report,
        "subject": wording.subject(asked),
        "period": wording.period(asked),
        "warnings": wording.warnings(report),
        "notes": wording.notes(report),
        "label_title": wording.label_titles(asked.by)[0],
        "tables": tables if tables[0].lines else [],
        "shares": [(state, seconds / total.shift_s) for state, seconds in seconds_by_state if seconds],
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


def _heading(asked: Question, row: ReportRow, *, linked: bool) -> tuple[str, str, str]:
    """A line's name, its small print, and its link."""
    name, *details = wording.labels(asked.by, row)
    finer: dict[str, object] = {}
    if row.day:
        name = date_format(row.day)
        finer = {"by": Grouping.WORKER, "from": row.day, "to": row.day}
    elif row.worker:
        details = details[:2]  # the staff number and the crew
        finer = {"by": Grouping.DATE, "worker": row.worker.staff_number}
    elif asked.by == Grouping.SITE:
        finer = {"by": Grouping.CREW, "site": row.sites[0].pk}
    elif row.crews:
        finer = {"by": Grouping.WORKER, "crew": row.crews[0].pk}
    return name, " · ".join(details), query(asked, **finer) if finer and linked else ""


def _cells(report: Report, row: ReportRow, parts: list[slice]) -> list[SafeString]:
    """A row's cells for each part of the states. A template loop over this many would be the page's slowest part."""
    shift_time, *times = wording.on_clock(report, row)
    lead = f'<td class="number">{row.shifts:,}</td><td class="number">{shift_time}</td>'
    work_minutes = round(report.seconds_of_kind(row, Activity.Kind.WORK) / 60)
    work_range = _range_under(report.range_of_kind(row, Activity.Kind.WORK))
    lead += f'<td class="number"><b>{wording.clock(work_minutes)}</b>{work_range}</td>'
    cells = []
    for state, time in zip(report.states, times, strict=True):
        faint = " muted" if time == "0:00" or state.code in row.unmeasured else ""
        cells.append(f'<td class="number{faint}">{escape(time)}{_range_under(row.ranges.get(state.code))}</td>')
    return [mark_safe(lead + "".join(cells[part])) for part in parts]


def _range_under(ends: tuple[int, int] | None) -> str:
    """The small print under a total, if it has a range."""
    low, high = ends or (0, 0)
    return f'<span class="under">{wording.range_on_clock(low, high)}</span>' if high else ""
