"""Rows of watches, and of who has which."""

from datetime import datetime

from django.utils.translation import gettext as _

from core.clock import DAY
from core.errors import Refusal
from fleet.imports import cells
from fleet.imports.changes import Changes
from fleet.imports.known import Known, key
from fleet.imports.table import Row, Table
from fleet.models import Assignment, Device, Worker


def plan_watches(table: Table, known: Known, changes: Changes) -> None:
    first_rows: dict[str, int] = {}
    for number, row in table.rows:
        with changes.row(number):
            if (first := first_rows.setdefault(enrol(row, known, changes).serial, number)) != number:
                raise Refusal(_("Row %(row)d has the same watch.") % {"row": first})


def plan_assignments(table: Table, known: Known, changes: Changes) -> None:
    handovers = Handovers(known, changes)
    for number, row in table.rows:
        with changes.row(number):
            if not (device := known.devices.get(key(cells.name(row["watch"], "watch", 100)))):
                raise Refusal(_("There is no watch “%(serial)s”. Enrol it first.") % {"serial": row["watch"]})
            handovers.add(number, known.worker(row["staff number"]), device, row)
    handovers.plan()


def enrol(row: Row, known: Known, changes: Changes, holder: str = "") -> Device:
    serial, kind = cells.name(row["watch"], "watch", 100), row.get("kind") and cells.name(row["kind"], "kind", 100)
    device = known.devices.get(key(serial))
    if not device:
        if alike := next(filter(None, (known.devices.get("0" * n + key(serial)) for n in range(1, 6))), None):
            text = _("“%(serial)s” differs from the watch “%(other)s” only in its leading zeros.")
            raise Refusal(text % {"serial": serial, "other": alike.serial})
        device = known.devices[key(serial)] = Device(serial=serial, kind=kind or "")
        changes.give_key(device, holder)
    elif device.pk:
        if changes.renew and device.key_hash and not device.last_contact:
            changes.give_key(device, holder)
        if kind and kind != device.kind:
            device.kind = kind
            changes.save(device)
    return device


class Handovers:
    """As on the watch's page, a row without an end takes over from what the watch and the worker had."""

    def __init__(self, known: Known, changes: Changes) -> None:
        self.known, self.changes = known, changes
        self.wanted: list[tuple[int, Assignment]] = []
        self.first_rows: dict[tuple[str, str, datetime], int] = {}

    def add(self, number: int, worker: Worker, device: Device, row: Row) -> None:
        start = cells.moment(row["from"], worker.site.zone) if row.get("from") else self.changes.now
        end = cells.moment(row["until"], worker.site.zone, end=True) if row.get("until") else None
        if end and end <= start:
            raise Refusal(_("The end must be after the start."))
        wanted = Assignment(worker=worker, device=device, start=start, end=end)
        for party in _parties(wanted):
            if (first := self.first_rows.setdefault((*party, start), number)) != number:
                raise Refusal(_("Row %(row)d has the same watch or worker for that time.") % {"row": first})
        self.wanted.append((number, wanted))

    def plan(self) -> None:
        for number, wanted in sorted(self.wanted, key=lambda item: item[1].start):
            with self.changes.row(number):
                self._hand_over(wanted)

    def _hand_over(self, new: Assignment) -> None:
        histories = [self.known.assignments[party] for party in _parties(new)]
        clashes = [
            old
            for old in histories[0] + histories[1]
            if (not old.end or old.end > new.start) and (not new.end or old.start < new.end)
        ]
        same = next((old for old in clashes if _parties(old) == _parties(new) and old.start <= new.start), None)
        if same and new.end in (None, same.end):
            return
        for old in clashes:
            if old is not same:
                if new.end or old.start >= new.start:
                    text = _("%(worker)s has watch %(device)s in that time.")
                    raise Refusal(text % {"worker": old.worker, "device": old.device})
                self._end(old, new.start)
        self._touch(new, new.start)
        if same and new.end:
            self._end(same, new.end)
        else:
            self.changes.save(new)
            for history in histories:
                history.append(new)

    def _end(self, old: Assignment, end: datetime) -> None:
        self._touch(old, min(end, old.end or end))
        old.end = end
        if old.pk:
            self.changes.save(old)

    def _touch(self, row: Assignment, moment: datetime) -> None:
        # The day before may reach past midnight.
        self.changes.touch(row.worker.pk, row.worker.site.date_of(moment) - DAY)


def _parties(row: Assignment) -> list[tuple[str, str]]:
    return [("worker", row.worker.staff_number), ("watch", row.device.serial)]
