"""From a recipe's chances to a confidence that means what it says, learned on held-out answers."""

import numpy as np
from numpy.typing import NDArray

from recognition.bouts import Seconds, blank_seconds
from recognition.kernels import Floats

KNOTS = np.linspace(0, 1, 41)
WANTED_ACCURACY = 0.95
THRESHOLDS = range(60, 81)  # per cent


def to_seconds(chances: Floats, curve: Floats, threshold: float) -> Seconds:
    seconds = blank_seconds(len(chances))
    seconds["activity"] = chances.argmax(axis=1)
    seconds["percent"] = np.rint(100 * np.interp(np.nan_to_num(chances.max(axis=1)), KNOTS, curve))
    seconds["unsure"] = seconds["percent"] < round(100 * threshold)
    return seconds


def fit_curve(chances: Floats, truth: NDArray[np.int16]) -> Floats:
    """How often the best guess was right, at each of KNOTS: a rising curve."""
    from scipy.optimize import isotonic_regression

    place = np.rint(chances.max(axis=1) * (len(KNOTS) - 1)).astype(np.intp)
    prior = 20  # seconds at face value, which hold the curve where there are few answers
    seconds = np.bincount(place, minlength=len(KNOTS)) + prior
    right = np.bincount(place, chances.argmax(axis=1) == truth, len(KNOTS)) + prior * KNOTS
    return np.asarray(isotonic_regression(right / seconds, weights=seconds).x, np.float32)


def choose_threshold(said: Seconds, truth: NDArray[np.int16]) -> float:
    """The lowest of THRESHOLDS at which sure answers are right often enough, or else the highest."""
    right = said["activity"] == truth
    for percent in THRESHOLDS:
        sure = said["percent"] >= percent
        if right[sure].sum() >= WANTED_ACCURACY * sure.sum():
            break
    return percent / 100
