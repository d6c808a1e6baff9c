"""Where text that outlives a worker seems to name them.

No pattern can tell a worker from a namesake, or staff number 004 from cart 004. So this module only finds, and strikes
what an admin has chosen.
"""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby
from unicodedata import normalize
from urllib.parse import quote

from django.db.models import JSONField, Q, UniqueConstraint
from django.db.models.functions import Length
from django.db.models.lookups import GreaterThanOrEqual

from core import personal_data
from core.personal_data import BATCH, ERASED, Subject, Table, WorkerTable

CONTEXT = 60  # characters that are shown on each side of a mention
TEXTS_REMEMBERED = 20_000  # the log holds the same addresses again and again


@dataclass(frozen=True)
class Passage:
    """One text in one column. Several rows may hold it, as the log does when a search is repeated."""

    table: Table
    column: str
    text: str
    about: str  # the name and staff number of the worker whose rows these are, if they are a worker's
    row_ids: tuple[int, ...]


@dataclass(frozen=True)
class Mention:
    """The characters from `start` up to `end` of a passage."""

    passage: Passage
    start: int
    end: int

    @property
    def key(self) -> str:
        """Names the mention in a form. It changes if the text does."""
        passage = self.passage
        identity = (passage.table.label, passage.column, passage.text, passage.about, self.start)
        return hashlib.sha256(repr(identity).encode()).hexdigest()[:16]

    @property
    def before(self) -> str:
        cut = max(self.start - CONTEXT, 0)
        return ("…" if cut else "") + self.passage.text[cut : self.start]

    @property
    def words(self) -> str:
        return self.passage.text[self.start : self.end]

    @property
    def after(self) -> str:
        rest = self.passage.text[self.end :]
        return rest[:CONTEXT] + ("…" if len(rest) > CONTEXT else "")


def find(subject: Subject) -> list[Mention]:
    """Every likely mention in the free text of rows that are not the worker's own."""
    pattern = pattern_for(subject.name, subject.staff_number, subject.username)
    return [
        Mention(passage, *match.span())
        for table in personal_data.tables()
        for column in table.free_text
        for passage in _passages(table, column, subject, pattern)
        for match in pattern.finditer(passage.text)
    ]


def strike(mentions: Iterable[Mention]) -> None:
    """Replace these mentions, and nothing else. A text that has changed since they were found is left alone."""
    by_passage: dict[Passage, list[Mention]] = defaultdict(list)
    for mention in mentions:
        by_passage[mention.passage].append(mention)
    for passage, chosen in by_passage.items():
        text = passage.text
        for mention in sorted(chosen, key=lambda mention: mention.start, reverse=True):
            text = text[: mention.start] + ERASED + text[mention.end :]
        _rewrite(passage, text)


def pattern_for(name: str, staff_number: str, username: str = "") -> re.Pattern[str]:
    """Matches each of these as whole words, also as they stand in an address or a file's name."""
    spellings = set()
    for words in _spellings(name, staff_number, username):
        spelling = r"(?:[\s_+.-]|%20)+".join(map(re.escape, words))
        if re.fullmatch(r"[1-9]\d{0,2}", spelling):  # in prose, 12 is more likely minutes than a worker
            spelling = rf"(?:(?<=workers/)|(?<=worker=)|(?<=q=)|(?<=worker )){spelling}"
        spellings.add(spelling)
    longest_first = "|".join(sorted(spellings, key=len, reverse=True))
    # Chinese has no spaces, so only Latin letters and digits carry a word on. So does the rest of a date or a time.
    word_begins = r"(?<![a-zà-ž0-9])(?<!\d[:.-])"
    word_ends = r"(?![a-zà-ž0-9]|[:.-]\d)"
    return re.compile(f"{word_begins}(?:{longest_first}){word_ends}", re.IGNORECASE)


def _spellings(*names: str) -> Iterator[list[str]]:
    """The words of each name: as they are, with accents apart as in a Mac's file names, and as in an address."""
    for spelt in {normalize("NFC", name) for name in names} | {normalize("NFD", name) for name in names}:
        for words in (spelt.split(), spelt.lower().split()):
            if words:
                yield words
                yield [quote(word) for word in words]


def _passages(table: Table, column: str, subject: Subject, pattern: re.Pattern[str]) -> Iterator[Passage]:
    rows = table.all_rows()
    if not _holds_lists(table, column):
        rows = rows.filter(_might_mention(column, subject))
    rows = table.without_own(rows, subject)
    owner = []
    if isinstance(table, WorkerTable):
        owner = [f"{table.worker}__name", f"{table.worker}__staff_number"]
    search = lru_cache(TEXTS_REMEMBERED)(pattern.search)
    row_ids: dict[tuple[str, str], list[int]] = defaultdict(list)
    for pk, value, *worker in rows.order_by("pk").values_list("pk", column, *owner).iterator():
        for text in value if isinstance(value, list) else [value]:
            if isinstance(text, str) and search(text):
                row_ids[text, " · ".join(filter(None, worker))].append(pk)
    for (text, about), ids in row_ids.items():
        yield Passage(table, column, text, about, tuple(ids))


def _might_mention(column: str, subject: Subject) -> Q:
    """A rough filter that spares Python most of a log of millions of entries.

    SQLite ignores case only in ASCII, so of each spelling it takes the longest run that is ASCII or has no case.
    """

    def is_safe(character: str) -> bool:
        return character.isascii() or character.lower() == character.upper()

    needles = set()
    for words in _spellings(subject.name, subject.staff_number, subject.username):
        runs = ["".join(run) for word in words for safe, run in groupby(word, is_safe) if safe]
        needles.add(max(runs, key=len, default="").lower())
    shortest = min(map(len, needles), default=0)
    long_enough = Q(GreaterThanOrEqual(Length(column), max(shortest, 1)))  # far quicker to tell than the rest
    return long_enough & Q(*((f"{column}__icontains", needle) for needle in needles), _connector=Q.OR)


def _rewrite(passage: Passage, text: str) -> None:
    table = passage.table
    column = passage.column
    longest = getattr(table.model._meta.get_field(column), "max_length", None)
    for first in range(0, len(passage.row_ids), BATCH):
        rows = table.all_rows().filter(pk__in=passage.row_ids[first : first + BATCH])
        if _holds_lists(table, column):
            for pk, texts in list(rows.values_list("pk", column)):
                rows.filter(pk=pk).update(**{column: [text if each == passage.text else each for each in texts]})
        elif _must_be_unique(table, column):
            for pk in list(rows.filter(**{column: passage.text}).values_list("pk", flat=True)):
                suffix = f" {pk}"
                rows.filter(pk=pk).update(**{column: text[: longest and longest - len(suffix)] + suffix})
        else:
            rows.filter(**{column: passage.text}).update(**{column: text[:longest]})


def _holds_lists(table: Table, column: str) -> bool:
    return isinstance(table.model._meta.get_field(column), JSONField)


def _must_be_unique(table: Table, column: str) -> bool:
    meta = table.model._meta
    together = [rule.fields for rule in meta.constraints if isinstance(rule, UniqueConstraint)]
    return getattr(meta.get_field(column), "unique", False) or any(column in fields for fields in together)
