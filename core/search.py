"""Finding text whatever its case, in any script. Left to itself, SQLite folds only ASCII.

Importing this gives every text field a transform: `name__folded="ömer"` finds "Ömer". Models import it, so that
happens before the first connection is made.
"""

import unicodedata
from typing import Any, TypeVar

from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.signals import connection_created
from django.db.models import CharField, Model, Q, QuerySet, TextField, Transform
from django.dispatch import receiver

MOST_WORDS = 10
Row = TypeVar("Row", bound=Model)


def fold(text: str) -> str:
    """The text without the differences of case, and of full-width from ordinary letters."""
    return unicodedata.normalize("NFKC", text).casefold()


def same_text(field: str, text: str) -> Q:
    """A filter for rows whose field is this text, apart from case."""
    return Q(**{f"{field}__folded": text})


def find_by_text(rows: QuerySet[Row], field: str, text: str) -> Row | None:
    """The row whose field is this text in any case. Where several differ only in case, it must be exact."""
    if exact := rows.filter(**{field: text}).first():
        return exact
    similar = list(rows.filter(same_text(field, text))[:2])
    return similar[0] if len(similar) == 1 else None


def matching(text: str, *fields: str) -> Q:
    """A filter for rows that have each word of the text in one of the fields. An empty text matches all."""
    every_word = Q()
    for word in text.split()[:MOST_WORDS]:
        any_field = Q()
        for field in fields:
            any_field |= Q(**{f"{field}__folded__contains": word})
        every_word &= any_field
    return every_word


@CharField.register_lookup
@TextField.register_lookup
class Folded(Transform):
    lookup_name = "folded"
    function = "FOLD"
    bilateral = True

    def as_sqlite(self, compiler: Any, connection: BaseDatabaseWrapper, **_: Any) -> Any:
        # A call into Python is slow, and needless for ASCII, which has a byte to each character. LIKE ignores its case,
        # and with NOCASE so does a comparison.
        text, parameters = compiler.compile(self.lhs)
        sql = f"CASE WHEN LENGTH({text}) = LENGTH(CAST({text} AS BLOB)) THEN {text} ELSE FOLD({text}) END"
        return f"{sql} COLLATE NOCASE", [*parameters] * 4

    def as_postgresql(self, compiler: Any, connection: BaseDatabaseWrapper) -> Any:
        # ICU knows every script, whatever the database's locale. Going through upper case turns "ß" into "ss".
        template = 'LOWER(UPPER(NORMALIZE(%(expressions)s, NFKC) COLLATE "und-x-icu"))'
        return self.as_sql(compiler, connection, template=template)


@receiver(connection_created)
def teach_sqlite_to_fold(connection: BaseDatabaseWrapper, **kwargs: Any) -> None:
    if connection.vendor == "sqlite":
        connection.connection.create_function("FOLD", 1, lambda text: text and fold(text), deterministic=True)
