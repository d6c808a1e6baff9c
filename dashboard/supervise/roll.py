"""Who has started, who has not been heard from and who is absent, in a number of queries that no fleet changes."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import date, datetime
from enum import StrEnum
from typing import NamedTuple

from django.db.models import Case, F, QuerySet, Value, When

from core.clock import DAY
from fleet.models import Crew, Membership, Presence, Roster, Site, Worker
from fleet.plans import plan_fleet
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
    sites_by_date = defaultdict(list)
    for site in sites:
        sites_by_date[site.date_of(now)].append(site)
    roll: dict[int, Entry] = {}
    for today, there in sites_by_date.items():
        in_sites = members.filter(crew__in=Crew.objects.filter(site__in=there))
        roll |= _call_on(today, dict(in_sites.values_list("worker", "crew")), now)
    return roll


def _call_on(today: date, crew_of: dict[int, int], now: datetime) -> dict[int, Entry]:
    yesterday = today - DAY
    crew_ids = set(crew_of.values())
    by_day = _from_summaries(Shift.objects.filter(day__crew__in=crew_ids, day__date=today), now)
    still_open = Day.objects.filter(crew__in=crew_ids, date=yesterday, end__gt=now - TIME_TO_SEND)
    by_night = _from_summaries(Shift.objects.in_progress(now).filter(day__in=still_open), now)
    absent = {day: _absent_on(day) for day in (yesterday, today)}
    seen = set(Presence.objects.filter(date__in=[yesterday, today]).values_list("worker", "date"))

    # Summaries lag a moment behind a change of plan, and hold nothing of a night on which someone is absent.
    settled = Day.objects.filter(crew__in=crew_ids, date=today, due=None, shifts=None).values_list("worker", flat=True)
    unsummarised = crew_of.keys() - by_day.keys() - set(settled)
    absent_overnight = _with_night_hours(absent[yesterday] & crew_of.keys(), crew_of, yesterday)
    if doubtful := unsummarised | absent_overnight:
        workers = list(Worker.objects.filter(pk__in=doubtful).select_related("site"))
        for worker_id, (eve, plan) in plan_fleet(workers, yesterday, today, absences=False).items():
            if now < eve.end:
                by_night.setdefault(worker_id, Standing.UNHEARD)
            elif plan.shifts:
                by_day.setdefault(worker_id, Standing.UNHEARD if plan.shifts[0].start <= now else Standing.LATER)

    roll = {}
    for worker_id, crew_id in crew_of.items():
        if worker_id in by_night:
            day = yesterday
            standing = by_night[worker_id]
        else:
            day = today
            standing = by_day.get(worker_id, Standing.OFF)
        if worker_id in absent[day]:
            standing = Standing.ABSENT
        elif (worker_id, day) in seen:
            standing = Standing.STARTED
        roll[worker_id] = Entry(crew_id, day, standing)
    return roll


def _from_summaries(shifts: QuerySet[Shift], now: datetime) -> dict[int, str]:
    """Each worker's standing. Of a split shift, the last part that has begun decides."""
    standing = Case(
        When(start__gt=now, then=Value(Standing.LATER)),
        When(last_sample=None, then=Value(Standing.UNHEARD)),
        default=Value(Standing.STARTED),
    )
    rows = list(shifts.order_by("start").values_list("pk", "day__worker", standing, "taken_off_s"))
    lying = Shift.objects.filter(pk__in=[pk for pk, _worker, _standing, taken_off_s in rows if taken_off_s])
    never_worn = {shift.pk for shift in lying.only("recorded", "filled_in_s") if was_never_worn(shift)}
    found: dict[int, str] = {}
    for pk, worker_id, own, _taken_off_s in rows:
        if own != Standing.LATER or worker_id not in found:
            found[worker_id] = Standing.UNHEARD if pk in never_worn else own
    return found


def was_never_worn(shift: Shift) -> bool:
    """Whether the watch has lain still since the start, as on a charger. The newest minutes may be unjudged."""
    return shift.worn_s <= TIME_TO_SEND.total_seconds()


def _absent_on(day: date) -> set[int]:
    return set(Roster.objects.filter(absent=True).on(day).values_list("worker", flat=True))


def _with_night_hours(worker_ids: Collection[int], crew_of: dict[int, int], day: date) -> set[int]:
    """Those of the workers whose roster, or whose crew's, has a shift over midnight."""
    overnight = Roster.objects.on(day).filter(hours__end__lte=F("hours__start"))
    owners: set[tuple[int | None, int | None]] = set(overnight.values_list("worker", "crew"))
    return {pk for pk in worker_ids if (pk, None) in owners or (None, crew_of[pk]) in owners}
