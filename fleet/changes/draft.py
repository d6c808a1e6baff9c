"""The fleet in memory, with edits that are not stored yet."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache, lru_cache
from typing import Any, TypeVar

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import DEFAULT_DB_ALIAS
from django.db.models import ForeignKey, Model, QuerySet, prefetch_related_objects
from django.utils import timezone
from django.utils.text import capfirst
from django.utils.translation import gettext as _

from core import bulk
from core.errors import Refusal
from fleet.models import (
    Assignment,
    Cover,
    Crew,
    Deletion,
    Device,
    Hours,
    LoginCode,
    Membership,
    Presence,
    Retraction,
    Roster,
    Site,
    Worker,
)
from fleet.models.names import folded

Row = TypeVar("Row", bound=Model)
Supervision: Any = Crew.supervisors.through

# The tables in the order of writing. Each has the foreign keys by which `Draft.of` lists its rows.
TABLES: dict[type[Model], list[str]] = {
    Site: [],
    Crew: [],
    User: [],
    LoginCode: ["user"],
    Supervision: ["crew"],
    Worker: [],
    Device: [],
    Membership: ["worker"],
    Assignment: ["worker", "device"],
    Roster: ["worker", "crew"],
    Cover: ["worker"],
    Presence: ["worker"],
    Retraction: ["worker"],
}
NAMED_BY: dict[type[Model], str] = {
    Site: "name",
    Crew: "name",
    User: "username",
    Worker: "staff_number",
    Device: "serial",
}
DERIVED_COLUMNS = {"changed_at", "sort_key"}  # filled in by every write


@dataclass(slots=True)
class Edit:
    """What happens to one row."""

    row: Any
    before: Any = None  # a copy of the row as it is stored, or None if it is new
    fields: set[str] = field(default_factory=set)  # those that were updated
    removed: bool = False

    @property
    def after(self) -> Any:
        return None if self.removed else self.row


class Draft:
    """Reads rows when they are first asked for, and keeps one object for each, so that a plan sees its own edits.

    New rows have no primary key yet, so the dictionaries here know a row by its `id()`.
    """

    def __init__(self) -> None:
        self._stored: dict[type[Model], dict[int, Any]] = defaultdict(dict)
        self._lists: dict[type[Model], dict[int, list[Any]]] = defaultdict(dict)  # each table's rows, by owner
        self._names: dict[type[Model], dict[str, list[Any]]] = {}  # by folded name: rows, or ids until they are read
        self._edits: dict[type[Model], dict[int, Edit]] = {model: {} for model in TABLES}
        self._defaults: dict[type[Model], dict[str, Any]] = {}

    def __bool__(self) -> bool:
        """Whether there is anything to store."""
        return any(self._edits.values())

    # Reading

    def read(self, rows: QuerySet[Row]) -> list[Row]:
        """The draft's objects for these stored rows, with their site, crews, worker and device attached."""
        model = rows.model
        found: list[Any] = bulk.read(rows, deferring=DERIVED_COLUMNS)
        stored = self._stored[model]
        fresh = [row for row in found if row.id not in stored]
        stored.update({row.id: row for row in fresh})
        if model is Roster:
            prefetch_related_objects(fresh, "hours")
        for link in links_of(model) if fresh else []:
            ids = [getattr(row, link.attname) for row in fresh]
            targets = self.by_id(link.related_model, ids)
            for row, target_id in zip(fresh, ids, strict=True):
                row._state.fields_cache[link.name] = targets.get(target_id)
        return [stored[row.id] for row in found]

    def by_id(self, model: type[Row], ids: Iterable[int | None]) -> dict[int | None, Row]:
        """The rows that exist among these, in at most one query."""
        wanted = {pk for pk in ids if pk is not None}
        stored = self._stored[model]
        if missing := [pk for pk in wanted if pk not in stored]:
            self.read(model._base_manager.filter(pk__in=bulk.among(missing)))
        return {pk: stored[pk] for pk in wanted if pk in stored}

    def current(self, row: Row) -> Row:
        """The draft's object for a row that the caller read earlier, perhaps before another change."""
        if row._state.adding or self._stored[type(row)].get(row.id) is row:  # type: ignore[attr-defined]  # `pk` is slow
            return row
        if found := self.by_id(type(row), [row.pk]):
            return found[row.pk]
        raise Refusal(_("That was deleted meanwhile."))

    def of(self, model: type[Row], owner: Model) -> list[Row]:
        """The rows of a worker, crew, device or login, as the edits so far leave them."""
        return list(self._list(model, self.current(owner)))

    def preload(self, model: type[Model], owners: Iterable[Any]) -> None:
        """Read in one query what `of` would read for each of these owners, which are all of one kind."""
        lists = self._lists[model]
        unread = [owner for owner in owners if id(owner) not in lists]
        lists.update({id(owner): [] for owner in unread})
        if lists_by_id := {owner.id: lists[id(owner)] for owner in unread if not owner._state.adding}:
            link = f"{unread[0]._meta.model_name}_id"
            for row in self.read(model._base_manager.filter(**{f"{link}__in": bulk.among(lists_by_id)})):
                lists_by_id[getattr(row, link)].append(row)

    def named(self, model: type[Row], name: str) -> list[Row]:
        """The rows with this name, username, staff number or serial number, however it is capitalised."""
        found = self._by_name(model).get(folded(name), [])
        if int in map(type, found):
            return self.all_named(model, [folded(name)])
        return list(found)

    def all_named(self, model: type[Row], folded_names: Iterable[str]) -> list[Row]:
        """`named` for many names that are `folded` already, in at most one query."""
        by_name = self._by_name(model)
        places = [by_name[name] for name in folded_names if name in by_name]
        stored = self.by_id(model, [row for place in places for row in place if isinstance(row, int)])
        for place in places:
            rows = [stored.get(row) if isinstance(row, int) else row for row in place]
            place[:] = [row for row in rows if row is not None]
        return [row for place in places for row in place]

    def names(self, model: type[Model]) -> list[str]:
        """The folded names of all the table's rows."""
        return list(self._by_name(model))

    def edits(self, model: type[Model]) -> Iterable[Edit]:
        return self._edits[model].values()

    # Editing

    def new(self, model: type[Row], **values: Any) -> Row:
        """An unsaved row, as from `model(**values)`, which would take a third of an import's planning.

        A field that is given None keeps its default.
        """
        if model not in self._defaults:
            self._defaults[model] = vars(model())
        attributes = self._defaults[model].copy()
        row = bulk.instance(model, attributes, stored=False)
        for name, value in values.items():
            if isinstance(value, Model):
                row._state.fields_cache[name] = value
                attributes[f"{name}_id"] = vars(value)["id"]
            elif value is not None:
                attributes[name] = value
        return row

    def add(self, row: Row) -> Row:
        self._edits[type(row)][id(row)] = Edit(row)
        self._index(row)
        return row

    def update(self, row: Model, **values: Any) -> None:
        """Set fields of one of the draft's objects. Values that are as they were make no edit."""
        changed = {name: value for name, value in values.items() if _differs(getattr(row, name), value)}
        if changed:
            self._edit_of(row).fields.update(changed)
            changes_place = not changed.keys().isdisjoint(_indexed_by(type(row)))
            if changes_place:
                self._unindex(row)
            for name, value in changed.items():
                setattr(row, name, value)
            if changes_place:
                self._index(row)

    def remove(self, row: Model) -> None:
        row = self.current(row)
        edit = self._edit_of(row)
        self._unindex(row)
        if edit.before is None:
            del self._edits[type(row)][id(row)]
        else:
            edit.removed = True

    def write(self) -> None:
        """Store the edits, in a few queries for each table."""
        for model in reversed(TABLES):
            if removed := [edit.row.id for edit in self.edits(model) if edit.removed]:
                model._base_manager.filter(pk__in=bulk.among(removed)).delete()
        for model in TABLES:
            self._insert(model)
            self._update(model)
        self._write_hours()
        # Other systems see a worker's crew as part of the worker.
        written = {edit.row.id for edit in self.edits(Worker)}
        if moved := {edit.row.worker_id for edit in self.edits(Membership)} - written:
            Worker.objects.filter(pk__in=bulk.among(moved)).update(changed_at=timezone.now())

    def _insert(self, model: type[Model]) -> None:
        rows = [edit.row for edit in self.edits(model) if edit.before is None]
        _fill_in(model, rows)
        new = [row for row in rows if row.id is None]
        if restored := [row for row in rows if row.id]:
            Deletion.objects.filter(table=model._meta.model_name, row_id__in=[row.id for row in restored]).delete()
            bulk.insert(model, list(map(vars, restored)))
        for row, row_id in zip(new, bulk.insert(model, list(map(vars, new))), strict=True):
            row.id = row_id
        for row in rows:
            row._state.adding = False
            row._state.db = DEFAULT_DB_ALIAS
            self._stored[model][row.id] = row

    def _update(self, model: type[Model]) -> None:
        """Only updated columns are written, so a watch's battery level or a login's password is never set back."""
        columns = {column.name for column in model._meta.fields}
        rows_by_fields = defaultdict(list)
        for edit in self.edits(model):
            if edit.before is not None and not edit.removed:
                rows_by_fields[frozenset(edit.fields)].append(edit.row)
        for fields, rows in rows_by_fields.items():
            _fill_in(model, rows)
            bulk.update(model, list(map(vars, rows)), columns & (fields | DERIVED_COLUMNS))

    def _write_hours(self) -> None:
        edits = [edit for edit in self.edits(Roster) if edit.after and (edit.before is None or "week" in edit.fields)]
        if stored := [edit.row.pk for edit in edits if edit.before]:
            Hours.objects.filter(roster__in=stored).delete()
        Hours.objects.bulk_create(hours.copy_for(edit.row) for edit in edits for hours in edit.row.week)

    def _edit_of(self, row: Model) -> Edit:
        edits = self._edits[type(row)]
        if id(row) not in edits:
            edits[id(row)] = Edit(row, before=_copy(row))
        return edits[id(row)]

    def _list(self, model: type[Model], owner: Model) -> list[Any]:
        lists = self._lists[model]
        if id(owner) not in lists:
            if owner._state.adding:
                lists[id(owner)] = []
            else:
                self.preload(model, [owner])
        return lists[id(owner)]

    def _by_name(self, model: type[Model]) -> dict[str, list[Any]]:
        # In Python, because SQLite knows the case of ASCII letters only.
        if model not in self._names:
            self._names[model] = defaultdict(list)
            for pk, name in model._base_manager.order_by().values_list("pk", NAMED_BY[model]):
                self._names[model][folded(name)].append(pk)
        return self._names[model]

    def _places_of(self, row: Model) -> Iterator[list[Any]]:
        """The lists in which the row belongs."""
        model = type(row)
        for link in TABLES[model]:
            if (owner := getattr(row, link)) is not None:
                yield self._list(model, owner)
        if model in NAMED_BY:
            yield self._by_name(model)[folded(getattr(row, NAMED_BY[model]))]

    def _index(self, row: Model) -> None:
        for place in self._places_of(row):
            place.append(row)

    def _unindex(self, row: Model) -> None:
        for place in self._places_of(row):
            place[:] = [other for other in place if other is not row and other != row.pk]


def is_new(row: Model) -> bool:
    """Whether a draft's row is not stored yet."""
    return row._state.adding


def _differs(old: object, new: object) -> bool:
    return old is not new and old != new  # comparing two rows is slow, and a draft has one object for each


def _copy(row: Row) -> Row:
    """A stored row as it is now, with the same linked rows."""
    twin = bulk.instance(type(row), vars(row).copy(), stored=True)
    twin._state.fields_cache.update(row._state.fields_cache)
    return twin


def _indexed_by(model: type[Model]) -> list[str]:
    return [*TABLES[model], NAMED_BY[model]] if model in NAMED_BY else TABLES[model]


def _fill_in(model: type[Model], rows: list[Any]) -> None:
    """Set what a save would: the `DERIVED_COLUMNS`, and the ids of linked rows that were new when they were linked."""
    now = timezone.now()
    for column in model._meta.fields:
        if isinstance(column, ForeignKey):
            for row in rows:
                if vars(row)[column.attname] is None and (linked := row._state.fields_cache.get(column.name)):
                    vars(row)[column.attname] = linked.id
        elif column.name == "changed_at":
            for row in rows:
                row.changed_at = now
        elif column.name == "sort_key":
            for row in rows:
                column.pre_save(row, add=False)


@cache
def links_of(model: type[Model]) -> list[Any]:
    """The foreign keys that a draft follows. A worker's login is left out, since few changes need it."""
    links = [column for column in model._meta.fields if isinstance(column, ForeignKey)]
    return [link for link in links if (model, link.name) != (Worker, "user")]


def refuse_invalid(model: type[Model], **values: Any) -> None:
    """Refuse values that the model's own fields would, naming the field."""
    for name, value in values.items():
        _refuse_invalid_value(model._meta.get_field(name), value)


@lru_cache(maxsize=16, typed=True)  # most rows of an import have the same dates, and the same fields empty
def _refuse_invalid_value(column: Any, value: Any) -> None:
    try:
        column.clean(value, None)
    except ValidationError as error:
        raise Refusal(f"{capfirst(column.verbose_name)}: {' '.join(error.messages)}") from None
