"""Finding text whatever its case, in any script. Left to itself, SQLite folds only ASCII.

Importing this gives every text field two transforms. `name__folded="ömer"` finds "Ömer", and tells whether two names
are the same. `name__plain="omer"` finds it too, and is for search boxes. Models import this module, so that happens
before the first connection is made.
"""

import re
import unicodedata
from typing import Any, TypeVar

from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.signals import connection_created
from django.db.models import CharField, Model, Q, QuerySet, TextField, Transform
from django.dispatch import receiver

MOST_WORDS = 10
DOTLESS_I = "\N{LATIN SMALL LETTER DOTLESS I}"
DOTTED_I = "i\N{COMBINING DOT ABOVE}"  # what Unicode lowers "İ" to
ACCENT = re.compile("[\u0300-\u036f]")  # of Latin, Greek and Cyrillic. The marks of other scripts make other words
TYPED_AS = {
    "ł": "l",
    "ø": "o",
    "đ": "d",
    "ς": "\N{GREEK SMALL LETTER SIGMA}",  # PostgreSQL lowers the end of a half-typed word to the final form
    "\N{LEFT SINGLE QUOTATION MARK}": "'",  # phones curl the quotes that are typed
    "\N{RIGHT SINGLE QUOTATION MARK}": "'",
    "\N{LEFT DOUBLE QUOTATION MARK}": '"',
    "\N{RIGHT DOUBLE QUOTATION MARK}": '"',
    "\N{BULLET}": "·",  # between the parts of a name that is transcribed into Chinese
    "\N{KATAKANA MIDDLE DOT}": "·",
}
TRANSLATION = str.maketrans(TYPED_AS)
Row = TypeVar("Row", bound=Model)


def fold(text: str) -> str:
    """The text without the differences of case, and of full-width from ordinary letters.

    Turkish pairs "i" with "İ", and "I" with a dotless one. The text's language is unknown, so all four are one letter.
    """
    return unicodedata.normalize("NFKC", text).casefold().replace(DOTLESS_I, "i").replace(DOTTED_I, "i")


def plain(text: str) -> str:
    """The folded text without accents, and without the other differences that depend on the keyboard."""
    without_accents = ACCENT.sub("", unicodedata.normalize("NFD", fold(text)))
    return unicodedata.normalize("NFC", without_accents).translate(TRANSLATION)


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
            any_field |= Q(**{f"{field}__plain__contains": word})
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
        sql = f"CASE WHEN LENGTH({text}) = LENGTH(CAST({text} AS BLOB)) THEN {text} ELSE {self.function}({text}) END"
        return f"{sql} COLLATE NOCASE", [*parameters] * 4

    def as_postgresql(self, compiler: Any, connection: BaseDatabaseWrapper) -> Any:
        # ICU knows every script, whatever the database's locale. Going through upper case turns "ß" into "ss",
        # and a dotless "i" into a plain one. A capital "ẞ" still comes out as "ß".
        lowered = 'LOWER(UPPER(NORMALIZE(%(expressions)s, NFKC) COLLATE "und-x-icu"))'
        template = f"REPLACE(REPLACE({lowered}, '{DOTTED_I}', 'i'), 'ß', 'ss')"
        return self.as_sql(compiler, connection, template=template)


@CharField.register_lookup
@TextField.register_lookup
class Plain(Folded):
    lookup_name = "plain"
    function = "PLAIN"

    def as_postgresql(self, compiler: Any, connection: BaseDatabaseWrapper) -> Any:
        text, parameters = compiler.compile(self.lhs)
        folded, _parameters = super().as_postgresql(compiler, connection)
        without_accents = f"REGEXP_REPLACE(NORMALIZE({folded}, NFD), %s, '', 'g')"
        translated = f"TRANSLATE(NORMALIZE({without_accents}, NFC), %s, %s)"
        # ASCII needs none of that, which takes most of a search's time.
        lowered = f'LOWER({text} COLLATE "und-x-icu")'
        sql = f"CASE WHEN LENGTH({text}) = OCTET_LENGTH({text}) THEN {lowered} ELSE {translated} END"
        return sql, [*[*parameters] * 4, ACCENT.pattern, "".join(TYPED_AS), "".join(TYPED_AS.values())]


@receiver(connection_created)
def teach_sqlite_to_fold(connection: BaseDatabaseWrapper, **kwargs: Any) -> None:
    if connection.vendor == "sqlite":
        connection.connection.create_function("FOLD", 1, lambda text: text and fold(text), deterministic=True)
        connection.connection.create_function("PLAIN", 1, lambda text: text and plain(text), deterministic=True)
