"""Apps whose files are plain tables with a quirk each: MetaBase, phyphox, Bangle.js and Polar Sensor Logger.

Each `*_layout` takes a table and its plain layout. It returns the app's layout, or None if the table is not the app's.
"""

import csv
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa

from core.errors import Refusal
from recognition.formats.limits import Source
from recognition.formats.options import ReadOptions
from recognition.formats.signal import ANY_UNIT, METRIC, NO_TIME, G, Piece, Signal
from recognition.formats.tables.layout import Layout
from recognition.formats.tables.text import SEPARATORS, TextTable
from recognition.formats.tables.times import NANOSECOND, SECOND, TimeColumn, parse_ticks, time_column

BANGLE_COUNTS_PER_G = 8192


def metawear_layout(table: TextTable, layout: Layout, options: ReadOptions) -> Layout | None:
    if {"epoch (ms)", "epoc (ms)"} & set(table.names) and "elapsed (s)" in table.names:
        return replace(layout, format="metawear")
    return None


def banglejs_layout(table: TextTable, layout: Layout, options: ReadOptions) -> Layout | None:
    if {"time (ms)", "x", "y", "z"} <= set(table.names) and layout.time and layout.time.clock == "none":
        return replace(layout, format="banglejs", units=(*ANY_UNIT, G / BANGLE_COUNTS_PER_G))
    return None


def polar_layout(table: TextTable, layout: Layout, options: ReadOptions) -> Layout | None:
    """The start comes from the phone's clock, which knows the date, and the spacing from the sensor's."""
    if not {"phone timestamp", "sensor timestamp [ns]"} <= set(table.names):
        return None
    if not table.names[layout.axes[0]].endswith("[mg]"):
        raise Refusal("This Polar file is from another sensor: export the ACC file, which is in mg.")
    phone = table.names.index("phone timestamp")
    sensor = table.names.index("sensor timestamp [ns]")
    phone_time = time_column(phone, "", table.first_rows[phone], options)
    phone_start = int(phone_time.parse(table.first_rows[phone][:1])[0])
    sensor_start = int(parse_ticks(table.first_rows[sensor][:1], NANOSECOND)[0])
    if NO_TIME in (phone_start, sensor_start):
        raise Refusal("The first row of this Polar file lacks a timestamp.")
    parse = partial(parse_ticks, tick=NANOSECOND, origin=phone_start - sensor_start)
    return replace(layout, format="polar-sensor-logger", time=TimeColumn((sensor,), parse, phone_time.clock))


def phyphox_layout(table: TextTable, layout: Layout, options: ReadOptions) -> Layout | None:
    if "time (s)" in table.names and table.names[layout.axes[0]].endswith("(m/s^2)"):
        return replace(layout, format="phyphox", units=(METRIC,))
    return None


def date_phyphox(signal: Signal, events: Source) -> Signal:
    """Put a phyphox signal on UTC through `events`, its export's `meta/time.csv`.

    phyphox's clock stands still during a pause, so each sample counts from the last START before it.
    """
    lines = events.head.decode(errors="replace").splitlines() or [""]
    rows = csv.reader(lines, delimiter=max(SEPARATORS, key=lines[0].count))
    starts = [row for row in rows if len(row) > 2 and row[0] == "START"]  # event, experiment time, system time
    experiment_times = parse_ticks(pa.array([row[1] for row in starts], pa.string()), SECOND)
    system_times = parse_ticks(pa.array([row[2] for row in starts], pa.string()), SECOND)
    if not starts or NO_TIME in experiment_times or NO_TIME in system_times:
        raise Refusal("This phyphox export's meta/time.csv has no usable START row.")

    def dated_pieces() -> Iterator[Piece]:
        for piece in signal.pieces:
            if piece.times is None:
                raise Refusal("This phyphox export has no time column.")
            last_starts = np.searchsorted(experiment_times, piece.times, side="right").clip(1) - 1
            times = piece.times + (system_times - experiment_times)[last_starts]
            yield piece._replace(times=np.where(piece.times == NO_TIME, NO_TIME, times))

    return replace(signal, clock="utc", pieces=dated_pieces())
