"""The positions and bouts files of `broomline match`."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from datetime import UTC, datetime, tzinfo
from math import isnan
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from core.errors import Refusal
from matching import gpx
from matching.csv_rows import RowReader, Values, normalised, read_rows
from matching.geometry import Records
from matching.steps import BOUT, FIX, STANDING, SWEEPING, UNSURE, WALKING

MAX_ACTIVITIES = 1000
YEARS = range(1900, 3000)
NO_ACTIVITY = {"unsure", "not_worn", "no_data", "waiting", ""}
NO_VALUE = {"", "-", "na", "n/a", "#n/a", "nan", "null", "none"}
# Seconds since 1970 have ten digits, leading zeros included. Each further three make the unit finer.
SINCE_1970 = re.compile(r"\d{10}(?P<finer>(\d{3}){0,3})([.,]\d+)?")
# The titles that each column may have, in lower case and without punctuation or a unit in brackets.
TITLES = {
    "time": {"time", "timestamp", "datetime", "时间"},
    "lat": {"lat", "latitude", "纬度"},
    "lon": {"lon", "lng", "long", "longitude", "经度"},
    "accuracy_m": {"accuracym", "accuracy", "horizontalaccuracy", "精度"},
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

    if gpx.is_gpx(path):
        rows = _track_points(path, read_fix)
    else:
        rows = read_rows(path, _titles_of(readers), "accuracy_m", read_fix)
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
        "confidence": lambda text: 1.0 if normalised(text).lower() in NO_VALUE else read_confidence(text),
    }
    gaits = {name.casefold(): WALKING for name in walking} | {name.casefold(): SWEEPING for name in sweeping}
    spellings = {name.casefold(): name for name in (*walking, *sweeping)}
    as_written = read_rows(path, _titles_of(readers), "confidence", _row_reader(readers))
    rows = sorted(dict.fromkeys(map(tuple, as_written)))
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


def _titles_of(readers: Readers) -> dict[str, set[str]]:
    return {name: TITLES[name] for name in readers}


def _activity_reader() -> Callable[[str], str]:
    """Normalises each different name once, since some letters take a microsecond each."""
    names: dict[str, str] = {}

    def read(text: str) -> str:
        if text not in names:
            if len(names) == MAX_ACTIVITIES:
                raise ValueError(f"passes the limit of {MAX_ACTIVITIES:,} different activities")
            names[text] = normalised(text)
        return names[text]

    return read


def _moment(text: str) -> datetime:
    """The time in a cell, which has no zone unless the cell gives one."""
    text = normalised(text)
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
    text = normalised(text)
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
