"""A watch that lies still for half an hour is not being worn. NumPy only: the web process imports this."""

import numpy as np
from numpy.typing import NDArray

from recognition.bouts import NO_DATA, NOT_WORN, Seconds, runs

STILL_G = 0.013
STILL_S = 10
SWAY_G = 0.0065  # a noisy sensor on a table stays under 5 mg; the stillest people in the training sets pass 7
WEAR_CONTEXT_S = 1800
NOT_WORN_S = WEAR_CONTEXT_S - STILL_S  # putting the watch down and picking it up blur the ends
DOUBTFUL_S = 300  # a watch that was put down for less than that half hour must not pass for a rest


def stillness(by_second: NDArray[np.float32]) -> NDArray[np.bool_]:
    """For (axis, second, sample): which seconds lie in ten whose standard deviation is under 13 mg on every axis.

    Someone who sits with their hands still passes that test too. But their pose sways, and a table's does not.
    """
    _, seconds, rate = by_second.shape
    if seconds < STILL_S:
        return np.zeros(seconds, np.bool_)
    sums = np.zeros((2, 3, seconds + 1))
    sums[..., 1:] = np.einsum("ast->as", by_second), np.einsum("ast,ast->as", by_second, by_second)
    sums = sums.cumsum(axis=2)
    mean, power = (sums[..., STILL_S:] - sums[..., :-STILL_S]) / (STILL_S * rate)
    quiet = (power - mean**2 < STILL_G**2).all(axis=0)
    half = STILL_S // 2
    later = (sums[0, :, STILL_S:] - sums[0, :, half:-half]) / (half * rate)
    sways = quiet & (2 * abs(later - mean) > SWAY_G).any(axis=0)  # between the halves of the ten seconds
    return np.asarray((np.convolve(quiet, np.ones(STILL_S)) > 0) & ~np.pad(sways, (half, half - 1)))


def mark_not_worn(seconds: Seconds) -> Seconds:
    """A copy, in which every long enough run of still seconds is NOT_WORN, and a shorter one unsure."""
    marked = seconds.copy()
    still = seconds["still"] & (seconds["activity"] != NO_DATA)
    starts, ends = runs(still)
    still_for = np.repeat((ends - starts) * still[starts], ends - starts)
    doubtful, lying = still_for >= DOUBTFUL_S, still_for >= NOT_WORN_S
    marked["unsure"][doubtful], marked["percent"][doubtful] = True, marked["percent"][doubtful].clip(max=50)
    marked["activity"][lying], marked["unsure"][lying], marked["percent"][lying] = NOT_WORN, False, 100
    return marked
