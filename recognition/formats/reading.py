"""From any reader's `Signal` to a `Reading`: gather the rows, date them, keep what was measured, and check it."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from core.clock import from_micros, to_micros
from core.errors import Refusal
from recognition.formats.gravity import check_gravity, likeliest_unit, median, median_g
from recognition.formats.labels import Vocabulary, label_spans, steps_over, tidy_label, tidy_word
from recognition.formats.limits import check_samples
from recognition.formats.options import OptionNeeded, ReadOptions, zone_named
from recognition.formats.order import put_in_order
from recognition.formats.signal import LARGEST_VALUE, NO_SAMPLES, NO_TIME, Clock, Signal, Times
from recognition.signal.recording import MG_PER_UNIT, MICROS, LabelledSpan, Recording, to_mg

Integer = TypeVar("Integer", np.int16, np.int64)
SampleSelection = slice | NDArray[np.bool_]

ALL_ROWS = slice(None)
YEAR = 365 * 86_400 * MICROS
SLOW_STEPS = (MICROS // 5, 5 * MICROS)  # between these, samples keep coming but show nothing of the movement


@dataclass(frozen=True)
class RawRows:
    """The file's rows as they stand: idle-sleep fill, rows of zeros and repeats all count."""

    count: int
    start: int
    seconds: float  # from the first to the last, gaps included
    median_g: float


class SlowStretch(NamedTuple):
    after_seconds: float  # from the first measured sample
    seconds: float
    rate_hz: float


@dataclass(frozen=True)
class Reading:
    """What was read from a file for one person.

    `clock` says what the times of `recording` and `labels` are, once the options have been applied. Training and
    scoring need only the spacing, and may use `recording` whatever its clock.
    """

    format: str
    recording: Recording
    labels: list[LabelledSpan]
    rate_hz: float  # as stated, or else from the median step; 0 for a lone sample
    clock: Clock
    zone: tzinfo  # to show times in: the one that the user, the file or the site named, and otherwise UTC
    person: str | None
    rows: RawRows

    def in_utc(self) -> Recording:
        """The recording, for callers that store or print true times. Refused if that would mean making one up."""
        if self.clock == "wall":
            message = "The times are a wall clock with no zone: give the time zone, such as Asia/Kolkata or UTC."
            raise OptionNeeded(message, "timezone")
        if self.clock == "none":
            raise OptionNeeded("The samples have no date: give the start, the first sample's date and time.", "start")
        return self.recording

    @property
    def start(self) -> datetime | None:
        """The first row's time: with no zone for a wall clock, and None for an undated file."""
        if self.clock == "none":
            return None
        moment = from_micros(self.rows.start)
        return moment.astimezone(self.zone) if self.clock == "utc" else moment.replace(tzinfo=None)

    def count_gaps(self) -> int:
        """How many holes of over a second the recording has."""
        return len(steps_over(self.recording.times, MICROS))

    def slow_stretches(self) -> list[SlowStretch]:
        """Where five or more steps in a row are too long for recognition, as when a watch saves power."""
        times = self.recording.times
        shortest, longest = SLOW_STEPS
        slow = np.setdiff1d(steps_over(times, shortest), steps_over(times, longest))
        stretches = []
        for steps in np.split(slow, 1 + np.flatnonzero(np.diff(slow) > 1)):
            if len(steps) >= 5:
                after_seconds = int(times[steps[0]] - times[0]) / MICROS
                seconds = int(times[steps[-1] + 1] - times[steps[0]]) / MICROS
                stretches.append(SlowStretch(after_seconds, seconds, len(steps) / seconds))
        return stretches


def make_readings(signal: Signal, options: ReadOptions) -> list[Reading]:
    """A reading for each person in the signal; just one if it names nobody."""
    return [_make_reading(samples, signal, options) for samples in _gather(signal)]


# Gathering the pieces


@dataclass(frozen=True)
class Samples:
    """One person's rows, in the file's order."""

    person: str | None
    times: Times  # (rows,)
    mg: NDArray[np.int16]  # (rows, 3)
    label_codes: NDArray[np.int16]  # (rows,), indexing `activities`; empty if the file has no labels
    activities: list[str]


class GrowingSamples:
    """Bytearrays grow in place, at 14 bytes a sample, where joining arrays would need twice the memory."""

    def __init__(self) -> None:
        self.times = bytearray()
        self.mg = bytearray()
        self.label_codes = bytearray()

    def add(
        self, rows: SampleSelection, times: Times, mg: NDArray[np.int16], label_codes: NDArray[np.int16] | None
    ) -> None:
        self.times += times[rows].data
        self.mg += np.ascontiguousarray(mg[rows]).data
        if label_codes is not None:
            self.label_codes += label_codes[rows].data

    def finished(self, person: str, activities: list[str]) -> Samples:
        return Samples(
            person=person or None,
            times=np.frombuffer(self.times, np.int64),
            mg=np.frombuffer(self.mg, np.int16).reshape(-1, 3),
            label_codes=np.frombuffer(self.label_codes, np.int16),
            activities=activities,
        )


def _gather(signal: Signal) -> list[Samples]:
    """Each person's complete rows, in thousandths of g."""
    by_person: defaultdict[int, GrowingSamples] = defaultdict(GrowingSamples)
    activities = Vocabulary(tidy_label)
    people = Vocabulary(tidy_word)
    units = signal.units
    count = 0
    for piece in signal.pieces:
        times = piece.times if piece.times is not None else _row_times(signal, count, len(piece.values))
        count += len(times)
        check_samples(count)

        complete = _complete_rows(times, piece.values)
        times = times[complete]
        values = piece.values[complete]
        if not len(values):
            continue
        if len(units) > 1 and values.any():
            # The first piece that is not all zeros settles the unit for the whole file.
            units = (likeliest_unit(values[values.any(axis=1)], units),)
        mg = _in_mg(values, units[0])

        label_codes = activities.encode(piece.labels)[complete] if piece.labels else None
        if piece.people:
            whose = people.encode(piece.people)[complete]
            for person in np.unique(whose).tolist():
                by_person[person].add(whose == person, times, mg, label_codes)
        else:
            by_person[0].add(ALL_ROWS, times, mg, label_codes)
    if not by_person:
        raise Refusal(NO_SAMPLES)
    person_names = people.words()
    activity_names = activities.words()
    return [samples.finished(person_names[person], activity_names) for person, samples in by_person.items()]


def _in_mg(values: NDArray[np.float64], unit: float) -> NDArray[np.int16]:
    """`values` in thousandths of g. A unit that `to_mg` knows by name saves a pass over them."""
    name = next((name for name, mg in MG_PER_UNIT.items() if mg == unit), None)
    return to_mg(values, name) if name else to_mg(values * unit, "mg")


def _complete_rows(times: Times, values: NDArray[np.float64]) -> SampleSelection:
    """The rows with a time and three values. Usually that is all, which is quick to see and needs no copy."""
    all_in_range = values.min(initial=0) > -LARGEST_VALUE and values.max(initial=0) < LARGEST_VALUE  # false for NaN
    if all_in_range and times.min(initial=0) > NO_TIME:
        return ALL_ROWS
    complete: NDArray[np.bool_] = (abs(values) < LARGEST_VALUE).all(axis=1) & (times != NO_TIME)
    return complete


def _row_times(signal: Signal, first: int, count: int) -> Times:
    """The times of `count` evenly spaced rows, from row number `first`."""
    if not signal.rate_hz:
        message = "The samples have no times: add a time column, or give the rate in samples a second."
        raise OptionNeeded(message, "rate_hz")
    offsets: Times = np.rint(np.arange(first, first + count) * (MICROS / signal.rate_hz)).astype(np.int64)
    return signal.start + offsets


# Making one person's rows into a recording


def _make_reading(samples: Samples, signal: Signal, options: ReadOptions) -> Reading:
    """Overwrites the arrays of `samples`."""
    first = _checked_time(int(samples.times.min()))
    last = _checked_time(int(samples.times.max()))
    start, clock, zone = _place(first, signal, options)
    if start != first:
        np.add(samples.times, start - first, out=samples.times)
    rows = RawRows(len(samples.times), _checked_time(start), (last - first) / MICROS, median_g(samples.mg))

    times, mg, label_codes = _measured(samples, signal)
    recording, source_rows = put_in_order(times, mg, signal.rate_hz)
    step = _median_step(recording.times)
    if step >= 0.9 * MICROS and len(recording) > 2:
        raise Refusal(
            f"The rows are {step / MICROS:.3g} s apart: these are epoch counts or averages. Export the raw samples."
        )
    check_gravity(recording.mg, len(recording) * step / MICROS)

    labels = []
    if len(label_codes):
        labels = label_spans(recording.times, label_codes[source_rows], samples.activities, round(step))
    rate_hz = signal.rate_hz or (MICROS / step if step else 0)
    return Reading(signal.format, recording, labels, rate_hz, clock, zone, samples.person, rows)


def _checked_time(time: int) -> int:
    if not -70 * YEAR < time < 230 * YEAR:
        raise Refusal("A time lies outside the years 1900 to 2200.")
    return time


def _place(first: int, signal: Signal, options: ReadOptions) -> tuple[int, Clock, tzinfo]:
    """The true time of the row that the file times at `first`, the clock that it is on, and the zone to show it in."""
    clock = signal.clock
    zone = _zone(first, signal, options)
    if clock == "none" and options.start:
        clock = "utc" if options.start.tzinfo else "wall"
        first = _checked_time(to_micros(options.start.replace(tzinfo=options.start.tzinfo or UTC)))
        zone = zone or options.start.tzinfo
    if clock == "wall" and zone:
        # Only the start is converted: a logger keeps its offset even when summer time begins or ends.
        clock = "utc"
        first = to_micros(from_micros(first).replace(tzinfo=zone))
    return first, clock, zone or UTC


def _zone(first: int, signal: Signal, options: ReadOptions) -> tzinfo | None:
    """The zone of the device's clock: the file's if it is sure, then the user's, the file's and the site's."""
    users = zone_named(options.timezone)
    sites = zone_named(options.site_timezone)
    if signal.utc_offset is None:
        return users or sites
    files = timezone(signal.utc_offset)
    if signal.offset_is_sure:
        return files
    if sites and not users:
        # A file that states the site's winter offset is from the site, and may have left out summer time.
        wall = from_micros(first).replace(tzinfo=None)
        if signal.utc_offset + (sites.dst(wall) or timedelta()) == sites.utcoffset(wall):
            return sites
    return users or files


def _measured(samples: Samples, signal: Signal) -> tuple[Times, NDArray[np.int16], NDArray[np.int16]]:
    """The times, values and label codes of the rows that are neither 0,0,0 nor idle-sleep fill."""
    x, y, z = samples.mg.T
    measured = (x | y | z) != 0
    if signal.fills_idle_sleep and signal.rate_hz:
        _unmark_idle_sleep(measured, samples.mg, round(signal.rate_hz))
    if not measured.any():
        raise Refusal("The file holds no measured samples: every row is 0,0,0, or its unit is wrong.")
    if measured.all():
        return samples.times, samples.mg, samples.label_codes
    return _compact(samples.times, measured), _compact(samples.mg, measured), _compact(samples.label_codes, measured)


def _unmark_idle_sleep(measured: NDArray[np.bool_], mg: NDArray[np.int16], per_second: int) -> None:
    """Clear `measured` for the whole seconds in which a sleeping ActiGraph's export repeats its last sample."""
    # repeats[i] says that row i equals the one before. It is false at both ends, so its edges come in pairs.
    repeats = np.zeros(len(mg) + 1, np.bool_)
    repeats[1:-1] = True
    for axis in range(3):
        repeats[1:-1] &= mg[1:, axis] == mg[:-1, axis]
    edges = 1 + np.flatnonzero(repeats[1:] != repeats[:-1])
    starts, ends = edges.reshape(-1, 2).T
    long = ends - starts >= per_second
    for start, end in zip(starts[long], ends[long], strict=True):
        truly_measured = (end - start) % per_second
        measured[start + truly_measured : end] = False


def _compact(column: NDArray[Integer], keep: NDArray[np.bool_]) -> NDArray[Integer]:
    """`column[keep]`, in place."""
    batch = 1 << 18
    kept = 0
    for first in range(0, len(column), batch):
        rows = column[first : first + batch].compress(keep[first : first + batch], axis=0)
        column[kept : kept + len(rows)] = rows
        kept += len(rows)
    return column[:kept]


def _median_step(times: Times) -> float:
    """The median of about 50,000 steps between samples; 0 for a lone sample."""
    stride = len(times) // 50_000 | 1  # odd, so that it sees both of two alternating steps
    return median(times[1::stride] - times[:-1:stride]) if len(times) > 1 else 0
