"""A report as CSV and as xlsx. Both hold exact seconds, and leave empty what was not measured."""

import csv
import io
from dataclasses import dataclass
from datetime import date
from typing import Any

from django.utils.translation import gettext as _

from core.spreadsheet import as_text, keep_header_in_view, write_text
from dashboard.reports import wording
from registry.models import Activity
from timelines.reports import Report, ReportRow

DAY_S = 86400
NAMING_LABELS = 2  # enough to tell rows apart: a worker's name and number, or a crew and its site


def file_name(report: Report, extension: str) -> str:
    asked = report.question
    mark = "-simulated" if wording.warnings(report) else ""
    return f"report-by-{asked.by}-{asked.first}-to-{asked.last}{mark}.{extension}"


def time_titles(report: Report) -> list[str]:
    return [_("Shift time"), *(state.title for state in report.states)]


def as_csv(report: Report) -> bytes:
    """A plain table with no totals row, for other programs. So each row carries its dates and any warning."""
    asked = report.question
    rows = report.rows()
    warnings = wording.warnings(report)
    caveats = wording.range_caveats(report)
    ranged = _codes_with_ranges(report, rows)

    header = [*wording.label_titles(asked.by), _("Shifts")]
    header += [_("%(title)s (seconds)") % {"title": title} for title in time_titles(report)]
    header += [_("From"), _("To"), _("Time zone"), *(_("Note") for _warning in warnings)]
    header += [f"{title} (s)" for title in _derived_titles(report, ranged)]  # last, as they add up to nothing
    header += [_("Note") for _caveat in caveats]
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(as_text, header))
    for row in rows:
        labels = map(as_text, wording.labels(asked.by, row))
        covers = [row.day or asked.first, row.day or asked.last, wording.time_zones(row)]
        derived = _derived(report, ranged, row)
        writer.writerow([*labels, row.shifts, *_times(report, row), *covers, *warnings, *derived, *caveats])
    return text.getvalue().encode("utf-8-sig")  # without the mark, Excel reads the local code page


def as_xlsx(report: Report) -> bytes:
    import xlsxwriter  # here, to keep it out of every process's start

    by = report.question.by
    rows = report.rows()
    ranged = _codes_with_ranges(report, rows)
    label_titles = wording.label_titles(by)
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        totals = _add_sheet(book, _("Totals"), report, label_titles, [_("Shifts"), *time_titles(report)])
        naming_titles = label_titles[:NAMING_LABELS]
        derived = _add_sheet(book, _("Work and ranges"), report, naming_titles, _derived_titles(report, ranged))

        def write(row: ReportRow, labels: list[str], looks: Looks) -> None:
            totals.add_line(looks, row.day, labels, [row.shifts], _times(report, row))
            derived.add_line(looks, row.day, labels[:NAMING_LABELS], [], _derived(report, ranged, row))

        plain = Looks(book)
        for row in rows:
            write(row, wording.labels(by, row), plain)
        write(report.total, [_("Total"), *[""] * (len(label_titles) - 1)], Looks(book, bold=True, top=1))
    return file.getvalue()


class Looks:
    """The format of each kind of cell in a line."""

    def __init__(self, book: Any, **look: object) -> None:
        self.text = book.add_format(look | {"num_format": "@"})
        self.count = book.add_format(look | {"num_format": "0"})
        self.duration = book.add_format(look | {"num_format": "[h]:mm:ss"})
        self.date = book.add_format(look | {"num_format": "yyyy-mm-dd", "align": "left"})


@dataclass
class OpenSheet:
    """A worksheet that is filled line by line."""

    cells: Any  # XlsxWriter's worksheet
    line: int  # the last one written

    def add_line(
        self, looks: Looks, day: date | None, labels: list[str], counts: list[int], times: list[int | None]
    ) -> None:
        self.line += 1
        for column, label in enumerate(labels):
            write_text(self.cells, self.line, column, label, looks.text)
        if day:
            self.cells.write_datetime(self.line, 0, day, looks.date)
        for column, count in enumerate(counts, len(labels)):
            self.cells.write_number(self.line, column, count, looks.count)
        for column, seconds in enumerate(times, len(labels) + len(counts)):
            if seconds is not None:
                self.cells.write_number(self.line, column, seconds / DAY_S, looks.duration)


def _add_sheet(book: Any, name: str, report: Report, label_titles: list[str], figure_titles: list[str]) -> OpenSheet:
    """A sheet with its preface and its header."""
    from dashboard.reports.worksheet import NumbersWorksheet  # it imports XlsxWriter

    cells = book.add_worksheet(name, NumbersWorksheet)
    header_line = _write_preface(book, cells, report) + 1
    header = {"bold": True, "text_wrap": True, "bottom": 1}
    titles = [*label_titles, *figure_titles]
    for column, title in enumerate(titles):
        align = "left" if column < len(label_titles) else "right"
        write_text(cells, header_line, column, title, book.add_format(header | {"align": align}))
    cells.set_column(0, len(label_titles) - 1, 22)
    cells.set_column(len(label_titles), len(titles) - 1, 15)
    cells.set_row(header_line, 32)
    keep_header_in_view(cells, header_line)
    return OpenSheet(cells, header_line)


def _times(report: Report, row: ReportRow) -> list[int | None]:
    """Shift time, then each state's seconds."""
    by_state = zip(report.states, row.seconds, strict=True)
    return [row.shift_s, *(None if state.code in row.unmeasured else seconds for state, seconds in by_state)]


def _codes_with_ranges(report: Report, rows: list[ReportRow]) -> list[int]:
    found = {code for row in rows for code in row.ranges}
    return [state.code for state in report.states if state.code in found]


def _derived_titles(report: Report, ranged: list[int]) -> list[str]:
    ends = [_("%(title)s, at least"), _("%(title)s, at most")]
    titles = [_("All work"), *(report.legend[code].title for code in ranged)] if ranged else []
    return [_("All work"), *(end % {"title": title} for title in titles for end in ends)]


def _derived(report: Report, ranged: list[int], row: ReportRow) -> list[int | None]:
    """All work, then the two ends of its range and of each of these activities' ranges."""
    work_ends = (report.range_of_kind(row, Activity.Kind.WORK) or (None, None)) if ranged else ()
    ends = [end for code in ranged for end in row.ranges.get(code, (None, None))]
    return [report.seconds_of_kind(row, Activity.Kind.WORK), *work_ends, *ends]


def _write_preface(book: Any, sheet: Any, report: Report) -> int:
    """Write the title, warnings and notes, and say how many lines they took."""
    asked = report.question
    stressed = [f"{wording.subject(asked)} · {wording.period(asked)}", *wording.warnings(report)]
    lines = [*stressed, *wording.notes(report)]
    bold = book.add_format({"bold": True})
    for line, text in enumerate(lines):
        write_text(sheet, line, 0, text, bold if line < len(stressed) else None)
    return len(lines)
