"""A report as CSV and as xlsx. Both hold exact seconds."""

import csv
import io
from typing import Any

from django.utils.translation import gettext as _

from core.spreadsheet import as_text
from dashboard.reports import wording
from timelines.report_parts import Row
from timelines.reports import Report

XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
DAY_S = 86400


def file_name(report: Report, extension: str) -> str:
    asked, mark = report.question, "-simulated" if wording.warnings(report) else ""
    return f"report-by-{asked.by}-{asked.first}-to-{asked.last}{mark}.{extension}"


def time_titles(report: Report) -> list[str]:
    return [_("Shift time"), *(state.title for state in report.states)]


def as_csv(report: Report) -> bytes:
    """A plain table with no totals row, for other programs. So each row carries its dates and any warning."""
    asked, warnings, text = report.question, wording.warnings(report), io.StringIO()
    times = [_("%(title)s (seconds)") % {"title": title} for title in time_titles(report)]
    about = [_("From"), _("To"), _("Time zone"), *(_("Note") for _warning in warnings)]
    writer = csv.writer(text)
    writer.writerow(map(as_text, [*wording.label_titles(asked.by), _("Shifts"), *times, *about]))
    for row in report:
        covers = row.day or asked.first, row.day or asked.last, wording.time_zones(row)
        labels = map(as_text, wording.labels(asked.by, row))
        writer.writerow([*labels, row.shifts, row.shift_s, *row.seconds, *covers, *warnings])
    return text.getvalue().encode("utf-8-sig")  # without the mark, Excel reads the local code page


def as_xlsx(report: Report) -> bytes:
    import xlsxwriter  # here, to keep it out of every process's start

    asked, file = report.question, io.BytesIO()
    titles = wording.label_titles(asked.by)
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        sheet, bold = book.add_worksheet(), book.add_format({"bold": True})
        above = [f"{wording.subject(asked)} · {wording.period(asked)}", *wording.warnings(report)]
        for at, line in enumerate([*above, *wording.notes(report)]):
            _write_text(sheet, at, 0, line, bold if at < len(above) else None)
        top, header = at + 2, {"bold": True, "text_wrap": True, "bottom": 1}
        left, right = book.add_format(header), book.add_format(header | {"align": "right"})
        for at, title in enumerate([*titles, _("Shifts"), *time_titles(report)]):
            _write_text(sheet, top, at, title, left if at < len(titles) else right)

        def formats(**look: object) -> list[Any]:
            return [book.add_format(look | {"num_format": kind}) for kind in ("@", "0", "[h]:mm:ss")]

        plain, as_date, last = formats(), book.add_format({"num_format": "yyyy-mm-dd", "align": "left"}), top
        for last, row in enumerate(report, top + 1):
            _write_row(sheet, last, wording.labels(asked.by, row), row, plain)
            if row.day:
                sheet.write_datetime(last, 0, row.day, as_date)
        _write_row(sheet, last + 1, [_("Total"), *[""] * (len(titles) - 1)], report.total, formats(bold=True, top=1))
        sheet.set_column(0, len(titles) - 1, 22)
        sheet.set_column(len(titles), len(titles) + len(report.states) + 1, 15)
        sheet.set_row(top, 32)
        sheet.freeze_panes(top + 1, 1)
        sheet.repeat_rows(top)
        sheet.set_landscape()
        sheet.fit_to_pages(1, 0)
    return file.getvalue()


def _write_row(sheet: Any, at: int, labels: list[str], row: Row, formats: list[Any]) -> None:
    text, count, clock = formats
    for column, label in enumerate(labels):
        _write_text(sheet, at, column, label, text)
    sheet.write_number(at, len(labels), row.shifts, count)
    for column, seconds in enumerate([row.shift_s, *row.seconds], len(labels) + 1):
        sheet.write_number(at, column, seconds / DAY_S, clock)


def _write_text(sheet: Any, row: int, column: int, text: str, look: Any) -> None:
    if text.startswith("<r>"):  # XlsxWriter would take the rest for its own markup
        sheet.write_rich_string(row, column, text[0], text[1], text[2:], *filter(None, [look]))
    else:
        sheet.write_string(row, column, text, look)
