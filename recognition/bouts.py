"""Answers on the one-second grid, and the bouts that they join into."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

BLOCK_S = 300
MARGIN_S = 20  # a block's answer depends on no sample further away
LONGEST_HOLE_S = 5  # a shorter hole between samples is bridged; this or a longer one is a gap

# An activity is a number from 0 up. These are the other things that a second can be.
NO_DATA = -1
NOT_WORN = -2
UNSURE = -3
WAITING = -4  # it has samples, but no model has judged them
STATE_NAMES = {UNSURE: "unsure", NOT_WORN: "not_worn", NO_DATA: "no_data", WAITING: "waiting"}

SECOND = np.dtype(
    [
        ("activity", "<i2"),  # the best guess, however unsure, or one of the states above
        ("percent", "u1"),  # the confidence in it
        ("unsure", "?"),  # the confidence is under the model's threshold
        ("still", "?"),  # the watch did not move
    ]
)
Seconds = NDArray[np.void]  # of SECOND


class Bout(NamedTuple):
    """An unbroken run of seconds with the same answer."""

    start: int  # seconds since 1970
    end: int
    activity: int
    confidence: float


BOUT_ROW = np.dtype([("start", np.int64), ("end", np.int64), ("activity", np.int16), ("confidence", np.float64)])


def blank_seconds(count: int, state: int = NO_DATA) -> Seconds:
    second = np.zeros(1, SECOND)
    second["activity"] = state
    return np.frombuffer(bytearray(second.tobytes()) * count, SECOND)  # far quicker than setting a field in each


def runs(values: NDArray[np.generic]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Where each run of equal values starts and ends."""
    if not len(values):
        return np.empty(0, np.intp), np.empty(0, np.intp)
    edges = np.concatenate(([0], np.flatnonzero(values[1:] != values[:-1]) + 1, [len(values)]))
    return edges[:-1], edges[1:]


def to_bouts(start: int, seconds: Seconds) -> list[Bout]:
    """Join seconds into bouts, which end where the activity changes or the answer turns sure or unsure."""
    return list(map(Bout._make, bout_rows(start, seconds).tolist()))


def bout_rows(start: int, seconds: Seconds) -> NDArray[np.void]:
    """`to_bouts` as an array of BOUT_ROW, for code that cannot afford an object for each."""
    answer_keys = seconds["activity"].astype(np.int32) * 2 + seconds["unsure"]  # differ wherever either field does
    starts, ends = runs(answer_keys)
    mean_percent = np.add.reduceat(seconds["percent"], starts, dtype=np.int64) / (ends - starts)
    rows = np.empty(len(starts), BOUT_ROW)
    rows["start"] = start + starts
    rows["end"] = start + ends
    rows["activity"] = seconds["activity"][starts]
    rows["confidence"] = (mean_percent / 100).round(3)
    return rows
