"""Reading and writing rows quickly: tens of thousands for an import, or a few for every upload.

`bulk_create` prepares every value by itself, and so takes ten times as long as the database. `insert` and `update` take
rows as dictionaries, and prepare a column at a time. Nothing here sends a signal or calls `pre_save`.
"""

import gc
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache, partial
from itertools import chain, islice
from typing import Any, TypeVar

import orjson
from django.db import DEFAULT_DB_ALIAS, connection, connections, models, transaction
from django.db.models.base import ModelState
from django.db.models.expressions import RawSQL

from core.prepared import Statement

Row = TypeVar("Row", bound=models.Model)
RowValues = Mapping[str, Any]  # of one row, by attribute, as in `vars(instance)`: a foreign key is `worker_id`

FEW = 3  # so many rows go in a statement that PostgreSQL plans only once
BATCH = 500  # SQLite limits the number of values in a query
NEED_NO_PREPARING = (models.CharField, models.TextField, models.IntegerField, models.BooleanField, models.ForeignKey)


@contextmanager
def without_collecting_garbage() -> Iterator[None]:
    """For work that makes a million objects and keeps them. Python would search them for garbage again and again."""
    if not gc.isenabled():  # an outer block or another thread will turn it on again
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


def in_batches(rows: models.QuerySet[Any, Any], size: int) -> Iterator[list[Any]]:
    """The rows, with only so many in memory at a time. All come from one query, so they are of one moment."""
    unread = rows.iterator(size)
    while batch := list(islice(unread, size)):
        yield batch


def among(ids: Iterable[int]) -> RawSQL:
    """The ids as an expression for `__in`. Given a list, Django would check and prepare each of them several times."""
    return RawSQL(",".join([f"{pk:d}" for pk in ids]) or "SELECT 0 WHERE FALSE", [])


def instance(model: type[Row], values: dict[str, Any], *, stored: bool) -> Row:
    """A row with these values by attribute, and with any other field deferred. The constructor takes ten times as long.

    The row keeps the dictionary.
    """
    state = ModelState()
    state.fields_cache = {}
    if stored:
        state.adding = False
        state.db = DEFAULT_DB_ALIAS
    values["_state"] = state
    row = model.__new__(model)
    row.__dict__ = values
    return row


def read(rows: models.QuerySet[Row], deferring: Collection[str] = ()) -> list[Row]:
    """The rows, in no order and without related rows. Those fields in `deferring` are read only if asked for."""
    model = rows.model
    names = [column.attname for column in model._meta.fields if column.name not in deferring]
    found = rows.order_by().values_list(*names)
    return [instance(model, dict(zip(names, values, strict=True)), stored=True) for values in found]


def insert(model: type[models.Model], rows: Sequence[RowValues], *, skip_existing: bool = False) -> list[int]:
    """Store the rows, and give the ids of those that were stored, in order.

    All rows have the same keys, and the other columns get their defaults. Either all have an id, or none.
    """
    if not rows:
        return []
    has_ids = rows[0].get("id") is not None
    columns = [column for column in model._meta.fields if has_ids or not column.primary_key]
    columns = [column for column in columns if column.attname in rows[0] or column.db_default is models.NOT_PROVIDED]
    names = tuple(column.column for column in columns)
    prepared = _prepared_rows(columns, rows)
    if len(prepared) <= FEW:
        statement = _insert_statement(model, names, len(prepared), skip_existing)
        with transaction.mark_for_rollback_on_error():
            answer = statement.execute_with(list(chain.from_iterable(prepared)), connections[DEFAULT_DB_ALIAS])
            return [row_id for (row_id,) in answer.fetchall()]
    ids = []
    with transaction.atomic(savepoint=False), connection.cursor() as cursor:
        for first in range(0, len(prepared), BATCH):
            batch = prepared[first : first + BATCH]
            cursor.execute(_insert_sql(model, names, len(batch), skip_existing), list(chain.from_iterable(batch)))
            ids += [row_id for (row_id,) in cursor.fetchall()]
    return ids


def update(model: type[models.Model], rows: Sequence[RowValues], fields: Iterable[str]) -> None:
    """Write these fields of rows that are stored already."""
    columns: list[Any] = [model._meta.get_field(name) for name in fields]
    assignments = ", ".join(f"{_quoted(column.column)} = %s" for column in columns)
    sql = f"UPDATE {_quoted(model._meta.db_table)} SET {assignments} WHERE id = %s"
    with transaction.atomic(savepoint=False), connection.cursor() as cursor:
        cursor.executemany(sql, _prepared_rows([*columns, model._meta.pk], rows))


def _insert_sql(model: type[models.Model], columns: tuple[str, ...], rows: int, skip_existing: bool) -> str:
    names = ", ".join(map(_quoted, columns))
    placeholders = f"({', '.join(['%s'] * len(columns))})"
    values = ", ".join([placeholders] * rows)
    on_conflict = "ON CONFLICT DO NOTHING" if skip_existing else ""
    return f"INSERT INTO {_quoted(model._meta.db_table)} ({names}) VALUES {values} {on_conflict} RETURNING id"


@cache
def _insert_statement(model: type[models.Model], columns: tuple[str, ...], rows: int, skip_existing: bool) -> Statement:
    return Statement(_insert_sql(model, columns, rows, skip_existing))


def _prepared_rows(columns: list[Any], rows: Sequence[RowValues]) -> list[tuple[Any, ...]]:
    return list(zip(*(_prepared_column(column, rows) for column in columns), strict=True))


def _prepared_column(column: Any, rows: Sequence[RowValues]) -> Iterable[Any]:
    """The column's value in each row, as the database takes it."""
    prepare = partial(column.get_db_prep_save, connection=connections[DEFAULT_DB_ALIAS])
    if column.attname not in rows[0]:
        return [prepare(column.get_default())] * len(rows)
    values = [row[column.attname] for row in rows]
    if isinstance(column, NEED_NO_PREPARING):
        return values
    if isinstance(column, models.DateField):  # times too; few of them differ
        return map(cache(prepare), values)
    if isinstance(column, models.JSONField):
        return [None if value is None else orjson.dumps(value).decode() for value in values]
    return map(prepare, values)


@cache
def _quoted(name: str) -> str:
    return connection.ops.quote_name(name)
