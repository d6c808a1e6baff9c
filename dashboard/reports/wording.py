"""What the screen, the files and the email all say about a report."""

from collections.abc import Iterable

from django.contrib.auth.models import User
from django.utils import timezone
from django.utils.formats import date_format
from django.utils.translation import gettext as _

from fleet.models import AuditEntry
from rights.models import Retention
from timelines.models.reports import Grouping
from timelines.report_parts import Question, Row
from timelines.reports import Report

MOST_CREWS_IN_A_SUM = 50


def subject(question: Question) -> str:
    """What it covers, apart from the dates."""
    within = [str(part) for part in (question.site, question.crew, question.worker) if part]
    return " · ".join([str(Grouping(question.by).label), *within])


def period(question: Question) -> str:
    return " – ".join(date_format(day) for day in dict.fromkeys([question.first, question.last]))


def label_titles(by: str) -> list[str]:
    return {
        "worker": [_("Worker"), _("Staff number"), _("Crew"), _("Site")],
        "crew": [_("Crew"), _("Site")],
        "site": [_("Site")],
        "date": [_("Date")],
    }[by]


def labels(by: str, row: Row) -> list[str]:
    if row.day:
        return [row.day.isoformat()]
    sites = ", ".join(site.name for site in row.sites)
    if by == Grouping.SITE:
        return [sites]
    crews = ", ".join(place.crew.name if place.crew else _("No crew") for place in row.places)
    return [row.worker.name, row.worker.staff_number, crews, sites] if row.worker else [crews, sites]


def time_zones(row: Row) -> str:
    return ", ".join(dict.fromkeys(site.time_zone for site in row.sites))


def warnings(report: Report) -> list[str]:
    said = {
        _("These totals come from simulated data."): report.simulated_data,
        _("A model trained on simulated data recognised these activities."): report.simulated_model,
    }
    return [text for text, holds in said.items() if holds][:1]


def notes(report: Report) -> list[str]:
    said = [_("Activities are a model's estimates. Unsure, not worn, no data and waiting are unknown time, not rest.")]
    if zones := time_zones(report.total):
        said.append(_("A shift counts on the date it starts, in its site's time zone (%(zones)s).") % {"zones": zones})
    kept_from = Retention.objects.values_list("results_gone_before", flat=True).first()
    if kept_from and kept_from > report.question.first:
        said.append(_("Shifts before %(date)s have expired, and are not counted.") % {"date": date_format(kept_from)})
    if report.unfinished:
        moment = date_format(timezone.localtime(report.now), "DATETIME_FORMAT")
        zone = timezone.get_current_timezone_name()
        said.append(
            _("Shifts that have not ended count as far as known on %(moment)s (%(zone)s).")
            % {"moment": moment, "zone": zone}
        )
    return said


def on_clock(row: Row) -> list[str]:
    """Shift time, then each state, as hours:minutes. The parts are rounded so that they still add up."""
    whole = (row.shift_s + 30) // 60
    minutes = [seconds // 60 for seconds in row.seconds]
    for at in sorted(range(len(minutes)), key=lambda at: -(row.seconds[at] % 60))[: whole - sum(minutes)]:
        minutes[at] += 1
    return [f"{count // 60:,}:{count % 60:02}" for count in (whole, *minutes)]


def log(user: User, action: AuditEntry.Action, question: Question, rows: Iterable[Row]) -> None:
    """A sum over very many crews tells nothing of any one of them, so it stays out of their workers' logs."""
    crews = sorted({crew.pk for row in rows for crew in row.crews})
    if question.worker or (question.by in (Grouping.SITE, Grouping.DATE) and len(crews) > MOST_CREWS_IN_A_SUM):
        crews = []
    detail = f"Report by {question.by}, {question.first} to {question.last}"
    AuditEntry.record(user, action, detail, worker=question.worker, crews=crews)
