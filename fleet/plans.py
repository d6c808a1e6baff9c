"""What the rosters ask of a worker on each day."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, tzinfo
from typing import NamedTuple

from django.db.models import Q

from core.clock import DAY, dates, midnight, on_wall
from fleet.models import Hours, Membership, Roster, Worker


class PlannedShift(NamedTuple):
    start: datetime
    end: datetime
    break_start: datetime | None = None
    break_end: datetime | None = None


@dataclass(frozen=True)
class DayPlan:
    """A worker's days divide time between them: a shift over midnight keeps its day open until it ends."""

    date: date
    crew_id: int | None
    roster: Roster | None
    start: datetime
    end: datetime
    shifts: list[PlannedShift]


def plan_days(worker: Worker, first: date, last: date, *, absences: bool = True) -> list[DayPlan]:
    zone, eve = worker.site.zone, first - DAY
    memberships = list(Membership.objects.filter(worker=worker).during(eve, last))
    theirs = Q(worker=worker) | Q(crew__in=[membership.crew_id for membership in memberships])
    rosters = list(Roster.objects.filter(theirs).during(eve, last).prefetch_related("hours"))
    rosters = [roster for roster in rosters if absences or not roster.absent]
    plans, start = [], midnight(eve, zone)
    for day in dates(eve, last):
        crew_id = next((membership.crew_id for membership in memberships if membership.covers(day)), None)
        roster = in_force(rosters, crew_id, day)
        shifts = (
            _without_overlap([_on_day(hours, day, zone) for hours in hours_on(roster, day)], start) if roster else []
        )
        end = max([midnight(day + DAY, zone), *(shift.end for shift in shifts)])
        plans.append(DayPlan(day, crew_id, roster, start, end, shifts))
        start = end
    return plans[1:]


def plan_between(worker: Worker, start: datetime, end: datetime) -> list[DayPlan]:
    plans = plan_days(worker, worker.site.date_of(start) - DAY, worker.site.date_of(end))
    return [plan for plan in plans if plan.start < end and plan.end > start]


def working_day(worker: Worker, now: datetime) -> date:
    """Yesterday, while its night shift lasts, whether or not the worker came."""
    today = worker.site.date_of(now)
    [yesterday] = plan_days(worker, today - DAY, today - DAY, absences=False)
    return yesterday.date if now < yesterday.end else today


def in_force(rosters: Iterable[Roster], crew_id: int | None, day: date) -> Roster | None:
    """An absence beats all, and a worker's own roster the crew's; then the later start, the shorter, the newer."""

    def rank(roster: Roster) -> tuple[bool, bool, date, timedelta, int]:
        shortness = day - (roster.last_day or date.max)
        return roster.absent, roster.crew_id is None, roster.first_day, shortness, roster.pk

    valid = [roster for roster in rosters if roster.covers(day) and roster.crew_id in (None, crew_id)]
    return max(valid, key=rank, default=None)


def hours_on(roster: Roster, day: date) -> list[Hours]:
    return [] if roster.absent else [hours for hours in roster.hours.all() if str(day.isoweekday()) in hours.weekdays]


def _on_day(hours: Hours, day: date, zone: tzinfo) -> PlannedShift:
    def after_start(clock: time) -> datetime:
        return on_wall(day if clock > hours.start else day + DAY, clock, zone)

    shift = PlannedShift(on_wall(day, hours.start, zone), after_start(hours.end))
    if hours.break_start is None or hours.break_end is None:
        return shift
    break_start = shift.start if hours.break_start == hours.start else after_start(hours.break_start)
    return shift._replace(break_start=break_start, break_end=after_start(hours.break_end))


def _without_overlap(shifts: list[PlannedShift], free_from: datetime) -> list[PlannedShift]:
    """No second may count twice, whatever was typed into the roster."""
    kept = []
    for shift in sorted(shifts, key=lambda shift: shift[:2]):
        if shift.end > max(shift.start, free_from):
            kept.append(_with_break_inside(shift._replace(start=max(shift.start, free_from))))
            free_from = shift.end
    return kept


def _with_break_inside(shift: PlannedShift) -> PlannedShift:
    if shift.break_start and shift.break_end:
        start, end = max(shift.break_start, shift.start), min(shift.break_end, shift.end)
        if start < end:
            return PlannedShift(shift.start, shift.end, start, end)
    return PlannedShift(shift.start, shift.end)
