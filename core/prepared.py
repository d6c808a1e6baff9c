"""Queries that are built once and run often.

Django takes about half a millisecond to build a query, ten times as long as the database takes to answer a simple one,
and an upload needs dozens. A function under one of these decorators runs once for each combination of its arguments'
types, with placeholders for their values:

    @prepared.select
    def _uploads(device_id: int, start: datetime, end: datetime) -> Uploads:
        return Upload.objects.filter(device=device_id).during(start, end)

It may add to a placeholder, subtract from it and take its remainder. It may ask whether an argument is None, and
nothing else about it. All that varies must be an argument, the time of day too. PostgreSQL also plans such a query
only once. Use them only where a profile shows the need.
"""

import operator
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from copy import copy
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections, models, transaction
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.utils import CursorWrapper
from django.db.models.expressions import RawSQL
from django.db.models.sql import UpdateQuery

Arguments = ParamSpec("Arguments")
Row = TypeVar("Row")
Values = dict[int | str, Any]  # a call's arguments, by position or name
Update = tuple[models.QuerySet[Any], dict[str, Any]]  # rows, and the fields to set in them
Subquery = RawSQL | models.QuerySet[Any, Any]
CompiledQuery = Callable[[Values], Any]

OPERATORS = {"+": operator.add, "-": operator.sub, "%%": operator.mod}  # by Django's names for them

_answers: ContextVar[dict[tuple[Any, ...], Any]] = ContextVar("answers")


def select(build: Callable[Arguments, models.QuerySet[Any, Row]]) -> Callable[Arguments, list[Row]]:
    """The function then gives the rows of its queryset, as a list."""
    return _prepared(build, _compile_select)


def update(build: Callable[Arguments, Update]) -> Callable[Arguments, int]:
    """The function then sets the fields in the rows that it names, and gives their number."""
    return _prepared(build, _compile_update)


def subquery(build: Callable[Arguments, models.QuerySet[Any, Any]]) -> Callable[Arguments, Subquery]:
    """The function then gives its queryset of one column as an expression for `__in`, and runs no query itself.

    Another prepared query may call it with its own placeholders.
    """
    compiled = _prepared(build, _compile_subquery)

    @wraps(build)
    def run(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Subquery:
        is_being_prepared = any(isinstance(value, Placeholder) for value in (*args, *kwargs.values()))
        return build(*args, **kwargs) if is_being_prepared else compiled(*args, **kwargs)

    return run


def remembered(look_up: Callable[Arguments, Row]) -> Callable[Arguments, Row]:
    """Within `remembering`, the function runs once for the same arguments. It is for what the whole site shares."""

    @wraps(look_up)
    def run(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Row:
        answers = _answers.get({})
        question = (look_up, args, *kwargs.items())
        if question not in answers:
            answers[question] = look_up(*args, **kwargs)
        answer: Row = answers[question]
        return answer

    return run


@contextmanager
def remembering() -> Iterator[None]:
    """Keep the answers of `remembered` functions until the block ends.

    Enter it only after a batch of jobs is claimed. A change that makes an answer stale then also voids their claim.
    """
    outside = _answers.set({})
    try:
        yield
    finally:
        _answers.reset(outside)


class Placeholder(models.Expression):
    """Stands for a value that each call gives."""

    def __init__(self, value_in: Callable[[Values], Any], first_call: Values, column: Any = None) -> None:
        super().__init__(column)
        self.value_in = value_in
        self.first_call = first_call
        self.column = column  # the field that it is stored in, if any

    def as_sql(self, compiler: Any, connection: BaseDatabaseWrapper) -> tuple[str, list[Any]]:
        return "%s", [self]

    def bind(self, values: Values, connection: BaseDatabaseWrapper) -> Any:
        """The value in this call, as the database takes it."""
        value = self.value_in(values)
        if isinstance(value, models.Model):
            value = value.pk
        if self.column:
            return self.column.get_db_prep_save(value, connection)
        if isinstance(value, int):  # an IntegerField would hold it to 32 bits
            return value
        return self.output_field.get_db_prep_value(value, connection)

    def _resolve_output_field(self) -> Any:
        return models.Value(self.value_in(self.first_call)).output_field

    def _combine(self, other: Any, connector: str, reversed: bool) -> Any:
        """Do arithmetic in Python where it can be, since SQLite's on dates is slow."""
        if isinstance(other, models.expressions.Combinable) and not isinstance(other, Placeholder):
            return super()._combine(other, connector, reversed)  # type: ignore[misc]

        def result_in(values: Values) -> Any:
            operands = [self.value_in(values), other.value_in(values) if isinstance(other, Placeholder) else other]
            return OPERATORS[connector](*(operands[::-1] if reversed else operands))

        return Placeholder(result_in, self.first_call)

    # Django drops a repeated expression, and would otherwise judge that by the constructor's arguments.
    __eq__ = object.__eq__
    __hash__ = object.__hash__


def _prepared(build: Callable[Arguments, Any], compile_: Callable[[Any], CompiledQuery]) -> Callable[Arguments, Any]:
    statements: dict[tuple[Any, ...], CompiledQuery] = {}

    @wraps(build)
    def run(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Any:
        values: Values = {**dict(enumerate(args)), **kwargs}  # type: ignore[dict-item]
        kinds = tuple((name, value if _is_constant(value) else type(value)) for name, value in values.items())
        if kinds not in statements:
            given = {
                name: value if _is_constant(value) else Placeholder(operator.itemgetter(name), values)
                for name, value in values.items()
            }
            positional = [given.pop(position) for position in range(len(args))]
            statements[kinds] = compile_(build(*positional, **given))  # type: ignore[arg-type, misc]
        return statements[kinds](values)

    return run


def _is_constant(value: object) -> bool:
    """None and a model's class shape the query, so they are passed as they are."""
    return value is None or isinstance(value, type)


class Statement(threading.local):
    """Compiled SQL, whose parameters may be placeholders."""

    server_cursor: Any = None  # psycopg's, which keeps its converters for as long as it runs the same SQL

    def __init__(self, sql: str, parameters: tuple[Any, ...] = ()) -> None:
        self.sql = sql
        self.parameters = parameters

    def bind(self, values: Values, connection: BaseDatabaseWrapper) -> list[Any]:
        return [each.bind(values, connection) if isinstance(each, Placeholder) else each for each in self.parameters]

    def execute(self, values: Values, connection: BaseDatabaseWrapper) -> CursorWrapper:
        return self.execute_with(self.bind(values, connection), connection)

    def execute_with(self, parameters: list[Any], connection: BaseDatabaseWrapper) -> CursorWrapper:
        cursor = self._server_cursor(connection) if connection.vendor == "postgresql" else connection.cursor()
        cursor.execute(self.sql, parameters)
        return cursor

    def _server_cursor(self, connection: Any) -> CursorWrapper:
        """Django's usual cursor writes the values into the SQL, which PostgreSQL must then parse and plan each time."""
        connection.close_if_health_check_failed()
        connection.ensure_connection()
        if not self.server_cursor or self.server_cursor.connection is not connection.connection:
            from django.db.backends.postgresql import base  # psycopg is optional

            self.server_cursor = base.ServerBindingCursor(connection.connection)  # type: ignore[attr-defined]
        wrap = connection.make_debug_cursor if connection.queries_logged else connection.make_cursor
        cursor: CursorWrapper = wrap(self.server_cursor)
        return cursor


def _compile_select(rows: Any) -> CompiledQuery:
    compiled = rows.query.get_compiler(DEFAULT_DB_ALIAS)
    statement = Statement(*compiled.as_sql())
    converters = compiled.get_converters([column for column, _, _ in compiled.select[: compiled.col_count]])

    def run(values: Values) -> list[Any]:
        connection = connections[DEFAULT_DB_ALIAS]
        if not (found := statement.execute(values, connection).fetchall()):
            return []
        # Django makes the rows as ever, from copies whose compiler has the answer ready.
        compiler = copy(compiled)
        compiler.connection = connection
        compiler.execute_sql = lambda *_, **__: [[row[: compiled.col_count] for row in found]]
        compiler.get_converters = lambda _: converters
        result = rows._chain()
        result.query.get_compiler = lambda *_, **__: compiler
        return list(result)

    return run


def _compile_subquery(rows: Any) -> CompiledQuery:
    statement = Statement(*rows.order_by().query.get_compiler(DEFAULT_DB_ALIAS).as_sql())
    return lambda values: RawSQL(statement.sql, statement.bind(values, connections[DEFAULT_DB_ALIAS]))


def _compile_update(described: Update) -> CompiledQuery:
    rows, fields = described
    for name, value in fields.items():
        if isinstance(value, Placeholder):
            fields[name] = Placeholder(value.value_in, value.first_call, rows.model._meta.get_field(name))
    query: Any = rows.query.chain(UpdateQuery)
    query.add_update_values(fields)
    query.clear_ordering(force=True)
    statement = Statement(*query.get_compiler(DEFAULT_DB_ALIAS).as_sql())

    def run(values: Values) -> int:
        with transaction.mark_for_rollback_on_error():
            return int(statement.execute(values, connections[DEFAULT_DB_ALIAS]).rowcount)

    return run
