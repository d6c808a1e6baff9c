"""Taking back a change that reached into the past."""

from datetime import timedelta
from itertools import combinations
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from core.errors import Refusal
from fleet.changes.change import Change
from fleet.changes.devices import refuse_overlap
from fleet.changes.draft import TABLES
from fleet.changes.people import apply_covers
from fleet.changes.snapshots import UNDOABLE, snapshot, values_from
from fleet.models import Assignment, Cover, Device, Membership, Presence, Rewrite, RewrittenRow, Worker

UNDOABLE_FOR = timedelta(days=90)


def recent_rewrites() -> QuerySet[Rewrite]:
    """Those that are still kept, newest first."""
    return Rewrite.objects.filter(at__gt=timezone.now() - UNDOABLE_FOR).order_by("-at", "-pk")


def undo(change: Change, rewrite: Rewrite) -> None:
    """Put the rewrite's rows back as they were. Refused if a later change rests on them."""
    if not recent_rewrites().filter(pk=rewrite.pk, undone=False).exists():
        raise Refusal(_("That change is undone already."))
    change.undoes = rewrite
    rewritten = list(rewrite.rows.order_by("pk"))
    workers = list(change.by_id(Worker, [row.worker_id for row in rewritten]).values())
    _preload(change, rewritten, workers)
    for row in rewritten:
        _restore(change, row)
    for edit in change.edits(Assignment):
        if edit.after:
            refuse_overlap(change, edit.after)
    for worker in workers:
        _refuse_two_on_one_day(change, worker)
        apply_covers(change, worker)


def _preload(change: Change, rewritten: list[RewrittenRow], workers: list[Worker]) -> None:
    for model in UNDOABLE.values():
        if "worker" in TABLES[model]:
            change.preload(model, workers)
    snapshots = [values for row in rewritten for values in (row.before, row.after) if values]
    device_ids = [int(values["device"]) for values in snapshots if values.get("device")]
    change.preload(Assignment, change.by_id(Device, device_ids).values())


def _restore(change: Change, rewritten: RewrittenRow) -> None:
    model = UNDOABLE[rewritten.table]
    row = change.by_id(model, [rewritten.row_id]).get(rewritten.row_id) if rewritten.after else None
    if snapshot(row) != rewritten.after:
        raise _changed_since()
    if rewritten.before is None:
        assert row
        change.remove(row)
    elif row is None:
        # With its old id, so that the changes before this one can be undone in their turn.
        values = values_from(change, model, rewritten.before)
        week = values.pop("week", None)
        restored: Any = model(pk=rewritten.row_id, **values)
        if week is not None:
            restored.week = week
        change.add(restored)
    else:
        change.update(row, **values_from(change, model, rewritten.before))


def _refuse_two_on_one_day(change: Change, worker: Worker) -> None:
    for one, other in combinations(change.of(Membership, worker), 2):
        if one.overlaps(other.first_day, other.last_day):
            raise _changed_since()
    for rows in change.of(Cover, worker), change.of(Presence, worker):
        if len({row.date for row in rows}) < len(rows):
            raise _changed_since()


def _changed_since() -> Refusal:
    return Refusal(_("It cannot be undone, because the same records were changed again. Undo the later change first."))
