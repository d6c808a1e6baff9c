"""From a recipe's scores to a confidence that means what it says, learned on held-out answers."""

import numpy as np
from numpy.typing import NDArray

from core.kernels import Floats
from recognition.bouts import Seconds, blank_seconds
from recognition.learning.recipe import Predictions

KNOTS = np.linspace(0, 1, 41)  # the scores at which a calibration curve has its values
PRIOR_S = 20  # seconds taken at face value at each knot, which hold the curve where there are few answers
MOST_LIFT = 2  # a confidence is at most this many times its score
UNSURE_SHARE = 0.1
LOWEST_THRESHOLD = 0.6
HIGHEST_THRESHOLD = 0.9


def to_seconds(predictions: Predictions, curve: Floats, threshold: float) -> Seconds:
    """Give each prediction its calibrated confidence, and mark it unsure if that is under the threshold."""
    seconds = blank_seconds(len(predictions.activity))
    seconds["activity"] = predictions.activity
    seconds["percent"] = np.rint(100 * np.interp(np.nan_to_num(predictions.score), KNOTS, curve))
    seconds["unsure"] = seconds["percent"] < round(100 * threshold)
    return seconds


def fit_curve(score: NDArray[np.floating], right: NDArray[np.bool_]) -> Floats:
    """How often a prediction was right at each of KNOTS, by isotonic regression.

    Held-out folds hold no unknown activity, so a low score is never lifted far, however well it did there.
    """
    from scipy.optimize import isotonic_regression

    nearest_knot = np.rint(score * (len(KNOTS) - 1)).astype(np.intp)
    seconds = np.bincount(nearest_knot, minlength=len(KNOTS)) + PRIOR_S
    hits = np.bincount(nearest_knot, right, len(KNOTS)) + PRIOR_S * KNOTS
    rising = isotonic_regression(hits / seconds, weights=seconds).x
    return np.asarray(rising.clip(0, MOST_LIFT * KNOTS), np.float32)


def choose_threshold(said: Seconds) -> float:
    """The confidence that nine in ten held-out answers reach, kept within bounds."""
    percent = np.quantile(said["percent"], UNSURE_SHARE, method="lower")
    return float(np.clip(percent / 100, LOWEST_THRESHOLD, HIGHEST_THRESHOLD))
