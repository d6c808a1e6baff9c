"""Dates and times written as text. ISO 8601 goes to pyarrow; for the rest, each minute is parsed only once."""

import re
from contextlib import suppress
from datetime import datetime, timedelta

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recognition.formats.cells import NO_NUMBER, BadCell, as_text
from recognition.formats.reading import micros
from recognition.formats.signal import NO_TIME, Times
from recognition.signal.recording import MICROS

MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
ZONE = re.compile(r":\d\d[\d.,: ]*(?:[ap]m)? ?(z|utc|gmt|(?:utc|gmt)?[-+]\d\d(?::?\d\d)?)$", re.IGNORECASE)
MINUTE = re.compile(
    r"(\d{1,4}|[a-z]{3,9})([-/. 年])\s?(\d\d?|[a-z]{3,9})[-/., 月]+(\d{1,4})[t,日 ]+(\d\d?):(\d\d)"
    r"\s*([ap]m)?\s*(?:z|utc|gmt)?([-+]\d\d(?::?\d\d)?)?"
)
SECONDS = r"^(?P<minute>.*?\d:\d\d):(?P<whole>\d\d?)(?:[.,:](?P<fraction>\d+))?(?P<suffix>\D.*)?$"
ISO = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?(Z|[-+][\d:]+)?")
NOT_A_TIME = "is not a date and time to the second or finer, such as 2026-06-01T06:00:00.040Z."


def utc_offset(text: str) -> timedelta | None:
    """From `GMT +01`, `-04:00:00` or `05:30:00`."""
    found = re.search(r"(-?)(\d\d?)(?::([0-5]\d))?", text)
    if not found or int(found[2]) > 14:
        return None
    return timedelta(hours=int(found[2]), minutes=int(found[3] or 0)) * (-1 if found[1] else 1)


def evident_order(text: str) -> str | None:
    """The order of day, month and year, where the date itself shows it."""
    found = re.match(r"(\d{1,4}|[a-z]+)(\W|年)\s?(\d\d?|[a-z]+)", text.lower())
    if not found:
        return None
    first, mark, second = found.groups()
    if not first.isdecimal():
        return "mdy"
    if len(first) == 4:
        return "ymd"
    if not second.isdecimal() or mark == "." or int(first) > 12:
        return "dmy"
    return "mdy" if int(second) > 12 else None


def parse_minute(text: str, order: str | None) -> int:
    found = MINUTE.fullmatch(text.lower())
    if not found:
        raise ValueError(NOT_A_TIME)
    first, _, second, third, hour, minute, half, offset = found.groups()
    order = "ymd" if len(first) == 4 and first.isdecimal() else order or evident_order(text)
    if not order and int(first) != int(second):
        raise ValueError("may have the day or the month first: give --date-order dmy or mdy.")
    parts = dict(zip(order or "dmy", (first, second, third), strict=True))
    try:
        month = int(parts["m"]) if parts["m"].isdecimal() else MONTHS.index(parts["m"][:3]) + 1
        year = int(parts["y"]) + (2000 if len(parts["y"]) <= 2 else 0)
        hours = int(hour) % 12 + 12 * (half == "pm") if half else int(hour)
        return micros(
            datetime.fromisoformat(f"{year:04}-{month:02}-{int(parts['d']):02}T{hours:02}:{minute}{offset or ''}")
        )
    except ValueError:
        raise ValueError(NOT_A_TIME) from None


def parse_dates(column: pa.Array, *, iso: bool, zoned: bool, order: str | None) -> Times:
    if iso:
        with suppress(pa.ArrowInvalid):
            return timestamps(column.cast(pa.timestamp("ns", "UTC" if zoned else None)))
    minutes, seconds = split_millisecond_stamps(column) or split_any_stamps(column)
    runs = pc.run_end_encode(minutes)
    ends = runs.run_ends.to_numpy()
    known: dict[str | None, int] = {None: NO_TIME}
    texts = [text and text.decode(errors="replace") for text in runs.values.cast(pa.binary()).to_pylist()]
    for row, text in zip([0, *ends.tolist()], texts, strict=False):
        if text not in known:
            if bool(ZONE.search(text)) != zoned:
                raise BadCell(column, row, "differs from the first row: give every time an offset, or none.")
            try:
                known[text] = parse_minute(text, order)
            except ValueError as error:
                raise BadCell(column, row, str(error)) from None
    return np.array([known[text] for text in texts], np.int64).repeat(np.diff(ends, prepend=0)) + seconds


def timestamps(column: pa.Array) -> Times:
    """Of a timestamp or duration column."""
    ticks = column.cast(pa.int64())
    per_second = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}[column.type.unit]
    ticks = pc.divide(ticks, 1000) if per_second > MICROS else pc.multiply_checked(ticks, MICROS // per_second)
    times: Times = ticks.fill_null(NO_TIME).to_numpy()
    return times


def split_millisecond_stamps(column: pa.Array) -> tuple[pa.Array, Times] | None:
    """The quick way, for the loggers' own stamps: all end in `:SS.mmm` or `:SS:mmm`."""
    if column.null_count:
        return None
    cells = column.cast(pa.binary())
    tails = np.frombuffer(pc.binary_slice(cells, -7).buffers()[2], np.uint8)
    if len(tails) != 7 * len(column):
        return None
    characters = tails.reshape(-1, 7).T.copy()
    digits = characters[[1, 2, 4, 5, 6]] - np.uint8(ord("0"))
    marks = (characters[3] == ord(".")) | (characters[3] == ord(":"))
    if digits.max() > 9 or not (marks & (characters[0] == ord(":"))).all():
        return None
    milliseconds = np.einsum("i,ij->j", np.array([10_000, 1000, 100, 10, 1], np.int32), digits)
    return pc.ascii_ltrim(pc.binary_slice(cells, 0, -7).view(pa.string()), " "), milliseconds * np.int64(1000)


def split_any_stamps(column: pa.Array) -> tuple[pa.Array, Times]:
    column = as_text(column)
    parts = pc.extract_regex(column, SECONDS)
    row = pc.index(pc.or_(parts.is_valid(), pc.match_substring_regex(column, NO_NUMBER)), False).as_py()
    if row >= 0:
        raise BadCell(column, row, NOT_A_TIME)
    minute, whole, fraction, suffix = parts.flatten()
    seconds = pc.binary_join_element_wise(whole, fraction, ".").cast(pa.float64()).fill_null(0).to_numpy()
    return pc.binary_join_element_wise(minute, suffix, ""), np.rint(seconds * MICROS).astype(np.int64)
