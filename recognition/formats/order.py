"""Make a recording's times rise strictly, at the spacing at which its samples were taken.

Files and uploads both come through `put_in_order`. It works in place and in batches, because a week of samples leaves
no room for a copy. All times are in microseconds.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from core.errors import Refusal
from recognition.formats.signal import Times
from recognition.signal.recording import MICROS, Recording

Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]

BATCH = 1 << 16  # so that a timestamp's number within its batch fits 16 bits
STUCK = "The clock is stuck: too many samples share one timestamp. Export the times in full, with fractions."

LONGEST_STEP_IN_BURST = 4_000
LONGEST_BURST = MICROS  # from its first stamp to its last; anything longer comes from a fast sensor
SHORTEST_TRUE_STEP = 4_900  # above 200 Hz, true steps are as short as those in a burst
LONGEST_TRUE_STEP = 110_000  # no watch samples at under 9 Hz, so bursts that imply it have gaps between them
LEAST_MEAN_SIZE = 1.7  # jitter alone brings a few true stamps together, but not this many
NEIGHBOURS = 8  # the bursts on either side that are averaged


def put_in_order(
    times: Times, mg: NDArray[np.int16], rate_hz: float | None
) -> tuple[Recording, NDArray[np.int32] | slice]:
    """Sort the samples, drop exact repeats, and spread those that were stamped together. Overwrites both arrays.

    Returns the recording, and the row that each of its samples came from. `rate_hz` is the stated rate, if any.
    """
    rows: NDArray[np.int32] | slice = slice(None)
    if not (times[1:] > times[:-1]).all():
        rows = _sort_and_drop_repeats(times, mg)
        times = times[: len(rows)]
        mg = mg[: len(rows)]
    spread_in_place(times, rate_hz)
    return Recording(times, mg), rows


def spread_in_place(times: Times, rate_hz: float | None = None) -> None:
    """Space out the samples, among sorted `times`, that came in a burst or share a stamp. True times do not move."""
    for batch in _batches(times):
        with_previous = times[max(batch.start - 1, 0) : batch.stop]
        if np.diff(with_previous).min(initial=MICROS) > LONGEST_STEP_IN_BURST:
            continue
        spaced = _spread_bursts(times[batch], rate_hz)
        spaced = _spread_shared_stamps(spaced, times[batch.stop : batch.stop + 1], rate_hz)
        earliest = times[batch.start - 1] + 1 if batch.start else spaced[0]
        times[batch] = _strictly_rising(spaced, earliest)


def _batches(times: Times) -> Iterator[slice]:
    """Slices of about `BATCH` sorted times, which never part samples that share a stamp."""
    first = 0
    while first < len(times):
        last_stamp = times[min(first + BATCH, len(times)) - 1]
        end = first + int(np.searchsorted(times[first:], last_stamp, side="right"))
        if end - first > 2 * BATCH:
            raise Refusal(STUCK)
        yield slice(first, end)
        first = end


def _strictly_rising(times: Times, earliest: int) -> Times:
    """`times`, each put off just enough to follow the one before it."""
    ramp = np.arange(len(times))
    return np.maximum.accumulate(np.maximum(times - ramp, earliest)) + ramp


# Sorting


def _sort_and_drop_repeats(times: Times, mg: NDArray[np.int16]) -> NDArray[np.int32]:
    """Move the distinct samples to the front of both arrays, in order of time. Returns the row that each came from."""
    steps_back = int(np.count_nonzero(times[1:] < times[:-1]))
    if steps_back:
        rows = np.argsort(times, kind="stable").astype(np.int32)
        times.sort(kind="stable")
        for axis in range(3):
            mg[:, axis] = mg[rows, axis]
    else:
        rows = np.arange(len(times), dtype=np.int32)

    kept = 0
    for batch in _batches(times):
        keep = batch.start + _distinct(times[batch], mg[batch])
        front = slice(kept, kept + len(keep))
        for column in (times, mg, rows):
            column[front] = column.take(keep, axis=0)
        kept = front.stop
    _check_one_timeline(rows[:kept], steps_back)
    return rows[:kept]


def _distinct(times: Times, mg: NDArray[np.int16]) -> Indices:
    """The samples of a batch that repeat no earlier one in both time and values."""
    # Three 16-bit values and the stamp's number make one 64-bit key, which sorts far faster than rows do.
    keys = np.empty((len(times), 4), "<u2")
    keys[:, :3] = mg
    keys[:, 3] = np.cumsum(np.diff(times, prepend=times[0]) > 0)
    packed = keys.view("<u8").ravel()
    if np.diff(np.sort(packed)).all():  # no repeats, which a plain sort shows sooner than np.unique
        return np.arange(len(times))
    _, firsts = np.unique(packed, return_index=True)
    return np.sort(firsts)


def _check_one_timeline(rows: NDArray[np.int32], steps_back: int) -> None:
    """Refuse two recordings of the same hours, which sorting would shuffle into nonsense.

    Late rows are told apart by their cost: each step back in the file leaves only a few in the sorted `rows`.
    """
    shuffled = np.count_nonzero(rows[1:] < rows[:-1])
    if shuffled > 20 * steps_back and shuffled > min(len(rows) / 20, 5000 * steps_back):
        raise Refusal(
            "The time starts over, and different samples cover the same stretch: "
            "split the file there, or add a person column if it holds several people."
        )


# Spreading


class Bursts(NamedTuple):
    """Samples grouped by the closeness of their stamps, with a value per group. A lone sample is a group of one."""

    firsts: Indices  # of each group's first sample
    sizes: Indices
    stamps: Times  # of each group's first sample
    durations: Times  # from its first stamp to its last

    @classmethod
    def of(cls, times: Times) -> "Bursts":
        firsts = np.append(0, 1 + np.flatnonzero(np.diff(times) > LONGEST_STEP_IN_BURST))
        sizes = np.diff(firsts, append=len(times))
        return cls(firsts, sizes, times[firsts], times[firsts + sizes - 1] - times[firsts])


def _spread_bursts(times: Times, rate_hz: float | None) -> Times:
    """Give back their even spacing to samples that a watch stamped when its sensor delivered them, many at once.

    The sensor's own clock is steady, so time is close to a straight line over the sample number. Each burst's stamp is
    a noisy point on that line, and the mean of its neighbours' offsets from it takes out the jitter of delivery.
    """
    bursts = Bursts.of(times)
    numbers = np.arange(len(bursts.sizes))
    crowded = _local_mean(bursts.sizes, 0, numbers[-1]) >= LEAST_MEAN_SIZE
    crowded &= bursts.durations < LONGEST_BURST
    rough_step = MICROS / rate_hz if rate_hz else _median_step(bursts, crowded)
    if not SHORTEST_TRUE_STEP <= rough_step <= LONGEST_TRUE_STEP:
        return times
    # A sensor that really is this fast fills the time that its samples need.
    crowded &= bursts.durations < bursts.sizes * rough_step / 2
    if not crowded.any():
        return times

    # A run is a series of bursts with no gap. `joined[i]` says that bursts i and i + 1 are in the same one.
    joined = crowded[:-1] & crowded[1:] & ~_gaps_between(bursts, rough_step)
    run_first = np.maximum.accumulate(np.where(np.append(False, joined), 0, numbers))
    run_last = np.minimum.accumulate(np.where(np.append(joined, False), numbers[-1], numbers)[::-1])[::-1]

    # An upload can begin or end inside a burst. The stamp of such a part says nothing of its place, so the burst at
    # the doubtful end of each run is placed by its neighbours alone.
    if _stamped_at_last_sample(bursts, joined, rough_step):
        stamped_samples = bursts.firsts + bursts.sizes - 1
        run_last = np.maximum(run_last - 1, run_first)
    else:
        stamped_samples = bursts.firsts
        run_first = np.minimum(run_first + 1, run_last)
    trusted = joined & (run_first <= numbers)[:-1] & (numbers <= run_last)[1:]
    step = rough_step
    if trusted.any():
        step = np.diff(bursts.stamps)[trusted].sum() / np.diff(stamped_samples)[trusted].sum()

    offsets = bursts.stamps - times[0] - stamped_samples * step
    starts = bursts.firsts * step + _local_mean(offsets, run_first, run_last)
    steps = np.append(np.where(joined, np.diff(starts) / bursts.sizes[:-1], step), step)
    spaced = times[0] + _fill(starts, steps, bursts.sizes)
    return np.where(crowded.repeat(bursts.sizes), spaced, times)


def _median_step(bursts: Bursts, crowded: Mask) -> float:
    """The time per sample that neighbouring bursts imply, or 0 if there are none."""
    pairs = crowded[:-1] & crowded[1:]
    mean_sizes = (bursts.sizes[:-1] + bursts.sizes[1:]) / 2
    return float(np.median((np.diff(bursts.stamps) / mean_sizes)[pairs])) if pairs.any() else 0


def _gaps_between(bursts: Bursts, step: float) -> Mask:
    """For each two neighbours, whether more time lies between them than their samples and a late delivery explain."""
    needed = np.maximum(bursts.sizes[:-1], bursts.sizes[1:]) * step
    longest_delay = np.clip(0.75 * needed, MICROS / 4, MICROS)
    return np.asarray(np.diff(bursts.stamps) > needed + longest_delay)


def _stamped_at_last_sample(bursts: Bursts, joined: Mask, step: float) -> bool:
    """Whether the wait before each burst fits its size clearly better than the wait after it.

    Bursts of one size fit both. They are then spread from their stamps onwards, as a clock that lacks fractions needs.
    """
    waits = np.diff(bursts.stamps)
    # The outermost bursts may be parts, which would look like a change of size.
    whole = joined.copy()
    whole[:1] = False
    whole[-1:] = False
    misfit_after = abs(waits - bursts.sizes[:-1] * step)[whole].sum()
    misfit_before = abs(waits - bursts.sizes[1:] * step)[whole].sum()
    return bool(misfit_before < 0.7 * misfit_after)


def _local_mean(
    values: Indices | NDArray[np.float64], lowest: Indices | int, highest: Indices | int
) -> NDArray[np.float64]:
    """The mean of each value and its `NEIGHBOURS`, using only those from index `lowest` to `highest`."""
    numbers = np.arange(len(values))
    first = np.clip(numbers - NEIGHBOURS, lowest, highest)
    end = np.clip(numbers + NEIGHBOURS, lowest, highest) + 1
    totals = np.append(0, np.cumsum(values))
    return np.asarray((totals[end] - totals[first]) / (end - first))


def _spread_shared_stamps(times: Times, following: Times, rate_hz: float | None) -> Times:
    """Samples that still share a stamp fill the time up to the next one, unless that is a gap.

    `following` holds the stamp that comes after `times`, if there is one.
    """
    if (times[1:] != times[:-1]).all():
        return times
    stamps, sizes = np.unique(times, return_counts=True)
    waits = np.diff(np.concatenate([stamps, following]))
    room = waits / sizes[: len(waits)]
    if not len(room) and not rate_hz:
        raise Refusal(STUCK)
    usual = MICROS / rate_hz if rate_hz else float(np.median(room))
    steps = np.full(len(stamps), usual)
    steps[: len(room)] = np.where(room < 2 * usual, room, usual)
    return int(stamps[0]) + _fill(stamps - stamps[0], steps, sizes)


def _fill(starts: Times | NDArray[np.float64], steps: NDArray[np.float64], sizes: Indices) -> Times:
    """The times of groups of `sizes` samples, each from its start at its own step."""
    firsts = np.cumsum(sizes) - sizes
    places = np.arange(sizes.sum()) - firsts.repeat(sizes)
    times: Times = np.rint(starts.repeat(sizes) + places * steps.repeat(sizes)).astype(np.int64)
    return times
