"""Learning from unlabelled time: the network labels it, and learns from the labels that it is surest of.

This is self-training with a noisy student (Xie et al., 2020). Two things make the labels better than the network that
gives them. They are smoothed over whole bouts, so a bout's clear seconds name its unclear ones. And they are given to
the signal as recorded, but learned from varied copies too.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from core.kernels import Floats
from recognition.default import changes
from recognition.default.augmentation import Variety, varied_in_order
from recognition.default.decoding import decode
from recognition.default.members import NETWORK_S, TrainingSet
from recognition.default.movement import describe
from recognition.default.network import NeuralNetwork, Trainer
from recognition.default.subwindows import subwindows
from recognition.learning.examples import UNLABELLED, Example
from recognition.learning.forest import Forest
from recognition.learning.progress import Stage

COPIES = 2
KEPT_SHARES = np.linspace(0.6, 0.95, 10)  # in each round, of each person's seconds of each activity
MOST_ROUND_STEPS = 120
LEAST_LABELLED_SHARE = 0.2  # of each batch
FULL_SAY_S = 20  # a person with less of an activity counts for that much less
SMOOTHING = np.array([0.25, 0.7], np.float32)


class Unlabelled(NamedTuple):
    """The features of an unlabelled example, as recorded and in varied copies."""

    person: str | None
    recorded: Floats
    copies: list[Floats]
    source: NDArray[np.intp]  # for each second of `recorded` and `copies`, end to end: the recorded one that it shows
    usable: NDArray[np.bool_]  # which recorded seconds may be learned from

    @classmethod
    def of(cls, example: Example, variety: Variety) -> "Unlabelled":
        seconds = len(example.truth)
        copies, sources = zip(*(varied_in_order(example.xyz, variety) for _ in range(COPIES)), strict=True)
        source = np.concatenate([np.arange(seconds), *sources])
        return cls(example.person, describe(example.xyz), list(map(describe, copies)), source, np.ones(seconds, bool))


class Teacher:
    """Labels the recorded seconds of unlabelled examples, end to end, with a network as it stands at the time."""

    def __init__(self, network: NeuralNetwork, detector: Forest, unlabelled: list[Unlabelled]) -> None:
        self.network = network
        self.rows = [subwindows(each.recorded, NETWORK_S) for each in unlabelled]
        self.change = np.concatenate(
            [
                changes.chance_of_change(detector, changes.contrasts(each.recorded, network.logits(rows)))
                for each, rows in zip(unlabelled, self.rows, strict=True)
            ]
        )
        lengths = list(map(len, self.rows))
        self.starts = np.cumsum(lengths) - lengths
        self.change[self.starts] = 1

    def label(self) -> tuple[NDArray[np.intp], Floats]:
        """Each second's likeliest activity, and the certainty of it."""
        decoded = decode(np.concatenate(list(map(self.network.logits, self.rows))), self.change, SMOOTHING)
        return decoded.activity, decoded.certainty


def self_train(
    trainer: Trainer, detector: Forest, labelled: TrainingSet, unlabelled: list[Unlabelled], stage: Stage
) -> TrainingSet:
    """Train the network further. Gives the labelled data together with the last round's pseudo-labels."""
    teacher = Teacher(trainer.network, detector, unlabelled)
    people = list(dict.fromkeys(each.person for each in unlabelled))
    usable = np.concatenate([each.usable for each in unlabelled])
    person = np.concatenate([np.full(len(each.recorded), people.index(each.person)) for each in unlabelled])
    source = np.concatenate([start + each.source for start, each in zip(teacher.starts, unlabelled, strict=True)])

    recorded_s = labelled.recorded_s + int(usable.sum())
    labelled_share = max(labelled.recorded_s / recorded_s, LEAST_LABELLED_SHARE)
    data = TrainingSet(
        features=labelled.features + [features for each in unlabelled for features in (each.recorded, *each.copies)],
        truth=np.concatenate([labelled.truth, np.full(len(source), UNLABELLED, np.int16)]),
        weights=np.concatenate([labelled_share * labelled.weights, np.zeros(len(source))]),
        recorded_s=recorded_s,
    )
    pseudo_labelled = slice(len(labelled.truth), None)
    rows = data.rows(NETWORK_S)
    round_steps = min(data.network_steps() // len(KEPT_SHARES), MOST_ROUND_STEPS)
    steps_of_rounds = [round_steps] * (len(KEPT_SHARES) - 1) + [data.network_steps() // 2]

    for kept_share, steps, step in zip(KEPT_SHARES, steps_of_rounds, stage.split(len(KEPT_SHARES)), strict=True):
        activity, certainty = teacher.label()
        weights = np.zeros(len(usable))
        weights[usable] = pseudo_label_weights(activity[usable], certainty[usable], person[usable], kept_share)
        weights = weights[source]
        data.truth[pseudo_labelled] = activity[source]
        data.weights[pseudo_labelled] = (1 - labelled_share) * weights / weights.sum()
        trainer.train(rows, data.truth, data.weights, steps, step)
    return data


def pseudo_label_weights(
    activity: NDArray[np.intp], certainty: Floats, person: NDArray[np.intp], kept_share: float
) -> NDArray[np.float64]:
    """A weight for each second, which is 0 unless it is among the surest of its person's seconds of its activity.

    Activities count alike, and so do the people within each. Choosing among all people at once would teach only those
    who move like the labelled ones. Nothing assumes that people do each activity equally often.
    """
    weights = np.zeros(len(activity))
    for code in np.unique(activity):
        seconds = np.flatnonzero(activity == code)
        for number in np.unique(person[seconds]):
            own = seconds[person[seconds] == number]
            surest = own[certainty[own] >= np.quantile(certainty[own], 1 - kept_share)]
            weights[surest] = 1 / max(len(surest), FULL_SAY_S)
        weights[seconds] /= max(weights[seconds].sum(), 1)
    return weights
