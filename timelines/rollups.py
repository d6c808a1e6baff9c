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

from core import bulk, prepared
from core.aggregates import Joined
from core.clock import DAY, dates
from fleet.models import Crew
from recognition.bouts import NO_DATA, STATE_NAMES
from registry.models import ModelVersion, activity_codes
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
GAPS_PER_QUERY = 100  # SQLite limits the depth of a condition
GROUPS_AT_ONCE = 500  # a group holds the text of all its shifts' seconds
LOWEST_CODE = min(STATE_NAMES)
WITHOUT_PUNCTUATION = bytes.maketrans(b'{}":,', b"     ")


def column(code: int, figure: int = SECONDS) -> int:
    """Where a tally holds a state's figure. A new activity only makes tallies longer, so stored ones stay right."""
    if code < 0:
        return FIRST_ACTIVITY_COLUMN + code
    return FIRST_ACTIVITY_COLUMN + code * len(FIGURES) + figure


class _SecondOf(Func):
    """A time in seconds since 1970. Django cannot spell that for both databases."""

    template = "FLOOR(EXTRACT(EPOCH FROM %(expressions)s))::bigint"
    output_field = BigIntegerField()

    def as_sqlite(self, compiler: Any, connection: Any, **_: Any) -> Any:
        return self.as_sql(compiler, connection, template="strftime('%%%%s', %(expressions)s)")


class Tallier:
    """Adds up what `Shift.totals` gives, for many shifts. All its tallies are as of one moment, and equally wide."""

    def __init__(self, now: datetime) -> None:
        self._activities = list(activity_codes().values())
        self._highest_code = max(self._activities, default=0)
        self.width = column(self._highest_code + 1)
        self._known_by_version: dict[int, set[int]] = {}
        self._simulated_versions = set(ModelVersion.objects.filter(simulated=True).values_list("pk", flat=True))

        overdue = known_until(now, None)
        known = Greatest(Value(overdue), Coalesce("shifts__last_data", Value(overdue)))
        so_far = Greatest("shifts__start", Least("shifts__end", known))
        has_data = Q(shifts__last_data__isnull=False)
        self._counts: dict[int, Aggregate] = {
            SHIFTS: Count("shifts", filter=Q(shifts__start__lt=overdue) | has_data),
            UNFINISHED: Count("shifts", filter=Q(shifts__end__gt=overdue)),
            WITHOUT_RANGES: Count("shifts", filter=has_data & Q(shifts__low__isnull=True)),
            ROUGH_RANGES: Count("shifts", filter=Q(shifts__rough_ranges=True)),
            SHIFT_S: Sum(_SecondOf(so_far) - _SecondOf("shifts__start")),
        }

    def add_up(self, days: QuerySet[Day], *fields: str) -> dict[tuple[Any, ...], Tallies]:
        """The tally for each combination of these fields among the days."""
        if not days.exists():  # much quicker than compiling the sums
            return {}
        counts = {f"count_{at}": count for at, count in self._counts.items()}
        joined = {name: Joined(f"shifts__{name}") for name in ("recorded", "low", "high")}
        # The fields come first, so that SQLite picks the index that is in their order.
        groups = days.values_list(*fields, "shifts__version_ids").annotate(**counts, **joined).order_by()

        by_key: dict[tuple[Any, ...], Tallies] = {}
        for batch in bulk.in_batches(groups, GROUPS_AT_ONCE):
            tallies = self._tallies_of([group[len(fields) :] for group in batch])
            for group, tally in zip(batch, tallies, strict=True):
                key = group[: len(fields)]
                by_key[key] = by_key[key] + tally if key in by_key else tally
        return by_key

    def _tallies_of(self, groups: list[tuple[Any, ...]]) -> Tallies:
        """A tally for each group of shifts, from its model versions, its counts and its three texts of seconds."""
        versions, *counts, recorded, low, high = zip(*groups, strict=True)
        tallies = np.zeros((len(groups), self.width), np.int64)
        for at, numbers in zip(self._counts, counts, strict=True):
            tallies[:, at] = [int(number or 0) for number in numbers]
        self._fill_in_seconds(tallies, np.stack([self._sums_by_code(texts) for texts in (recorded, low, high)], axis=1))

        groups_by_versions = defaultdict(list)
        for index, version_ids in enumerate(versions):
            groups_by_versions[tuple(version_ids or ())].append(index)
        for version_ids, indexes in groups_by_versions.items():
            tallies[np.ix_(indexes, self._model_columns(version_ids))] = tallies[indexes, SHIFTS, None]
        return tallies

    def _sums_by_code(self, texts: Sequence[str | None]) -> NDArray[np.int64]:
        """Sums of shape (text, code from `LOWEST_CODE` on). A text holds JSON objects such as `{"-3": 17, "2": 297}`.

        Reading their numbers in one pass takes a third as long as having the database pick out each code.
        """
        spaced = " ".join(filter(None, texts)).encode().translate(WITHOUT_PUNCTUATION).strip()
        codes, seconds = np.fromstring(spaced, np.int64, sep=" ").reshape(-1, 2).T
        text_indexes = np.repeat(np.arange(len(texts)), [text.count(":") if text else 0 for text in texts])
        highest_code = codes.max(initial=self._highest_code)  # an activity may have been added a moment ago
        sums = np.zeros((len(texts), highest_code + 1 - LOWEST_CODE), np.int64)
        np.add.at(sums.ravel(), text_indexes * sums.shape[1] + codes - LOWEST_CODE, seconds)
        return sums[:, : self._highest_code + 1 - LOWEST_CODE]

    def _fill_in_seconds(self, tallies: Tallies, by_code: NDArray[np.int64]) -> None:
        """`by_code` has the shape (tally, figure, code), where the figures are SECONDS, LOW and HIGH."""
        recorded = [*(STATE_NAMES.keys() - {NO_DATA}), *self._activities]
        # Adding the ends treats the shifts' errors as fully dependent, as one person's are from day to day.
        for figure, codes in {SECONDS: recorded, LOW: self._activities, HIGH: self._activities}.items():
            columns = [column(code, figure) for code in codes]
            tallies[:, columns] = by_code[:, figure, [code - LOWEST_CODE for code in codes]]
        recorded_s = tallies[:, [column(code) for code in recorded]].sum(axis=1)
        tallies[:, column(NO_DATA)] = tallies[:, SHIFT_S] - recorded_s

    def _model_columns(self, version_ids: Iterable[int]) -> list[int]:
        """The columns that count every shift which these model versions answered."""
        columns = []
        for version_id in version_ids:
            if version_id in self._simulated_versions:
                columns.append(SIMULATED)
            if version_id not in self._known_by_version:
                version = ModelVersion.objects.filter(pk=version_id).only("labels").first()
                self._known_by_version[version_id] = version.activity_ids() if version else set()
            columns += [column(code, KNOWN_IN_SHIFTS) for code in self._known_by_version[version_id]]
        return columns


def by_crew_and_date(tallier: Tallier, crew_ids: Sequence[int], first: date, last: date) -> Tallies:
    """Tallies of shape (crew, date, column), with the crews as in `crew_ids` and the dates from `first` to `last`."""
    index_of = {crew_id: index for index, crew_id in enumerate(crew_ids)}
    days = list(dates(first, last))
    tallies = np.zeros((len(crew_ids), len(days), tallier.width), np.int64)
    settled_bits = np.zeros(tallies.shape[:2], np.int64)  # for each date, those of its month
    slices_of = {month: _overlap(month, first, last) for month in {day.replace(day=1) for day in days}}
    rollups = Rollup.objects.filter(crew__in=crew_ids, month__range=(first.replace(day=1), last), settled__gt=0)
    for crew_id, month, packed, bits in rollups.values_list("crew", "month", "tallies", "settled"):
        in_month, in_period = slices_of[month]
        tallies[index_of[crew_id], in_period] = _unpack(packed, tallier.width)[in_month]
        settled_bits[index_of[crew_id], in_period] = bits
    missing = (settled_bits & np.array([_bit(day) for day in days])) == 0
    tallies[missing] = 0

    gaps = _gaps(np.array(crew_ids), first, missing)
    for at in range(0, len(gaps), GAPS_PER_QUERY):
        in_gaps = Day.objects.filter(Q(*gaps[at : at + GAPS_PER_QUERY], _connector=Q.OR))
        for (crew_id, day), tally in tallier.add_up(in_gaps, "crew", "date").items():
            tallies[index_of[crew_id], (day - first).days] = tally
    return tallies


def _overlap(month: date, first: date, last: date) -> tuple[slice, slice]:
    """The dates that a month shares with a period, as a slice of the month's and a slice of the period's."""
    start = max(month, first)
    end = min(Period.MONTH.around(month)[1], last)
    return slice(start.day - 1, end.day), slice((start - first).days, (end - first).days + 1)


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
