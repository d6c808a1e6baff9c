"""Rows as JSON, before and after a change that can be undone."""

from collections.abc import Iterator
from datetime import date, time
from functools import cache, lru_cache
from typing import Any

from django.contrib.auth.models import User
from django.db.models import SET_NULL, Field, Model
from django.utils.translation import gettext as _

from core import bulk
from core.errors import Refusal
from fleet.changes.draft import DERIVED_COLUMNS, Draft, Edit, links_of
from fleet.models import (
    Assignment,
    Cover,
    Device,
    Hours,
    Membership,
    Presence,
    Retraction,
    Rewrite,
    RewrittenRow,
    Roster,
    Site,
    Worker,
)
from fleet.models.rosters import SHIFT_FIELDS

# The tables that say who was where. Names, and what was enrolled, are no part of undoing.
UNDOABLE: dict[str, type[Model]] = {
    model.__name__.lower(): model for model in (Site, Membership, Assignment, Roster, Cover, Presence, Retraction)
}


def keep_for_undoing(draft: Draft, user: User | None, actions: list[Any]) -> Rewrite:
    """Store what the draft's rows were and are. It has just been written."""
    rewrite = Rewrite.objects.create(user=user, actions=actions)
    rows = [
        {
            "rewrite_id": rewrite.id,
            "worker_id": getattr(edit.row, "worker_id", None),
            "crew_id": edit.row.crew_id if table == "roster" else None,
            "table": table,
            "row_id": edit.row.id,
            "before": snapshot(edit.before),
            "after": snapshot(edit.after),
        }
        for table, edit in _undoable_edits(draft)
    ]
    bulk.insert(RewrittenRow, rows)
    return rewrite


def snapshot(row: Model | None) -> dict[str, Any] | None:
    """The row's values as text, by column."""
    if row is None:
        return None
    attributes = vars(row)
    values: dict[str, Any] = {column.name: _as_text(attributes[column.attname]) for column in _columns(type(row))}
    if isinstance(row, Roster):
        shifts = [snapshot(hours) for hours in row.week]
        values["week"] = sorted(shifts, key=str)
    return values


@lru_cache(maxsize=64, typed=True)  # the rows of one change share their dates, and a row's two snapshots its ids
def _as_text(value: object) -> str | None:
    if value is None:
        return None
    return value.isoformat() if isinstance(value, date | time) else str(value)


def values_from(draft: Draft, model: type[Model], stored: dict[str, Any]) -> dict[str, Any]:
    """A snapshot as values for the model, with the draft's objects for its foreign keys."""
    values = {column.name: column.to_python(stored[column.name]) for column in _columns(model)}
    for link in links_of(model):
        if target_id := values.get(link.name):
            values[link.name] = draft.by_id(link.related_model, [target_id]).get(target_id)
            if values[link.name] is None and link.remote_field.on_delete is not SET_NULL:
                raise Refusal(_("It cannot be undone, because it names a crew or a worker that is gone."))
    if model is Roster:
        values["week"] = [Hours(**values_from(draft, Hours, shift)) for shift in stored["week"]]
    return values


@cache
def _columns(model: type[Model]) -> list["Field[Any, Any]"]:
    kept = {Site: ["time_zone"], Hours: SHIFT_FIELDS}.get(model)
    columns = [column for column in model._meta.fields if column.name not in {"id", *DERIVED_COLUMNS}]
    return [column for column in columns if kept is None or column.name in kept]


def _undoable_edits(draft: Draft) -> Iterator[tuple[str, Edit]]:
    """Those of the `UNDOABLE` tables, but a new worker keeps their crew, and a new watch that came with them."""
    new = {id(edit.row) for model in (Worker, Device) for edit in draft.edits(model) if edit.before is None}
    for table, model in UNDOABLE.items():
        for edit in draft.edits(model):
            if model is Site:
                undoable = edit.before is not None and "time_zone" in edit.fields
            elif model is Assignment:
                undoable = not new.issuperset([id(edit.row.worker), id(edit.row.device)])
            else:
                undoable = id(edit.row.worker) not in new
            if undoable:
                yield table, edit
