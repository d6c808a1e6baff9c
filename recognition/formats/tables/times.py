"""A table's times: which column holds them, and how to read them as numbers or as text."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from core.clock import to_micros
from core.errors import Refusal
from recognition.formats.options import OptionNeeded, ReadOptions
from recognition.formats.signal import NO_TIME, Clock, Times
from recognition.formats.tables.cells import BadCell, as_text, first_unreadable, numbers, thousands_mark
from recognition.signal.recording import MICROS

TIME_NAME = re.compile(r"time|date|epoc|stamp|elapsed|second|millis|nanos|zeit|时间|日期|^(t|ts|s|secs?|ms|utc)(\b|_)")
UTC_NAME = re.compile(r"(\b|_)(utc|gmt)[)\]]?$|^utc[_ ]?[a-z]")
CLOCKS_WORST_FIRST = ("none", "wall", "utc")

# A tick is what 1 stands for in a column of numbers, in microseconds.
SECOND = 1e6
MILLISECOND = 1e3
NANOSECOND = 1e-3
DAY = 86_400 * MICROS
TICKS = {
    "s|secs?|seconds": SECOND,
    "ms|millis|milliseconds": MILLISECOND,
    "us|μs|micros|microseconds": 1.0,
    "ns|nanos|nanoseconds": NANOSECOND,
}
YEAR_2000 = 946e12
YEAR_2100 = 4103e12
SPREADSHEET_ORIGIN = -25_569 * DAY  # spreadsheets count days from the end of 1899

MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
ISO = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?(Z|[-+][\d:]+)?")
DATE_ALONE = re.compile(r"\w+[-/. ]\w+[-/. ]\d+")
TIME_OF_DAY = re.compile(r"\d\d?:\d\d:")
ZONE = re.compile(r":\d\d[\d.,: ]*(?:[ap]m)? ?(z|utc|gmt|(?:utc|gmt)?[-+]\d\d(?::?\d\d)?)$", re.IGNORECASE)
SECONDS = r"^(?P<minute>.*?\d:\d\d):(?P<whole>\d\d?)(?:[.,:](?P<fraction>\d+))?(?P<suffix>\D.*)?$"
# A stamp whose seconds have been taken out, in lower case.
MINUTE = re.compile(
    r"(?P<first>\d{1,4}|[a-z]{3,9})[-/. 年]\s?(?P<second>\d\d?|[a-z]{3,9})[-/., 月]+(?P<third>\d{1,4})[t,日 ]+"
    r"(?P<hour>\d\d?):(?P<minute>\d\d)\s*(?P<half>[ap]m)?\s*(?:z|utc|gmt)?(?P<offset>[-+]\d\d(?::?\d\d)?)?"
)
NOT_A_TIME = "is not a date and time to the second or finer, such as 2026-06-01T06:00:00.040Z."


class TimeColumn(NamedTuple):
    columns: tuple[int, ...]  # one, or a date and a time of day
    parse: Callable[..., Times]  # takes those columns
    clock: Clock


# Finding the column


def find_time(names: list[str], first_rows: list[pa.Array], options: ReadOptions) -> TimeColumn | None:
    """The table's time. Of several, prefer one that moves, then one that can be read, then one that has a date."""
    first_texts = [first_text(column) for column in first_rows]
    named = [index for index, name in enumerate(names) if TIME_NAME.search(name) and first_texts[index]]
    dates = [index for index in named if DATE_ALONE.fullmatch(first_texts[index])]
    hours = [index for index in named if TIME_OF_DAY.match(first_texts[index])]
    if dates and hours:
        joined = time_column(0, "", _join(first_rows[dates[0]], first_rows[hours[0]]), options)
        return TimeColumn((dates[0], hours[0]), lambda date, hour: joined.parse(_join(date, hour)), joined.clock)

    found = []
    refusals = []
    for index in named or [index for index, text in enumerate(first_texts) if ISO.fullmatch(text)]:
        try:
            found.append(time_column(index, names[index], first_rows[index], options))
        except Refusal as refusal:
            refusals.append(refusal)
    if refusals and not found:
        raise refusals[0]

    def merit(time: TimeColumn) -> tuple[bool, bool, int]:
        (index,) = time.columns
        moves = len(first_rows[index].drop_null().unique()) > 1
        return moves, _can_be_read(time, first_rows[index]), CLOCKS_WORST_FIRST.index(time.clock)

    if len(found) > 1:
        return max(found, key=merit)
    return found[0] if found else None


def _can_be_read(time: TimeColumn, cells: pa.Array) -> bool:
    """Whether the first cell can be read, if need be with an option. A time of day without its date cannot."""
    try:
        time.parse(cells.drop_null()[:1])
    except BadCell as bad:
        return bad.option is not None
    return True


def first_text(column: pa.Array) -> str:
    """The first cell with a digit in it."""
    with suppress(pa.ArrowException, UnicodeDecodeError):
        cells = (as_text(column.slice(row, 1))[0].as_py() or "" for row in range(len(column)))
        return next((cell for cell in cells if re.search(r"\d", cell)), "")
    return ""


def _join(dates: pa.Array, hours: pa.Array) -> pa.Array:
    return pc.binary_join_element_wise(as_text(dates), as_text(hours), " ")


def time_column(index: int, name: str, cells: pa.Array, options: ReadOptions, order: str | None = None) -> TimeColumn:
    """How to read column `index`, judged by its name and first `cells`. `order` is the file's stated date order."""
    if pa.types.is_timestamp(cells.type):
        return TimeColumn((index,), _microseconds, "utc" if cells.type.tz else "wall")
    if pa.types.is_duration(cells.type):
        return TimeColumn((index,), _microseconds, "none")
    first = first_text(cells)
    if ":" not in first:
        scale = _number_scale(name, cells, options)
        return TimeColumn((index,), partial(parse_ticks, tick=scale.tick, origin=scale.origin), scale.clock)
    zoned = bool(ZONE.search(first))
    order = order or _evident_order(first) or options.date_order
    parse = partial(parse_dates, iso=bool(ISO.fullmatch(first)), zoned=zoned, order=order)
    return TimeColumn((index,), parse, "utc" if zoned or UTC_NAME.search(name) else "wall")


# Times as numbers


class Scale(NamedTuple):
    tick: float
    clock: Clock
    origin: int = 0  # the time that 0 stands for


def _number_scale(name: str, cells: pa.Array, options: ReadOptions) -> Scale:
    """What a column of numbers counts. Units lie 1000 times apart, so only one gives a likely date or rate."""
    try:
        values = numbers(cells)
    except BadCell as bad:
        raise bad.in_file(rows_before=0) from None
    values = values[abs(values) < 1e20]
    if not len(values):
        raise Refusal("The time column is empty.")
    stated_ticks = [tick for unit, tick in TICKS.items() if re.search(rf"(^|[\W_])({unit})($|[\W_])", name)]
    _check_no_thousands_marks(values, in_milliseconds=MILLISECOND in stated_ticks)
    values = np.sort(values)
    middle = float(values[len(values) // 2])
    for tick in stated_ticks or TICKS.values():
        if YEAR_2000 < middle * tick < YEAR_2100:
            return Scale(tick, "utc")
    if stated_ticks:
        return Scale(stated_ticks[0], "none")

    step = _usual_step(values)
    if YEAR_2000 < middle * DAY + SPREADSHEET_ORIGIN < YEAR_2100 and 0 < step * DAY < 1.7 * MICROS:
        return Scale(DAY, "wall", SPREADSHEET_ORIGIN)
    counts_samples = len(values) > 1 and np.median(np.diff(values)) == 1 and step < 2
    if counts_samples and options.rate_hz:
        return Scale(MICROS / options.rate_hz, "none")
    if not counts_samples:
        for tick in TICKS.values():
            if MICROS / 900 < step * tick < MICROS / 4:  # 4 to 900 Hz
                return Scale(tick, "none")
    raise OptionNeeded(
        f"The time column rises by {step:g} a row, in no clear unit: name it `time (s)` or `time (ms)`, "
        "or give the rate if it counts samples.",
        "rate_hz",
    )


def _check_no_thousands_marks(values: NDArray[np.float64], *, in_milliseconds: bool) -> None:
    """Refuse a count of milliseconds, in the file's order, in which `1,040` was read as 1.04."""
    if values.max() >= 1000:
        return
    # Two rows are compared, and not neighbours, because `1,000` reads as a whole number.
    earlier = values[:-2]
    later = values[2:]
    falls_at_a_thousand = (earlier > 500) & (earlier % 1 == 0) & (later > 1) & (later < 2)
    if falls_at_a_thousand.any():
        raise thousands_mark(later[falls_at_a_thousand][0])
    faster_than_any_watch = in_milliseconds and 0 < _usual_step(np.sort(values)) < 0.2
    if faster_than_any_watch and values[0] >= 1:
        raise thousands_mark(values[0])


def _usual_step(values: NDArray[np.float64]) -> float:
    """The rise from row to row of sorted values, measured over many rows so that bursts do not hide it."""
    if len(values) < 2:
        return 0
    rows = min(max(len(values) // 8, 1), 100)
    return float(np.median(values[rows:] - values[:-rows]) / rows or np.ptp(values) / len(values))


def parse_ticks(column: pa.Array, tick: float, origin: int = 0) -> Times:
    """The times of a column of numbers, with NO_TIME where one is missing."""
    if tick == NANOSECOND and not column.null_count:
        with suppress(pa.ArrowInvalid):  # as integers, since a float has too few digits for nanoseconds since 1970
            digits = as_text(column) if pa.types.is_string(column.type) else column
            return _microseconds(digits.cast(pa.int64()).cast(pa.duration("ns"))) + origin
    most_ticks = 1e18 / tick  # more would overflow
    ticks = numbers(column)
    times = np.rint(ticks.clip(-most_ticks, most_ticks) * tick + origin)
    return np.where(np.isfinite(ticks), times, NO_TIME).astype(np.int64)


def _microseconds(column: pa.Array) -> Times:
    """The times of a timestamp or duration column."""
    ticks = column.cast(pa.int64())
    if column.type.unit == "ns":
        micros = pc.divide(ticks, 1000)
    else:
        micros = pc.multiply_checked(ticks, {"s": MICROS, "ms": 1000, "us": 1}[column.type.unit])
    times: Times = micros.fill_null(NO_TIME).to_numpy()
    return times


# Times as text


class AmbiguousDate(ValueError):
    """Either the day or the month could come first."""


def parse_dates(column: pa.Array, *, iso: bool, zoned: bool, order: str | None) -> Times:
    """The times of a column of text. `iso` and `zoned` describe its first cell, and `order` is such as `dmy`.

    ISO 8601 goes to pyarrow. Other stamps are split into minute and seconds, and each minute is parsed only once.
    """
    column = column.cast(pa.string())
    if iso:
        with suppress(pa.ArrowInvalid):
            return _microseconds(column.cast(pa.timestamp("ns", "UTC" if zoned else None)))
    minutes, past_the_minute = _split_millisecond_stamps(column) or _split_any_stamps(column)
    runs = pc.run_end_encode(minutes)
    run_bounds = np.append(0, runs.run_ends.to_numpy())
    texts = [text and text.decode(errors="replace") for text in runs.values.cast(pa.binary()).to_pylist()]

    parsed: dict[str | None, int] = {None: NO_TIME}
    for row, text in zip(run_bounds[:-1].tolist(), texts, strict=True):
        if text in parsed:
            continue
        if bool(ZONE.search(text)) != zoned:
            raise BadCell(column, row, "differs from the first row: give every time an offset, or none.")
        try:
            parsed[text] = _parse_minute(text, order)
        except AmbiguousDate:
            complaint = "may have the day or the month first: give the order of dates."
            raise BadCell(column, row, complaint, "date_order") from None
        except ValueError:
            raise BadCell(column, row, NOT_A_TIME) from None
    return np.array([parsed[text] for text in texts], np.int64).repeat(np.diff(run_bounds)) + past_the_minute


def _split_millisecond_stamps(column: pa.Array) -> tuple[pa.Array, Times] | None:
    """`_split_any_stamps` the quick way, for loggers' own stamps; None unless all end in `:SS.mmm` or `:SS:mmm`."""
    if column.null_count:
        return None
    tail_length = len(":SS.mmm")
    cells = column.cast(pa.binary())
    tails = np.frombuffer(pc.binary_slice(cells, -tail_length).buffers()[2], np.uint8)
    if len(tails) != tail_length * len(column):
        return None
    characters = tails.reshape(-1, tail_length).T.copy()  # (place in the tail, rows)
    colon = characters[0]
    point = characters[3]
    digits = characters[[1, 2, 4, 5, 6]] - np.uint8(ord("0"))  # any other character wraps round to more than 9
    has_marks = (colon == ord(":")) & ((point == ord(".")) | (point == ord(":")))
    if digits.max() > 9 or not has_marks.all():
        return None
    milliseconds = np.einsum("i,ij->j", np.array([10_000, 1000, 100, 10, 1], np.int32), digits)
    minutes = pc.ascii_ltrim(pc.binary_slice(cells, 0, -tail_length).view(pa.string()), " ")
    return minutes, milliseconds * np.int64(1000)


def _split_any_stamps(column: pa.Array) -> tuple[pa.Array, Times]:
    """Each stamp without its seconds, and those seconds in microseconds."""
    column = as_text(column)
    parts = pc.extract_regex(column, SECONDS)
    row = first_unreadable(column, parts.is_valid())
    if row is not None:
        raise BadCell(column, row, NOT_A_TIME)
    minute, whole, fraction, suffix = parts.flatten()
    seconds = pc.binary_join_element_wise(whole, fraction, ".").cast(pa.float64()).fill_null(0).to_numpy()
    return pc.binary_join_element_wise(minute, suffix, ""), np.rint(seconds * MICROS).astype(np.int64)


def _parse_minute(text: str, order: str | None) -> int:
    """The time of a stamp without seconds. Raises ValueError if it is none."""
    found = MINUTE.fullmatch(text.lower())
    if not found:
        raise ValueError(text)
    first, second, third = found.group("first", "second", "third")
    if len(first) == 4 and first.isdecimal():
        order = "ymd"
    order = order or _evident_order(text)
    if not order and int(first) != int(second):
        raise AmbiguousDate(text)

    parts = dict(zip(order or "dmy", (first, second, third), strict=True))
    year = int(parts["y"]) + (2000 if len(parts["y"]) <= 2 else 0)
    month = int(parts["m"]) if parts["m"].isdecimal() else MONTHS.index(parts["m"][:3]) + 1
    day = int(parts["d"])
    hour = int(found["hour"])
    if found["half"]:
        hour = hour % 12 + (12 if found["half"] == "pm" else 0)
    moment = datetime.fromisoformat(f"{year:04}-{month:02}-{day:02}T{hour:02}:{found['minute']}{found['offset'] or ''}")
    return to_micros(moment.replace(tzinfo=moment.tzinfo or UTC))


def _evident_order(text: str) -> str | None:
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


def utc_offset(text: str) -> timedelta | None:
    """The offset in a device's header, from `GMT +01`, `-04:00:00` or `05:30:00`."""
    found = re.search(r"(?P<minus>-?)(?P<hours>\d\d?)(?::(?P<minutes>[0-5]\d))?", text)
    if not found or int(found["hours"]) > 14:
        return None
    offset = timedelta(hours=int(found["hours"]), minutes=int(found["minutes"] or 0))
    return -offset if found["minus"] else offset
