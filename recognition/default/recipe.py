"""The default recipe. Members say what is being done, and a change detector says when it changes."""

from collections.abc import Callable
from functools import partial

import numpy as np

from core.kernels import Floats
from recognition.default import changes, members, novelty
from recognition.default.augmentation import spliced
from recognition.default.changes import HeldOutVotes
from recognition.default.decoding import decode
from recognition.default.members import Described, TrainingSet
from recognition.default.movement import describe
from recognition.default.network import Layers, Network
from recognition.default.self_training import Unlabelled, self_train
from recognition.default.subwindows import subwindows
from recognition.learning.examples import Example, seconds_of_each
from recognition.learning.folds import Folds
from recognition.learning.forest import Forest
from recognition.learning.progress import Stage
from recognition.learning.recipe import Fitted, Parameters, Predictions, Shapes

# Spliced copies bring a small dataset nearer to this size.
WANTED_S = 130_000
MOST_COPIES = 7
USUAL_NOVELTY = 0.2  # new people are this much more novel than those in training, at no cost
MOST_NOVELTY = 2
VERSION_1_NAMES = {
    **{f"network_{number}": name for number, name in enumerate(("scaler", *Layers._fields))},
    "usual": "activity_scalers",
    "usual_distance": "usual_distances",
    "temper": "smoothing",
}

Voter = Callable[[Floats], Floats]  # from the features of each second to its votes


def shapes(classes: int) -> Shapes:
    return (
        members.shapes(classes) | novelty.shapes(classes) | {"trees_change": (1, changes.CONTRASTS), "smoothing": (2,)}
    )


def from_version_1(arrays: dict[str, Floats]) -> dict[str, Floats]:
    """The arrays of a model file of format version 1, as today's code needs them to give the same answers."""
    return {VERSION_1_NAMES.get(name, name): array for name, array in arrays.items()}


def predict(parameters: Parameters, xyz: Floats, start: int) -> Predictions:
    described = describe(xyz)
    votes, rows = members.vote(parameters, described)
    change = changes.chance_of_change(parameters.forests["trees_change"], changes.contrasts(described, votes))
    decoded = decode(votes, change, parameters.arrays["smoothing"])
    novel = decoded.mean_nearby(novelty.novelty(parameters.arrays, rows, decoded.activity).clip(max=MOST_NOVELTY))
    familiarity = np.exp(-np.maximum(novel - USUAL_NOVELTY, 0))
    return Predictions(decoded.activity, decoded.certainty * familiarity)


def fit(folds: Folds[Example], unlabelled: list[Example], classes: int, stage: Stage) -> Fitted:
    """Every step is taken once for each of the folds' turns, so each list here has an item for each turn."""
    random = np.random.default_rng(0)
    labelled_s = int(seconds_of_each(folds.labelled(None), classes).sum())
    copies = int(np.clip(WANTED_S // labelled_s, 1, MOST_COPIES))
    described = folds.map(lambda examples: _describe_with_copies(examples, copies, random, stage))
    turns = folds.turns()
    labelled = [TrainingSet.of(described.labelled(turn)) for turn in turns]
    ends = (0.05, 0.1, 0.5, 0.9) if unlabelled else (0.25, 0.25, 0.25, 0.75)  # of the steps below, in the progress
    networks_stage, teachers_stage, self_training_stage, forests_stage, changes_stage = map(
        stage.between, (0, *ends), (*ends, 1)
    )

    trainers = [
        members.fit_network(data, classes, step)
        for data, step in zip(labelled, networks_stage.split(len(turns)), strict=True)
    ]
    taught = list(labelled)
    if unlabelled:
        detectors, _ = _fit_changes(
            described, [partial(_network_votes, each.network) for each in trainers], teachers_stage
        )
        varied = [Unlabelled.of(example, random) for example in unlabelled]
        for number, step in enumerate(self_training_stage.split(len(turns))):
            if allowed := folds.not_held_out(varied, turns[number]):
                taught[number] = self_train(trainers[number], detectors[number], labelled[number], allowed, step)

    fitted = []
    for number, step in enumerate(forests_stage.split(len(turns))):
        data = labelled[number]
        known = data.weights > 0
        arrays = trainers[number].network.arrays() | novelty.fit(data.rows(4, known), data.truth[known], classes)
        fitted.append(Parameters(members.fit_forests(taught[number], classes, step), arrays))
    detectors, smoothing = _fit_changes(described, [partial(_joint_votes, each) for each in fitted], changes_stage)
    for parameters, detector in zip(fitted, detectors, strict=True):
        parameters.forests["trees_change"] = detector
        parameters.arrays["smoothing"] = smoothing
    return Fitted(final=fitted[-1], without_fold=fitted[:-1])


def _describe_with_copies(
    examples: list[Example], copies: int, random: np.random.Generator, stage: Stage
) -> list[Described]:
    described = [Described(each.person, describe(each.xyz), each.truth, recorded=True) for each in examples]
    for _ in range(copies):
        stage.report(0)
        described += [
            Described(copy.person, describe(copy.xyz), copy.truth, recorded=False) for copy in spliced(examples, random)
        ]
    return described


def _network_votes(network: Network, features: Floats) -> Floats:
    return network.logits(subwindows(features, members.NETWORK_S))


def _joint_votes(parameters: Parameters, features: Floats) -> Floats:
    votes, _ = members.vote(parameters, features)
    return votes


def _fit_changes(folds: Folds[Described], voters: list[Voter], stage: Stage) -> tuple[list[Forest], Floats]:
    """A change detector for each turn, and the smoothing that suits the held-out people.

    A detector must know how members err on new people, so it learns from their votes on the folds that they never saw.
    """
    voted: list[list[HeldOutVotes]] = []
    for fold, voter in zip(folds.held_out, voters, strict=False):
        voted.append([])
        for example in fold:
            stage.report(0)
            votes = voter(example.features)
            voted[-1].append(HeldOutVotes(votes, changes.contrasts(example.features, votes), example.truth))
    detectors = [
        changes.fit_detector([each for number, fold in enumerate(voted) if number != turn for each in fold], step)
        for turn, step in zip(folds.turns(), stage.split(len(voters)), strict=True)
    ]
    recorded = [
        (votes, detectors[number])
        for number, fold in enumerate(folds.held_out)
        for example, votes in zip(fold, voted[number], strict=True)
        if example.recorded
    ]
    return detectors, changes.choose_smoothing(recorded)
