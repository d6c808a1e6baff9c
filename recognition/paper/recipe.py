"""The paper's recipe: a member for each subwindow of 1 to 10 s, and a majority vote on each 10 s segment."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from core.kernels import Floats
from recognition.learning.examples import Example, Truth, pure_subwindows
from recognition.learning.folds import Folds
from recognition.learning.forest import grow
from recognition.learning.progress import Stage
from recognition.learning.recipe import Fitted, Parameters, Predictions, Shapes
from recognition.paper.features import NAMES, paper_features
from recognition.signal.preprocessing import RATE

SEGMENT_S = 10
SUBWINDOWS_S = range(1, SEGMENT_S + 1)
MOST_ROWS = 12_000
BOOSTING = {"objective": "multi:softprob", "eta": 0.4}
PRIOR_VOTES = 0.01  # for each activity, so that a segment too short for any vote still has shares

Classifier = Callable[[Floats], NDArray[np.intp]]  # from (features, subwindows) to the activity of each subwindow


class TrainingRows(NamedTuple):
    rows: Floats  # (subwindows, features), standardised
    truth: Truth
    scaler: Floats  # (2, features): each feature's mean, and 1 / its standard deviation


def accepts(shapes: Shapes, classes: int) -> bool:
    trees: Shapes = {f"trees_{size}": (classes, len(NAMES)) for size in SUBWINDOWS_S}
    return shapes == trees | {f"standard_{size}": (2, len(NAMES)) for size in SUBWINDOWS_S}


def predict(parameters: Parameters, xyz: Floats, start: int) -> Predictions:
    def member(size: int) -> Classifier:
        forest = parameters.forests[f"trees_{size}"]
        scaler = parameters.arrays[f"standard_{size}"]
        return lambda table: forest.margins(standardise(table, scaler)).argmax(axis=0)

    shares = vote(xyz, start, {size: member(size) for size in SUBWINDOWS_S}, parameters.forests["trees_1"].outputs)
    return Predictions(shares.argmax(axis=1), shares.max(axis=1))


def fit(folds: Folds[Example], unlabelled: list[Example], classes: int, stage: Stage) -> Fitted:
    """As published, this learns nothing from unlabelled time."""
    steps = zip(folds.turns(), stage.split(len(folds.turns())), strict=True)
    *without_fold, final = (_fit_members(folds.labelled(turn), classes, step) for turn, step in steps)
    return Fitted(final, without_fold)


def _fit_members(examples: list[Example], classes: int, stage: Stage) -> Parameters:
    parameters = Parameters({}, {})
    for size, step in zip(SUBWINDOWS_S, stage.split(len(SUBWINDOWS_S)), strict=True):
        rows, truth, scaler = training_rows(examples, size)
        rounds = int(np.clip(len(rows) // 100, 15, 50))
        parameters.forests[f"trees_{size}"] = grow(rows, truth, rounds, step, None, num_class=classes, **BOOSTING)
        parameters.arrays[f"standard_{size}"] = scaler
    return parameters


def standardise(table: Floats, scaler: Floats) -> Floats:
    """Centre and scale a table of (features, subwindows)."""
    mean, scale = scaler[:, :, None]
    return np.asarray((table - mean) * scale)


def training_rows(examples: list[Example], size: int, most: int = MOST_ROWS) -> TrainingRows:
    """Up to about `most` subwindows of this size that each hold one activity, spread evenly over the examples."""
    starts = [pure_subwindows(example.truth, size) for example in examples]
    step = sum(map(len, starts)) // most + 1
    used = [(example, at[::step]) for example, at in zip(examples, starts, strict=True) if len(at)]
    activities = {code for example, at in used for code in example.truth[at].tolist()}
    if len(activities) < 2 and size > 1:  # bouts are too short, so the member learns from the longest there are
        return training_rows(examples, size - 1, most)
    table = np.hstack([paper_features(example.xyz, size)[:, at] for example, at in used])
    truth = np.concatenate([example.truth[at] for example, at in used])
    scaler = np.stack([table.mean(axis=1), 1 / (table.std(axis=1) + np.float32(1e-4))])
    return TrainingRows(standardise(table, scaler).T, truth, scaler)


def vote(xyz: Floats, start: int, members: Mapping[int, Classifier], classes: int) -> Floats:
    """Each second's shares of its segment's vote: (seconds, classes). Segments lie on the clock.

    A member, keyed by its size, votes for what most of its subwindows inside the segment say.
    """
    seconds = xyz.shape[1] // RATE
    segment = (start % SEGMENT_S + np.arange(seconds)) // SEGMENT_S
    votes = np.zeros((segment[-1] + 1, classes), np.float32)
    for size, classify in members.items():
        if size > seconds:
            continue
        said = classify(paper_features(xyz, size))
        starts_in = segment[: seconds - size + 1]
        ends_in = segment[size - 1 :]
        inside = starts_in == ends_in
        tally = np.zeros_like(votes)
        np.add.at(tally, (starts_in[inside], said[inside]), 1)
        votes[np.arange(len(votes)), tally.argmax(axis=1)] += tally.any(axis=1)
    votes += PRIOR_VOTES
    return np.asarray((votes / votes.sum(axis=1, keepdims=True))[segment])
