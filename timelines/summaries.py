"""Stale days in, shift summaries out."""

import numpy as np
from django.db import transaction
from django.db.models import QuerySet
from django.dispatch import Signal

from core.clock import DAY, from_second, midnight, to_second
from core.jobs import attempt
from fleet.plans import PlannedShift, plan_days
from recognition.bouts import NO_DATA, NOT_WORN, to_bouts
from timelines import packing
from timelines.models import Day, Shift
from timelines.seconds import Timeline, worker_timeline

BATCH = 24
# Without a roster, a shift ends when the watch is off or silent for this long.
BETWEEN_SHIFTS_S = 2 * 3600

# Sent inside the transaction that stores a day's shifts, with `day` and `former_crew_id`.
day_summarised = Signal()


def summarise_due_days(among: QuerySet[Day] | None = None) -> int:
    """Summarise one batch, and say how many days it held."""
    days = Day.objects.all() if among is None else Day.objects.filter(pk__in=among)
    claimed = days.select_related("worker__site").claim(BATCH)
    for day in claimed:
        with attempt([day]):
            _summarise(day)
    return len(claimed)


def _summarise(day: Day) -> None:
    [plan] = plan_days(day.worker, day.date, day.date)
    start, end = to_second(plan.start), to_second(plan.end)
    timeline = worker_timeline(day.worker_id, to_second(midnight(day.date, day.worker.site.zone)), end)
    if (timeline.between(0, start)["activity"] != NO_DATA).any():  # the end of last night's shift
        Day.objects.bulk_create([Day(worker=day.worker, date=day.date - DAY, end=plan.start)], ignore_conflicts=True)
    timeline = Timeline(start, timeline.between(start, end), timeline.sources)
    shifts = [_summary(day, timeline, planned) for planned in (plan.shifts if plan.roster else _worn(timeline))]
    recorded = np.count_nonzero(timeline.seconds["activity"] != NO_DATA)
    facts = {
        "crew_id": plan.crew_id,
        "end": plan.end,
        "rostered": plan.roster is not None,
        "absent": bool(plan.roster and plan.roster.absent),
        "outside_s": recorded - sum(sum(shift.recorded.values()) for shift in shifts) if plan.roster else 0,
    }
    with transaction.atomic():
        if day.finish(**facts):
            _replace_shifts(day, shifts)
            former_crew_id, day.crew_id = day.crew_id, plan.crew_id
            day_summarised.send(Day, day=day, former_crew_id=former_crew_id)


def _worn(timeline: Timeline) -> list[PlannedShift]:
    activity = timeline.seconds["activity"]
    worn = timeline.start + np.flatnonzero((activity != NO_DATA) & (activity != NOT_WORN))
    stretches = np.split(worn, np.flatnonzero(np.diff(worn) > BETWEEN_SHIFTS_S) + 1)
    return [PlannedShift(from_second(part[0]), from_second(part[-1] + 1)) for part in stretches if len(part)]


def _summary(day: Day, timeline: Timeline, planned: PlannedShift) -> Shift:
    start, end = to_second(planned.start), to_second(planned.end)
    bouts = to_bouts(start, timeline.between(start, end))
    recorded: dict[str, int] = {}
    last_data = None
    for bout in bouts:
        if bout.activity != NO_DATA:
            recorded[str(bout.activity)] = recorded.get(str(bout.activity), 0) + bout.end - bout.start
            last_data = bout.end
    sources = [source[2:] for source in timeline.sources if max(source[0], start) < min(source[1], end)]
    return Shift(
        day=day,
        **planned._asdict(),
        last_data=from_second(last_data) if last_data else None,
        recorded=recorded,
        packed_bouts=packing.pack_bouts(bouts),
        device_ids=sorted({device_id for device_id, _ in sources}),
        version_ids=sorted({version_id for _, version_id in sources if version_id}),
    )


def _replace_shifts(day: Day, shifts: list[Shift]) -> None:
    """Rows are reused in order, so that a link to a shift outlives its next summary."""
    ids = list(day.shifts.values_list("pk", flat=True))
    for shift in shifts:
        shift.pk = ids.pop(0) if ids else None
        shift.save()
    if ids:
        Shift.objects.filter(pk__in=ids).delete()
