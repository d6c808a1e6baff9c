"""From votes and chances of change to an activity and a score for each second."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from core.kernels import Floats
from recognition.default.changes import smooth
from recognition.default.network import softmax
from recognition.default.subwindows import pool

NEARBY = 0.95  # the weight of each further second, in a mean over the bout


class Decoded(NamedTuple):
    """All are (seconds,)."""

    activity: NDArray[np.intp]
    certainty: Floats  # 0 to 1
    decay: Floats  # for `pool`: it stops at the ends of each bout, and falls where one may end

    def mean_nearby(self, values: Floats) -> Floats:
        """The mean of a value over the nearby seconds of the same bout."""
        return pool(values.reshape(-1, 1), self.decay)[:, 0]


def decode(votes: Floats, change: Floats, smoothing: Floats) -> Decoded:
    """Choose each second's likeliest activity.

    Many weak votes add up to a near certainty, so the certainty also counts how clear the single votes are nearby.
    """
    posterior = smooth(votes, change, smoothing)
    activity = posterior.argmax(axis=1)
    begins_bout = np.concatenate([[True], activity[1:] != activity[:-1]])
    decoded = Decoded(activity, np.sqrt(posterior.max(axis=1)), np.where(begins_bout, 0, NEARBY * (1 - change)))
    clarity = decoded.mean_nearby(softmax(votes)[np.arange(len(activity)), activity])
    return decoded._replace(certainty=decoded.certainty * clarity)
