"""A report's headline figures beside those of the period before, and its trend."""

from collections import Counter, defaultdict
from dataclasses import replace
from datetime import date
from typing import NamedTuple

from django.utils.formats import date_format
from django.utils.translation import gettext as _

from core.clock import DAY
from dashboard.reports import wording
from registry.models import Activity
from timelines.models import Horizon
from timelines.models.reports import Period
from timelines.reports import Question, Report

UNKNOWN = ""  # the kind of the four non-activities
KINDS = [Activity.Kind.WORK, Activity.Kind.TRAVEL, Activity.Kind.OTHER, UNKNOWN]  # from the bottom of a bar
LOOKS = {kind: f"all-{kind}" for kind in Activity.Kind.values} | {UNKNOWN: "swatch-no_data"}
LONGEST_BY_DAY = 45  # days, after which a bar is a week
LONGEST_BY_WEEK = 280  # and then a month


class KeyFigure(NamedTuple):
    title: str
    value: str
    range: str
    before: str  # in the period before, if it had shifts
    change: str  # empty where the two cannot fairly be compared


class Bar(NamedTuple):
    label: str
    seconds: list[int]  # of each of KINDS
    parts: list[tuple[str, str]]  # the look of each, and its height in per cent of the tallest bar


class Trend(NamedTuple):
    kinds: list[tuple[str, str]]  # each one's look and title
    bars: list[Bar]
    tallest_s: int


def period_before(asked: Question) -> Question:
    """The whole month before a whole month, or else as many days as were asked for."""
    eve = asked.first - DAY
    if (asked.first, asked.last) == Period.MONTH.around(asked.first):
        return replace(asked, first=eve.replace(day=1), last=eve)
    return replace(asked, first=eve - (asked.last - asked.first), last=eve)


def figures(report: Report) -> tuple[str, list[KeyFigure]]:
    """The dates of the period before, and the figures."""
    before = Report(report.user, period_before(report.question))
    first_kept = Horizon.current().days_before or date.min
    has_before = bool(before.total.shifts) and before.question.first >= first_kept
    # A period that has yet to end, or a model that knew other activities, would show a change that nobody made.
    comparable = has_before and not report.unfinished and report.total.unmeasured == before.total.unmeasured
    comparable = comparable and report.question.last < report.now.date()

    def figure(title: str, now_s: int, before_s: int, ends: tuple[int, int] | None = None) -> KeyFigure:
        return KeyFigure(
            title,
            wording.clock(round(now_s / 60)),
            wording.range_on_clock(*ends) if ends else "",
            wording.clock(round(before_s / 60)) if has_before else "",
            _change(now_s, before_s) if comparable and before_s else "",
        )

    def of_kind(title: str, kind: str) -> KeyFigure:
        seconds = [each.seconds_of_kind(each.total, kind) for each in (report, before)]
        return figure(title, seconds[0], seconds[1], report.range_of_kind(report.total, kind))

    shown = [
        of_kind(_("All work"), Activity.Kind.WORK),
        of_kind(_("Travel"), Activity.Kind.TRAVEL),
        of_kind(_("Unknown time"), UNKNOWN),
        figure(_("Shift time"), report.total.shift_s, before.total.shift_s),
    ]
    return wording.period(before.question) if has_before else "", shown


def _change(now_s: int, before_s: int) -> str:
    percent = round(100 * (now_s / before_s - 1))
    return f"{percent:+}%".replace("-", "−") if percent else "0%"


def trend(report: Report) -> Trend | None:
    """A stacked bar for each day, week or month. None for a single day."""
    asked = report.question
    length = (asked.last - asked.first).days + 1
    if length == 1:
        return None
    period = Period.DAY if length <= LONGEST_BY_DAY else Period.WEEK if length <= LONGEST_BY_WEEK else Period.MONTH
    seconds: dict[date, Counter[str]] = defaultdict(Counter)
    for row in report.by_date():
        assert row.day
        seconds[period.around(row.day)[0]].update({kind: report.seconds_of_kind(row, kind) for kind in KINDS})
    tallest_s = max(bar.total() for bar in seconds.values()) or 1

    bars = []
    day = asked.first
    while day <= asked.last:
        first, last = period.around(day)
        parts = [seconds[first][kind] for kind in KINDS]
        label = date_format(day, "YEAR_MONTH_FORMAT" if period is Period.MONTH else "MONTH_DAY_FORMAT")
        bars.append(Bar(label, parts, [(LOOKS[kind], f"{seconds[first][kind] / tallest_s:.1%}") for kind in KINDS]))
        day = last + DAY
    titles = dict(Activity.Kind.choices) | {UNKNOWN: _("Unknown time")}
    return Trend([(LOOKS[kind], str(titles[kind])) for kind in KINDS], bars, tallest_s)
