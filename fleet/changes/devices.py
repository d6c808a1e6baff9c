"""Changes to watches and trackers, and to who has which."""

from datetime import UTC, datetime

from django.utils.translation import gettext as _

from core.clock import DAY
from core.errors import Refusal
from fleet.changes.change import Change, Secret
from fleet.changes.draft import refuse_invalid
from fleet.keys import hash_key, new_key
from fleet.models import Assignment, Device, Membership, Retraction, Worker
from fleet.models.periods import EARLIEST_DAY, LATEST_DAY


def enrol_device(change: Change, serial: str, kind: str = "", *, is_tracker: bool = False) -> Device:
    """Add a watch or a tracker. It can send nothing until `give_key`."""
    refuse_invalid(Device, serial=serial, kind=kind)
    _refuse_taken_serial(change, serial)
    return change.add(change.new(Device, serial=serial, kind=kind, is_tracker=is_tracker))


def edit_device(change: Change, device: Device, **details: str) -> None:
    """Set `serial`, `kind` or both."""
    device = change.current(device)
    refuse_invalid(Device, **details)
    if details.get("serial", device.serial) != device.serial:
        _refuse_taken_serial(change, details["serial"], device)
    change.update(device, **details)


def _refuse_taken_serial(change: Change, serial: str, own: Device | None = None) -> None:
    for other in change.named(Device, serial):
        if other is not own:
            raise Refusal(_("A watch “%(serial)s” already exists.") % {"serial": other.serial})


def give_key(change: Change, device: Device, holder: str = "") -> None:
    """Replace the device's key. The new one is in `change.keys`."""
    key = new_key()
    change.update(change.current(device), key_hash=hash_key(key))
    change.keys.append(Secret(device.serial, holder, key))


def revoke_key(change: Change, device: Device) -> None:
    change.update(change.current(device), key_hash=None)


def hand_over(change: Change, device: Device, worker: Worker | None, at: datetime | None = None) -> Assignment | None:
    """From that moment, or from now, the device is the worker's. Without a worker, it is taken back.

    It ends what the device and the worker had then, and corrects a hand-over of the same moment, or the time of this
    one if it is planned already. A later assignment that is in the way is refused.
    """
    at = _whole_second(at or change.now)
    device = change.current(device)
    worker = change.current(worker) if worker else None
    rivals = _rivals(change, device, worker)
    pairings = [row for row in rivals if row.device is device and row.worker is worker and row.overlaps(at, None)]
    pairing = min(pairings, key=lambda row: row.start, default=None)
    if pairing and change.now < pairing.start < at:
        return correct_assignment(change, pairing, pairing.worker, at, None)
    others = [row for row in rivals if row is not pairing]
    for row in others:
        if row.start == at:
            unassign(change, row)
    _end_at(change, others, at)
    if worker is None:
        return None
    start = min(at, pairing.start) if pairing else at
    return assign(change, device, worker, start, None, pairing)


def assign(
    change: Change,
    device: Device,
    worker: Worker,
    start: datetime,
    end: datetime | None,
    correcting: Assignment | None = None,
) -> Assignment:
    """Say who had the device in a time that is free for both. Nothing else is ended to make room."""
    device = change.current(device)
    worker = change.current(worker)
    start = _whole_second(start)
    end = _whole_second(end) if end else None
    if end and end <= start:
        raise Refusal(_("The end must be after the start."))
    if correcting is None:
        _refuse_leaver(change, worker, start)
        row = change.add(change.new(Assignment, device=device, worker=worker, start=start, end=end))
    else:
        row = change.current(correcting)
        changes_planned_start = row.start > change.now and row.start != start
        if row.worker is not worker or row.device is not device or changes_planned_start:
            _retract(change, row)
        change.update(row, device=device, worker=worker, start=start, end=end)
    refuse_overlap(change, row)
    return row


def correct_assignment(
    change: Change, assignment: Assignment, worker: Worker, start: datetime, end: datetime | None
) -> Assignment:
    """Give an assignment another worker or other times.

    One that is still to come is a hand-over: what it was to end goes on, and it ends what the device and the worker
    have at its new start. If it would be brought forward past another, it is refused before anything is edited.
    """
    assignment = change.current(assignment)
    worker = change.current(worker)
    start = _whole_second(start)
    is_replanned = assignment.start > change.now and (start != assignment.start or worker is not assignment.worker)
    if is_replanned:
        formers = [row for row in _rivals(change, assignment.device, worker) if row.start < assignment.start]
        if any(row.start >= start and row.overlaps(start, end) for row in formers):
            raise Refusal(_("Another hand-over lies between the two dates."))
        _lengthen_formers(change, assignment, until=max(assignment.end, start) if assignment.end else None)
        _end_at(change, formers, start)
    return assign(change, assignment.device, worker, start, end, correcting=assignment)


def unassign(change: Change, assignment: Assignment) -> None:
    """The assignment was a mistake: its time becomes nobody's. If it is still to come, what it was to end goes on."""
    assignment = change.current(assignment)
    if assignment.start > change.now:
        _lengthen_formers(change, assignment, until=assignment.end)
    _retract(change, assignment)
    change.remove(assignment)


def _lengthen_formers(change: Change, assignment: Assignment, until: datetime | None) -> None:
    """The assignments that end as this one begins go on, as far as their devices and workers are otherwise free."""
    for former in _rivals(change, assignment.device, assignment.worker):
        if former.end == assignment.start:
            rivals = _rivals(change, former.device, former.worker)
            next_starts = [row.start for row in rivals if row is not assignment and row.start > former.start]
            change.update(former, end=min(filter(None, [until, *next_starts]), default=None))


def _end_at(change: Change, assignments: list[Assignment], at: datetime) -> None:
    """End those that are under way at that moment."""
    for row in assignments:
        if row.start < at and row.covers(at):
            change.update(row, end=at)


def refuse_overlap(change: Change, assignment: Assignment) -> None:
    for other in _rivals(change, assignment.device, assignment.worker):
        if other is not assignment and other.overlaps(assignment.start, assignment.end):
            text = _("%(worker)s has watch %(device)s in that time.")
            raise Refusal(text % {"worker": other.worker, "device": other.device})


def _rivals(change: Change, device: Device, worker: Worker | None) -> list[Assignment]:
    """The assignments that one of this device to this worker may not overlap. A tracker goes beside a watch."""
    rivals = change.of(Assignment, device)
    for row in change.of(Assignment, worker) if worker else []:
        if row.device is not device and row.device.is_tracker == device.is_tracker:
            rivals.append(row)
    return rivals


def _refuse_leaver(change: Change, worker: Worker, start: datetime) -> None:
    memberships = change.of(Membership, worker)
    # The day before counts, since its night shift may still be running.
    eve = worker.site.date_of(start) - DAY
    if memberships and not any(row.overlaps(eve, None) for row in memberships):
        raise Refusal(_("%(name)s had left by then.") % {"name": worker})


def _retract(change: Change, assignment: Assignment) -> None:
    first_day = assignment.worker.site.date_of(assignment.start)
    change.add(Retraction(worker=assignment.worker, device=assignment.device, first_day=first_day))


def _whole_second(moment: datetime) -> datetime:
    if not EARLIEST_DAY <= moment.date() <= LATEST_DAY:
        raise Refusal(_("The year must be between 1950 and 2099."))
    return moment.astimezone(UTC).replace(microsecond=0)
