"""What calls for an alert right now. The number of queries does not grow with the fleet."""

from collections.abc import Callable, Iterator
from datetime import date, datetime, timedelta
from functools import cache
from typing import NamedTuple

from django.db.models import Q, QuerySet

from core.clock import DAY, to_second
from fleet.models import Assignment, Site
from recognition.bouts import NO_DATA, NOT_WORN, WAITING
from registry.models import Activity
from timelines.alerts.limits import limits_on
from timelines.models import Block, Shift
from timelines.models.alerts import Alert, Limits
from timelines.models.days import TIME_TO_SEND
from timelines.sequences import Sequence, work_stretches
from uploads.models import Upload

Kind = Alert.Kind
CHARGED_BY = 5  # per cent above the limit, so that a wavering reading fires once
BATTERY_KNOWN_FOR = timedelta(hours=12)
SHIFT_FIELDS = (
    *("start", "end", "break_start", "break_end", "last_data", "recorded", "packed_bouts"),
    *("day__worker", "day__crew", "day__date", "day__due"),
)


class Cause(NamedTuple):
    worker_id: int
    kind: str
    amount: int
    limits: Limits
    crew_id: int | None = None  # the shift's, if it is about one


class Watch(NamedTuple):
    device_id: int
    last_contact: datetime | None
    battery: int | None


def shifts_in_progress(now: datetime) -> QuerySet[Shift]:
    """A shift without a roster ends with its newest sample, so it goes on while more may be on their way."""
    return Shift.objects.filter(Q(end__gt=now) | Q(day__rostered=False), start__lte=now, end__gt=now - TIME_TO_SEND)


def causes_at(site: Site, now: datetime) -> Iterator[Cause]:
    limits: Callable[[date], Limits] = cache(lambda day: limits_on(site.pk, day))
    held = Assignment.objects.filter(worker__site=site).at(now)
    columns = held.values_list("worker", "device", "device__last_contact", "device__battery")
    watches = {row[0]: Watch(*row[1:]) for row in columns}
    today = site.date_of(now)
    yield from _about_watches(watches, limits(today), now)

    pauses = list(Activity.objects.filter(kind=Activity.Kind.OTHER).values_list("pk", flat=True))
    rostered = Shift.objects.filter(day__worker__site=site, day__rostered=True)
    ended = rostered.filter(end__range=(now - 2 * DAY, now)).order_by("end")
    previous = {worker: (day, end) for worker, day, end in ended.values_list("day__worker", "day__date", "end")}
    silent = _already(Kind.SILENT)
    running = (rostered & shifts_in_progress(now)).select_related("day").order_by()
    for shift in running.only(*SHIFT_FIELDS).iterator(500):
        worker_id, own = shift.day.worker_id, limits(shift.day.date)
        lagging = shift.day.due and worker_id in watches and worker_id not in silent
        found = {
            Kind.SILENT: _silent_s(shift, watches[worker_id].last_contact if lagging else None, own, now),
            Kind.NOT_WORN: _not_worn_s(shift, own, now),
            Kind.LONG_WORK: _long_work_s(shift, pauses, own, now),
            Kind.SHORT_REST: _short_rest_s(shift, previous.get(worker_id), own),
        }
        yield from (Cause(worker_id, kind, s, own, shift.day.crew_id) for kind, s in found.items() if s is not None)


def _already(kind: str) -> set[int]:
    return set(Alert.objects.open().filter(kind=kind).values_list("worker", flat=True))


def _about_watches(watches: dict[int, Watch], limits: Limits, now: datetime) -> Iterator[Cause]:
    low = _already(Kind.LOW_BATTERY)
    misdated = Upload.objects.filter(bad_clock=True, received__gt=now - DAY)
    failing = {*misdated.values_list("device", flat=True), *Block.objects.set_aside().values_list("device", flat=True)}
    for worker_id, (device_id, last_contact, battery) in watches.items():
        if device_id in failing:
            yield Cause(worker_id, Kind.FAILED_UPLOADS, 0, limits)
        if battery is None or last_contact is None:
            continue
        if worker_id in low:
            is_low = battery < limits.battery_percent + CHARGED_BY
        else:
            is_low = battery < limits.battery_percent and now - last_contact < BATTERY_KNOWN_FOR
        if is_low:
            yield Cause(worker_id, Kind.LOW_BATTERY, battery, limits)


def _silent_s(shift: Shift, contact: datetime | None, limits: Limits, now: datetime) -> int | None:
    """A watch that calls in without samples is silent too. Its `contact` counts only while the summary lags."""
    heard = max(filter(None, [shift.start, shift.last_data, contact]))
    seconds = to_second(now) - to_second(heard)
    return seconds if seconds >= limits.silent_min * 60 else None


def _not_worn_s(shift: Shift, limits: Limits, now: datetime) -> int | None:
    """A watch may come off for the planned break."""
    if shift.recorded.get(str(NOT_WORN), 0) < limits.not_worn_min * 60:
        return None
    sequence = Sequence.of(shift, now)
    worn = sequence.last(skipping=[NO_DATA, WAITING, NOT_WORN])
    off = sequence.seconds_of(NOT_WORN, worn[2] if worn else sequence.start, to_second(shift.end))
    if shift.break_start and shift.break_end:
        since = max(to_second(shift.break_start), worn[2] if worn else 0)
        off -= sequence.seconds_of(NOT_WORN, since, to_second(shift.break_end))
    return off if off >= limits.not_worn_min * 60 else None


def _long_work_s(shift: Shift, pauses: list[int], limits: Limits, now: datetime) -> int | None:
    if sum(seconds for code, seconds in shift.recorded.items() if int(code) >= 0) < limits.work_min * 60:
        return None
    seconds = work_stretches(Sequence.of(shift, now), pauses, limits.break_min * 60).current
    return seconds if seconds >= limits.work_min * 60 else None


def _short_rest_s(shift: Shift, previous: tuple[date, datetime] | None, limits: Limits) -> int | None:
    """By the roster. The parts of a split shift are one day's work."""
    if previous is None or previous[0] == shift.day.date:
        return None
    seconds = to_second(shift.start) - to_second(previous[1])
    return seconds if 0 <= seconds < limits.rest_h * 3600 else None
