"""Novelty: how unlike its activity's labelled examples a subwindow is."""

import numpy as np
from numpy.typing import NDArray

from core.kernels import Floats
from recognition.default.subwindows import COLUMNS
from recognition.learning.examples import Truth
from recognition.learning.recipe import Shapes


def shapes(classes: int) -> Shapes:
    return {"activity_scalers": (2, classes, len(COLUMNS)), "usual_distances": (classes,)}


def fit(rows: Floats, truth: Truth, classes: int) -> dict[str, Floats]:
    """Each activity's mean and spread of every feature, and how far its own subwindows usually lie from that mean."""
    scalers = np.zeros((2, classes, rows.shape[1]), np.float32)
    usual_distances = np.zeros(classes, np.float32)
    least_spread = rows.std(axis=0) / 10 + 0.001
    for activity in np.unique(truth):
        own = rows[truth == activity]
        scalers[:, activity] = own.mean(axis=0), 1 / (own.std(axis=0) + least_spread)
        usual_distances[activity] = _log_distance(scalers, own, truth[truth == activity]).mean()
    return {"activity_scalers": scalers, "usual_distances": usual_distances}


def novelty(arrays: dict[str, Floats], rows: Floats, activity: NDArray[np.intp]) -> Floats:
    """How much further each subwindow lies from its activity's mean than is usual in training, as a log ratio."""
    return np.asarray(_log_distance(arrays["activity_scalers"], rows, activity) - arrays["usual_distances"][activity])


def _log_distance(scalers: Floats, rows: Floats, activity: NDArray[np.integer]) -> Floats:
    means, scales = scalers
    away = rows - means[activity]
    away *= scales[activity]
    return np.asarray(np.log(np.einsum("tf,tf->t", away, away) + np.float32(1)))
