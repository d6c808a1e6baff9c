"""The default recipe's members, which each judge the subwindows of one size: two forests and a network."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from core.kernels import Floats
from recognition.default import network
from recognition.default.network import NeuralNetwork
from recognition.default.subwindows import COLUMNS, subwindows, subwindows_by_size
from recognition.learning.examples import UNLABELLED, Truth, balanced_weights
from recognition.learning.forest import Forest, grow
from recognition.learning.progress import Stage
from recognition.learning.recipe import Parameters, Shapes

SUBWINDOWS_S = (1, 2, 4)
TREES_S = (1, 4)
NETWORK_S = 2
TREES_SHARE = 0.3  # of the vote
MOST_ROWS = 24_000  # for one forest
MOST_STEPS = 5000  # for the network, before STEPS_FACTOR
STEPS_FACTOR = (1, 2)  # for a small dataset and a large one, whose labels have more to teach
BOOSTING = {"eta": 0.35, "subsample": 0.4, "colsample_bynode": 0.15, "min_child_weight": 2, "reg_lambda": 10}


class Described(NamedTuple):
    """An example, with the features of each second in place of its signal."""

    person: str | None
    features: Floats  # (seconds, len(movement.NAMES))
    truth: Truth
    recorded: bool  # false for an augmented copy


class TrainingSet(NamedTuple):
    """What members learn from. `truth` and `weights` have an item for each second of `features`, end to end."""

    features: list[Floats]
    truth: Truth
    weights: NDArray[np.float64]  # they add up to 1, and are 0 where there is no label
    recorded_s: int  # labelled seconds that are not copies, which set how long the members learn

    @classmethod
    def of(cls, examples: list[Described]) -> "TrainingSet":
        """With weights under which each activity counts alike."""
        truth = np.concatenate([example.truth for example in examples])
        weights = np.zeros(len(truth))
        weights[truth != UNLABELLED] = balanced_weights(truth[truth != UNLABELLED])
        recorded_s = sum(int((example.truth != UNLABELLED).sum()) for example in examples if example.recorded)
        return cls([example.features for example in examples], truth, weights / weights.sum(), recorded_s)

    def rows(self, size: int, wanted: NDArray[np.bool_] | None = None) -> Floats:
        """The subwindows of this size around the wanted seconds, or around all."""
        wanted = np.ones(len(self.truth), np.bool_) if wanted is None else wanted
        # Filled in place, as it may be a large share of memory.
        rows = np.empty((wanted.sum(), len(COLUMNS)), np.float32)
        second = row = 0
        for features in self.features:
            own = subwindows(features, size)[wanted[second : second + len(features)]]
            rows[row : row + len(own)] = own
            second += len(features)
            row += len(own)
        return rows

    def network_steps(self) -> int:
        return int(min(50 + self.recorded_s**0.8, MOST_STEPS))


def shapes(classes: int) -> Shapes:
    return {f"trees_{size}": (classes, len(COLUMNS)) for size in TREES_S} | network.shapes(len(COLUMNS), classes)


def fit_network(data: TrainingSet, classes: int, stage: Stage) -> network.Trainer:
    labelled = data.weights > 0
    rows = data.rows(NETWORK_S, labelled)
    trainer = network.Trainer(rows, classes, data.recorded_s)
    steps = int(data.network_steps() * np.interp(data.recorded_s, network.SMALL_AND_LARGE_S, STEPS_FACTOR))
    trainer.train(rows, data.truth[labelled], data.weights[labelled], steps, stage)
    return trainer


def fit_forests(data: TrainingSet, classes: int, stage: Stage) -> dict[str, Forest]:
    """Each forest learns from its own random sample of the seconds."""
    random = np.random.default_rng(0)
    chance = np.minimum(data.weights * min(MOST_ROWS, 2 * data.recorded_s), 1)
    rounds = int(np.clip(data.recorded_s**0.5 / 4, 8, 40))
    settings = {"objective": "multi:softprob", "num_class": classes, **BOOSTING}
    forests = {}
    for size, step in zip(TREES_S, stage.split(len(TREES_S)), strict=True):
        sampled = random.random(len(chance)) < chance
        truth = data.truth[sampled]
        weights = balanced_weights(truth)
        forests[f"trees_{size}"] = grow(data.rows(size, sampled), truth, rounds, step, weights, **settings)
    return forests


def vote(parameters: Parameters, described: Floats) -> tuple[Floats, Floats]:
    """The members' joint log-odds of each activity, (seconds, classes), and the longest subwindows that they saw."""
    # A model of file format 1 has a forest for every size.
    forests = {size: forest for size in SUBWINDOWS_S if (forest := parameters.forests.get(f"trees_{size}"))}
    rows_by_size = subwindows_by_size(described, SUBWINDOWS_S)
    votes = []
    for size, rows in rows_by_size.items():
        if size in forests:
            votes.append(forests[size].margins(rows.T).T * (TREES_SHARE / len(forests)))
        if size == NETWORK_S:
            votes.append(NeuralNetwork.from_arrays(parameters.arrays).logits(rows) * (1 - TREES_SHARE))
    return np.sum(votes, axis=0), rows_by_size[max(SUBWINDOWS_S)]
