"""The positions and bouts files of `broomline match`."""

import csv
import io
import re
import sys
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from datetime import UTC, datetime, tzinfo
from itertools import islice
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
# Each separator, and its full-width form that a Chinese keyboard types.
SEPARATORS = {",": "，", ";": "；", "\t": "\t", "|": "｜"}
DIGIT = re.compile(r"\d")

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
NumberedRow = tuple[int, Sequence[str]]  # the number of a line or point, and a cell for each of the readers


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

    A row without a place, or at 0, 0, is a receiver that had no fix.
    """
    readers: Readers = {
        "time": clock.read,
        "lat": _number_between(-90, 90),
        "lon": _number_between(-180, 180),
        "accuracy_m": _number_between(0, 1e9),
    }
    if gpx.is_gpx(path):
        points = enumerate(((*point, "") for point in gpx.read_track_points(path)), 1)  # with no accuracy
        rows = _values(points, readers, "Track point")
    else:
        rows = _values(_rows(path, readers, optional="accuracy_m"), readers, "Line")
    fixes = np.fromiter(rows, FIX)
    fixes = fixes[~np.isnan(fixes["lat"] + fixes["lon"]) & ((fixes["lat"] != 0) | (fixes["lon"] != 0))]
    fixes.sort()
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
    rows = sorted(dict.fromkeys(_values(_rows(path, readers, optional="confidence"), readers, "Line")))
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
    if not text.isascii():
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
    if not text.isascii():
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


def _rows(path: Path, readers: Readers, optional: str) -> Iterator[NumberedRow]:
    """The table's rows. A missing optional column has empty cells."""
    required = [name for name in readers if name != optional]
    file = _open_text(path)
    try:
        for separator, plain_lines in _ways_to_split_a_header(file):
            titles = csv.reader(plain_lines, delimiter=separator, skipinitialspace=True)
            for header in islice(titles, HEADER_WITHIN):
                places = _places(header, readers)
                if places.keys() >= set(required):
                    columns = [places.get(name, sys.maxsize) for name in readers]
                    lines = _with_plain_separators(file, separator, len(header))
                    rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
                    for cells in filter(None, rows):
                        line_number = titles.line_num + rows.line_num
                        if texts := _texts(cells, columns, len(header), line_number):
                            yield line_number, texts
                    return
    except csv.Error as error:
        raise Refusal(f"The file is not CSV: {error}.") from None
    raise Refusal(f"No header row names the columns {', '.join(required)}.")


def _ways_to_split_a_header(file: TextIO) -> Iterator[tuple[str, Iterable[str]]]:
    """Each separator, with the file's lines from the start.

    Its full-width form counts only at the second try, since it may be part of a title.
    """
    for separator, wide_separator in SEPARATORS.items():
        file.seek(0)
        yield separator, file
        file.seek(0)
        yield separator, (line.replace(wide_separator, separator) for line in file)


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


def _with_plain_separators(lines: Iterable[str], separator: str, width: int) -> Iterator[str]:
    """Full-width separators count only in a line that is short of cells. In any other they belong to a note."""
    wide_separator = SEPARATORS[separator]
    for line in lines:
        if wide_separator in line and _count_cells(line, separator) < width:
            yield line.replace(wide_separator, separator)
        else:
            yield line


def _count_cells(line: str, separator: str) -> int:
    outside_quotes = "".join(line.split('"')[::2])
    return outside_quotes.count(separator) + 1


def _places(header: list[str], names: Collection[str]) -> dict[str, int]:
    """For each of `names` that the header has a title for, the first such column."""
    places: dict[str, int] = {}
    for place, cell in enumerate(header):
        title = re.sub(r"[(\[].*|[\W_]", "", _normalised(cell)).lower()
        for name in names:
            if title in TITLES[name]:
                places.setdefault(name, place)
    return places


def _texts(cells: list[str], columns: list[int], header_width: int, line: int) -> list[str] | None:
    """A row's cells in these columns. None for a blank row, a repeated header or a note."""
    width = len(cells)
    texts = [cells[column].strip() if column < width else "" for column in columns]
    begins_with_digit = (cells[0] or "".join(cells))[:1].isdecimal()
    if not begins_with_digit and sum(bool(DIGIT.search(text)) for text in texts) < 2:
        return None
    if width > header_width and "".join(cells[header_width:]).strip():
        raise Refusal(f"Line {line} has more cells than the header has columns.")
    return texts


def _values(rows: Iterable[NumberedRow], readers: Readers, row_name: str) -> Iterator[tuple[Any, ...]]:
    """For each row, what the readers make of its cells."""
    functions = list(readers.values())
    for number, texts in rows:
        values: list[Any] = []
        try:
            for read, text in zip(functions, texts):  # noqa: B905  # `strict` would take a tenth of the time
                values.append(read(text))
        except ValueError as error:
            name = list(readers)[len(values)]
            raise Refusal(f"{row_name} {number}: the {name} {text[:40]!r} {error}.") from None
        yield tuple(values)
