"""Stored tallies per crew and date. They only save time: what is stale or missing is added up from the shifts."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import date
from typing import Any

import numpy as np
from django.db.models import F, Q, QuerySet
from django.db.models.signals import pre_delete
from django.dispatch import receiver
from django.utils import timezone
from numpy.typing import NDArray

from core.clock import DAY, dates
from fleet.models import Crew, Worker
from timelines.models import Day
from timelines.models.reports import Period, Rollup
from timelines.summaries import day_summarised
from timelines.tallies import UNFINISHED, Tallier, Tallies

DAYS = 31
STORED = np.dtype("<i4")
BITS = 1 << np.arange(DAYS)
GAPS_PER_QUERY = 100  # SQLite limits the depth of a condition


def forget(days: QuerySet[Day]) -> None:
    """Call this just before deleting the days, in the same transaction."""
    _unsettle(days.order_by().values_list("crew", "date").distinct())


@receiver(pre_delete, sender=Worker)
def before_erasing(instance: Worker, **_: Any) -> None:
    forget(instance.days.all())


@receiver(day_summarised)
def on_summary(day: Day, former_crew_id: int | None, **_: Any) -> None:
    _unsettle([(day.crew_id, day.date), (former_crew_id, day.date)])


def _unsettle(crew_dates: Iterable[tuple[int | None, date]]) -> None:
    stale: dict[tuple[int, date], int] = defaultdict(int)
    for crew_id, day in crew_dates:
        if crew_id:
            stale[crew_id, day.replace(day=1)] |= 1 << (day.day - 1)
    for (crew_id, month), bits in sorted(stale.items()):  # in one order, so that two transactions cannot deadlock
        row = Rollup.objects.filter(crew=crew_id, month=month)
        # Without a row to lock, `settle` could store these shifts as they were before this transaction.
        while not row.update(settled=F("settled").bitand(~bits), changes=F("changes") + 1):
            Rollup.objects.bulk_create([Rollup(crew_id=crew_id, month=month)], ignore_conflicts=True)


def by_crew_and_date(tallier: Tallier, crew_ids: Sequence[int], first: date, last: date) -> Tallies:
    """Indexed by the crew's place in `crew_ids`, then by the days since `first`."""
    place, start = {crew_id: at for at, crew_id in enumerate(crew_ids)}, first.replace(day=1)
    tallies = np.zeros((len(place), (last - start).days + DAYS, tallier.width), np.int64)
    settled = np.zeros(tallies.shape[:2], np.bool_)
    rows = Rollup.objects.filter(crew__in=crew_ids, month__range=(start, last), settled__gt=0)
    for crew_id, month, packed, bits in rows.values_list("crew", "month", "tallies", "settled"):
        stored, known = _unpack(packed, tallier.width), (bits & BITS) > 0
        within = place[crew_id], slice((month - start).days, (month - start).days + DAYS)
        tallies[within] += stored * known[:, None]
        settled[within] |= known
    asked = slice((first - start).days, (last - start).days + 1)
    tallies, gaps = tallies[:, asked], _gaps(np.array(crew_ids), first, ~settled[:, asked])
    for at in range(0, len(gaps), GAPS_PER_QUERY):
        days = Day.objects.filter(Q(*gaps[at : at + GAPS_PER_QUERY], _connector=Q.OR))
        for (crew_id, day), tally in zip(*tallier.add_up(days, "crew", "date"), strict=True):
            tallies[place[crew_id], (day - first).days] = tally
    return tallies


def _gaps(crew_ids: NDArray[np.int64], first: date, missing: NDArray[np.bool_]) -> list[Q]:
    """Dates that lack the same crews share a condition."""
    lacking = defaultdict(list)
    for offset in np.flatnonzero(missing.any(axis=0)).tolist():
        lacking[tuple(crew_ids[missing[:, offset]].tolist())].append(first + offset * DAY)
    return [Q(crew__in=crews, date__in=days) for crews, days in lacking.items()]


def settle() -> None:
    """Store each past date that has no right tally yet. Today's changes too often to be worth storing."""
    if not (oldest := Day.objects.order_by("date").values_list("date", flat=True).first()):
        return
    tallier = Tallier(timezone.now())
    settled = {row[:2]: row[2] for row in Rollup.objects.values_list("crew", "month", "settled")}
    for crew in Crew.objects.select_related("site"):
        last = crew.site.today() - DAY
        while last >= oldest:
            month = Period.MONTH.around(last)[0]
            if ~settled.get((crew.pk, month), 0) & ((1 << last.day) - 1):
                _settle_month(tallier, crew.pk, month, last)
            last = month - DAY


def _settle_month(tallier: Tallier, crew_id: int, month: date, last: date) -> None:
    row, _ = Rollup.objects.get_or_create(crew_id=crew_id, month=month)
    tallies, bits = _unpack(row.tallies, tallier.width).copy(), row.settled
    stale = [day for day in dates(month, last) if not bits & (1 << (day.day - 1))]
    found = dict(zip(*tallier.add_up(Day.objects.filter(crew=crew_id, date__in=stale), "date"), strict=True))
    for day in stale:
        tallies[day.day - 1] = found.get((day,), 0)
        if not tallies[day.day - 1, UNFINISHED]:  # a night shift's tally still grows with the clock
            bits |= 1 << (day.day - 1)
    if bits != row.settled:
        unchanged = Rollup.objects.filter(pk=row.pk, changes=row.changes)
        unchanged.update(tallies=tallies.astype(STORED).tobytes(), settled=bits, changes=row.changes + 1)


def _unpack(packed: bytes | memoryview, width: int) -> NDArray[np.int32]:
    """An activity added since has had no time in these shifts."""
    stored = np.frombuffer(packed, STORED).reshape(DAYS, -1)[:, :width]
    return stored if stored.shape[1] == width else np.pad(stored, [(0, 0), (0, width - stored.shape[1])])
