"""Reading trails: which times of a worker were at work, and the fixes that lie in them."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import date, datetime
from typing import Any

import numpy as np
from django.db.models import OuterRef, QuerySet, Subquery
from django.utils.translation import gettext as _
from numpy.typing import NDArray

from core import prepared
from core.clock import DAY, from_second, to_second
from fleet.models import Assignment, Worker
from recognition.bouts import NO_DATA, NOT_WORN
from timelines.models import Day, Shift
from timelines.packing import unpack_bout_records
from uploads import fixes, positions
from uploads.fixes import Fixes
from uploads.models import Trail

# Seconds since 1970, degrees in WGS 84, and metres or NaN.
POSITION = np.dtype([("time", "f8"), ("lat", "f8"), ("lon", "f8"), ("accuracy_m", "f4")])
Span = tuple[datetime, datetime]

LOST_SAMPLES_S = 300  # a shorter silence is an upload that was lost, and no watch switched off
TRACKER_SILENT_MS = 60_000


def worker_positions(worker: Worker | int, start: datetime, end: datetime) -> NDArray[np.void]:
    """A worker's positions on shift, in order of time, as an array of POSITION."""
    worker_id = worker if isinstance(worker, int) else worker.pk
    times = on_shift(worker_id, start, end)
    from_trackers: list[Fixes] = []
    from_watches: list[Fixes] = []
    for device_id, is_tracker, since, until in _carried(worker_id, start, end):
        if worn := clipped(times, since, until or end):
            found = positions.device_fixes(device_id, worn[0][0], worn[-1][1])
            (from_trackers if is_tracker else from_watches).append(found[fixes.within(found, worn)])
    return _in_degrees(_preferring(fixes.join(from_trackers), fixes.join(from_watches)))


@prepared.select
def _carried(worker_id: int, start: datetime, end: datetime) -> QuerySet[Assignment, Any]:
    assignments = Assignment.objects.filter(worker=worker_id).during(start, end)
    return assignments.values_list("device", "device__is_tracker", "start", "end")


def last_positions(workers: QuerySet[Worker] | Iterable[Worker], now: datetime) -> dict[int, np.void]:
    """By worker id, the latest POSITION of this shift, for those who are on shift now and have one."""
    running = _hours_of(Shift.objects.filter(day__worker__in=workers).in_progress(now))
    times = {hours.day__worker: _at_work(hours) for hours in running}

    newest = Trail.objects.filter(device=OuterRef("device"), file="", end__gt=now - DAY, start__lte=now)
    assignments = Assignment.objects.filter(worker__in=workers).at(now)
    with_trail = assignments.annotate(trail=Subquery(newest.order_by("-end").values("pk")[:1]))
    carried = list(with_trail.values_list("worker", "start", "trail"))
    rows = Trail.objects.in_bulk([trail for worker_id, _since, trail in carried if trail and worker_id in times])
    latest: dict[int, list[np.void]] = defaultdict(list)
    for worker_id, since, trail in carried:
        worn = clipped(times.get(worker_id, []), since, now)
        if not worn or not (row := rows.get(trail)) or row.end <= worn[0][0]:
            continue
        found = positions.readable([row])
        if not fixes.within(found, worn).any():  # they are on their break
            found = positions.device_fixes(row.device_id, worn[0][0], worn[-1][1])
        latest[worker_id].extend(_in_degrees(found[fixes.within(found, worn)][-1:]))
    return {worker_id: max(found, key=lambda each: each["time"]) for worker_id, found in latest.items() if found}


def worn_on_shift(device_id: int, start: datetime, end: datetime) -> list[Span]:
    """The parts of this time in which someone had the device at work, in order."""
    wearers = Assignment.objects.filter(device=device_id).during(start, end).order_by("start")
    return [
        time
        for wearer in wearers
        for time in on_shift(wearer.worker_id, max(start, wearer.start), min(end, wearer.end or end))
    ]


def shifts_are_pending(device_id: int, start: datetime, end: datetime) -> bool:
    """Whether the shifts of whoever had the device in this time are still being worked out."""
    wearers = Assignment.objects.filter(device=device_id).during(start, end).values("worker")
    days = Day.objects.filter(worker__in=wearers, date__range=(start.date() - 2 * DAY, end.date() + DAY))
    return days.pending().filter(error="").exists()


def why_hidden(device_id: int, start: datetime, end: datetime) -> str:
    """What to tell someone who has imported the positions of this time, if any are shown to nobody."""
    if not Assignment.objects.filter(device=device_id).during(start, end).exists():
        cause = _("Nobody had the watch then.")
    elif shifts_are_pending(device_id, start, end):
        return ""
    elif not (times := worn_on_shift(device_id, start, end)):
        cause = _("None of them lies in a shift.")
    elif times[0][0] > start or times[-1][1] < end:
        cause = _("Some of them lie outside a shift.")
    else:
        return ""
    advice = _(
        "Positions outside a shift are shown to nobody, and are deleted two days after they arrive. "
        "Enter any missing roster or assignment before then."
    )
    return f"{cause} {advice}"


def on_shift(worker_id: int, start: datetime, end: datetime) -> list[Span]:
    """The parts of this time in which the worker was at work, in order."""
    # A day's shifts begin on its date, in a time zone that is less than a day from UTC, and last a day at most.
    shifts = _shifts_during(worker_id, start, end, start.date() - 3 * DAY, end.date() + DAY)
    return clipped([time for hours in shifts for time in _at_work(hours)], start, end)


@prepared.select
def _shifts_during(worker_id: int, start: datetime, end: datetime, first: date, last: date) -> QuerySet[Shift, Any]:
    near = Shift.objects.filter(day__worker=worker_id, day__date__range=(first, last))
    return _hours_of(near.filter(end__gt=start, start__lt=end))


def _hours_of(shifts: QuerySet[Shift]) -> QuerySet[Shift, Any]:
    columns = ("day__worker", "day__rostered", "start", "end", "break_start", "break_end", "packed_bouts")
    return shifts.order_by("start").values_list(*columns, named=True)


def clipped(times: list[Span], start: datetime, end: datetime) -> list[Span]:
    """The parts of these times that lie between `start` and `end`."""
    parts = [(max(first, start), min(last, end)) for first, last in times]
    return [(first, last) for first, last in parts if first < last]


def _at_work(hours: Any) -> list[Span]:
    """A row of `_hours_of`, less its planned break.

    Without a roster only a worn watch says that someone is at work, so the time for which it was off is left out.
    """
    bounds = [hours.start]
    if hours.break_start and hours.break_end:
        bounds += [hours.break_start, hours.break_end]
    if not hours.day__rostered:
        bouts = unpack_bout_records(hours.packed_bouts)
        is_off = (bouts["activity"] == NOT_WORN) | ((bouts["activity"] == NO_DATA) & (bouts["length"] > LOST_SAMPLES_S))
        ends = to_second(hours.start) + np.cumsum(bouts["length"], dtype=np.int64)
        for end, length in zip(ends[is_off].tolist(), bouts["length"][is_off].tolist(), strict=True):
            bounds += [from_second(end - length), from_second(end)]
    bounds.append(hours.end)
    return list(zip(bounds[::2], bounds[1::2], strict=True))


def _preferring(tracker: Fixes, watch: Fixes) -> Fixes:
    """The tracker's fixes, and the watch's only while it is silent: two receivers in turn would draw a zigzag."""
    if not len(tracker):
        return watch
    stamps = np.concatenate([[-np.inf], tracker["time_ms"], [np.inf]])
    following = np.searchsorted(stamps, watch["time_ms"])
    silent = stamps[following] - stamps[following - 1] > TRACKER_SILENT_MS
    return fixes.join([tracker, watch[silent]])


def _in_degrees(found: Fixes) -> NDArray[np.void]:
    result = np.empty(len(found), POSITION)
    result["time"] = found["time_ms"] / 1000
    result["lat"] = found["lat_e7"] / fixes.PER_DEGREE
    result["lon"] = found["lon_e7"] / fixes.PER_DEGREE
    result["accuracy_m"] = np.where(found["accuracy_dm"] == fixes.UNKNOWN_ACCURACY, np.nan, found["accuracy_dm"] / 10)
    return result
