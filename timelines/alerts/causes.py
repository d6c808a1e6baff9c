"""What calls for an alert right now. The number of queries does not grow with the fleet."""

from collections.abc import Iterator
from datetime import date, datetime, timedelta
from functools import cache, partial
from typing import NamedTuple

from core.clock import DAY, to_second
from fleet.models import Assignment, Site
from fleet.plans import members_now
from timelines.alerts.limits import dates_of, limits_on
from timelines.models import Block, Shift
from timelines.models.alerts import Alert, Limits
from timelines.sequences import BoutArrays, pause_codes, time_without_a_break
from uploads.models import Upload

Kind = Alert.Kind
CHARGED_BY = 5  # per cent above the limit, so that a wavering reading fires once
BATTERY_KNOWN_FOR = timedelta(hours=12)
SHIFT_FIELDS = (
    *("start", "end", "break_start", "break_end", "last_data", "last_sample", "taken_off_s"),
    *("packed_bouts", "day__worker", "day__crew", "day__date", "day__due"),
)


class AlertCause(NamedTuple):
    worker_id: int
    kind: str
    amount: int  # see Alert.amount
    limits: Limits
    silence: str = ""  # see Alert.Silence


class WatchState(NamedTuple):
    device_id: int
    last_contact: datetime | None
    battery: int | None


def causes_at(site: Site, now: datetime) -> Iterator[AlertCause]:
    members = members_now([site], now).values("worker")  # a leaver may not have handed the watch back yet
    held = Assignment.objects.of_watches().filter(worker__in=members).at(now)
    columns = held.values_list("worker", "device", "device__last_contact", "device__battery")
    watches = {worker: WatchState(device, contact, battery) for worker, device, contact, battery in columns}
    yield from _about_watches(watches, limits_on(site.pk, site.date_of(now)), now)
    yield from _about_shifts(site, watches, now)


def _workers_with_open(kind: str) -> set[int]:
    return set(Alert.objects.open().filter(kind=kind).values_list("worker", flat=True))


def _about_watches(watches: dict[int, WatchState], limits: Limits, now: datetime) -> Iterator[AlertCause]:
    already_low = _workers_with_open(Kind.LOW_BATTERY)
    misdated = Upload.objects.filter(bad_clock=True, received__gt=now - DAY)
    failing = {*misdated.values_list("device", flat=True), *Block.objects.set_aside().values_list("device", flat=True)}
    for worker_id, (device_id, last_contact, battery) in watches.items():
        if device_id in failing:
            yield AlertCause(worker_id, Kind.FAILED_UPLOADS, 0, limits)
        if battery is None or last_contact is None:
            continue
        if worker_id in already_low:
            is_low = battery < limits.battery_percent + CHARGED_BY
        else:
            is_low = battery < limits.battery_percent and now - last_contact < BATTERY_KNOWN_FOR
        if is_low:
            yield AlertCause(worker_id, Kind.LOW_BATTERY, battery, limits)


def _about_shifts(site: Site, watches: dict[int, WatchState], now: datetime) -> Iterator[AlertCause]:
    limits_for = cache(partial(limits_on, site.pk))
    pauses = pause_codes()
    rostered = Shift.objects.filter(day__worker__site=site, day__rostered=True)
    ended = rostered.filter(end__range=(now - 2 * DAY, now)).order_by("end")
    previous = {worker: (day, end) for worker, day, end in ended.values_list("day__worker", "day__date", "end")}
    already_silent = _workers_with_open(Kind.SILENT)

    running = rostered.in_progress(now).select_related("day").order_by()
    for shift in running.only(*SHIFT_FIELDS).iterator(500):
        worker_id = shift.day.worker_id
        limits = limits_for(*dates_of(shift, site, now))
        watch = watches.get(worker_id)
        cause = partial(AlertCause, worker_id, limits=limits)

        # While the summary lags behind, a watch that called in may have brought samples that it does not show yet.
        may_lag = shift.day.due is not None and worker_id not in already_silent
        contact = watch.last_contact if watch and may_lag else None
        heard = max(filter(None, [shift.start, shift.last_sample, contact]))
        silent_s = to_second(now) - to_second(heard)
        if silent_s >= limits.silent_min * 60:
            yield cause(Kind.SILENT, silent_s, silence=_why_silent(watch, limits, now))
        if shift.taken_off_s >= limits.not_worn_min * 60:
            yield cause(Kind.NOT_WORN, shift.taken_off_s)
        if (unbroken_s := _unbroken_s(shift, pauses, limits, now)) >= limits.work_min * 60:
            yield cause(Kind.LONG_WORK, unbroken_s)
        rest_s = _rest_s(shift, previous.get(worker_id))
        if rest_s is not None and 0 <= rest_s < limits.rest_h * 3600:
            yield cause(Kind.SHORT_REST, rest_s)


def _why_silent(watch: WatchState | None, limits: Limits, now: datetime) -> Alert.Silence:
    if not watch:
        return Alert.Silence.NO_WATCH
    if not watch.last_contact:
        return Alert.Silence.NEVER_CONNECTED
    if now - watch.last_contact < timedelta(minutes=limits.silent_min):
        return Alert.Silence.NO_SAMPLES
    return Alert.Silence.NO_CONTACT


def _unbroken_s(shift: Shift, pauses: list[int], limits: Limits, now: datetime) -> int:
    """For how long the worker has gone without a break; or 0, where the shift is too young to reach the limit."""
    if to_second(now) - to_second(shift.start) < limits.work_min * 60:  # spares unpacking its bouts
        return 0
    return time_without_a_break(shift, BoutArrays.of(shift, now), pauses, limits.break_min * 60).current_s


def _rest_s(shift: Shift, previous: tuple[date, datetime] | None) -> int | None:
    """The rest that the roster leaves since the last day's shift. The parts of a split shift are one day's work."""
    if previous is None:
        return None
    day, end = previous
    return None if day == shift.day.date else to_second(shift.start) - to_second(end)
