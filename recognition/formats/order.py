"""Make times rise strictly: sort, drop exact repeats, and spread different samples that share a timestamp.

All in place, because a week of samples has no room for a copy.
"""

import numpy as np
from numpy.typing import NDArray

from core.errors import Refusal
from recognition.formats.signal import Times
from recognition.signal.recording import MICROS, Recording

BATCH = 1 << 16  # so that a timestamp's number and three int16 values make one 64-bit key
STUCK = "The clock is stuck: too many samples share one timestamp. Export the times in full, with fractions."


def put_in_order(
    times: Times, mg: NDArray[np.int16], rate_hz: float | None
) -> tuple[Recording, NDArray[np.int32] | slice]:
    """The recording, and the row that each of its samples came from."""
    if (times[1:] > times[:-1]).all():
        return Recording(times, mg), slice(None)
    if steps_back := np.count_nonzero(times[1:] < times[:-1]):
        rows = np.argsort(times, kind="stable").astype(np.int32)
        times.sort(kind="stable")
        for axis in range(3):
            mg[:, axis] = mg[rows, axis]
    else:
        rows = np.arange(len(times), dtype=np.int32)
    first = kept = 0
    while first < len(times):
        end = first + int(np.searchsorted(times[first:], times[min(first + BATCH, len(times)) - 1], side="right"))
        if end - first > 2 * BATCH:
            raise Refusal(STUCK)
        keep = first + distinct(times[first:end], mg[first:end])
        into = slice(kept, kept + len(keep))
        spaced = spread(times[keep], times[end : end + 1], rate_hz)
        times[into] = strictly_rising(spaced, after=times[kept - 1] if kept else spaced[0] - 1)
        mg[into], rows[into] = mg[keep], rows[keep]
        first, kept = end, into.stop
    check_one_timeline(rows[:kept], int(steps_back))
    return Recording(times[:kept], mg[:kept]), rows[:kept]


def distinct(times: Times, mg: NDArray[np.int16]) -> NDArray[np.intp]:
    keys = np.empty((len(times), 4), "<u2")
    keys[:, :3], keys[:, 3] = mg, np.cumsum(np.diff(times, prepend=times[0]) > 0)
    return np.sort(np.unique(keys.view("<u8").ravel(), return_index=True)[1])


def spread(times: Times, following: Times, rate_hz: float | None) -> Times:
    """Samples that share a timestamp fill the time up to the next one, unless that is a gap."""
    stamps, firsts, counts = np.unique(times, return_index=True, return_counts=True)
    if len(stamps) == len(times):
        return times
    room = np.diff(np.concatenate([stamps, following])) / counts[: len(stamps) + len(following) - 1]
    if not len(room) and not rate_hz:
        raise Refusal(STUCK)
    usual = MICROS / rate_hz if rate_hz else float(np.median(room))
    steps = np.full(len(stamps), usual)
    steps[: len(room)] = np.where(room < 2 * usual, room, usual)
    places = np.arange(len(times)) - firsts.repeat(counts)
    spaced: Times = times + np.rint(places * steps.repeat(counts)).astype(np.int64)
    return spaced


def strictly_rising(times: Times, after: int) -> Times:
    ramp = np.arange(len(times))
    return np.maximum.accumulate(np.maximum(times - ramp, after + 1)) + ramp


def check_one_timeline(rows: NDArray[np.int32], steps_back: int) -> None:
    """Late rows fall into place. But sorting two recordings of the same hours would shuffle them into nonsense."""
    shuffled = np.count_nonzero(rows[1:] < rows[:-1])
    if shuffled > 20 * steps_back and shuffled > min(len(rows) / 20, 5000 * steps_back):
        raise Refusal(
            "The time starts over, and different samples cover the same stretch: "
            "split the file there, or add a person column if it holds several people."
        )
