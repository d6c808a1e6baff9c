"""From a recipe's scores to a confidence that means what it says, learned on held-out answers."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from core.kernels import Floats, kernel
from recognition.bouts import SECOND, Seconds
from recognition.learning.recipe import Predictions

KNOTS = np.linspace(0, 1, 41)  # the scores at which a calibration curve has its values
MOST_LIFT = 2  # a confidence is at most this many times its score
UNSURE_SHARE = 0.1
LOWEST_THRESHOLD = 0.6
USUAL_THRESHOLD = 0.72  # a lower one lets work that only resembles an activity be sure
HIGHEST_THRESHOLD = 0.9


class Prior(NamedTuple):
    """Normal priors of the logistic fit, each as (mean, standard deviation), from what suited the benchmark sets."""

    slope: tuple[float, float]
    intercept: tuple[float, float]
    activity_offset: tuple[float, float]

    def towards(self, other: "Prior", share: float) -> "Prior":
        """The prior that lies this share of the way to another."""
        return Prior(*map(tuple, (1 - share) * np.array(self) + share * np.array(other)))


USUAL_PRIOR = Prior(slope=(1.1, 0.2), intercept=(0.4, 0.5), activity_offset=(0, 0.3))
# How often a model is right on three people is mostly the luck of how alike they move, so that hardly moves the
# intercept. How well its scores tell right from wrong carries over to others, so the slope is left freer.
FEW_PEOPLE_PRIOR = Prior(slope=(1.15, 0.4), intercept=(0.55, 0.2), activity_offset=(0, 0.15))


class PlattScaling(NamedTuple):
    """Platt scaling: the log-odds of being right are linear in the log-odds of the score."""

    slope: float
    intercepts: NDArray[np.float64]  # (classes,)

    def curves(self, gain: float = 0) -> Floats:
        """Each activity's confidence at each of KNOTS, with the log-odds raised by `gain`.

        Held-out folds hold no unknown activity, so a low score is never lifted far, however well it did there.
        """
        log_odds = self.slope * _log_odds(KNOTS) + self.intercepts[:, None] + gain
        return np.asarray(np.minimum(1 / (1 + np.exp(-log_odds)), MOST_LIFT * KNOTS), np.float32)


def calibrate(
    predictions: Predictions, right: NDArray[np.bool_], classes: int, trials: float, prior: Prior = USUAL_PRIOR
) -> PlattScaling:
    """Fit on held-out predictions, which together count for as much as this many independent ones.

    A person's seconds of one activity are mostly all right or all wrong. Counting each second would trust the luck of
    three people; this way, the priors steady the fit until there are more.
    """
    from scipy.optimize import minimize
    from scipy.special import expit

    prior_mean, prior_deviation = np.array([prior.slope, prior.intercept, *[prior.activity_offset] * classes]).T
    score = _log_odds(predictions.score.astype(np.float64))
    weight = trials / len(right)

    def loss_and_gradient(values: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        slope, intercept, *offsets = values
        log_odds = slope * score + intercept + np.take(offsets, predictions.activity)
        error = weight * (expit(log_odds) - right)
        from_prior = (values - prior_mean) / prior_deviation
        loss = weight * (np.logaddexp(0, log_odds) - right * log_odds).sum() + from_prior @ from_prior / 2
        gradient = np.array([error @ score, error.sum(), *np.bincount(predictions.activity, error, classes)])
        return loss, gradient + from_prior / prior_deviation

    slope, intercept, *offsets = minimize(loss_and_gradient, prior_mean, jac=True).x
    return PlattScaling(max(slope, 0), intercept + np.array(offsets))


def to_seconds(predictions: Predictions, curves: Floats, threshold: float) -> Seconds:
    """Give each prediction the confidence of its activity's curve, and mark it unsure under the threshold."""
    seconds = np.zeros(len(predictions.activity), SECOND)
    percent = _percent(predictions.activity, predictions.score.astype(np.float64), curves)
    seconds["activity"] = predictions.activity
    seconds["percent"] = percent
    seconds["unsure"] = percent < round(100 * threshold)
    return seconds


@kernel
def _percent(activity: NDArray[np.intp], score: NDArray[np.float64], curves: Floats) -> NDArray[np.uint8]:
    """Read each score off its activity's curve. One that is not a number counts as 0."""
    percent = np.empty(len(score), np.uint8)
    last = curves.shape[1] - 1
    for t in range(len(score)):
        place = min(score[t], 1) * last if score[t] > 0 else 0
        below = min(int(place), last - 1)
        lower = np.float64(curves[activity[t], below])
        upper = np.float64(curves[activity[t], below + 1])
        percent[t] = np.rint(100 * (lower + (place - below) * (upper - lower)))
    return percent


def choose_threshold(said: Seconds) -> float:
    """The confidence that nine in ten held-out answers reach, kept within bounds.

    It goes under USUAL_THRESHOLD only where most of them would be unsure, since such a model would be of no use.
    """
    reached_by_most, median = np.quantile(said["percent"], [UNSURE_SHARE, 0.5], method="lower") / 100
    floor = np.clip(median, LOWEST_THRESHOLD, USUAL_THRESHOLD)
    return round(float(np.clip(reached_by_most, floor, HIGHEST_THRESHOLD)), 2)


def _log_odds(share: NDArray[np.float64]) -> NDArray[np.float64]:
    share = share.clip(0.01, 0.99)
    return np.log(share / (1 - share))
