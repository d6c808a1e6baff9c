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
DOUBTFUL_PERCENT = 50


def stillness(by_second: NDArray[np.float32]) -> NDArray[np.bool_]:
    """Which seconds lie in a window of ten whose standard deviation is under 13 mg on every axis.

    `by_second` is (3, seconds, samples), in g. The rule is that of Doherty et al. (2017). Someone who sits with their
    hands still passes it too, so we add one: their pose sways between the halves of a window, and a table's does not.
    """
    _, seconds, rate = by_second.shape
    if seconds < STILL_S:
        return np.zeros(seconds, np.bool_)
    # Running totals of the samples and of their squares, (3, seconds + 1), from which each window's are differences.
    totals = np.zeros((2, 3, seconds + 1))
    totals[0, :, 1:] = np.einsum("ast->as", by_second)
    totals[1, :, 1:] = np.einsum("ast,ast->as", by_second, by_second)
    sums, squares = totals.cumsum(axis=2)
    mean = (sums[:, STILL_S:] - sums[:, :-STILL_S]) / (STILL_S * rate)
    mean_square = (squares[:, STILL_S:] - squares[:, :-STILL_S]) / (STILL_S * rate)
    quiet = (mean_square - mean**2 < STILL_G**2).all(axis=0)

    half = STILL_S // 2
    later_half_mean = (sums[:, STILL_S:] - sums[:, half:-half]) / (half * rate)
    sways = quiet & (2 * abs(later_half_mean - mean) > SWAY_G).any(axis=0)

    in_quiet_window = np.convolve(quiet, np.ones(STILL_S)) > 0
    in_middle_of_sway = np.pad(sways, (half, half - 1))
    return np.asarray(in_quiet_window & ~in_middle_of_sway)


def mark_not_worn(seconds: Seconds) -> Seconds:
    """A copy, in which every long enough run of still seconds is NOT_WORN, and a shorter one unsure."""
    marked = seconds.copy()
    still = seconds["still"] & (seconds["activity"] != NO_DATA)
    starts, ends = runs(still)
    still_for = np.repeat((ends - starts) * still[starts], ends - starts)  # the length of each second's still run

    doubtful = still_for >= DOUBTFUL_S
    marked["unsure"][doubtful] = True
    marked["percent"][doubtful] = marked["percent"][doubtful].clip(max=DOUBTFUL_PERCENT)

    not_worn = still_for >= NOT_WORN_S
    marked["activity"][not_worn] = NOT_WORN
    marked["unsure"][not_worn] = False
    marked["percent"][not_worn] = 100
    return marked
