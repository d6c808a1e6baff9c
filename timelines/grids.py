"""Reports with a row for each worker and a cell for each day or week: attendance, breaks and heavy work.

Each function takes the days that the reader may see, and answers by the worker's id and the cell's date.
"""

from collections import Counter, defaultdict
from collections.abc import Collection
from datetime import date, datetime
from enum import StrEnum
from functools import cache
from typing import NamedTuple

from django.db.models import QuerySet

from core.clock import DAY, to_second
from fleet.models import Presence, Worker
from fleet.plans import DayPlan, plan_fleet
from recognition.bouts import NOT_WORN
from registry.models import Activity, ModelVersion
from timelines.alerts.limits import dates_of, limits_of
from timelines.models import Day, Shift
from timelines.models.alerts import HotDay
from timelines.models.days import TIME_TO_SEND
from timelines.sequences import BoutArrays, pause_codes, time_without_a_break

Cell = tuple[int, date]
LEAST_KNOWN_SHARE = 0.5  # of a shift, for its breaks to be judged to be within the limit


class Attendance(StrEnum):
    SEEN = "seen"  # by a worn watch, or a correction
    MARKED = "marked"  # present, by a supervisor
    ABSENT = "absent"
    UNHEARD = "unheard"  # rostered, and nothing is known. It is never absence.
    PLANNED = "planned"
    OFF = "off"


class Attended(NamedTuple):
    state: Attendance
    reason: str = ""  # of an absence, in words


class Breaks(NamedTuple):
    seen: int
    longest_s: int  # without one
    limit_s: int
    hot: bool
    mostly_known: bool

    @property
    def over_limit(self) -> bool:
        return self.longest_s >= self.limit_s


class HeavyWork(NamedTuple):
    heavy_s: int
    known_s: int  # of any activity, in the shifts where heavy work could be seen
    shift_s: int


def attendance(
    days: QuerySet[Day], workers: Collection[Worker], first: date, last: date, now: datetime
) -> dict[Cell, Attended]:
    theirs = days.filter(worker__in=workers)
    seen = {
        (worker_id, day)
        for worker_id, day, recorded in theirs.values_list("worker", "date", "shifts__recorded")
        if set(recorded or ()) - {str(NOT_WORN)}
    }
    marked = set(Presence.objects.filter(worker__in=workers, date__range=(first, last)).values_list("worker", "date"))
    plans = plan_fleet(workers, first, last)
    cells = {}
    for cell in theirs.values_list("worker", "date"):
        worker_id, day = cell
        cells[cell] = _attended(plans[worker_id][(day - first).days], cell in seen, cell in marked, now)
    return cells


def _attended(plan: DayPlan, seen: bool, marked: bool, now: datetime) -> Attended:
    if plan.roster and plan.roster.absent:
        return Attended(Attendance.ABSENT, plan.roster.get_reason_display())
    if seen:
        return Attended(Attendance.SEEN)
    if marked:
        return Attended(Attendance.MARKED)
    if not plan.shifts:
        return Attended(Attendance.OFF)
    return Attended(Attendance.UNHEARD if plan.shifts[0].start + TIME_TO_SEND < now else Attendance.PLANNED)


def breaks(days: QuerySet[Day], workers: Collection[Worker], now: datetime) -> dict[Cell, list[Breaks]]:
    """For each shift that has begun, by the limits that are set now."""
    sites = {worker.pk: worker.site for worker in workers}
    shifts = list(Shift.objects.filter(day__in=days.filter(worker__in=workers), start__lt=now).select_related("day"))
    shift_dates = {day for shift in shifts for day in dates_of(shift, sites[shift.day.worker_id], now)}
    hot_days = set(HotDay.objects.filter(date__in=shift_dates).values_list("site", "date"))
    limits_for = cache(limits_of)
    pauses = pause_codes()
    cells = defaultdict(list)
    for shift in shifts:
        site = sites[shift.day.worker_id]
        hot = any((site.pk, day) in hot_days for day in dates_of(shift, site, now))
        limits = limits_for(site.pk, hot=hot)
        bouts = BoutArrays.of(shift, now)
        unbroken = time_without_a_break(shift, bouts, pauses, limits.break_min * 60)
        known_s = bouts.lengths[bouts.codes >= 0].sum()
        mostly_known = bool(known_s and known_s >= LEAST_KNOWN_SHARE * bouts.lengths.sum())
        found = Breaks(unbroken.breaks, unbroken.longest_s, limits.work_min * 60, hot, mostly_known)
        cells[shift.day.worker_id, shift.day.date].append(found)
    return dict(cells)


def heavy_work(days: QuerySet[Day], workers: Collection[Worker], now: datetime) -> dict[Cell, HeavyWork]:
    """By the Monday of each week. A shift whose models knew no heavy activity is not known: its zero says nothing."""
    heavy = set(Activity.objects.filter(heavy=True).values_list("pk", flat=True))
    shifts = _begun_shifts(days, workers, now)
    weeks: dict[Cell, Counter[str]] = defaultdict(Counter)
    known_to = cache(_activities_known_to)
    for worker_id, day, start, end, recorded, version_ids in shifts.values_list(
        "day__worker", "day__date", "start", "end", "recorded", "version_ids"
    ):
        week = weeks[worker_id, day - day.weekday() * DAY]
        week["shift_s"] += to_second(min(end, now)) - to_second(start)
        heavy_s = sum(seconds for code, seconds in recorded.items() if int(code) in heavy)
        known_s = sum(seconds for code, seconds in recorded.items() if int(code) >= 0)
        is_unmeasured = version_ids and not heavy_s and heavy.isdisjoint(known_to(*version_ids))
        week["heavy_s"] += heavy_s
        week["known_s"] += 0 if is_unmeasured else known_s
    return {cell: HeavyWork(**seconds) for cell, seconds in weeks.items()}


def heavy_but_unmeasured(days: QuerySet[Day], workers: Collection[Worker], now: datetime) -> list[Activity]:
    """The heavy activities that the models of at least one of these shifts did not know."""
    models_by_shift = _begun_shifts(days, workers, now).values_list("version_ids", flat=True).distinct()
    known = [_activities_known_to(*version_ids) for version_ids in models_by_shift if version_ids]
    heavy = Activity.objects.filter(heavy=True, merged_into=None)
    return [activity for activity in heavy if any(activity.pk not in ids for ids in known)]


def _begun_shifts(days: QuerySet[Day], workers: Collection[Worker], now: datetime) -> QuerySet[Shift]:
    return Shift.objects.filter(day__in=days.filter(worker__in=workers), start__lt=now).order_by()


def _activities_known_to(*version_ids: int) -> set[int]:
    versions = ModelVersion.objects.filter(pk__in=version_ids).only("labels")
    return {pk for version in versions for pk in version.activity_ids()}
