"""SQL aggregates that Django cannot spell."""

from typing import Any

from django.db.models import Aggregate, Func, IntegerField, QuerySet, TextField


class Joined(Aggregate):
    """A group's values as one text, with spaces between. It is much quicker to fetch than a row for each."""

    template = "STRING_AGG(%(expressions)s::text, ' ')"
    output_field = TextField()

    def as_sqlite(self, compiler: Any, connection: Any, **_: Any) -> Any:
        return self.as_sql(compiler, connection, template="GROUP_CONCAT(%(expressions)s, ' ')")


class RowCount(Func):
    """The number of a query's rows. Unlike `count()` it runs nothing yet, and unlike `Count` it groups nothing."""

    template = "COUNT(*)"
    output_field = IntegerField()


def count_of(rows: QuerySet[Any]) -> QuerySet[Any, int]:
    """A query whose one row is the number of these rows, for `core.prepared`."""
    return rows.order_by().values_list(RowCount(), flat=True)
