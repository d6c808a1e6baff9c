"""From a file's rows to a reading: date them, keep what was measured, put it in order, and check it."""

from datetime import UTC, timedelta, timezone, tzinfo
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from core.errors import Refusal
from recognition.formats.gather import Samples, gather
from recognition.formats.gravity import check_gravity, median_g
from recognition.formats.labels import label_spans
from recognition.formats.options import ReadOptions, zone_named
from recognition.formats.order import put_in_order
from recognition.formats.reading import EPOCH, Reading, Rows, micros
from recognition.formats.signal import Clock, Signal, Times
from recognition.signal.recording import MICROS

YEARS = 365 * 86_400 * MICROS
Integer = TypeVar("Integer", np.int16, np.int64)


def finish(signal: Signal, options: ReadOptions) -> list[Reading]:
    return [finish_person(samples, signal, options) for samples in gather(signal)]


def finish_person(samples: Samples, signal: Signal, options: ReadOptions) -> Reading:
    times, mg, codes = samples.times, samples.mg, samples.labels
    first, last = int(times.min()), int(times.max())
    shift, clock, zone = place(checked_time(first), signal, options)
    times += shift
    rows = Rows(len(times), checked_time(first + shift), (checked_time(last) - first) / MICROS, median_g(mg))

    measured = (mg[:, 0] | mg[:, 1] | mg[:, 2]) != 0
    if signal.fills_idle_sleep and signal.rate_hz:
        unmark_idle_sleep(measured, mg, round(signal.rate_hz))
    if not measured.any():
        raise Refusal("The file holds no measured samples: every row is 0,0,0, or its unit is wrong.")
    if not measured.all():
        times, mg = compact(times, measured), compact(mg, measured)
        codes = codes[measured] if len(codes) else codes
    del measured

    recording, sources = put_in_order(times, mg, signal.rate_hz)
    step = median_step(recording.times)
    if step >= 0.9 * MICROS and len(recording) > 2:
        raise Refusal(
            f"The rows are {step / MICROS:.3g} s apart: these are epoch counts or averages. Export the raw samples."
        )
    check_gravity(recording.mg, len(recording) * step / MICROS)
    labels = label_spans(recording.times, codes[sources], samples.activities, round(step)) if len(codes) else []
    rate_hz = signal.rate_hz or (MICROS / step if step else 0)
    return Reading(signal.format, recording, labels, rate_hz, clock, zone, samples.person, rows)


def checked_time(time: int) -> int:
    if not -70 * YEARS < time < 230 * YEARS:
        raise Refusal("A time lies outside the years 1900 to 2200.")
    return time


def place(first: int, signal: Signal, options: ReadOptions) -> tuple[int, Clock, tzinfo]:
    """What to add to every time, the clock that they are then on, and the zone to show them in."""
    clock, shift = signal.clock, 0
    zone: tzinfo | None = zone_named(options.timezone or options.site_timezone)
    if clock == "none" and options.start:
        clock = "utc" if options.start.tzinfo else "wall"
        shift = checked_time(micros(options.start)) - first
        zone = zone or options.start.tzinfo
    if signal.utc_offset is not None and (signal.offset_is_sure or not zone):
        zone = timezone(signal.utc_offset)
    if clock == "wall" and zone:
        # A logger keeps the offset that it was set up with, even when summer time begins or ends.
        wall = (EPOCH + timedelta(microseconds=first + shift)).replace(tzinfo=zone)
        clock, shift = "utc", micros(wall) - first
    return shift, clock, zone or UTC


def unmark_idle_sleep(measured: NDArray[np.bool_], mg: NDArray[np.int16], per_second: int) -> None:
    """A sleeping ActiGraph's export repeats the last sample for whole seconds."""
    repeats = np.zeros(len(mg) + 1, np.bool_)
    repeats[1:-1] = True
    for axis in range(3):
        repeats[1:-1] &= mg[1:, axis] == mg[:-1, axis]
    edges = 1 + np.flatnonzero(repeats[1:] != repeats[:-1])
    starts, ends = edges[::2], edges[1::2]
    long = ends - starts >= per_second
    for start, end in zip(starts[long], ends[long], strict=True):
        measured[start + (end - start) % per_second : end] = False


def compact(column: NDArray[Integer], keep: NDArray[np.bool_]) -> NDArray[Integer]:
    """`column[keep]`, in place."""
    kept, batch = 0, 1 << 18
    for first in range(0, len(column), batch):
        rows = column[first : first + batch].compress(keep[first : first + batch], axis=0)
        column[kept : kept + len(rows)] = rows
        kept += len(rows)
    return column[:kept]


def median_step(times: Times) -> float:
    stride = len(times) // 50_000 | 1
    return float(np.median(times[1::stride] - times[:-1:stride])) if len(times) > 1 else 0
