"""From a recipe's scores to a confidence that means what it says, learned on held-out answers."""

import numpy as np
from numpy.typing import NDArray

from core.kernels import Floats
from recognition.bouts import Seconds, blank_seconds
from recognition.learning.parts import Guesses

KNOTS = np.linspace(0, 1, 41)
PRIOR_S = 20  # seconds taken at face value at each knot, which hold the curve where there are few answers
MOST_LIFT = 2
UNSURE_SHARE = 0.1
LOWEST_THRESHOLD, HIGHEST_THRESHOLD = 0.6, 0.9


def to_seconds(guesses: Guesses, curve: Floats, threshold: float) -> Seconds:
    seconds = blank_seconds(len(guesses.activity))
    seconds["activity"] = guesses.activity
    seconds["percent"] = np.rint(100 * np.interp(np.nan_to_num(guesses.score), KNOTS, curve))
    seconds["unsure"] = seconds["percent"] < round(100 * threshold)
    return seconds


def fit_curve(score: NDArray[np.floating], right: NDArray[np.bool_]) -> Floats:
    """How often a guess was right at each of KNOTS: a rising curve.

    Held-out folds hold no unknown activity, so a low score is never lifted far, however well it did there.
    """
    from scipy.optimize import isotonic_regression

    place = np.rint(score * (len(KNOTS) - 1)).astype(np.intp)
    seconds = np.bincount(place, minlength=len(KNOTS)) + PRIOR_S
    hits = np.bincount(place, right, len(KNOTS)) + PRIOR_S * KNOTS
    return np.asarray(isotonic_regression(hits / seconds, weights=seconds).x.clip(0, MOST_LIFT * KNOTS), np.float32)


def choose_threshold(said: Seconds) -> float:
    """As strict as the model can afford: the confidence that nine in ten of its held-out answers reach."""
    percent = np.quantile(said["percent"], UNSURE_SHARE, method="lower")
    return float(np.clip(percent / 100, LOWEST_THRESHOLD, HIGHEST_THRESHOLD))
