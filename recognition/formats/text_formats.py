"""The text formats, each a short description over the table reader."""

import re
from collections.abc import Callable
from dataclasses import replace

import pyarrow as pa

from core.errors import Refusal
from recognition.formats.actigraph import read_actigraph_csv
from recognition.formats.cells import numbers
from recognition.formats.columns import find_named, no_axes, tidy_name, triples
from recognition.formats.gather import NO_SAMPLES
from recognition.formats.geneactiv import read_geneactiv_csv
from recognition.formats.limits import Source
from recognition.formats.options import ReadOptions, checked_rate
from recognition.formats.signal import ANY_UNIT, METRIC, G, Signal
from recognition.formats.table import Layout, named_layout, read_table
from recognition.formats.text import TextTable, split
from recognition.formats.times import TimeColumn, parse_ticks, time_column
from recognition.signal.recording import MICROS

NOT_TEXT = "The file is neither UTF-8 text nor a known recording format. Save a table as CSV UTF-8."


def read_text(source: Source, options: ReadOptions) -> Signal:
    if b"Created By ActiGraph" in source.head[:1000]:
        return read_actigraph_csv(source, options)
    if re.search(rb"(?i)Device Type\W+GENEActiv", source.head[:1000]):
        return read_geneactiv_csv(source, options)
    if b"\0" in source.head[:20]:
        raise Refusal(NOT_TEXT)
    table = TextTable(source)
    if not table.named:
        return read_unnamed(table, options)
    if not table.first_cells:
        raise Refusal(NO_SAMPLES)
    layout = named_layout("csv", table, options)
    described = (describe(table, layout, options) for describe in DESCRIPTIONS)
    return read_table(table, next(filter(None, described), layout), options)


def sensor_logger(table: TextTable, layout: Layout, options: ReadOptions) -> Layout | None:
    if find_named(table.names, ("secondselapsed", "rotationratex")) is None:
        return None
    gravity = next((axes for stem, axes in triples(table.names).items() if stem.startswith("gravity")), None)
    is_apple = gravity or layout.axes[0] < layout.axes[2]  # Wear OS writes z, y, x
    return replace(layout, format="sensorlogger-apple" if is_apple else "sensorlogger-wearos", gravity=gravity)


def metawear(table: TextTable, layout: Layout, options: ReadOptions) -> Layout | None:
    if {"epoch (ms)", "epoc (ms)"} & set(table.names) and "elapsed (s)" in table.names:
        return replace(layout, format="metawear")
    return None


def phyphox(table: TextTable, layout: Layout, options: ReadOptions) -> Layout | None:
    if "time (s)" in table.names and table.names[layout.axes[0]].endswith("(m/s^2)"):
        return replace(layout, format="phyphox", units=(METRIC,))
    return None


def banglejs(table: TextTable, layout: Layout, options: ReadOptions) -> Layout | None:
    if {"time (ms)", "x", "y", "z"} <= set(table.names) and layout.time and layout.time.clock == "none":
        return replace(layout, format="banglejs", units=(*ANY_UNIT, G / 8192))
    return None


def polar(table: TextTable, layout: Layout, options: ReadOptions) -> Layout | None:
    """The phone knows the date, and the sensor the spacing."""
    if not {"phone timestamp", "sensor timestamp [ns]"} <= set(table.names):
        return None
    if not table.names[layout.axes[0]].endswith("[mg]"):
        raise Refusal("This Polar file is from another sensor: export the ACC file, which is in mg.")
    phone, sensor = table.names.index("phone timestamp"), table.names.index("sensor timestamp [ns]")
    wall = time_column(phone, "", table.first_rows[phone], options)
    shift = int(wall.parse(table.first_rows[phone][:1])[0]) - int(parse_ticks(table.first_rows[sensor][:1], 1e-3)[0])
    if abs(shift) > 1e18:
        raise Refusal("The first row of this Polar file lacks a timestamp.")
    time = TimeColumn((sensor,), lambda column: parse_ticks(column, 1e-3, shift), wall.clock)
    return replace(layout, format="polar-sensor-logger", time=time)


DESCRIPTIONS: list[Callable[[TextTable, Layout, ReadOptions], Layout | None]] = [
    sensor_logger,
    metawear,
    phyphox,
    banglejs,
    polar,
]


def read_unnamed(table: TextTable, options: ReadOptions) -> Signal:
    """No column names: Empatica, Axivity, or a bare `x,y,z` or `time,x,y,z`."""
    cells = [cell for cell in table.first_cells if cell]
    above = [line for line in table.preamble if line.strip()]
    if re.search(rb"[\0-\x08]", table.source.head[:1000]):
        raise Refusal(NOT_TEXT)
    if not above and not cells:
        raise Refusal("The file is empty.")
    if len(cells) not in (3, 4, 7) or (above and len(list(filter(None, split(above[-1], table.separator)))) >= 3):
        raise no_axes([tidy_name(above[-1 if cells else 0])] if above else cells)
    if len(cells) == 3:
        firsts = numbers(pa.array(cells))
        if 1e8 < firsts[0] == firsts[1] == firsts[2] < 1e10:
            return read_empatica(table, firsts[0], options)
        return read_table(table, Layout("csv", (0, 1, 2), ANY_UNIT), options)
    time = time_column(0, "", table.first_rows[0], options)
    if time.clock == "wall" or (":" not in cells[0] and 1e9 < numbers(pa.array(cells[:1]))[0] < 1e10):
        layout = Layout("axivity-csv", (1, 2, 3), (*ANY_UNIT, G / 256), time._replace(clock="wall"))
        return read_table(table, layout, options)
    return read_table(table, Layout("csv", (1, 2, 3), ANY_UNIT, time), options)


def read_empatica(table: TextTable, start: float, options: ReadOptions) -> Signal:
    """The first row is the start and the second the rate, each three times over."""
    rates = table.after_first_row()
    if not rates.first_cells:
        raise Refusal(NO_SAMPLES)
    layout = Layout("empatica-e4", (0, 1, 2), (G / 64,), rate_hz=checked_rate(numbers(rates.first_rows[0][:1])[0]))
    samples = rates.after_first_row()
    if samples.width < 3:
        raise Refusal(NO_SAMPLES)
    return replace(read_table(samples, layout, options), clock="utc", start=round(start * MICROS))
