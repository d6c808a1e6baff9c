"""The service report's words, and the report as xlsx and as GeoJSON. Every form of it takes its figures from here."""

import io
from typing import Any

from django.utils import timezone
from django.utils.formats import date_format
from django.utils.translation import gettext as _

from core.spreadsheet import keep_header_in_view, write_text
from matching.geojson import feature_collection
from streets.service import ServiceLine, ServiceReport
from streets.states import StreetState

GEOJSON = "application/geo+json"
STATE_KEYS = [f"{state.name.lower()}_m" for state in StreetState]


def title(report: ServiceReport) -> str:
    if report.month:
        period = date_format(report.month, "YEAR_MONTH_FORMAT")
    else:
        period = " – ".join(dict.fromkeys(map(date_format, (report.first, report.last))))
    return _("Service report: %(site)s, %(period)s") % {"site": report.site.name, "period": period}


def standing(report: ServiceReport) -> str:
    """Whether the figures are final."""
    if report.issued:
        when = date_format(timezone.localtime(report.issued.issued, report.site.zone), "DATETIME_FORMAT")
        return _("Revision %(number)d, issued %(when)s. It will not change.") % {
            "number": report.issued.revision,
            "when": when,
        }
    when = date_format(timezone.localtime(timezone=report.site.zone), "DATETIME_FORMAT")
    return _("Not issued: the figures as of %(when)s. Late data and corrections can still change them.") % {
        "when": when
    }


def notes(report: ServiceReport) -> list[str]:
    return [
        *([_("Demo: all data on this site is simulated.")] if report.simulated else []),
        _("A street counts once for each time that it was due, by the length of its centre line."),
        _("Unknown: someone on the beat lacked positions or a sure activity there. It does not mean missed."),
        _("Beats that are due once a week count on the Sunday. A night shift counts on the date that it starts."),
        *([_("Streets © OpenStreetMap contributors, ODbL")] if report.street_map.from_openstreetmap else []),
    ]


def file_name(report: ServiceReport, extension: str) -> str:
    revision = f"-revision-{report.issued.revision}" if report.issued else ""
    return f"service-{report.first}-to-{report.last}{revision}{'-simulated' * report.simulated}.{extension}"


def figures(line: ServiceLine) -> dict[str, float]:
    """For programs. The metres of the states add up to `due_m`, but for rounding."""
    return {"due_m": round(line.due_m, 1)} | {
        key: round(metres, 1) for key, metres in zip(STATE_KEYS, line.metres, strict=True)
    }


def about(report: ServiceReport) -> dict[str, Any]:
    """For programs."""
    return {
        "site": {"id": report.site.pk, "name": report.site.name, "time_zone": report.site.time_zone},
        "from": report.first,
        "to": report.last,
        "revision": report.issued and report.issued.revision,
        "issued": report.issued and report.issued.issued,
        "simulated": report.simulated,
    }


def as_geojson(report: ServiceReport) -> bytes:
    """A line for each segment in each beat."""
    town = report.street_map.town
    keys = ["beat", "street", "length_m", "due_m", *STATE_KEYS]
    columns = (
        [report.beat_names[beat] for beat in report.beat.tolist()],
        [town.names[street] for street in town.street[report.segment].tolist()],
        town.length_m[report.segment].round(1).tolist(),
        report.metres.sum(axis=1).round(1).tolist(),
        *report.metres.round(1).T.tolist(),
    )
    properties = (dict(zip(keys, row, strict=True)) for row in zip(*columns, strict=True))
    return feature_collection(town.whole(report.segment), properties, **about(report), notes=notes(report))


def as_xlsx(report: ServiceReport) -> bytes:
    import xlsxwriter  # here, to keep it out of every process's start

    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        _add_sheet(book, report, _("By beat"), [_("Beat")], report.by_beat())
        _add_sheet(book, report, _("By street"), [_("Beat"), _("Street")], report.by_street())
        _add_sheet(book, report, _("By date"), [_("Date")], report.by_date())
    return file.getvalue()


def _add_sheet(book: Any, report: ServiceReport, name: str, label_titles: list[str], lines: list[ServiceLine]) -> None:
    sheet = book.add_worksheet(name)
    bold = book.add_format({"bold": True})
    above = [title(report), standing(report), *notes(report)]
    for row, text in enumerate(above):
        write_text(sheet, row, 0, text, None if row else bold)

    header_row = len(above) + 1
    header = book.add_format({"bold": True, "text_wrap": True, "bottom": 1})
    figure_titles = [_("%(title)s (km)") % {"title": text} for text in (_("Due"), *StreetState.labels)]
    for column, text in enumerate([*label_titles, *figure_titles]):
        write_text(sheet, header_row, column, text, header)

    def write_figures(row: int, line: ServiceLine, look: Any) -> None:
        for column, metres in enumerate([line.due_m, *line.metres], len(label_titles)):
            sheet.write_number(row, column, round(metres / 1000, 4), look)

    as_km = book.add_format({"num_format": "#,##0.00"})
    as_date = book.add_format({"num_format": "yyyy-mm-dd", "align": "left"})
    unnamed = _("Streets without a name")
    for row, line in enumerate(lines, header_row + 1):
        if line.day:
            sheet.write_datetime(row, 0, line.day, as_date)
        else:
            write_text(sheet, row, 0, str(line.beat))
        if line.street is not None:
            write_text(sheet, row, 1, line.street or unnamed)
        write_figures(row, line, as_km)
    total_row = header_row + len(lines) + 1
    write_text(sheet, total_row, 0, _("Total"), bold)
    write_figures(total_row, report.total, book.add_format({"num_format": "#,##0.00", "bold": True, "top": 1}))

    sheet.set_column(0, len(label_titles) - 1, 28)
    sheet.set_column(len(label_titles), len(label_titles) + len(StreetState), 15)
    sheet.set_row(header_row, 48)
    keep_header_in_view(sheet, header_row)
