"""A report's headline figures beside those of the period before, and its trend."""

from collections import Counter, defaultdict
from dataclasses import replace
from datetime import date
from math import ceil, inf
from typing import NamedTuple

from django.utils.formats import date_format
from django.utils.translation import gettext as _

from core.clock import DAY
from dashboard.charts import Bar, BarChart, BarPart
from dashboard.reports import wording
from registry.models import Activity
from timelines.models import Horizon
from timelines.models.reports import Period
from timelines.reports import Question, Report

UNKNOWN = ""  # the kind of the four non-activities
KINDS = [Activity.Kind.WORK, Activity.Kind.TRAVEL, Activity.Kind.OTHER, UNKNOWN]  # from the bottom of a bar
LOOKS = {kind: f"all-{kind}" for kind in Activity.Kind.values} | {UNKNOWN: "swatch-no_data"}
LONGEST_TREND = {Period.DAY: 45, Period.WEEK: 280, Period.MONTH: inf}  # in days, by what a bar stands for
MOST_LABELS = 4  # on the axis of dates, which must fit a phone
WHOLE_HOURS_FROM_S = 100 * 3600


class KeyFigure(NamedTuple):
    title: str
    value: str
    range: str
    before: str  # in the period before, if it had shifts
    change: str  # empty where the two cannot fairly be compared


class Headline(NamedTuple):
    figures: list[KeyFigure]
    period_before: str  # its dates in words, if it had shifts


class TrendRow(NamedTuple):
    """A day, a week or a month."""

    label: str
    seconds: list[int]  # of each of KINDS


class Trend(NamedTuple):
    kinds: list[tuple[str, str]]  # each one's look and title
    rows: list[TrendRow]
    chart: BarChart  # in hours


def period_before(asked: Question) -> Question:
    """The whole month before a whole month, or else as many days as were asked for."""
    eve = asked.first - DAY
    if (asked.first, asked.last) == Period.MONTH.around(asked.first):
        return replace(asked, first=eve.replace(day=1), last=eve)
    return replace(asked, first=eve - (asked.last - asked.first), last=eve)


def headline(report: Report) -> Headline:
    earlier = period_before(report.question)
    before = report.total_of(earlier.first, earlier.last)
    first_kept = Horizon.current().days_before or date.min
    has_before = bool(before.shifts) and earlier.first >= first_kept
    # A period that has yet to end, or a model that knew other activities, would show a change that nobody made.
    sites = report.total.sites + before.sites
    is_over_everywhere = all(report.question.last < site.date_of(report.now) for site in sites)
    has_ended = not report.unfinished and is_over_everywhere
    comparable = has_before and has_ended and report.total.unmeasured == before.unmeasured

    def figure(title: str, now_s: int, before_s: int, ends: tuple[int, int] | None = None) -> KeyFigure:
        return KeyFigure(
            title,
            _in_hours(now_s),
            _range_in_hours(*ends) if ends else "",
            _in_hours(before_s) if has_before else "",
            _change(now_s, before_s) if comparable and before_s else "",
        )

    def of_kind(title: str, kind: str) -> KeyFigure:
        now_s = report.seconds_of_kind(report.total, kind)
        before_s = report.seconds_of_kind(before, kind)
        return figure(title, now_s, before_s, report.range_of_kind(report.total, kind))

    shown = [
        of_kind(_("All work"), Activity.Kind.WORK),
        of_kind(_("Travel"), Activity.Kind.TRAVEL),
        of_kind(_("Unknown time"), UNKNOWN),
        figure(_("Shift time"), report.total.shift_s, before.shift_s),
    ]
    return Headline(shown, wording.period(earlier) if has_before else "")


def _in_hours(seconds: int) -> str:
    """Hours and minutes or, where minutes no longer matter, whole hours."""
    return f"{seconds / 3600:,.0f}" if seconds >= WHOLE_HOURS_FROM_S else wording.clock(round(seconds / 60))


def _range_in_hours(low_s: int, high_s: int) -> str:
    if low_s < WHOLE_HOURS_FROM_S:
        return wording.range_on_clock(low_s, high_s)
    return f"{low_s // 3600:,}–{ceil(high_s / 3600):,}"


def _change(now_s: int, before_s: int) -> str:
    percent = round(100 * (now_s / before_s - 1))
    return f"{percent:+}%".replace("-", "−") if percent else "0%"


def trend(report: Report) -> Trend | None:
    """A stacked bar for each day, week or month. None for a single day."""
    asked = report.question
    length = (asked.last - asked.first).days + 1
    if length == 1:
        return None
    period = next(period for period, most_days in LONGEST_TREND.items() if length <= most_days)
    seconds: dict[date, Counter[str]] = defaultdict(Counter)
    for row in report.by_date():
        assert row.day
        seconds[period.around(row.day)[0]].update({kind: report.seconds_of_kind(row, kind) for kind in KINDS})

    rows = []
    day = asked.first
    while day <= asked.last:
        first, last = period.around(day)
        label = date_format(day, "YEAR_MONTH_FORMAT" if period is Period.MONTH else "MONTH_DAY_FORMAT")
        rows.append(TrendRow(label, [seconds[first][kind] for kind in KINDS]))
        day = last + DAY
    title_of = dict(Activity.Kind.choices) | {UNKNOWN: _("Unknown time")}
    kinds = [(LOOKS[kind], str(title_of[kind])) for kind in KINDS]
    return Trend(kinds, rows, _chart(rows, kinds))


def _chart(rows: list[TrendRow], kinds: list[tuple[str, str]]) -> BarChart:
    bars_per_label = ceil(len(rows) / MOST_LABELS)
    bars = []
    for index, row in enumerate(rows):
        parts = []
        lines = [row.label]
        for (look, title), seconds in zip(kinds, row.seconds, strict=True):
            parts.append(BarPart(seconds / 3600, look))
            lines.append(f"{title}: {_in_hours(seconds)}")
        has_label = index % bars_per_label == bars_per_label // 2
        bars.append(Bar(row.label if has_label else "", "\n".join(lines), parts))
    return BarChart(bars)
