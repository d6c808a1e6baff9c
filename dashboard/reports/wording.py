"""What the screen, the files and the email all say about a report."""

from math import ceil

from django.utils import timezone
from django.utils.formats import date_format
from django.utils.translation import gettext as _

from timelines.models import Horizon
from timelines.models.reports import Grouping
from timelines.reports import Question, Report, ReportRow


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


def labels(by: str, row: ReportRow) -> list[str]:
    if row.day:
        return [row.day.isoformat()]
    sites = ", ".join(site.name for site in row.sites)
    if by == Grouping.SITE:
        return [sites]
    crews = ", ".join(place.crew.name if place.crew else _("No crew") for place in row.places)
    return [row.worker.name, row.worker.staff_number, crews, sites] if row.worker else [crews, sites]


def time_zones(row: ReportRow) -> str:
    return ", ".join(dict.fromkeys(site.time_zone for site in row.sites))


def warnings(report: Report) -> list[str]:
    if report.simulated_data:
        return [_("These totals come from simulated data.")]
    if report.simulated_model:
        return [_("A model trained on simulated data recognised these activities.")]
    return []


def notes(report: Report) -> list[str]:
    said = [_("Activities are a model's estimates. Unsure, not worn, no data and waiting are unknown time, not rest.")]
    said += _about_accuracy(report) if report.total.shifts else []
    if zones := time_zones(report.total):
        said.append(_("A shift counts on the date it starts, in its site's time zone (%(zones)s).") % {"zones": zones})
    kept_from = Horizon.current().days_before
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


def _about_accuracy(report: Report) -> list[str]:
    said = []
    if unmeasured := [state.title for state in report.states if state.code in report.total.unmeasured]:
        text = _("Not measured, since no model of these dates knew them: %(titles)s.")
        said.append(text % {"titles": "; ".join(unmeasured)})
    if report.total.ranges:
        said.append(
            _(
                "For work like that which was labelled, a range holds the true time about nine times in ten, "
                "unsure time included."
            )
        )
        said.append(_("Ranges leave out the time that shows as not worn, no data or waiting."))
    return said + range_caveats(report)


def range_caveats(report: Report) -> list[str]:
    """Why ranges are rough or missing. Both may hold, each for some of the rows."""
    said = []
    if report.rough_ranges:
        said.append(_("Few of this site's workers were checked, so the ranges are rough."))
    by_state = zip(report.states, report.total.seconds, strict=True)
    if not report.total.ranges and any(seconds for state, seconds in by_state if state.kind):
        said.append(_("For some of these shifts, too few people were checked to know how far off the totals may be."))
    return said


def on_clock(report: Report, row: ReportRow) -> list[str]:
    """Shift time, then each state, as hours:minutes. The parts are rounded so that they still add up."""
    whole_minutes = round(row.shift_s / 60)
    minutes = [seconds // 60 for seconds in row.seconds]
    nearest_to_next_minute = sorted(range(len(minutes)), key=lambda at: -(row.seconds[at] % 60))
    for at in nearest_to_next_minute[: whole_minutes - sum(minutes)]:
        minutes[at] += 1
    parts = zip(report.states, minutes, strict=True)
    return [clock(whole_minutes), *("–" if state.code in row.unmeasured else clock(count) for state, count in parts)]


def range_on_clock(low_s: int, high_s: int) -> str:
    """A range as hours:minutes, rounded outwards."""
    return f"{clock(low_s // 60)}–{clock(ceil(high_s / 60))}"


def clock(minutes: int) -> str:
    return f"{minutes // 60:,}:{minutes % 60:02}"
