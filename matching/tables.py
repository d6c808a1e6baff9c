"""The positions and bouts files of `broomline match`."""

import csv
import io
import re
import sys
import unicodedata
from collections.abc import Callable, Collection, Container, Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime, tzinfo
from itertools import islice
from math import isnan
from pathlib import Path
from typing import Any, NamedTuple, TextIO

import numpy as np

from core.errors import Refusal
from core.text import decode_text
from matching import gpx
from matching.geometry import Records
from matching.steps import BOUT, FIX, STANDING, SWEEPING, UNSURE, WALKING

MAX_BYTES = 50_000_000
MAX_LINES = 500_000
MAX_LINE_LENGTH = 5000
MAX_ACTIVITIES = 1000
LONGEST_NORMALISED = 100  # characters
YEARS = range(1900, 3000)
HEADER_WITHIN = 30  # lines
NO_ACTIVITY = {"unsure", "not_worn", "no_data", "waiting", ""}
NO_VALUE = {"", "-", "na", "n/a", "#n/a", "nan", "null", "none"}
# Seconds since 1970 have ten digits, leading zeros included. Each further three make the unit finer.
SINCE_1970 = re.compile(r"\d{10}(?P<finer>(\d{3}){0,3})([.,]\d+)?")
SEPARATORS = ",;\t|"
FULL_WIDTH = {",": "，", ";": "；", "|": "｜"}  # as a Chinese keyboard types them
SPACE_BEFORE_QUOTE = re.compile(r'(?<![^,;\t|，；｜])[^\S\t]+"')
TYPESET_QUOTES = re.compile(r"(?<![^,;\t|，；｜])[^\S\t]*[＂“]([^＂“”]*)[＂”]")
BRACKETED = re.compile(r"[(\[（［][^()\[\]（）［］]*[)\]）］]")
DIGIT = re.compile(r"\d")
# How a time or a coordinate begins, after anything that someone may take for a separator.
VALUE = re.compile(r"[,;\t|，；｜、\r\n][ \u3000\"]*-?(?:\d{4}|\d+[.．]\d)")

# The titles that each column may have, in lower case and without punctuation or a unit in brackets.
TITLES = {
    "time": {"time", "timestamp", "datetime", "时间"},
    "lat": {"lat", "latitude", "纬度"},
    "lon": {"lon", "lng", "long", "longitude", "经度"},
    "accuracy_m": {"accuracym", "accuracy", "horizontalaccuracy"},
    "start": {"start"},
    "end": {"end"},
    "activity": {"activity"},
    "confidence": {"confidence"},
}

Readers = dict[str, Callable[[str], Any]]  # for each column, what turns a cell into its value
Values = list[Any]  # one for each of the readers
RowReader = Callable[[Sequence[str]], Values]  # takes a cell for each of the readers, and may raise ValueError


class Header(NamedTuple):
    columns: list[int]  # of each of the readers; past any row's end for a missing optional one
    width: int
    least_width: int  # of a row that has every required column


class Split(NamedTuple):
    """One way to split a row that has full-width separators."""

    header: Header
    whole_columns: frozenset[int]  # in these, such a separator is part of the cell
    ends_before_digit: bool = False  # but not where a digit follows it


class Bouts(NamedTuple):
    bouts: Records  # of BOUT
    activities: list[str]  # of each bout


class Clock:
    """Reads the times of both files, and notices if only some of them say how they relate to UTC."""

    def __init__(self, zone: tzinfo | None = None) -> None:
        self.zone = zone
        self.first: datetime | None = None

    def read(self, text: str) -> float:
        """Seconds since 1970, from ISO 8601 or from seconds, milliseconds, microseconds or nanoseconds since then."""
        moment = _moment(text)
        if self.zone and not moment.tzinfo:
            moment = moment.replace(tzinfo=self.zone)
        self.first = self.first or moment
        if (moment.tzinfo is None) != (self.first.tzinfo is None):
            raise ValueError("cannot be compared with the other times, since only some have an offset: give --timezone")
        return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()

    def write(self, second: float) -> str:
        """In the manner of the first time that was read."""
        zone = self.first.tzinfo if self.first else None
        return datetime.fromtimestamp(round(second), zone or UTC).replace(tzinfo=zone).isoformat()


def read_fixes(path: Path, clock: Clock) -> Records:
    """From CSV or GPX: sorted by time, with one fix for each instant.

    A row with neither coordinate, or at 0, 0, is a receiver that had no fix.
    """
    readers: Readers = {
        "time": clock.read,
        "lat": _number_between(-90, 90),
        "lon": _number_between(-180, 180),
        "accuracy_m": _number_between(0, 1e9),
    }
    read_cells = _row_reader(readers)

    def read_fix(texts: Sequence[str]) -> Values:
        values = read_cells(texts)
        if isnan(values[1]) != isnan(values[2]):
            raise ValueError(f"the lat is {texts[1][:40]!r} and the lon {texts[2][:40]!r}: give both or neither")
        return values

    rows = _track_points(path, read_fix) if gpx.is_gpx(path) else _rows(path, readers, "accuracy_m", read_fix)
    fixes = np.fromiter(map(tuple, rows), FIX)
    fixes = fixes[~np.isnan(fixes["lat"] + fixes["lon"]) & ((fixes["lat"] != 0) | (fixes["lon"] != 0))]
    fixes = fixes[np.lexsort([fixes[name] for name in ("accuracy_m", "lon", "lat", "time")])]  # `sort` is far slower
    distinct: Records = fixes[np.diff(fixes["time"], prepend=-np.inf) > 0]
    return distinct


def read_bouts(
    path: Path, clock: Clock, sweeping: Collection[str], walking: Collection[str], sure_from: float
) -> Bouts:
    """Sorted by time. `sweeping` and `walking` name activities, and a bout with less confidence is unsure."""
    read_confidence = _number_between(0, 1)
    readers: Readers = {
        "start": clock.read,
        "end": clock.read,
        "activity": _activity_reader(),
        "confidence": lambda text: 1.0 if _normalised(text).lower() in NO_VALUE else read_confidence(text),
    }
    gaits = {name.casefold(): WALKING for name in walking} | {name.casefold(): SWEEPING for name in sweeping}
    spellings = {name.casefold(): name for name in (*walking, *sweeping)}
    rows = sorted(dict.fromkeys(map(tuple, _rows(path, readers, "confidence", _row_reader(readers)))))
    latest_end = -np.inf
    for start, end, _activity, _confidence in rows:
        if end < start:
            raise Refusal(f"The bout from {clock.write(start)} ends before it starts.")
        if start < latest_end:
            raise Refusal(f"Two bouts overlap at {clock.write(start)}. Give the bouts of one person.")
        latest_end = end

    bouts = np.zeros(len(rows), BOUT)
    activities = []
    for index, (start, end, activity, confidence) in enumerate(rows):
        key = activity.casefold().rstrip(".")
        is_unsure = key in NO_ACTIVITY or confidence < sure_from
        bouts[index] = (start, end, UNSURE if is_unsure else gaits.get(key, STANDING), confidence)
        activities.append(spellings.get(key, activity))
    return Bouts(bouts, activities)


def _normalised(cell: str) -> str:
    """With plain letters, digits and spaces for full-width and other special ones.

    A long cell is no title or value, and stays as it is: normalising a run of accents takes quadratic time.
    """
    return unicodedata.normalize("NFKC", cell) if len(cell) <= LONGEST_NORMALISED else cell


def _activity_reader() -> Callable[[str], str]:
    """Normalises each different name once, since some letters take a microsecond each."""
    names: dict[str, str] = {}

    def read(text: str) -> str:
        if text not in names:
            if len(names) == MAX_ACTIVITIES:
                raise ValueError(f"passes the limit of {MAX_ACTIVITIES:,} different activities")
            names[text] = _normalised(text)
        return names[text]

    return read


def _moment(text: str) -> datetime:
    """The time in a cell, which has no zone unless the cell gives one."""
    text = _normalised(text)
    has_time_of_day = ":" in text or "T" in text
    if not has_time_of_day and (since_1970 := SINCE_1970.fullmatch(text)):
        per_second = 10 ** len(since_1970["finer"])
        return datetime.fromtimestamp(_number(text) / per_second, UTC)

    if text.endswith(("UTC", "GMT", "z")):
        text = re.sub(r" ?(UTC|GMT|z)$", "Z", text)
    try:
        moment = datetime.fromisoformat(text.replace("/", "-"))
    except ValueError:
        moment = None
    if not moment or not has_time_of_day or moment.year not in YEARS:
        raise ValueError("is not a time such as 2026-06-01T06:00:00+02:00")
    return moment


def _number(text: str) -> float:
    text = _normalised(text)
    if text.lower() in NO_VALUE:
        return np.nan
    try:
        return float(text.replace(",", ".").replace("−", "-").removesuffix("°"))
    except ValueError:
        raise ValueError("is not a number") from None


def _number_between(least: float, most: float) -> Callable[[str], float]:
    def read(text: str) -> float:
        try:
            number = float(text) if text else np.nan  # as most cells can be read
        except ValueError:
            number = _number(text)
        if number < least or number > most:
            raise ValueError(f"is not between {least:g} and {most:g}")
        return number

    return read


def _row_reader(readers: Readers) -> RowReader:
    functions = list(readers.values())

    def read_row(texts: Sequence[str]) -> Values:
        values: Values = []
        try:
            for read, text in zip(functions, texts):  # noqa: B905  # `strict` would take a tenth of the time
                values.append(read(text))
        except ValueError as error:
            name = list(readers)[len(values)]
            raise ValueError(f"the {name} {text[:40]!r} {error}") from None
        return values

    return read_row


def _track_points(path: Path, read_fix: RowReader) -> Iterator[Values]:
    for number, point in enumerate(gpx.read_track_points(path), 1):
        try:
            yield read_fix((*point, ""))  # with no accuracy
        except ValueError as error:
            raise Refusal(f"Track point {number}: {error}.") from None


# CSV


def _rows(path: Path, names: Collection[str], optional: str, read_row: RowReader) -> Iterator[Values]:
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


def _headers(pieces: list[str], separator: str, names: Collection[str], required: list[str]) -> list[Header]:
    """The ways to read a line as the header: with its full-width separators inside titles, and between them.

    If both give the same columns, the wider serves for both.
    """
    headers = {}
    as_written = _joined(pieces, separator, range(len(pieces)))
    wide = FULL_WIDTH.get(separator, separator)
    # A separator in brackets is always part of its title.
    divided = [part for title in as_written for part in BRACKETED.sub("", title).split(wide)]
    for titles in (as_written, divided):
        places = _places(titles, names)
        if places.keys() >= set(required):
            columns = [places.get(name, sys.maxsize) for name in names]
            headers[tuple(columns)] = Header(columns, len(titles), max(places[name] for name in required) + 1)
    return list(headers.values())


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


def _places(header: list[str], names: Collection[str]) -> dict[str, int]:
    """For each of `names` that the header has a title for, the first such column."""
    places: dict[str, int] = {}
    for place, cell in enumerate(header):
        title = re.sub(r"[(\[].*|[\W_]", "", _normalised(cell)).lower()
        for name in names:
            if title in TITLES[name]:
                places.setdefault(name, place)
    return places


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
    line = ",".join(cells)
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
