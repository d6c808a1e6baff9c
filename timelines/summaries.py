"""Stale days in, shift summaries out."""

from collections import Counter
from datetime import datetime
from typing import Any

import numpy as np
from django.db import transaction
from django.db.models import QuerySet
from django.dispatch import Signal
from numpy.typing import NDArray

from core import prepared
from core.clock import DAY, from_second, midnight, to_second
from core.jobs import attempt
from fleet.models import Worker
from fleet.plans import DayPlan, PlannedShift, plan_fleet
from recognition.bouts import NO_DATA, NOT_WORN, WAITING, Seconds, bout_rows
from registry.ranges import shift_ranges
from timelines import packing, rollups
from timelines.models import Day, Shift
from timelines.seconds import Timeline, worker_timeline

BATCH = 24
# Without a roster, a shift ends when the watch is off or silent for this long.
BETWEEN_SHIFTS_S = 2 * 3600
# Without a roster, wear that goes on for longer than this is no one shift, and midnight divides it.
LONGEST_OVER_MIDNIGHT_S = 16 * 3600
SHIFT_FIELDS = [field.attname for field in Shift._meta.concrete_fields if not field.primary_key]

# Sent inside the transaction that stores a day's shifts, with `day`, and the plan of its `eve`.
day_summarised = Signal()


def summarise_due_days(among: QuerySet[Day] | None = None) -> int:
    """Summarise one batch, and say how many days it held."""
    days = Day.objects.all() if among is None else Day.objects.filter(pk__in=among)
    claimed = days.select_related("worker__site").claim(BATCH)
    for date in dict.fromkeys(day.date for day in claimed):
        of_date = [day for day in claimed if day.date == date]
        with attempt(of_date), prepared.remembering():
            plans = plan_fleet([day.worker for day in of_date], date - DAY, date + DAY)
            for day in of_date:
                with attempt([day]):
                    _summarise(day, *plans[day.worker_id])
    return len(claimed)


def summary(day: Day, timeline: Timeline, planned: PlannedShift) -> Shift:
    """The unsaved summary of one shift, which must lie in the timeline."""
    part = timeline.part(to_second(planned.start), to_second(planned.end))
    bouts = bout_rows(part.start, part.seconds)
    return Shift(
        day=day,
        **planned._asdict(),
        device_ids=sorted({source.device_id for source in part.sources}),
        version_ids=sorted({source.version_id for source in part.sources if source.version_id}),
        last_data=_end_of_data(part.start, part.seconds),
        recorded=_recorded_s(bouts),
        packed_bouts=packing.pack_bouts(bouts),
        **_ranges(part),
        last_sample=_end_of_data(part.start, part.answers),
        filled_in_s=int(np.count_nonzero(part.corrected & ~_is_worn(part.answers))),
        taken_off_s=_taken_off_s(part, planned),
    )


def _summarise(day: Day, eve: DayPlan, plan: DayPlan, morrow: DayPlan) -> None:
    worker = day.worker
    first_second = to_second(midnight(day.date, worker.site.zone))
    timeline = worker_timeline(worker.pk, first_second, to_second(plan.end), whole=True)
    start = _turn_of_day(worker, eve, plan, timeline)
    end = _turn_of_day(worker, plan, morrow, timeline)
    if end > plan.end:
        timeline = worker_timeline(worker.pk, first_second, to_second(end), whole=True)
    has_last_nights_data = (timeline.between(first_second, to_second(start))["activity"] != NO_DATA).any()
    timeline = timeline.part(to_second(start), to_second(end))

    shifts = [summary(day, timeline, planned) for planned in (plan.shifts if plan.roster else _worn(timeline))]
    recorded_s = np.count_nonzero(timeline.seconds["activity"] != NO_DATA)
    facts = {
        "crew_id": plan.crew_id,
        "end": end,
        "rostered": plan.roster is not None,
        "absent": bool(plan.roster and plan.roster.absent),
        "outside_s": recorded_s - sum(sum(shift.recorded.values()) for shift in shifts) if plan.roster else 0,
    }
    with transaction.atomic():
        if not day.finish(**facts):
            return
        _replace_shifts(day, shifts)
        if has_last_nights_data:
            Day.objects.add([Day(worker=worker, date=eve.date, end=start)])
        # Neighbouring days must agree on where the one ends and the other begins.
        if not plan.roster:
            Day.objects.filter(worker=worker, date=eve.date).exclude(end=start).mark_stale()
        if end != day.end:
            Day.objects.filter(worker=worker, date=morrow.date).mark_stale()
        rollups.unsettle([(day.crew_id, day.date), (plan.crew_id, day.date)])
        day.crew_id = plan.crew_id
        day.end = end
        day_summarised.send(Day, day=day, eve=eve)


def _turn_of_day(worker: Worker, before: DayPlan, after: DayPlan, known: Timeline) -> datetime:
    """When one day ends and the next begins. Without rosters, a shift over midnight keeps its day open until it ends.

    `known` holds one of the two days, and spares reading more where nothing was worn near midnight.
    """
    turn = to_second(before.end)
    if before.roster or after.roster or before.crew_id != after.crew_id:
        return before.end
    if not _is_worn(known.between(turn - BETWEEN_SHIFTS_S, turn + BETWEEN_SHIFTS_S)).any():
        return before.end
    reach = LONGEST_OVER_MIDNIGHT_S + BETWEEN_SHIFTS_S
    for shift in _worn(worker_timeline(worker.pk, turn - reach, turn + reach)):
        if shift.start < before.end < shift.end:
            is_one_shift = (shift.end - shift.start).total_seconds() <= LONGEST_OVER_MIDNIGHT_S
            return shift.end if is_one_shift else before.end
    return before.end


def _worn(timeline: Timeline) -> list[PlannedShift]:
    """The shifts of a day without a roster: the stretches in which the watch was worn."""
    worn = timeline.start + np.flatnonzero(_is_worn(timeline.seconds))
    stretches = np.split(worn, np.flatnonzero(np.diff(worn) > BETWEEN_SHIFTS_S) + 1)
    return [PlannedShift(from_second(part[0]), from_second(part[-1] + 1)) for part in stretches if len(part)]


def _recorded_s(bouts: NDArray[np.void]) -> dict[str, int]:
    """The seconds of each state that has data, by its code."""
    codes, place = np.unique(bouts["activity"], return_inverse=True)
    totals = np.bincount(place, bouts["end"] - bouts["start"])
    return {str(code): int(total) for code, total in zip(codes, totals, strict=True) if code != NO_DATA}


def _is_worn(seconds: Seconds) -> NDArray[np.bool_]:
    return np.asarray((seconds["activity"] != NO_DATA) & (seconds["activity"] != NOT_WORN))


def _ranges(shift: Timeline) -> dict[str, Any]:
    """The fields of a summary that hold its ranges. Corrected seconds are certain, and the rest are their model's."""
    estimated = (shift.answers["activity"] >= 0) & ~shift.corrected
    version_ids = np.zeros(len(estimated), np.int64)
    for source in shift.sources:
        version_ids[shift.slice_of(source.start, source.end)] = source.version_id or 0
    answered_by = {pk: estimated & (version_ids == pk) for pk in {source.version_id or 0 for source in shift.sources}}
    by_version = {pk: shift.answers.compress(seconds) for pk, seconds in answered_by.items() if seconds.any()}
    corrected_s = Counter(shift.seconds["activity"][shift.corrected].tolist())
    if not by_version:
        certain = {str(code): seconds for code, seconds in corrected_s.items()}
        return {"low": certain, "high": certain}
    if not (ranges := shift_ranges(by_version, corrected_s)):
        return {}
    return {
        "low": {str(code): total.low for code, total in ranges.totals.items()},
        "high": {str(code): total.high for code, total in ranges.totals.items()},
        "rough_ranges": ranges.rough,
    }


def _end_of_data(start: int, seconds: Seconds) -> datetime | None:
    with_data = np.flatnonzero(seconds["activity"] != NO_DATA)
    return from_second(start + with_data[-1] + 1) if len(with_data) else None


def _taken_off_s(shift: Timeline, planned: PlannedShift) -> int:
    """For how long the watch has lain still since it was last worn. It may come off for the planned break."""
    activity = shift.answers["activity"]
    lying = activity == NOT_WORN
    # A block that has yet to be looked at says nothing of wear, though it has samples.
    looked_at = (activity != WAITING) | (shift.answers["percent"] > 0)
    worn = np.flatnonzero(_is_worn(shift.answers) & looked_at)
    if len(worn):
        lying[: worn[-1]] = False
    if planned.break_start and planned.break_end:
        lying[shift.slice_of(to_second(planned.break_start), to_second(planned.break_end))] = False
    return int(np.count_nonzero(lying))


def _replace_shifts(day: Day, shifts: list[Shift]) -> None:
    """Store a day's shifts in its old rows, in order, so that a link to a shift outlives its next summary."""
    ids = _shift_ids(day.pk)
    for shift in shifts:
        if ids:
            shift.pk = ids.pop(0)
            _overwrite_shift(shift.pk, **{name: getattr(shift, name) for name in SHIFT_FIELDS})
        else:
            shift.save()
    if ids:
        Shift.objects.filter(pk__in=ids).delete()


@prepared.select
def _shift_ids(day_id: int) -> QuerySet[Shift, int]:
    return Shift.objects.filter(day=day_id).values_list("pk", flat=True)


@prepared.update
def _overwrite_shift(pk: int, **fields: Any) -> prepared.Update:
    return Shift.objects.filter(pk=pk), fields
