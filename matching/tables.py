"""The positions and bouts files of `broomline match`."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Collection
from contextlib import suppress
from datetime import UTC, datetime, tzinfo
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from core.errors import Refusal
from core.text import decode_text
from matching import gpx
from matching.geometry import Records
from matching.steps import BOUT, FIX, STANDING, SWEEPING, UNSURE, WALKING

MAX_BYTES = 50_000_000
MAX_LINES = 500_000
MAX_LINE_LENGTH = 5000
YEARS = range(1900, 3000)
HEADER_WITHIN = 30  # lines
NO_ACTIVITY = {"unsure", "not_worn", "no_data", "waiting", ""}
NO_VALUE = {"", "-", "na", "n/a", "#n/a", "nan", "null", "none"}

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
        moment = moment.replace(tzinfo=moment.tzinfo or self.zone)
        self.first = self.first or moment
        if bool(moment.tzinfo) != bool(self.first.tzinfo):
            raise ValueError("cannot be compared with the other times, since only some have an offset: give --timezone")
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()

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
        "lat": lambda text: _bounded(text, -90, 90),
        "lon": lambda text: _bounded(text, -180, 180),
        "accuracy_m": lambda text: _bounded(text, 0, 1e9),
    }
    if gpx.is_gpx(path):
        points = enumerate(gpx.read_track_points(path), 1)
        rows = [_values(point._asdict(), readers, f"Track point {number}") for number, point in points]
    else:
        rows = _rows(path, readers, optional="accuracy_m")
    fixes = np.array(rows, FIX)
    fixes = fixes[~np.isnan(fixes["lat"] + fixes["lon"]) & ((fixes["lat"] != 0) | (fixes["lon"] != 0))]
    fixes.sort()
    distinct: Records = fixes[np.diff(fixes["time"], prepend=-np.inf) > 0]
    return distinct


def read_bouts(
    path: Path, clock: Clock, sweeping: Collection[str], walking: Collection[str], sure_from: float
) -> Bouts:
    """Sorted by time. `sweeping` and `walking` name activities, and a bout with less confidence is unsure."""
    readers: Readers = {
        "start": clock.read,
        "end": clock.read,
        "activity": str,
        "confidence": lambda text: 1.0 if text.lower() in NO_VALUE else _bounded(text, 0, 1),
    }
    gaits = {name.casefold(): WALKING for name in walking} | {name.casefold(): SWEEPING for name in sweeping}
    spellings = {name.casefold(): name for name in (*walking, *sweeping)}
    rows = sorted(set(_rows(path, readers, optional="confidence")))
    bouts = np.zeros(len(rows), BOUT)
    activities = []
    for index, (start, end, activity, confidence) in enumerate(rows):
        if end < start:
            raise Refusal(f"The bout from {clock.write(start)} ends before it starts.")
        if index and start < bouts["end"][index - 1]:
            raise Refusal(f"Two bouts overlap at {clock.write(start)}. Give the bouts of one person.")
        key = activity.casefold().rstrip(".")
        is_unsure = key in NO_ACTIVITY or confidence < sure_from
        bouts[index] = (start, end, UNSURE if is_unsure else gaits.get(key, STANDING), confidence)
        activities.append(spellings.get(key, activity))
    return Bouts(bouts, activities)


def _moment(text: str) -> datetime:
    """The time in a cell, which has no zone unless the cell gives one."""
    # Seconds since 1970 have ten digits, leading zeros included. Each further three make the unit finer.
    if since_1970 := re.fullmatch(r"\d{10}(?P<finer>(\d{3}){0,3})([.,]\d+)?", text):
        per_second = 10 ** len(since_1970["finer"])
        return datetime.fromtimestamp(_number(text) / per_second, UTC)

    has_time_of_day = ":" in text or "T" in text
    with suppress(ValueError):
        moment = datetime.fromisoformat(re.sub(r" ?(UTC|GMT|z)$", "Z", text.replace("/", "-")))
        if has_time_of_day and moment.year in YEARS:
            return moment
    raise ValueError("is not a time such as 2026-06-01T06:00:00+02:00")


def _number(text: str) -> float:
    if text.lower() in NO_VALUE:
        return np.nan
    try:
        return float(text.replace(",", ".").replace("−", "-").removesuffix("°"))
    except ValueError:
        raise ValueError("is not a number") from None


def _bounded(text: str, least: float, most: float) -> float:
    number = _number(text)
    if number < least or number > most:
        raise ValueError(f"is not between {least:g} and {most:g}")
    return number


def _rows(path: Path, readers: Readers, optional: str) -> list[tuple[Any, ...]]:
    """The table's rows, with a value for each of `readers`. A missing optional column has empty cells."""
    required = [name for name in readers if name != optional]
    raw_lines = _lines(path)
    try:
        for separator in ",;\t|":
            normalised = (unicodedata.normalize("NFKC", line) for line in raw_lines)
            lines = csv.reader(normalised, delimiter=separator, skipinitialspace=True)
            for header in islice(lines, HEADER_WITHIN):
                places = _places(header, readers)
                if places.keys() >= set(required):
                    rows = (_row(cells, header, places, readers, lines.line_num) for cells in lines)
                    return [row for row in rows if row]
    except csv.Error as error:
        raise Refusal(f"The file is not CSV: {error}.") from None
    raise Refusal(f"No header row names the columns {', '.join(required)}.")


def _lines(path: Path) -> list[str]:
    with path.open("rb") as file:  # it may be a pipe, whose size is not known
        data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise Refusal(f"The file is larger than the limit of {MAX_BYTES // 10**6} MB: split it by day.")
    lines = list(islice(io.StringIO(decode_text(data).text, newline=""), MAX_LINES + 1))
    if len(lines) > MAX_LINES:
        raise Refusal(f"The file passes the limit of {MAX_LINES:,} lines: split it by day.")
    if any(len(line) > MAX_LINE_LENGTH for line in lines):
        raise Refusal(f"The file is not CSV, or a line passes the limit of {MAX_LINE_LENGTH:,} characters.")
    return lines


def _places(header: list[str], names: Collection[str]) -> dict[str, int]:
    """For each of `names` that the header has a title for, the first such column."""
    places: dict[str, int] = {}
    for place, cell in enumerate(header):
        title = re.sub(r"[(\[].*|[\W_]", "", cell).lower()
        for name in names:
            if title in TITLES[name]:
                places.setdefault(name, place)
    return places


def _row(
    cells: list[str], header: list[str], places: dict[str, int], readers: Readers, line: int
) -> tuple[Any, ...] | None:
    """None for a blank row, a repeated header or a note."""
    texts = {name: cells[place].strip() if place < len(cells) else "" for name, place in places.items()}
    cells_with_digits = sum(bool(re.search(r"\d", text)) for text in texts.values())
    begins_with_digit = re.match(r"\d", "".join(cells))
    if cells_with_digits < 2 and not begins_with_digit:
        return None
    if "".join(cells[len(header) :]).strip():
        raise Refusal(f"Line {line} has more cells than the header has columns.")
    return _values(texts, readers, f"Line {line}")


def _values(texts: dict[str, str], readers: Readers, where: str) -> tuple[Any, ...]:
    values = []
    for name, read in readers.items():
        try:
            values.append(read(texts.get(name, "")))
        except ValueError as error:
            raise Refusal(f"{where}: the {name} {texts[name][:40]!r} {error}.") from None
    return tuple(values)
