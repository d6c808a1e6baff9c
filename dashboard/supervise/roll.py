"""Who has started, who has not been heard from and who is absent, in a number of queries that no fleet changes."""

from collections.abc import Collection, Iterable
from datetime import date, datetime
from enum import StrEnum
from functools import cache
from typing import NamedTuple

from django.db.models import Case, F, QuerySet, Value, When

from core.aggregates import Joined
from core.clock import DAY
from fleet.models import Membership, Presence, Roster, Site, Worker
from fleet.plans import plan_fleet, sites_by_date
from timelines.models import Day, Shift
from timelines.models.days import TIME_TO_SEND


class Standing(StrEnum):
    STARTED = "started"  # a worn watch has sent samples of the shift, or a supervisor has seen the worker
    UNHEARD = "unheard"  # the shift has begun, and that is all that is known. It is never recorded as an absence
    ABSENT = "absent"  # as a supervisor recorded
    LATER = "later"  # the shift has yet to begin
    OFF = "off"  # no shift, or no roster and no samples


class Entry(NamedTuple):
    crew_id: int
    date: date  # the worker's working day: yesterday, while its night shift lasts
    standing: str


def call_roll(members: QuerySet[Membership], sites: Iterable[Site], now: datetime) -> dict[int, Entry]:
    """An entry for each of these members of the sites' crews, by worker's id."""
    by_date = sites_by_date(sites, now)
    roll: dict[int, Entry] = {}
    for today, there in by_date.items():
        in_sites = members if len(by_date) == 1 else members.filter(crew__site__in=there)
        roll |= _call_on(today, dict(in_sites.values_list("worker", "crew")), now)
    return roll


def _call_on(today: date, crew_of: dict[int, int], now: datetime) -> dict[int, Entry]:
    yesterday = today - DAY
    crew_ids = set(crew_of.values())
    days = Day.objects.filter(crew__in=crew_ids)
    by_day = _from_summaries(days.filter(date=today), now)
    by_night = {}
    if (still_open := days.filter(date=yesterday, end__gt=now - TIME_TO_SEND)).exists():
        in_progress = Shift.objects.in_progress(now).filter(day__in=still_open)
        by_night = _from_summaries(Day.objects.filter(shifts__in=in_progress), now)
    absent = {day: _absent_on(day) for day in (yesterday, today)}
    seen = Presence.objects.filter(date__in=[yesterday, today]).values_list("worker", "date")

    # Summaries lag a moment behind a change of plan, and hold nothing of a night on which someone is absent.
    unsummarised = crew_of.keys() - by_day.keys()
    absent_overnight = _with_night_hours(absent[yesterday] & crew_of.keys(), crew_of, yesterday)
    if doubtful := (unsummarised | absent_overnight) - by_night.keys():
        workers = list(Worker.objects.filter(pk__in=doubtful).select_related("site"))
        for worker_id, (eve, plan) in plan_fleet(workers, yesterday, today, absences=False).items():
            if now < eve.end:
                by_night.setdefault(worker_id, Standing.UNHEARD)
            elif plan.shifts and by_day.get(worker_id, Standing.OFF) == Standing.OFF:
                by_day[worker_id] = Standing.UNHEARD if plan.shifts[0].start <= now else Standing.LATER

    entry = cache(Entry)  # most of a crew share one
    roll = {pk: entry(crew_id, today, by_day.get(pk) or Standing.OFF) for pk, crew_id in crew_of.items()}
    for worker_id in by_night.keys() & roll.keys():
        roll[worker_id] = entry(crew_of[worker_id], yesterday, by_night[worker_id])
    # What supervisors recorded counts for more than the watch, and an absence for most.
    recorded = [(worker_id, day, Standing.STARTED) for worker_id, day in seen]
    recorded += [(worker_id, day, Standing.ABSENT) for day in absent for worker_id in absent[day]]
    for worker_id, day, standing in recorded:
        if worker_id in roll and roll[worker_id].date == day:
            roll[worker_id] = entry(crew_of[worker_id], day, standing)
    return roll


def _from_summaries(days: QuerySet[Day], now: datetime) -> dict[int, str]:
    """The standing of each worker whose day is summarised. Of a split shift, the last part that has begun decides."""
    standing = Case(
        When(shifts=None, due=None, then=Value(Standing.OFF)),
        When(shifts=None, then=None),
        When(shifts__start__gt=now, then=Value(Standing.LATER)),
        When(shifts__last_sample=None, then=Value(Standing.UNHEARD)),
        default=Value(Standing.STARTED),
    )
    if_lying = Case(When(shifts__taken_off_s__gt=0, then="shifts"))  # the shift's id, if its watch lies still
    alike = days.annotate(standing=standing, lying=if_lying).values_list("shifts__start", "standing", "lying")
    groups = list(alike.annotate(worker_ids=Joined("worker")).order_by("shifts__start"))
    lying = Shift.objects.filter(pk__in=[shift_id for _start, _standing, shift_id, _workers in groups if shift_id])
    never_worn = {shift.pk for shift in lying.only("recorded", "filled_in_s") if was_never_worn(shift)}
    found: dict[int, str] = {}
    for _start, shared, shift_id, joined_ids in groups:
        worker_ids = set(map(int, joined_ids.split()))
        if shared == Standing.LATER:
            worker_ids = worker_ids.difference(found)
        if shared:
            found |= dict.fromkeys(worker_ids, Standing.UNHEARD if shift_id in never_worn else shared)
    return found


def was_never_worn(shift: Shift) -> bool:
    """Whether the watch has lain still since the start, as on a charger. The newest minutes may be unjudged."""
    return shift.worn_s <= TIME_TO_SEND.total_seconds()


def _absent_on(day: date) -> set[int]:
    return set(Roster.objects.filter(absent=True).on(day).values_list("worker", flat=True))


def _with_night_hours(worker_ids: Collection[int], crew_of: dict[int, int], day: date) -> set[int]:
    """Those of the workers whose roster, or whose crew's, has a shift over midnight."""
    if not worker_ids:
        return set()
    overnight = Roster.objects.on(day).filter(hours__end__lte=F("hours__start"))
    owners: set[tuple[int | None, int | None]] = set(overnight.values_list("worker", "crew"))
    return {pk for pk in worker_ids if (pk, None) in owners or (None, crew_of[pk]) in owners}
