"""Adding up shifts. A tally is the sum of some shifts, and a rollup stores one for each crew and past date.

Rollups only save time: whatever is stale or missing is added up from the shifts.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import date, datetime
from typing import Any

import numpy as np
from django.db.models import Aggregate, BigIntegerField, Count, F, Func, Q, QuerySet, Sum, Value
from django.db.models.functions import Coalesce, Greatest, Least
from django.db.models.signals import pre_delete
from django.dispatch import receiver
from django.utils import timezone
from numpy.typing import NDArray

from core import prepared
from core.clock import DAY, dates
from fleet.models import Crew
from recognition.bouts import NO_DATA, STATE_NAMES
from registry.models import Activity, ModelVersion
from timelines.models import Day
from timelines.models.days import known_until
from timelines.models.reports import Period, Rollup

# A tally is a row of whole numbers. It begins with these counts of shifts, and their length so far.
SHIFTS, UNFINISHED, SIMULATED, WITHOUT_RANGES, ROUGH_RANGES, SHIFT_S = range(6)
# The seconds of each non-activity follow. Then each activity has these four; see `column`.
SECONDS, LOW, HIGH, KNOWN_IN_SHIFTS = FIGURES = range(4)
FIRST_ACTIVITY_COLUMN = SHIFT_S + 1 + len(STATE_NAMES)
Tallies = NDArray[np.int64]  # (..., column)

MONTH_DAYS = 31
STORED = np.dtype("<i4")
DAY_BITS = 1 << np.arange(MONTH_DAYS)
GAPS_PER_QUERY = 100  # SQLite limits the depth of a condition


def column(code: int, figure: int = SECONDS) -> int:
    """Where a tally holds a state's figure. A new activity only makes tallies longer, so stored ones stay right."""
    if code < 0:
        return FIRST_ACTIVITY_COLUMN + code
    return FIRST_ACTIVITY_COLUMN + code * len(FIGURES) + figure


class _Integer(Func):
    """An SQL expression that Django cannot spell for both databases. `template` is PostgreSQL's."""

    output_field = BigIntegerField()
    on_sqlite: str

    def as_sqlite(self, compiler: Any, connection: Any, **_: Any) -> Any:
        return self.as_sql(compiler, connection, template=self.on_sqlite)


class _SecondOf(_Integer):
    template = "FLOOR(EXTRACT(EPOCH FROM %(expressions)s))::bigint"
    on_sqlite = "strftime('%%%%s', %(expressions)s)"


class _ValueAt(_Integer):
    template = "(%(expressions)s ->> '%(code)d')::integer"
    on_sqlite = "json_extract(%(expressions)s, '$.\"%(code)d\"')"


class Tallier:
    """Adds up in the database what `Shift.totals` gives. All its tallies are as of one moment, and equally wide."""

    def __init__(self, now: datetime) -> None:
        activities = list(Activity.objects.values_list("pk", flat=True))
        self.width = column(max(activities, default=0) + 1)
        self._seconds_columns = [column(code) for code in [*STATE_NAMES, *activities]]
        self._known_by_version: dict[int, set[int]] = {}
        self._simulated_versions = set(ModelVersion.objects.filter(simulated=True).values_list("pk", flat=True))

        overdue = known_until(now, None)
        known = Greatest(Value(overdue), Coalesce("shifts__last_data", Value(overdue)))
        so_far = Greatest("shifts__start", Least("shifts__end", known))
        has_data = Q(shifts__last_data__isnull=False)
        self._sums: dict[int, Aggregate] = {
            SHIFTS: Count("shifts", filter=Q(shifts__start__lt=overdue) | has_data),
            UNFINISHED: Count("shifts", filter=Q(shifts__end__gt=overdue)),
            WITHOUT_RANGES: Count("shifts", filter=has_data & Q(shifts__low__isnull=True)),
            ROUGH_RANGES: Count("shifts", filter=Q(shifts__rough_ranges=True)),
            SHIFT_S: Sum(_SecondOf(so_far) - _SecondOf("shifts__start")),
        }
        for code in [*(STATE_NAMES.keys() - {NO_DATA}), *activities]:
            self._sums[column(code)] = Sum(_ValueAt("shifts__recorded", code=code))
        for code in activities:
            # Adding the ends treats the shifts' errors as fully dependent, as one person's are from day to day.
            self._sums[column(code, LOW)] = Sum(_ValueAt("shifts__low", code=code))
            self._sums[column(code, HIGH)] = Sum(_ValueAt("shifts__high", code=code))

    def add_up(self, days: QuerySet[Day], *fields: str) -> dict[tuple[Any, ...], Tallies]:
        """The tally for each combination of these fields among the days."""
        if not days.exists():  # much quicker than compiling the sums
            return {}
        named_sums = {f"sum_{at}": total for at, total in self._sums.items()}
        rows = days.values_list("shifts__version_ids", *fields).annotate(**named_sums).order_by()
        columns = list(self._sums)
        tallies: dict[tuple[Any, ...], Tallies] = defaultdict(lambda: np.zeros(self.width, np.int64))
        for version_ids, *values in rows:
            tally = np.zeros(self.width, np.int64)
            tally[columns] = [int(value or 0) for value in values[len(fields) :]]
            tally[column(NO_DATA)] = tally[SHIFT_S] - tally[self._seconds_columns].sum()
            self._note_models(tally, version_ids or [])
            tallies[tuple(values[: len(fields)])] += tally
        return dict(tallies)

    def _note_models(self, tally: Tallies, version_ids: list[int]) -> None:
        """Fill in what follows from the model versions, which all shifts of this tally share."""
        for version_id in version_ids:
            if version_id in self._simulated_versions:
                tally[SIMULATED] = tally[SHIFTS]
            if version_id not in self._known_by_version:
                version = ModelVersion.objects.filter(pk=version_id).only("labels").first()
                self._known_by_version[version_id] = version.activity_ids() if version else set()
            known = [column(code, KNOWN_IN_SHIFTS) for code in self._known_by_version[version_id]]
            tally[known] = tally[SHIFTS]


def by_crew_and_date(tallier: Tallier, crew_ids: Sequence[int], first: date, last: date) -> Tallies:
    """Tallies of shape (crew, date, column), with the crews as in `crew_ids` and the dates from `first` to `last`."""
    index_of = {crew_id: index for index, crew_id in enumerate(crew_ids)}
    tallies = np.zeros((len(crew_ids), (last - first).days + 1, tallier.width), np.int64)
    settled = np.zeros(tallies.shape[:2], np.bool_)
    rollups = Rollup.objects.filter(crew__in=crew_ids, month__range=(first.replace(day=1), last), settled__gt=0)
    for crew_id, month, packed, bits in rollups.values_list("crew", "month", "tallies", "settled"):
        offsets = (month - first).days + np.arange(MONTH_DAYS)
        usable = (bits & DAY_BITS > 0) & (offsets >= 0) & (offsets < settled.shape[1])
        tallies[index_of[crew_id], offsets[usable]] = _unpack(packed, tallier.width)[usable]
        settled[index_of[crew_id], offsets[usable]] = True

    gaps = _gaps(np.array(crew_ids), first, ~settled)
    for at in range(0, len(gaps), GAPS_PER_QUERY):
        days = Day.objects.filter(Q(*gaps[at : at + GAPS_PER_QUERY], _connector=Q.OR))
        for (crew_id, day), tally in tallier.add_up(days, "crew", "date").items():
            tallies[index_of[crew_id], (day - first).days] = tally
    return tallies


def _gaps(crew_ids: NDArray[np.int64], first: date, missing: NDArray[np.bool_]) -> list[Q]:
    """Conditions that find the days of each missing (crew, date). Dates that lack the same crews share one."""
    dates_lacking = defaultdict(list)
    for offset in np.flatnonzero(missing.any(axis=0)).tolist():
        crews = tuple(crew_ids[missing[:, offset]].tolist())
        dates_lacking[crews].append(first + offset * DAY)
    return [Q(crew__in=crews, date__in=days) for crews, days in dates_lacking.items()]


def unsettle(crew_dates: Iterable[tuple[int | None, date]]) -> None:
    """Note, in the transaction that changes their shifts, that the tallies of these crews and dates are stale."""
    stale_bits: dict[tuple[int, date], int] = defaultdict(int)
    for crew_id, day in crew_dates:
        if crew_id:
            stale_bits[crew_id, day.replace(day=1)] |= _bit(day)
    for (crew_id, month), bits in sorted(stale_bits.items()):  # in one order, so that two summaries cannot deadlock
        # Without a row to lock, `settle` could store these shifts as they were before this transaction.
        while not _keep_settled(crew_id, month, ~bits):
            Rollup.objects.bulk_create([Rollup(crew_id=crew_id, month=month)], ignore_conflicts=True)


@prepared.update
def _keep_settled(crew_id: int, month: date, bits: int) -> prepared.Update:
    fields = {"settled": F("settled").bitand(bits), "changes": F("changes") + 1}
    return Rollup.objects.filter(crew=crew_id, month=month), fields


@receiver(pre_delete, sender=Day)
def _before_deleting(instance: Day, **_: Any) -> None:
    unsettle([(instance.crew_id, instance.date)])


def settle() -> None:
    """Store each past date that has no right tally yet. Today's changes too often to be worth storing."""
    if not (oldest := Day.objects.order_by("date").values_list("date", flat=True).first()):
        return
    tallier = Tallier(timezone.now())
    settled = {(crew, month): bits for crew, month, bits in Rollup.objects.values_list("crew", "month", "settled")}
    for crew in Crew.objects.select_related("site"):
        last = crew.site.today() - DAY
        while last >= oldest:
            month = Period.MONTH.around(last)[0]
            days_until_last = 2 * _bit(last) - 1
            if days_until_last & ~settled.get((crew.pk, month), 0):
                _settle_month(tallier, crew.pk, month, last)
            last = month - DAY


def _settle_month(tallier: Tallier, crew_id: int, month: date, last: date) -> None:
    rollup, _ = Rollup.objects.get_or_create(crew_id=crew_id, month=month)
    tallies = _unpack(rollup.tallies, tallier.width).copy()
    bits = rollup.settled
    stale = [day for day in dates(month, last) if not bits & _bit(day)]
    found = tallier.add_up(Day.objects.filter(crew=crew_id, date__in=stale), "date")
    for day in stale:
        tallies[day.day - 1] = found.get((day,), 0)
        if not tallies[day.day - 1, UNFINISHED]:  # a night shift's tally still grows with the clock
            bits |= _bit(day)
    if bits != rollup.settled:
        unchanged = Rollup.objects.filter(pk=rollup.pk, changes=rollup.changes)
        unchanged.update(tallies=tallies.astype(STORED).tobytes(), settled=bits, changes=rollup.changes + 1)


def _bit(day: date) -> int:
    """The date's bit in `Rollup.settled`."""
    return 1 << (day.day - 1)


def _unpack(packed: bytes | memoryview, width: int) -> NDArray[np.int32]:
    """A month's tallies, of shape (day, column). An activity that was added since has had no time in them."""
    stored = np.frombuffer(packed, STORED).reshape(MONTH_DAYS, -1)[:, :width]
    return stored if stored.shape[1] == width else np.pad(stored, [(0, 0), (0, width - stored.shape[1])])
