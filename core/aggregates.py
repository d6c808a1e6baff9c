"""An SQL aggregate that Django cannot spell for both databases."""

from typing import Any

from django.db.models import Aggregate, TextField


class Joined(Aggregate):
    """A group's values as one text, with spaces between. It is much quicker to fetch than a row for each."""

    template = "STRING_AGG(%(expressions)s::text, ' ')"
    output_field = TextField()

    def as_sqlite(self, compiler: Any, connection: Any, **_: Any) -> Any:
        return self.as_sql(compiler, connection, template="GROUP_CONCAT(%(expressions)s, ' ')")
