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
from recognition.default.augmentation import varied_in_order
from recognition.default.decoding import decode
from recognition.default.members import NETWORK_S, TrainingSet
from recognition.default.movement import describe
from recognition.default.network import Trainer
from recognition.default.subwindows import subwindows
from recognition.learning.examples import UNLABELLED, Example
from recognition.learning.forest import Forest
from recognition.learning.progress import Stage

COPIES = 2
KEPT_SHARES = np.linspace(0.6, 0.95, 10)  # in each round, of each person's seconds of each activity
MOST_ROUND_STEPS = 120
LEAST_LABELLED_SHARE = 0.2  # of each batch
SMOOTHING = np.array([0.25, 0.7], np.float32)


class Unlabelled(NamedTuple):
    """An unlabelled example as recorded, and then its varied copies."""

    person: str | None
    features: list[Floats]
    source: NDArray[np.intp]  # for each second of `features`, end to end: the recorded second that it shows

    @classmethod
    def of(cls, example: Example, random: np.random.Generator) -> "Unlabelled":
        recorded = example.xyz, np.arange(len(example.truth))
        signals, sources = zip(recorded, *(varied_in_order(example.xyz, random) for _ in range(COPIES)), strict=True)
        return cls(example.person, list(map(describe, signals)), np.concatenate(sources))


def self_train(
    trainer: Trainer, detector: Forest, labelled: TrainingSet, unlabelled: list[Unlabelled], stage: Stage
) -> TrainingSet:
    """Train the network further. Gives the labelled data together with the last round's pseudo-labels."""
    network = trainer.network  # training changes it in place
    recorded = [each.features[0] for each in unlabelled]
    recorded_rows = [subwindows(features, NETWORK_S) for features in recorded]
    change = [
        changes.chance_of_change(detector, changes.contrasts(features, network.logits(rows)))
        for features, rows in zip(recorded, recorded_rows, strict=True)
    ]
    # The next two run over the recorded seconds of all examples, end to end.
    lengths = list(map(len, recorded))
    people = list(dict.fromkeys(each.person for each in unlabelled))
    person = np.repeat([people.index(each.person) for each in unlabelled], lengths)
    starts = np.cumsum(lengths) - lengths
    source = np.concatenate([start + each.source for start, each in zip(starts, unlabelled, strict=True)])

    labelled_share = max(labelled.recorded_s / (labelled.recorded_s + len(person)), LEAST_LABELLED_SHARE)
    data = TrainingSet(
        features=labelled.features + [features for each in unlabelled for features in each.features],
        truth=np.concatenate([labelled.truth, np.full(len(source), UNLABELLED, np.int16)]),
        weights=np.concatenate([labelled_share * labelled.weights, np.zeros(len(source))]),
        recorded_s=labelled.recorded_s + len(person),
    )
    pseudo_labelled = slice(len(labelled.truth), None)
    rows = data.rows(NETWORK_S)
    round_steps = min(data.network_steps() // len(KEPT_SHARES), MOST_ROUND_STEPS)

    for kept_share, step in zip(KEPT_SHARES, stage.split(len(KEPT_SHARES)), strict=True):
        decoded = [
            decode(network.logits(own), chance, SMOOTHING) for own, chance in zip(recorded_rows, change, strict=True)
        ]
        activity = np.concatenate([each.activity for each in decoded])
        certainty = np.concatenate([each.certainty for each in decoded])
        weights = pseudo_label_weights(activity, certainty, person, kept_share)[source]
        data.truth[pseudo_labelled] = activity[source]
        data.weights[pseudo_labelled] = (1 - labelled_share) * weights / weights.sum()
        steps = data.network_steps() // 2 if kept_share == KEPT_SHARES[-1] else round_steps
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
            weights[surest] = 1 / len(surest)
        weights[seconds] /= weights[seconds].sum()
    return weights
