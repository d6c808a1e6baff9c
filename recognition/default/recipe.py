"""The default recipe. Members say what is being done, and a change detector says when it changes."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise, starmap

import numpy as np

from core.kernels import Floats
from recognition.default import changes, members, novelty, screening, version_1
from recognition.default.augmentation import Variety, spliced
from recognition.default.changes import HeldOutVotes
from recognition.default.decoding import Decoded, decode
from recognition.default.members import Described, TrainingSet
from recognition.default.movement import describe
from recognition.default.network import NeuralNetwork, Trainer
from recognition.default.novelty import Prototypes
from recognition.default.self_training import Teacher, Unlabelled, self_train
from recognition.default.subwindows import subwindows
from recognition.learning.examples import Example, seconds_of_each
from recognition.learning.folds import Folds
from recognition.learning.forest import Forest
from recognition.learning.progress import Stage
from recognition.learning.recipe import Fitted, Parameters, Predictions, Shapes

# Spliced copies bring a small dataset nearer to this size.
WANTED_S = 260_000
MOST_COPIES = 7
MOST_WITH_COPIES_S = 320_000  # bounds the memory of training
LEAST_UNLABELLED_SHARE = 0.1  # of the labelled time. Less could teach nothing

Voter = Callable[[Floats], Floats]  # from the features of each second to its votes


def accepts(shapes: Shapes, classes: int) -> bool:
    shared = members.shapes(classes) | {"trees_change": (1, changes.CONTRASTS), "smoothing": (2,)}
    novelties = (
        novelty.shapes(classes, corrected=False),
        novelty.shapes(classes, corrected=True),
        version_1.shapes(classes),
    )
    return any(shapes == shared | each for each in novelties)


def predict(parameters: Parameters, xyz: Floats, start: int) -> Predictions:
    decoded, rows = _decode(parameters, describe(xyz))
    if "prototypes" in parameters.arrays:
        familiarity = Prototypes.from_arrays(parameters.arrays).familiarity(rows, decoded)
    else:
        familiarity = version_1.familiarity(parameters.arrays, rows, decoded)
    return Predictions(decoded.activity, decoded.certainty * familiarity)


def _decode(parameters: Parameters, described: Floats) -> tuple[Decoded, Floats]:
    """The answer for each second, and its longest subwindow."""
    votes, rows = members.vote(parameters, described)
    change = changes.chance_of_change(parameters.forests["trees_change"], changes.contrasts(described, votes))
    return decode(votes, change, parameters.arrays["smoothing"]), rows


def fit(folds: Folds[Example], unlabelled: list[Example], classes: int, stage: Stage) -> Fitted:
    """Every step is taken once for each of the folds' turns, so each list here has an item for each turn."""
    turns = folds.turns()
    # Where each step begins and ends, as a fraction of the work.
    edges = (0, 0.05, 0.55, 0.9, 1) if unlabelled else (0, 0.3, 0.3, 0.75, 1)
    networks_stage, self_training_stage, forests_stage, changes_stage = starmap(stage.between, pairwise(edges))

    variety = Variety.suiting(folds)
    labelled_s = int(seconds_of_each(folds.labelled(None), classes).sum())
    room_s = min(WANTED_S, MOST_WITH_COPIES_S - labelled_s)
    copies = int(np.clip(room_s // labelled_s, 1, MOST_COPIES))
    described = folds.map(lambda examples: _describe_with_copies(examples, copies, variety, stage))
    labelled = [TrainingSet.of(described.labelled(turn)) for turn in turns]

    trainers = [
        members.fit_network(data, classes, step)
        for data, step in zip(labelled, networks_stage.split(len(turns)), strict=True)
    ]
    taught = labelled
    if unlabelled:
        varied = [Unlabelled.of(example, variety) for example in unlabelled]
        taught = _learn_from_unlabelled(trainers, labelled, varied, described, classes, self_training_stage)

    fitted = []
    for turn, data, trainer, step in zip(turns, taught, trainers, forests_stage.split(len(turns)), strict=True):
        forests = members.fit_forests(data, classes, step)
        # Only the final model has prototypes of corrections. In held-out turns they would tighten the tolerance and
        # the threshold, which would make other workers unsure again.
        corrections = described.corrections if turn is None else []
        prototypes = novelty.fit(described.labels(turn), corrections, classes)
        fitted.append(Parameters(forests, trainer.network.arrays() | prototypes._asdict()))

    detectors, smoothing = _fit_changes(described, [partial(_joint_votes, each) for each in fitted], changes_stage)
    for parameters, detector in zip(fitted, detectors, strict=True):
        parameters.forests["trees_change"] = detector
        parameters.arrays["smoothing"] = smoothing

    tolerance = _fit_tolerance(described, fitted, classes)
    for parameters in fitted:
        parameters.arrays.update(tolerance)
    return Fitted(final=fitted[-1], without_fold=fitted[:-1])


def _describe_with_copies(examples: list[Example], copies: int, variety: Variety, stage: Stage) -> list[Described]:
    """The features of the examples, and then of this many spliced copies of them."""
    described = [Described(each.person, describe(each.xyz), each.truth, recorded=True) for each in examples]
    for _ in range(copies):
        stage.report(0)
        described += [
            Described(copy.person, describe(copy.xyz), copy.truth, recorded=False)
            for copy in spliced(examples, variety)
        ]
    return described


def _learn_from_unlabelled(
    trainers: list[Trainer],
    labelled: list[TrainingSet],
    unlabelled: list[Unlabelled],
    folds: Folds[Described],
    classes: int,
    stage: Stage,
) -> list[TrainingSet]:
    """Self-train each turn's network. Gives each turn's labelled data with its pseudo-labels added.

    Turns share no pseudo-labels, which would carry the held-out people's labels into the fit that is scored on them.
    """
    voters = [partial(_network_votes, trainer.network) for trainer in trainers]
    detectors, _ = _fit_changes(folds, voters, stage.between(0, 0.1))
    if folds.people >= screening.FEWEST_PEOPLE:
        teacher = Teacher(trainers[-1].network, detectors[-1], unlabelled)
        unlabelled = _screened(unlabelled, teacher, folds, classes, stage.between(0.1, 0.2))
    taught = []
    steps = stage.between(0.2, 1).split(len(trainers))
    for turn, trainer, detector, data, step in zip(folds.turns(), trainers, detectors, labelled, steps, strict=True):
        allowed = folds.not_held_out(unlabelled, turn)
        worth_it = sum(each.usable.sum() for each in allowed) >= LEAST_UNLABELLED_SHARE * data.recorded_s
        taught.append(self_train(trainer, detector, data, allowed, step) if worth_it else data)
    return taught


def _screened(
    unlabelled: list[Unlabelled], teacher: Teacher, folds: Folds[Described], classes: int, stage: Stage
) -> list[Unlabelled]:
    """The examples that have any seconds which are not foreign, with only those usable."""
    activity, _ = teacher.label()
    guessed = [
        Described(each.person, each.recorded, own.astype(np.int16), recorded=True)
        for each, own in zip(unlabelled, np.split(activity, teacher.starts[1:]), strict=True)
    ]
    native = screening.native_seconds(folds, guessed, classes, stage)
    return [each._replace(usable=own) for each, own in zip(unlabelled, native, strict=True) if own.any()]


def _fit_tolerance(folds: Folds[Described], fitted: list[Parameters], classes: int) -> dict[str, Floats]:
    """How much novelty to allow, from how novel the held-out people's work was."""
    novelties = []
    activities = []
    for fold, parameters in zip(folds.held_out, fitted, strict=False):
        for example in (each for each in fold if each.recorded):
            decoded, rows = _decode(parameters, example.features)
            right = decoded.activity == example.truth
            novelties.append(Prototypes.from_arrays(parameters.arrays).novelty(rows, decoded)[right])
            activities.append(decoded.activity[right])
    return novelty.tolerance(np.concatenate(novelties), np.concatenate(activities), folds, classes)


def _network_votes(network: NeuralNetwork, features: Floats) -> Floats:
    return network.logits(subwindows(features, members.NETWORK_S))


def _joint_votes(parameters: Parameters, features: Floats) -> Floats:
    votes, _ = members.vote(parameters, features)
    return votes


def _fit_changes(folds: Folds[Described], voters: Sequence[Voter], stage: Stage) -> tuple[list[Forest], Floats]:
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
    return detectors, changes.choose_smoothing(recorded, new_people=not folds.flattering)
