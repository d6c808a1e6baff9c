"""The rows of a CSV file as people save or type it: with any separator, also a full-width one, and among notes."""

import csv
import io
import re
import sys
import unicodedata
from collections.abc import Callable, Collection, Container, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, TextIO

from core.errors import Refusal
from core.text import decode_text

MAX_BYTES = 50_000_000
MAX_LINES = 500_000
MAX_LINE_LENGTH = 5000
MAX_FULL_WIDTH = 2_000_000  # separators; each is tried in several ways
LONGEST_NORMALISED = 100  # characters
HEADER_WITHIN = 30  # lines
SEPARATORS = ",;\t|"
FULL_WIDTH = {",": "，", ";": "；", "|": "｜"}  # as a Chinese keyboard types them
SPACE_BEFORE_QUOTE = re.compile(r'(?<![^,;\t|，；｜])[^\S\t]+"')
TYPESET_QUOTES = re.compile(r"(?<![^,;\t|，；｜])[^\S\t]*[＂“]([^＂“”]*)[＂”]")
OPENING = re.escape("([{（［｛【〔《「")
CLOSING = re.escape(")]}）］｝】〕》」")
BRACKET = re.compile(f"[{OPENING}{CLOSING}]")
NO_BRACKET = f"[^{OPENING}{CLOSING}]"
UNCLOSED = re.compile(f"[{OPENING}]{NO_BRACKET}*+$")
# A note in a title, which may hold further notes.
BRACKETED = re.compile(f"[{OPENING}](?:{NO_BRACKET}|[{OPENING}]{NO_BRACKET}*+[{CLOSING}])*+[{CLOSING}]")
DIGIT = re.compile(r"\d")
# How a time or a coordinate begins, after anything that someone may take for a separator.
VALUE = re.compile(r"[,;\t|，；｜、\r\n][ \u3000\"]*-?(?:\d{4}|\d+[.．]\d)")

Titles = Mapping[str, Collection[str]]  # for each column's name, the titles that it may have
Values = list[Any]  # one for each column that is read
RowReader = Callable[[Sequence[str]], Values]  # takes a cell of each such column, and may raise ValueError


class Header(NamedTuple):
    columns: list[int]  # of each name; past any row's end for a missing optional one
    width: int
    least_width: int  # of a row that has every required column


class Split(NamedTuple):
    """One way to split a row that has full-width separators."""

    header: Header
    whole_columns: frozenset[int]  # in these, such a separator is part of the cell
    ends_before_digit: bool = False  # but not where a digit follows it


def read_rows(path: Path, names: Titles, optional: str, read_row: RowReader) -> Iterator[Values]:
    """The values of each row, from the columns with these names. A missing optional column has empty cells."""
    required = [name for name in names if name != optional]
    file = _open_text(path)
    try:
        for separator in SEPARATORS:
            file.seek(0)
            lines = csv.reader(_for_csv(file, separator), delimiter=separator, skipinitialspace=True)
            for pieces in islice(lines, HEADER_WITHIN):
                if headers := _headers(pieces, separator, names, required):
                    yield from _rows_below(headers, lines, separator, read_row)
                    return
    except csv.Error as error:
        raise Refusal(f"The file is not CSV: {error}.") from None
    raise Refusal(f"No header row in the first {HEADER_WITHIN} lines names the columns {', '.join(required)}.")


def _rows_below(headers: list[Header], lines: Any, separator: str, read_row: RowReader) -> Iterator[Values]:
    """`lines` is a `csv.reader` that has just given the header."""
    wide = FULL_WIDTH.get(separator)
    splits = _splits(headers)
    last_line = lines.line_num
    for pieces in lines:
        first_line = last_line + 1
        last_line = lines.line_num
        try:
            if last_line > first_line and any(map(_swallows_a_row, pieces)):
                raise ValueError("a quotation mark is not closed, so the rows below would be lost")
            if len(headers) > 1 or (wide and wide in "".join(pieces)):
                values = _read_any_way(pieces, splits, separator, read_row)
            else:
                values = _read(pieces, headers[0], read_row)
        except ValueError as error:
            raise Refusal(f"Line {first_line}: {error}.") from None
        if values:
            yield values


def _open_text(path: Path) -> TextIO:
    """The file's text in memory, once it is known to be within the limits."""
    # StringIO would take four bytes for each character, and a list of the lines as much again.
    text = io.TextIOWrapper(io.BytesIO(_as_utf8(path)), "utf-8", newline="")
    line_lengths = list(map(len, islice(text, MAX_LINES + 1)))
    if len(line_lengths) > MAX_LINES:
        raise Refusal(f"The file passes the limit of {MAX_LINES:,} lines: split it by day.")
    if max(line_lengths, default=0) > MAX_LINE_LENGTH:
        raise Refusal(f"The file is not CSV, or a line passes the limit of {MAX_LINE_LENGTH:,} characters.")
    return text


def _as_utf8(path: Path) -> bytes:
    with path.open("rb") as file:  # it may be a pipe, whose size is not known
        data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise Refusal(f"The file is larger than the limit of {MAX_BYTES // 10**6} MB: split it by day.")
    text = decode_text(data).text
    del data  # or else the file is in memory three times
    if sum(map(text.count, FULL_WIDTH.values())) > MAX_FULL_WIDTH:
        raise Refusal(f"The file passes the limit of {MAX_FULL_WIDTH:,} full-width separators: split it by day.")
    return text.encode()


def _for_csv(lines: Iterable[str], separator: str) -> Iterator[str]:
    """The lines with the plain quotation marks that `csv` knows, and a plain separator after each full-width one.

    So `csv` cuts a row into pieces at both kinds. A full-width one may also be part of a note or a title: it stays at
    the end of its piece, for `_joined` to decide.
    """
    wide = FULL_WIDTH.get(separator)
    for line in lines:
        if line.isascii():
            yield line
            continue
        quoted = line
        if '"' in line:
            quoted = SPACE_BEFORE_QUOTE.sub('"', line)
        elif "“" in line or "＂" in line:
            quoted = TYPESET_QUOTES.sub(r'"\1"', line)
        yield quoted.replace(wide, wide + separator) if wide else quoted


def _joined(
    pieces: list[str], separator: str, whole_columns: Container[int], ends_before_digit: bool = False
) -> list[str]:
    """A row's cells, where a full-width separator ends a cell in all but `whole_columns`. See `Split`."""
    wide = FULL_WIDTH.get(separator)
    if not wide:
        return pieces
    marked = wide + separator
    cells: list[str] = []
    cell = ""
    for following, piece in enumerate(pieces, 1):
        cell += piece
        goes_on = len(cells) in whole_columns and piece.endswith(wide) and following < len(pieces)
        if not goes_on or (ends_before_digit and pieces[following].lstrip("-")[:1].isdecimal()):
            cells.append(cell.removesuffix(wide).replace(marked, wide))  # `_for_csv` reaches into quotes too
            cell = ""
    return cells


def _headers(pieces: list[str], separator: str, names: Titles, required: list[str]) -> list[Header]:
    """The ways to read a line as the header: with its full-width separators inside titles, and between them.

    If both give the same columns, the wider serves for both.
    """
    if len(pieces) > MAX_LINE_LENGTH or sum(map(len, pieces)) > MAX_LINE_LENGTH:
        return []  # quotation marks have joined many lines, which would take minutes to search
    headers = {}
    as_written = _joined(pieces, separator, range(len(pieces)))
    wide = FULL_WIDTH.get(separator, separator)
    # A separator in brackets is always part of its title.
    masked = [BRACKETED.sub(lambda note: note[0].replace(wide, " "), title) for title in as_written]
    divided = [part for title in masked for part in title.split(wide)]
    for titles in (as_written, divided):
        places = _places(titles, names)
        if places.keys() >= set(required):
            if len(titles) > len(as_written):
                _check_titles_are_whole(titles, places.values())
            _check_notes_are_closed(titles[: max(places.values())])
            columns = [places.get(name, sys.maxsize) for name in names]
            headers[tuple(columns)] = Header(columns, len(titles), max(places[name] for name in required) + 1)
    return list(headers.values())


def _check_titles_are_whole(titles: list[str], columns: Collection[int]) -> None:
    """Refuse if a title may have been cut in two, which would move the `columns` that are read."""
    for place, title in enumerate(titles):
        outside = BRACKETED.sub("", title)
        is_only_a_note = outside != title and not outside.strip()
        if BRACKET.search(outside) or (is_only_a_note and place not in columns):
            raise _maybe_cut(title)


def _check_notes_are_closed(titles: list[str]) -> None:
    """Refuse a title such as the first half of `lon (WGS84, degrees)`, whose second half would move later columns."""
    for title in titles:
        if UNCLOSED.search(title):
            raise _maybe_cut(title)


def _maybe_cut(title: str) -> Refusal:
    return Refusal(f"In the header, {title[:40]!r} may be a title or only part of one: take out its brackets.")


def _splits(headers: list[Header]) -> list[Split]:
    """A full-width separator ends any cell that is read, and is part of a note in the last column.

    In other notes it may be either, or end the note only before a value.
    """
    splits = []
    for header in headers:
        notes = frozenset(range(header.width)).difference(header.columns)
        last_note = notes & {header.width - 1}
        splits.append(Split(header, last_note))
        if notes != last_note:
            splits += [Split(header, notes), Split(header, notes, ends_before_digit=True)]
    return splits


def _places(header: list[str], names: Titles) -> dict[str, int]:
    """For each of `names` that the header has a title for, the first such column.

    Titles that begin with a bracket come last, so that `[raw] lat` is not read in place of `lat`.
    """
    places: dict[str, int] = {}
    for place, cell in sorted(enumerate(header), key=lambda column: bool(BRACKET.match(column[1].lstrip()))):
        title = _first_words(BRACKETED.sub("()", cell)) or _first_words(cell)  # it may be all in brackets
        for name in names:
            if title in names[name]:
                places.setdefault(name, place)
    return places


def _first_words(title: str) -> str:
    """The first words that no bracket parts, in lower case and without spaces or punctuation."""
    parts = (re.sub(r"[\W_]", "", normalised(part)) for part in BRACKET.split(title))
    return next(filter(None, parts), "").lower()


def _read(cells: list[str], header: Header, read_row: RowReader) -> Values | None:
    """A row's values. None for a blank row, a repeated header or a note."""
    width = len(cells)
    if not width:
        return None
    texts = [cells[column].strip() if column < width else "" for column in header.columns]
    if not cells[0][:1].isdecimal() and _is_note(cells, texts):
        return None
    if width > header.width and "".join(cells[header.width :]).strip():
        raise ValueError("it has more cells than the header has columns: put a cell that holds a separator in quotes")
    return read_row(texts)


def _is_note(cells: list[str], texts: list[str]) -> bool:
    """Whether a line has no values: neither in `texts`, the cells that are read, nor out of their place."""
    if sum(bool(DIGIT.search(text)) for text in texts) >= 2:
        return False
    line = ",".join(cells).rstrip(",")
    begins_with_digit = line.replace(",", "").lstrip()[:1].isdecimal()
    return not begins_with_digit and (line.startswith("#") or not _has_values(f",{line}"))


def _has_values(text: str) -> bool:
    return len(VALUE.findall(text)) >= 2


def _swallows_a_row(cell: str) -> bool:
    return any(_has_values(f",{line}") for line in cell.splitlines()[1:])


def _read_any_way(pieces: list[str], splits: list[Split], separator: str, read_row: RowReader) -> Values | None:
    """The values of a row that has full-width separators, or whose header has.

    Of the splits that give values, those with a cell for every column count first, and they must agree.
    """
    ways = []
    for header, whole_columns, ends_before_digit in splits:
        way = (_joined(pieces, separator, whole_columns, ends_before_digit), header)
        if way not in ways:
            ways.append(way)
    if len(ways) == 1:
        return _read(*ways[0], read_row)

    complete: list[Values] = []
    short: list[Values] = []
    for cells, header in ways:
        with suppress(ValueError):
            if len(cells) >= header.least_width and (values := _read(cells, header, read_row)):
                (complete if len(cells) >= header.width else short).append(values)
    found = complete or short
    if not found:  # the likeliest way says what is wrong, or that the line is a note
        cells, header = min(ways, key=_misfit)
        return _read(cells, header, read_row)
    if len(found) > 1 and len(set(map(repr, found))) > 1:  # as text, since NaN equals nothing
        raise ValueError(
            f"a {FULL_WIDTH[separator]!r} here or in the header may or may not end a cell: "
            f"type {separator!r} between cells, and put a note that holds one in quotes"
        )
    return found[0]


def _misfit(way: tuple[list[str], Header]) -> tuple[bool, int]:
    """Whether the cells stop short of a required column, and how far their number is from the header's."""
    cells, header = way
    return len(cells) < header.least_width, abs(len(cells) - header.width)


def normalised(cell: str) -> str:
    """With plain letters, digits and spaces for full-width and other special ones.

    A long cell is no title or value, and stays as it is: normalising a run of accents takes quadratic time.
    """
    return unicodedata.normalize("NFKC", cell) if len(cell) <= LONGEST_NORMALISED else cell
