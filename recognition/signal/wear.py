"""A watch that lies still for half an hour is not being worn. NumPy only: the web process imports this."""

import numpy as np

from recognition.bouts import NO_DATA, NOT_WORN, Seconds, runs

STILL_G = 0.013
STILL_S = 10
WEAR_CONTEXT_S = 1800
NOT_WORN_S = WEAR_CONTEXT_S - STILL_S  # putting the watch down and picking it up blur the ends
DOUBTFUL_S = 300  # a watch that was put down for less than that half hour must not pass for a rest
DOUBTFUL_PERCENT = 50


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
