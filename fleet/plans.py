"""What the rosters ask of a worker on each day."""

from dataclasses import dataclass
from datetime import date, datetime, time, tzinfo
from typing import NamedTuple

from django.db.models import Q

from fleet.clock import DAY, dates, midnight, on_wall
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


def plan_days(worker: Worker, first: date, last: date) -> list[DayPlan]:
    zone, eve = worker.site.zone, first - DAY
    memberships = list(Membership.objects.filter(worker=worker).during(eve, last))
    theirs = Q(worker=worker) | Q(crew__in=[membership.crew_id for membership in memberships])
    rosters = list(Roster.objects.filter(theirs).during(eve, last).prefetch_related("hours"))
    plans, start = [], midnight(eve, zone)
    for day in dates(eve, last):
        crew_id = next((membership.crew_id for membership in memberships if membership.covers(day)), None)
        roster = _in_force(rosters, crew_id, day)
        shifts = _without_overlap(_shifts(roster, day, zone), start) if roster else []
        end = max([midnight(day + DAY, zone), *(shift.end for shift in shifts)])
        plans.append(DayPlan(day, crew_id, roster, start, end, shifts))
        start = end
    return plans[1:]


def plan_between(worker: Worker, start: datetime, end: datetime) -> list[DayPlan]:
    zone = worker.site.zone
    plans = plan_days(worker, start.astimezone(zone).date() - DAY, end.astimezone(zone).date())
    return [plan for plan in plans if plan.start < end and plan.end > start]


def _in_force(rosters: list[Roster], crew_id: int | None, day: date) -> Roster | None:
    """A worker's own roster beats the crew's; then the later start, then the newer row."""
    valid = [roster for roster in rosters if roster.covers(day) and roster.crew_id in (None, crew_id)]
    return max(valid, key=lambda roster: (roster.crew_id is None, roster.first_day, roster.pk), default=None)


def _shifts(roster: Roster, day: date, zone: tzinfo) -> list[PlannedShift]:
    if roster.absent:
        return []
    return [_on_day(hours, day, zone) for hours in roster.hours.all() if str(day.isoweekday()) in hours.weekdays]


def _on_day(hours: Hours, day: date, zone: tzinfo) -> PlannedShift:
    def after_start(clock: time) -> datetime:
        return on_wall(day if clock > hours.start else day + DAY, clock, zone)

    shift = PlannedShift(on_wall(day, hours.start, zone), after_start(hours.end))
    if hours.break_start is None or hours.break_end is None:
        return shift
    return shift._replace(break_start=after_start(hours.break_start), break_end=after_start(hours.break_end))


def _without_overlap(shifts: list[PlannedShift], free_from: datetime) -> list[PlannedShift]:
    """No second may count twice, whatever was typed into the roster."""
    kept = []
    for shift in shifts:
        if shift.end > max(shift.start, free_from):
            kept.append(shift._replace(start=max(shift.start, free_from)))
            free_from = shift.end
    return kept
