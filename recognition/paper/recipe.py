"""The paper's recipe: a member for each subwindow of 1 to 10 s, and a majority vote on each 10 s segment."""

from collections.abc import Callable, Mapping

import numpy as np
from numpy.typing import NDArray

from core.kernels import Floats
from recognition.learning.boosting import Job, grow
from recognition.learning.examples import Example, Truth, pure
from recognition.learning.folds import without
from recognition.learning.forest import Forest
from recognition.learning.parts import Guesses, Parts, Shapes
from recognition.paper.features import NAMES, paper_features
from recognition.signal.preprocessing import RATE

SEGMENT_S = 10
SUBWINDOWS_S = range(1, SEGMENT_S + 1)
MOST_ROWS = 12_000

Classifier = Callable[[Floats], NDArray[np.intp]]  # from a row per feature to the activity of each column


def shapes(classes: int) -> Shapes:
    trees: Shapes = {f"trees_{size}": (classes, len(NAMES)) for size in SUBWINDOWS_S}
    return trees | {f"standard_{size}": (2, len(NAMES)) for size in SUBWINDOWS_S}


def guess(parts: Parts, xyz: Floats, start: int) -> Guesses:
    def member(trees: Forest, standard: Floats) -> Classifier:
        return lambda table: trees.margins(standardise(table, standard)).argmax(axis=0)

    members = {size: member(parts.forests[f"trees_{size}"], parts.arrays[f"standard_{size}"]) for size in SUBWINDOWS_S}
    shares = vote(xyz, start, members, parts.forests["trees_1"].outputs)
    return Guesses(shares.argmax(axis=1), shares.max(axis=1))


def fit(folds: list[list[Example]], classes: int, job: Job) -> tuple[Parts, list[Parts]]:
    """The parts learned from all folds, and for each fold those learned without it."""
    count = len(folds) + 1
    *held_out, final = (fit_members(without(folds, out), classes, job.part(out, count)) for out in range(count))
    return final, held_out


def fit_members(examples: list[Example], classes: int, job: Job) -> Parts:
    parts, settings = Parts({}, {}), {"objective": "multi:softprob", "num_class": classes, "eta": 0.4}
    for size in SUBWINDOWS_S:
        rows, truth, parts.arrays[f"standard_{size}"] = standardised_rows(examples, size)
        rounds = int(np.clip(len(rows) // 100, 15, 50))
        parts.forests[f"trees_{size}"] = grow(rows, truth, rounds, job.part(size - 1, SEGMENT_S), **settings)
    return parts


def standardise(table: Floats, standard: Floats) -> Floats:
    return np.asarray((table - standard[0, :, None]) * standard[1, :, None])


def standardised_rows(examples: list[Example], size: int, most: int = MOST_ROWS) -> tuple[Floats, Truth, Floats]:
    """A member's training rows, their activities, and the centre and scale that standardised them."""
    starts = [pure(example.truth, size) for example in examples]
    step = sum(map(len, starts)) // most + 1
    used = [(example, at[::step]) for example, at in zip(examples, starts, strict=True) if len(at)]
    activities = {code for example, at in used for code in example.truth[at].tolist()}
    if len(activities) < 2 and size > 1:  # bouts are too short, so the member learns from the longest there are
        return standardised_rows(examples, size - 1, most)
    table = np.hstack([paper_features(example.xyz, size)[:, at] for example, at in used])
    standard = np.stack([table.mean(axis=1), 1 / (table.std(axis=1) + np.float32(1e-4))])
    return standardise(table, standard).T, np.concatenate([example.truth[at] for example, at in used]), standard


def vote(xyz: Floats, start: int, members: Mapping[int, Classifier], classes: int) -> Floats:
    """Each member votes for what most of its subwindows in a segment say. Gives each second its shares of the vote."""
    count = xyz.shape[1] // RATE
    segment = (start % SEGMENT_S + np.arange(count)) // SEGMENT_S
    votes = np.zeros((segment[-1] + 1, classes), np.float32)
    for size, classify in members.items():
        if size <= count:
            said, own = classify(paper_features(xyz, size)), segment[: count - size + 1]
            inside = own == segment[size - 1 :]
            tally = np.zeros_like(votes)
            np.add.at(tally, (own[inside], said[inside]), 1)
            votes[np.arange(len(votes)), tally.argmax(axis=1)] += tally.any(axis=1)
    votes += 0.01
    return np.asarray((votes / votes.sum(axis=1, keepdims=True))[segment])
