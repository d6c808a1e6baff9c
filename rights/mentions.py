"""Where text that outlives a worker seems to name them.

No pattern can tell a worker from a namesake, or staff number 004 from cart 004. So this module only finds, and strikes
what an admin has chosen.
"""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache, partial
from unicodedata import category, normalize
from urllib.parse import unquote

from django.db.models import JSONField, Q, UniqueConstraint
from django.db.models.functions import Length
from django.db.models.lookups import GreaterThanOrEqual

from core import personal_data
from core.personal_data import BATCH, ERASED, Subject, Table, WorkerTable
from core.search import plain

CONTEXT = 60  # characters that are shown on each side of a mention
TEXTS_REMEMBERED = 20_000  # the log holds the same addresses again and again
CHARACTERS_REMEMBERED = 10_000
# One character: as an address encodes its bytes in UTF-8, or else as it is.
CHARACTER = re.compile(r"%[C-F][0-9A-F](?:%[89AB][0-9A-F])+|%[0-7][0-9A-F]|.", re.IGNORECASE | re.DOTALL)
# Chinese has no spaces, so only Latin letters and digits carry a word on.
IN_A_WORD = "[a-zà-ž0-9]"
# Signs that part words, though a search reads "№" as "no", "①" as "1", and a full-width colon as that of a time.
SIGN_CATEGORIES = {"So", "No", "Nl"}  # Unicode's symbols, and its numbers other than digits
OTHER_SIGNS = "ºª\N{FULLWIDTH COLON}\N{FULLWIDTH FULL STOP}"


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
        Mention(passage, *span)
        for table in personal_data.tables()
        for column in table.free_text
        for passage in _passages(table, column, subject, pattern)
        for span in spans_in(passage.text, pattern)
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


def spans_in(text: str, pattern: re.Pattern[str]) -> list[tuple[int, int]]:
    """Where the text has a match of `pattern_for`, whatever its case, accents and encoding as an address."""
    if text.isascii() and "%" not in text:  # as most of the log is
        return [match.span() for match in pattern.finditer(text.lower())]
    simplified, origins = _simplify(text)
    spans = [match.span() for match in pattern.finditer(simplified)]
    # A match that ends inside a character is of another name, as "김민주" is in "김민준".
    return [(origins[start], origins[end]) for start, end in spans if origins[end] != origins[end - 1]]


def pattern_for(name: str, staff_number: str, username: str = "") -> re.Pattern[str]:
    """Matches each of these as whole words in simplified text, also as they stand in an address or a file's name."""
    spellings = {_simplify(each)[0].strip() for each in (name, staff_number, username)}
    longest_first = sorted(spellings - {""}, key=len, reverse=True)
    return re.compile("|".join(map(_as_whole_words, longest_first)))


def _as_whole_words(spelling: str) -> str:
    """A pattern for the spelling where it is no part of a longer word, or of a date or a time."""
    pattern = r"[\s_+.-]+".join(map(re.escape, spelling.split()))
    if re.fullmatch(r"[1-9]\d{0,2}", spelling):  # in prose, 12 is more likely minutes than a worker
        pattern = rf"(?:(?<=workers/)|(?<=worker=)|(?<=q=)|(?<=worker )){pattern}"
    if re.match(IN_A_WORD, spelling[0]):
        pattern = f"(?<!{IN_A_WORD}){pattern}"
    if re.match(IN_A_WORD, spelling[-1]):
        pattern = f"{pattern}(?!{IN_A_WORD})"
    if spelling[0].isdecimal():
        pattern = rf"(?<!\d[:.-]){pattern}"
    if spelling[-1].isdecimal():
        pattern = rf"{pattern}(?![:.-]\d)"
    return pattern


def _simplify(text: str) -> tuple[str, list[int]]:
    """The text as a search reads it, and where in the original each of its characters, and then its end, lies."""
    simplified = []
    origins = []
    for character in CHARACTER.finditer(text):
        letters = _letters_of(character[0])
        simplified.append(letters)
        origins += [character.start()] * len(letters)
    return "".join(simplified), [*origins, len(text)]


@lru_cache(CHARACTERS_REMEMBERED)
def _letters_of(character: str) -> str:
    """None for an accent, and two for "ß". Syllables come apart, as they are in a Mac's file names."""
    decoded = unquote(character)
    if decoded in OTHER_SIGNS or category(decoded[0]) in SIGN_CATEGORIES:
        return decoded.lower()
    return normalize("NFD", plain(decoded))


def _passages(table: Table, column: str, subject: Subject, pattern: re.Pattern[str]) -> Iterator[Passage]:
    rows = table.all_rows()
    if not _holds_lists(table, column):
        rows = rows.filter(_might_mention(column, subject))
    rows = table.without_own(rows, subject)
    owner = []
    if isinstance(table, WorkerTable):
        owner = [f"{table.worker}__name", f"{table.worker}__staff_number"]
    search = lru_cache(TEXTS_REMEMBERED)(partial(spans_in, pattern=pattern))
    row_ids: dict[tuple[str, str], list[int]] = defaultdict(list)
    for pk, value, *worker in rows.order_by("pk").values_list("pk", column, *owner).iterator():
        for text in value if isinstance(value, list) else [value]:
            if isinstance(text, str) and search(text):
                row_ids[text, " · ".join(filter(None, worker))].append(pk)
    for (text, about), ids in row_ids.items():
        yield Passage(table, column, text, about, tuple(ids))


def _might_mention(column: str, subject: Subject) -> Q:
    """A rough filter that spares Python most of a log of millions of entries."""
    names = [subject.name, subject.staff_number, subject.username]
    longest_words = {max(plain(name).split(), key=len) for name in names if name.strip()}
    has_a_word = Q(*((f"{column}__plain__contains", word) for word in longest_words), _connector=Q.OR)
    is_encoded = Q((f"{column}__contains", "%"))
    shortest = min(len(name.replace(" ", "").replace("ss", "ß")) for name in map(plain, names) if name)
    long_enough = Q(GreaterThanOrEqual(Length(column), shortest))  # far quicker to tell than the rest
    return long_enough & (has_a_word | is_encoded)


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
