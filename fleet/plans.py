"""Who is where: each worker's crew on each day, and the shifts that the rosters ask of them."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, tzinfo
from typing import NamedTuple

from django.db.models import Min, Q, QuerySet

from core import prepared
from core.clock import DAY, dates, midnight, on_wall
from fleet.models import Crew, Hours, Membership, Retraction, Roster, Site, Worker


class PlannedShift(NamedTuple):
    start: datetime
    end: datetime
    break_start: datetime | None = None
    break_end: datetime | None = None


@dataclass(frozen=True)
class DayPlan:
    """One date of one worker. The days divide time between them: a night shift keeps its day open until it ends."""

    date: date
    crew_id: int | None
    roster: Roster | None  # None if no roster holds, so that any wear is a shift
    start: datetime
    end: datetime
    shifts: list[PlannedShift]
    lent_by_id: int | None = None  # the worker's own crew, if `crew_id` has borrowed them
    left: bool = False  # then the roster is an empty one, so nothing that their watch records makes a shift


def plan_days(worker: Worker, first: date, last: date, *, absences: bool = True) -> list[DayPlan]:
    """A plan for each date from `first` to `last`. Without `absences`, it is what was planned had they come."""
    eve = first - DAY  # its night shift decides when the first day starts
    memberships = {worker.pk: memberships_during(worker.pk, eve, last)}
    rosters = _workers_rosters(worker.pk, eve, last)
    _fill_in_weeks(rosters, _workers_hours(worker.pk, eve, last))
    return _plan_all([worker], memberships, rosters, eve, last, absences=absences)[worker.pk]


@prepared.select
def memberships_during(worker_id: int, first: date, last: date) -> QuerySet[Membership]:
    return Membership.objects.filter(worker=worker_id).during(first, last)


@prepared.select
def _workers_rosters(worker_id: int, first: date, last: date) -> QuerySet[Roster]:
    return _rosters_of_worker(worker_id, first, last)


@prepared.select
def _workers_hours(worker_id: int, first: date, last: date) -> QuerySet[Hours]:
    return Hours.objects.filter(roster__in=_rosters_of_worker(worker_id, first, last))


def _rosters_of_worker(worker_id: int, first: date, last: date) -> QuerySet[Roster]:
    """The worker's own rosters on these days, and those of their crews."""
    crews = Membership.objects.filter(worker=worker_id).during(first, last).values("crew")
    return Roster.objects.filter(Q(worker=worker_id) | Q(crew__in=crews)).during(first, last)


def _fill_in_weeks(rosters: list[Roster], all_hours: list[Hours]) -> None:
    for roster in rosters:
        roster.week = [hours for hours in all_hours if hours.roster_id == roster.pk]


def plan_fleet(
    workers: Collection[Worker], first: date, last: date, *, absences: bool = True
) -> dict[int, list[DayPlan]]:
    """`plan_days` by worker's id, in the same few queries however many there are. Select their `site` with them."""
    if not workers:
        return {}
    eve = first - DAY
    memberships: dict[int, list[Membership]] = {worker.pk: [] for worker in workers}
    for membership in Membership.objects.filter(worker__in=memberships).during(eve, last):
        memberships[membership.worker_id].append(membership)
    crew_ids = {row.crew_id for rows in memberships.values() for row in rows}
    rosters = Roster.objects.filter(Q(worker__in=memberships) | Q(crew__in=crew_ids)).during(eve, last)
    return _plan_all(workers, memberships, rosters.prefetch_related("hours"), eve, last, absences=absences)


def _plan_all(
    workers: Iterable[Worker],
    memberships: dict[int, list[Membership]],
    rosters: Iterable[Roster],
    eve: date,
    last: date,
    *,
    absences: bool,
) -> dict[int, list[DayPlan]]:
    """By worker's id, the plans from the day after `eve` to `last`. `memberships` are by worker's id too."""
    crews = {worker_id: {row.crew_id for row in rows} for worker_id, rows in memberships.items()}
    of_worker: dict[int | None, list[Roster]] = defaultdict(list)
    of_crew: dict[int | None, list[Roster]] = defaultdict(list)
    for roster in rosters:
        if absences or not roster.absent:
            of_worker[roster.worker_id].append(roster)
            of_crew[roster.crew_id].append(roster)

    joined = _first_joined(memberships, eve)
    plans = {}
    for worker in workers:
        theirs = of_worker[worker.pk] + [roster for crew_id in crews[worker.pk] for roster in of_crew[crew_id]]
        days = _plan(dates(eve, last), worker.site.zone, memberships[worker.pk], theirs, joined.get(worker.pk))
        plans[worker.pk] = days[1:]
    return plans


def plan_between(worker: Worker, start: datetime, end: datetime) -> list[DayPlan]:
    """The plans of the days that hold any of this time."""
    plans = plan_days(worker, worker.site.date_of(start) - DAY, worker.site.date_of(end))
    return [plan for plan in plans if plan.start < end and plan.end > start]


def working_day(worker: Worker, now: datetime) -> date:
    """What "today" means for the worker: yesterday while its night shift lasts, whether or not they came."""
    today = worker.site.date_of(now)
    [yesterday] = plan_days(worker, today - DAY, today - DAY, absences=False)
    return yesterday.date if now < yesterday.end else today


def crew_working_day(crew: Crew, now: datetime) -> date:
    """`working_day` for a crew, by the crew's own roster."""
    today = crew.site.date_of(now)
    yesterday = today - DAY
    roster = in_force(crew.rosters.on(yesterday).prefetch_related("hours"), crew.pk, yesterday)
    shifts = [_on_day(hours, yesterday, crew.site.zone) for hours in roster.hours_on(yesterday)] if roster else []
    return yesterday if any(now < shift.end for shift in shifts) else today


def members_now(sites: Iterable[Site], now: datetime, crews: QuerySet[Crew] | None = None) -> QuerySet[Membership]:
    """The membership of each worker's `working_day`: a move or a leaving waits for the night shift to end.

    `crews` narrows the answer. With a filter added afterwards, SQLite would still read all the sites' members.
    """
    if crews is None:
        crews = Crew.objects.all()
    members = Membership.objects.none()
    for today, there in sites_by_date(sites, now).items():
        yesterday = today - DAY
        members |= Membership.objects.filter(crew__in=crews.filter(site__in=there)).on(today)
        site_ids = {site.pk for site in there}
        ended = [row for row in _ended_on(yesterday) if row.crew.site_id in site_ids]
        plans = plan_fleet([row.worker for row in ended], yesterday, yesterday, absences=False)
        if on_night_shift := [row for row in ended if now < plans[row.worker_id][0].end]:
            members = members.exclude(worker__in=[row.worker_id for row in on_night_shift])
            members |= Membership.objects.filter(pk__in=[row.pk for row in on_night_shift], crew__in=crews)
    return members


def members_now_or_later(now: datetime) -> QuerySet[Membership]:
    """The memberships whose last day is not over at their crew's site."""
    not_over = Q(last_day=None)
    for today, there in sites_by_date(_all_sites(), now).items():
        not_over |= Q(last_day__gte=today, crew__in=Crew.objects.filter(site__in=there))
    return Membership.objects.filter(not_over)


def starting_later(without_crew: set[int], now: datetime) -> set[int]:
    """Those of these workers who will be in a crew, for the first time or again. They do not count as having left."""
    if not without_crew:
        return set()
    return set(members_now_or_later(now).filter(worker__in=without_crew).values_list("worker", flat=True))


def today_at_all(sites: Iterable[Site]) -> date | None:
    """Today's date, for a form that offers these sites. None while it differs between them."""
    todays = {site.today() for site in sites}
    return todays.pop() if len(todays) == 1 else None


def sites_by_date(sites: Iterable[Site], now: datetime) -> dict[date, list[Site]]:
    """The sites, by the date that it is there."""
    grouped = defaultdict(list)
    for site in sites:
        grouped[site.date_of(now)].append(site)
    return grouped


@prepared.select
def _all_sites() -> QuerySet[Site]:
    return Site.objects.all()


@prepared.select
def _ended_on(day: date) -> QuerySet[Membership]:
    """Those of every site. They are few, and reading the table through is quicker than going crew by crew."""
    return Membership.objects.filter(last_day=day).select_related("crew", "worker__site")


def in_force(rosters: Iterable[Roster], crew_id: int | None, day: date) -> Roster | None:
    """The roster that decides the day, among a worker's own and their crew's.

    An absence beats all, and the worker's own roster beats the crew's. Among the rest, the later start wins, then
    the shorter; but a holiday gives way only to hours that were set for days within it.
    """
    valid = [roster for roster in rosters if roster.covers(day) and roster.crew_id in (None, crew_id)]
    if len(valid) > 1:
        valid = [roster for roster in valid if not any(_outlasts_holiday(roster, other) for other in valid)]
    return max(valid, key=_rank, default=None)


def _rank(roster: Roster) -> tuple[bool, bool, date, timedelta, int]:
    shortness = roster.first_day - (roster.last_day or date.max)
    return roster.absent, roster.crew_id is None, roster.first_day, shortness, roster.pk or 0


def _outlasts_holiday(roster: Roster, holiday: Roster) -> bool:
    """Whether `holiday` is days off for the same crew or worker, which end before the roster's hours do."""
    if roster.crew_id != holiday.crew_id or holiday.absent or holiday.last_day is None:
        return False
    return holiday.last_day < (roster.last_day or date.max) and bool(roster.week) and not holiday.week


def _first_joined(memberships: dict[int, list[Membership]], eve: date) -> dict[int, date]:
    """By worker's id, a day by which they had joined a crew, if ever. A later day without a crew means they left."""
    joined = {worker_id: eve for worker_id, rows in memberships.items() if any(row.covers(eve) for row in rows)}
    # Someone who left on their first day has only a retraction. One beside a membership is a first day put off.
    for rows in Membership.objects.all(), Retraction.objects.filter(device=None):
        if others := memberships.keys() - joined.keys():
            first_days = rows.filter(worker__in=others).values_list("worker").annotate(Min("first_day"))
            joined.update(first_days)
    return joined


def _plan(
    days: Iterable[date], zone: tzinfo, memberships: list[Membership], rosters: list[Roster], joined: date | None
) -> list[DayPlan]:
    plans: list[DayPlan] = []
    for day in days:
        membership = next((row for row in memberships if row.covers(day)), None)
        crew_id = membership.crew_id if membership else None
        lent_by_id = membership.lent_by_id if membership else None
        left = membership is None and joined is not None and joined <= day
        roster: Roster | None
        if left:
            roster = Roster(first_day=day, last_day=day)
        elif lent_by_id:
            roster = in_force(filter(_holds_when_borrowed, rosters), crew_id, day)
        else:
            roster = in_force(rosters, crew_id, day)
        start = plans[-1].end if plans else midnight(day, zone)
        wanted = [_on_day(hours, day, zone) for hours in roster.hours_on(day)] if roster else []
        shifts = _without_overlap(wanted, free_from=start)
        end = max([midnight(day + DAY, zone), *(shift.end for shift in shifts)])
        plans.append(DayPlan(day, crew_id, roster, start, end, shifts, lent_by_id, left))
    return plans


def _holds_when_borrowed(roster: Roster) -> bool:
    """A borrowed worker keeps the borrowing crew's hours, unless they are absent or have hours for that very day."""
    for_one_day = roster.first_day == roster.last_day and bool(roster.week)
    return roster.crew_id is not None or roster.absent or for_one_day


def _on_day(hours: Hours, day: date, zone: tzinfo) -> PlannedShift:
    def after_start(clock: time) -> datetime:
        return on_wall(day if clock > hours.start else day + DAY, clock, zone)

    shift = PlannedShift(on_wall(day, hours.start, zone), after_start(hours.end))
    if hours.break_start is None or hours.break_end is None:
        return shift
    break_start = shift.start if hours.break_start == hours.start else after_start(hours.break_start)
    return shift._replace(break_start=break_start, break_end=after_start(hours.break_end))


def _without_overlap(shifts: list[PlannedShift], free_from: datetime) -> list[PlannedShift]:
    """The shifts in order, each cut to start after the one before, so that no second counts twice."""
    kept = []
    for shift in sorted(shifts, key=lambda shift: (shift.start, shift.end)):
        start = max(shift.start, free_from)
        if start < shift.end:
            kept.append(_with_break_inside(shift._replace(start=start)))
            free_from = shift.end
    return kept


def _with_break_inside(shift: PlannedShift) -> PlannedShift:
    if shift.break_start and shift.break_end:
        break_start = max(shift.break_start, shift.start)
        break_end = min(shift.break_end, shift.end)
        if break_start < break_end:
            return PlannedShift(shift.start, shift.end, break_start, break_end)
    return PlannedShift(shift.start, shift.end)
