"""The default recipe's members, which each judge the subwindows of one size."""

import numpy as np
from numpy.typing import NDArray

from core.kernels import Floats
from recognition.default import network
from recognition.default.subwindows import COLUMNS, subwindows
from recognition.learning.boosting import Job, balanced, grow
from recognition.learning.examples import UNLABELLED, Truth
from recognition.learning.parts import Parts, Shapes

TREES_S, NETWORK_S = (1, 2, 4), 2
TREES_SHARE = 0.3  # of the vote
MOST_ROWS = 24_000  # for one forest
BOOSTING = {"eta": 0.35, "subsample": 0.4, "colsample_bynode": 0.15, "min_child_weight": 2, "reg_lambda": 10}


def shapes(classes: int) -> Shapes:
    layers = network.shapes(len(COLUMNS), classes)
    return (
        {f"trees_{size}": (classes, len(COLUMNS)) for size in TREES_S}
        | {f"network_{number}": shape for number, shape in enumerate(layers)}
        | {"usual": (2, classes, len(COLUMNS)), "usual_distance": (classes,)}
    )


def fit(described: list[Floats], truths: list[Truth], classes: int, seconds: int, job: Job) -> Parts:
    """`seconds` is how much was really recorded, which sets how long the members learn."""
    parts, random = Parts({}, {}), np.random.default_rng(0)
    truth = np.concatenate([each[each != UNLABELLED] for each in truths])
    jobs = (job.part(number, len(TREES_S) + 1) for number in range(len(TREES_S) + 1))
    for size in TREES_S:
        rows = np.concatenate([subwindows(d, size)[t != UNLABELLED] for d, t in zip(described, truths, strict=True)])
        chance = np.minimum(balanced(truth) * min(MOST_ROWS, 2 * seconds) / len(truth), 1)
        used = random.random(len(truth)) < chance
        rounds = int(np.clip(seconds**0.5 / 4, 8, 40))
        settings = {"objective": "multi:softprob", "num_class": classes, **BOOSTING}
        forest = grow(rows[used], truth[used], rounds, next(jobs), balanced(truth[used]), **settings)
        parts.forests[f"trees_{size}"] = forest
        if size == NETWORK_S:
            layers = network.fit(rows, truth, classes, int(min(50 + seconds**0.8, 5000)), next(jobs))
            parts.arrays.update({f"network_{number}": layer for number, layer in enumerate(layers)})
    parts.arrays.update(_usual(rows, truth, classes))
    return parts


def evidence(parts: Parts, described: Floats) -> tuple[Floats, Floats]:
    """The members' vote for each activity at each second, as log-odds; and the longest subwindows."""
    votes = []
    for size in TREES_S:
        rows = subwindows(described, size)
        votes.append(parts.forests[f"trees_{size}"].margins(rows.T).T * (TREES_SHARE / len(TREES_S)))
        if size == NETWORK_S:
            layers = [parts.arrays[f"network_{number}"] for number in range(network.LAYERS)]
            votes.append(network.margins(layers, rows) * (1 - TREES_SHARE))
    return np.sum(votes, axis=0), rows


def strangeness(parts: Parts, rows: Floats, activity: NDArray[np.intp]) -> Floats:
    """How much further each subwindow lies from its activity's centre than is usual in training, as a log ratio."""
    return np.asarray(_distance(parts.arrays["usual"], rows, activity) - parts.arrays["usual_distance"][activity])


def _distance(usual: Floats, rows: Floats, activity: NDArray[np.integer]) -> Floats:
    away = rows - usual[0, activity]
    away *= usual[1, activity]
    return np.asarray(np.log(np.einsum("tf,tf->t", away, away) + np.float32(1)))


def _usual(rows: Floats, truth: Truth, classes: int) -> dict[str, Floats]:
    usual, distance = np.zeros((2, classes, rows.shape[1]), np.float32), np.zeros(classes, np.float32)
    least_spread = rows.std(axis=0) / 10 + 0.001
    for activity in np.unique(truth):
        own = rows[truth == activity]
        usual[:, activity] = own.mean(axis=0), 1 / (own.std(axis=0) + least_spread)
        distance[activity] = _distance(usual, own, truth[truth == activity]).mean()
    return {"usual": usual, "usual_distance": distance}
