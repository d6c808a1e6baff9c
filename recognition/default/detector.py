"""The change detector, and the pass that weighs its word against the members' votes."""

from typing import NamedTuple

import numpy as np

from core.kernels import Floats, kernel
from recognition.default.network import softmax
from recognition.learning.boosting import Job, balanced, grow
from recognition.learning.examples import UNLABELLED, Truth
from recognition.learning.forest import Forest

BOOSTING = {"eta": 0.2, "subsample": 0.5, "colsample_bynode": 0.3, "min_child_weight": 3, "reg_lambda": 10}
# A temper is a weight for the votes (neighbouring seconds share their evidence, so each counts for less than it
# claims), and a power for the chance of a change. They run from those that suit long bouts to those for short ones.
TEMPERS = np.array([(0.18, 1), (0.28, 0.9), (0.35, 0.7), (0.5, 0.55)], np.float32)


class Trial(NamedTuple):
    """What members made of a stretch that they had not seen."""

    evidence: Floats
    contrasts: Floats
    truth: Truth


def chance_of_change(trees: Forest, contrasts: Floats) -> Floats:
    return np.asarray(1 / (1 + np.exp(-trees.margins(contrasts.T)[0].clip(-14, 5))))


def settle(evidence: Floats, change: Floats, temper: Floats) -> Floats:
    weight, power = temper.clip(0.01, 1)
    return forward_backward(softmax(evidence * weight).clip(1e-12), change**power)


def fit(trials: list[Trial], job: Job) -> Forest:
    rows, changed, weights = map(np.concatenate, zip(*map(_rows, trials), strict=True))
    rounds = int(np.clip(len(rows) // 150, 40, 200))
    return grow(rows, changed, rounds, job, weights, objective="binary:logistic", **BOOSTING)


def _rows(trial: Trial) -> tuple[Floats, Truth, Floats]:
    """Every second beside a change, and a quarter of the steady ones at four times the weight."""
    changed = np.diff(trial.truth, prepend=trial.truth[0]) != 0
    near = np.convolve(changed, [1, 1, 1])[1:-1] > 0
    used = changed | (trial.truth != UNLABELLED) & (near | (np.arange(len(near)) % 4 == 0))
    return trial.contrasts[used], changed[used].astype(np.int16), np.where(near, 1, 4)[used].astype(np.float32)


def choose_temper(trials: list[tuple[Trial, Forest]]) -> Floats:
    """The one under which most is right, with each activity counting alike. A tie goes to the shorter bouts."""
    truth = np.concatenate([trial.truth for trial, _ in trials])
    known = truth != UNLABELLED
    heard = [(trial.evidence, chance_of_change(trees, trial.contrasts)) for trial, trees in trials]

    def merit(temper: Floats) -> float:
        said = np.concatenate([settle(evidence, change, temper).argmax(axis=1) for evidence, change in heard])
        return float(balanced(truth[known]) @ (said == truth)[known])

    return np.array(max(TEMPERS[::-1], key=merit))


@kernel
def forward_backward(likelihood: Floats, change: Floats) -> Floats:
    """The chance of each activity at each second, given all seconds and the chance of a change at each."""
    count, classes = likelihood.shape
    chances, carried = np.empty((count, classes), np.float32), np.empty(classes, np.float32)
    for backwards in range(2):
        for c in range(classes):
            carried[c] = 1
        for step in range(count):
            t = count - 1 - step if backwards else step
            total = here = np.float32(0)
            for c in range(classes):
                chances[t, c] = carried[c] * (chances[t, c] if backwards else likelihood[t, c])
                carried[c] *= likelihood[t, c]
                total, here = total + carried[c], here + chances[t, c]
            switch = change[t if backwards else min(t + 1, count - 1)]
            for c in range(classes):
                chances[t, c] /= here
                carried[c] = carried[c] / total * (1 - switch) + switch / classes
    return chances
