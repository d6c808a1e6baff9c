"""Work out, from a table's first rows, which column holds the time and how to read it."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from core.errors import Refusal
from recognition.formats.cells import as_text, numbers
from recognition.formats.dates import ISO, ZONE, evident_order, parse_dates, timestamps
from recognition.formats.options import ReadOptions
from recognition.formats.signal import NO_TIME, Clock, Times
from recognition.signal.recording import MICROS

TIME_NAME = re.compile(r"time|date|epoc|stamp|elapsed|second|millis|nanos|zeit|时间|日期|^(t|ts|s|secs?|ms|utc)(\b|_)")
TICKS = {
    "s|secs?|seconds": 1e6,
    "ms|millis|milliseconds": 1e3,
    "us|μs|micros|microseconds": 1.0,
    "ns|nanos|nanoseconds": 1e-3,
}
DAY = 86_400 * MICROS
SPREADSHEET_ORIGIN = -25_569 * DAY  # spreadsheets count days from the end of 1899


class TimeColumn(NamedTuple):
    columns: tuple[int, ...]
    parse: Callable[..., Times]  # takes those columns
    clock: Clock


def find_time(names: list[str], first_rows: list[pa.Array], options: ReadOptions) -> TimeColumn | None:
    """Of several, prefer one that moves, and then the one that says most about the date."""
    firsts = [first_text(column) for column in first_rows]
    named = [i for i, name in enumerate(names) if TIME_NAME.search(name) and firsts[i]]
    dates = [i for i in named if re.fullmatch(r"\w+[-/. ]\w+[-/. ]\d+", firsts[i])]
    hours = [i for i in named if re.match(r"\d\d?:\d\d:", firsts[i])]
    if dates and hours:
        joined = time_column(0, "", join(first_rows[dates[0]], first_rows[hours[0]]), options)
        return TimeColumn((dates[0], hours[0]), lambda date, hour: joined.parse(join(date, hour)), joined.clock)
    found, refusals = [], []
    for i in named or [i for i, first in enumerate(firsts) if ISO.fullmatch(first)]:
        try:
            found.append(time_column(i, names[i], first_rows[i], options))
        except Refusal as refusal:
            refusals.append(refusal)
    if refusals and not found:
        raise refusals[0]

    def rank(time: TimeColumn) -> tuple[bool, int]:
        return len(first_rows[time.columns[0]].drop_null().unique()) > 1, ["none", "wall", "utc"].index(time.clock)

    return max(found, key=rank, default=None)


def first_text(column: pa.Array) -> str:
    """The first cell with a digit in it."""
    with suppress(pa.ArrowException, UnicodeDecodeError):
        cells = (as_text(column.slice(row, 1))[0].as_py() or "" for row in range(len(column)))
        return next((cell for cell in cells if re.search(r"\d", cell)), "")
    return ""


def join(dates: pa.Array, hours: pa.Array) -> pa.Array:
    return pc.binary_join_element_wise(as_text(dates), as_text(hours), " ")


def time_column(index: int, name: str, cells: pa.Array, options: ReadOptions, order: str | None = None) -> TimeColumn:
    if pa.types.is_timestamp(cells.type):
        return TimeColumn((index,), timestamps, "utc" if cells.type.tz else "wall")
    if pa.types.is_duration(cells.type):
        return TimeColumn((index,), timestamps, "none")
    first = first_text(cells)
    if ":" not in first:
        tick, origin, clock = number_scale(name, cells, options)
        return TimeColumn((index,), partial(parse_ticks, tick=tick, origin=origin), clock)
    zoned, order = bool(ZONE.search(first)), order or evident_order(first) or options.date_order
    parse = partial(parse_dates, iso=bool(ISO.fullmatch(first)), zoned=zoned, order=order)
    is_utc = zoned or re.search(r"(\b|_)(utc|gmt)[)\]]?$|^utc[_ ]?[a-z]", name)
    return TimeColumn((index,), lambda column: parse(column.cast(pa.string())), "utc" if is_utc else "wall")


def number_scale(name: str, cells: pa.Array, options: ReadOptions) -> tuple[float, int, Clock]:
    """Microseconds per count, the time at count 0, and the clock. Units lie 1000 times apart, so one alone fits."""
    values = numbers(cells)
    values = np.sort(values[abs(values) < 1e20])
    if not len(values):
        raise Refusal("The time column is empty.")
    middle = float(values[len(values) // 2])
    step = float(np.median(np.diff(values)) or np.ptp(values) / len(values)) if len(values) > 1 else 0
    ticks = [tick for unit, tick in TICKS.items() if re.search(rf"(^|[\W_])({unit})($|[\W_])", name)]
    for tick in ticks or TICKS.values():
        if 946e12 < middle * tick < 4103e12:  # 2000 to 2100
            return tick, 0, "utc"
    if ticks:
        return ticks[0], 0, "none"
    if 36_526 < middle < 73_051 and 0 < step < 2e-5:
        return DAY, SPREADSHEET_ORIGIN, "wall"
    if step == 1 and options.rate_hz:
        return MICROS / options.rate_hz, 0, "none"
    for tick in TICKS.values():
        if MICROS / 900 < step * tick < MICROS / 4:
            return tick, 0, "none"
    raise Refusal(
        f"The time column rises by {step:g} a row, in no clear unit: name it `time (s)` or `time (ms)`, "
        "or give --rate if it counts samples."
    )


def parse_ticks(column: pa.Array, tick: float, origin: int = 0) -> Times:
    if tick < 1 and not column.null_count:
        with suppress(pa.ArrowInvalid):  # a float has too few digits for nanoseconds since 1970
            digits = as_text(column) if pa.types.is_string(column.type) else column
            return timestamps(digits.cast(pa.int64()).cast(pa.duration("ns"))) + origin
    times = np.rint(numbers(column).clip(-1e18 / tick, 1e18 / tick) * tick + origin)
    return np.where(np.isnan(times), NO_TIME, times).astype(np.int64)
