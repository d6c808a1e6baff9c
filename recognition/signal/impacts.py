"""A hard impact, and then no movement: a reason to check on someone.

It is no fall detector. A third of falls are softer, and someone who is hurt may well move.
"""

import numpy as np
from numpy.typing import NDArray

from recognition.bouts import MARGIN_S
from recognition.signal.recording import MICROS, Recording

IMPACT_MG = 2500
SETTLING_S = 15  # for which a person may still roll or grope after the impact
MOTIONLESS_S = 180
LONGEST_S = SETTLING_S + MOTIONLESS_S + 1  # from an impact's second to the end of its motionless minutes
MOTIONLESS_MG = 100  # the most that any axis may vary within a second; breathing and a sensor's noise stay below
MOST_RESTLESS_S = 2  # a twitch or a lost second; at 5, two people of the training set who sat still were found


def impacts_before_stillness(recording: Recording) -> list[int]:
    """The seconds since 1970 with an impact that three motionless minutes follow."""
    if not len(hard := hard_seconds(recording)):
        return []
    first = int(recording.times[0] // MICROS)
    motionless = np.zeros(recording.times[-1] // MICROS - first + 1, np.bool_)
    motionless[_motionless_seconds(recording) - first] = True
    begins = _begins_motionless_minutes(~motionless)
    found: list[int] = []
    for second in (hard - first).tolist():
        is_same_fall = bool(found) and first + second - found[-1] <= SETTLING_S
        if not is_same_fall and begins[second + 1 : second + SETTLING_S + 2].any():
            found.append(first + second)
    return found


def hard_seconds(recording: Recording) -> NDArray[np.int64]:
    """The seconds since 1970 that hold an impact."""
    x, y, z = recording.mg.T.astype(np.int64, order="C")
    hard = x * x + y * y + z * z > IMPACT_MG**2
    return np.unique(recording.times[hard] // MICROS)


def may_be_motionless(recording: Recording, start: int, end: int) -> bool:
    """A quick test that spares most blocks the search: could an impact or its motionless minutes lie in this time?

    `recording` reaches MARGIN_S beyond both ends. Any second further out may be motionless.
    """
    seconds = np.arange(start - MOTIONLESS_S + 1, end + LONGEST_S)
    known = (seconds >= start - MARGIN_S) & (seconds < end + MARGIN_S)
    restless = known & ~np.isin(seconds, _motionless_seconds(recording))
    return bool(_begins_motionless_minutes(restless).any())


def spread_by_second(recording: Recording) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Each second since 1970 that has several samples, and by how many thousandths of g its liveliest axis varies."""
    if not len(recording):
        return np.empty(0, np.int64), np.empty(0, np.int64)
    seconds = recording.times // MICROS
    starts = np.flatnonzero(np.diff(seconds, prepend=seconds[0] - 1))
    highest = np.maximum.reduceat(recording.mg, starts).astype(np.int32)  # (second, axis)
    spread = highest - np.minimum.reduceat(recording.mg, starts)
    several = np.diff(starts, append=len(seconds)) > 1
    return seconds[starts][several], spread.max(axis=1)[several]


def _begins_motionless_minutes(restless: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """For each second that enough others follow, whether the motionless minutes begin there."""
    restless_before = np.append(0, np.cumsum(restless))
    calm = restless_before[MOTIONLESS_S:] - restless_before[:-MOTIONLESS_S] <= MOST_RESTLESS_S
    return np.asarray(calm & ~restless[: len(calm)])


def _motionless_seconds(recording: Recording) -> NDArray[np.int64]:
    seconds, spread_mg = spread_by_second(recording)
    return np.asarray(seconds[spread_mg < MOTIONLESS_MG])
