"""Screening unlabelled time for movement that is none of the labelled activities, so that it is never learned as one.

A discriminator learns to tell unlabelled seconds from labelled ones. A second is foreign if that is easier for it than
for nine in ten seconds of the same activity from labelled people whom the discriminator never saw. This is
semi-supervised novelty detection (Blanchard, Lee and Scott, 2010). It needs many labelled people: among a few, a new
person looks as foreign as a new activity.
"""

from collections import defaultdict

import numpy as np
from numpy.typing import NDArray

from core.kernels import Floats
from recognition.default.members import NETWORK_S, Described, TrainingSet
from recognition.default.network import NeuralNetwork, Trainer
from recognition.default.subwindows import pool, subwindows
from recognition.learning.examples import UNLABELLED, balanced_weights
from recognition.learning.folds import Folds
from recognition.learning.progress import Stage

FEWEST_PEOPLE = 8
NATIVE_SHARE = 0.9
STEPS = 400
NEARBY = 0.8  # the weight of each further second, in a second's score


def native_seconds(
    folds: Folds[Described], unlabelled: list[Described], classes: int, stage: Stage
) -> list[NDArray[np.bool_]]:
    """For each unlabelled example, which seconds are not foreign. Its `truth` must hold the likeliest activities."""
    native = [np.ones(len(example.truth), np.bool_) for example in unlabelled]
    count = len(folds.held_out)
    people = list(dict.fromkeys(example.person for example in unlabelled))
    # Unlabelled people are held out in turn as well, or else their pieces.
    if len(people) >= count:
        fold_of = [people.index(example.person) % count for example in unlabelled]
    else:
        fold_of = [number % count for number in range(len(unlabelled))]
    for turn, step in enumerate(stage.split(count)):
        others = [example for example, fold in zip(unlabelled, fold_of, strict=True) if fold != turn]
        if not others:
            continue
        discriminator = _fit_discriminator([each for each in folds.labelled(turn) if each.recorded], others, step)
        limits = _limits(discriminator, [each for each in folds.held_out[turn] if each.recorded], classes)
        for number, example in enumerate(unlabelled):
            if fold_of[number] == turn:
                native[number] = _foreignness(discriminator, example) <= limits[example.truth]
    _drop_the_few_that_pass(native, unlabelled, classes)
    return native


def _drop_the_few_that_pass(native: list[NDArray[np.bool_]], unlabelled: list[Described], classes: int) -> None:
    """Where most of what a person seems to do as one activity is foreign, the rest probably is too."""
    passed: defaultdict[str | None, NDArray[np.int64]] = defaultdict(lambda: np.zeros(classes, np.int64))
    failed: defaultdict[str | None, NDArray[np.int64]] = defaultdict(lambda: np.zeros(classes, np.int64))
    for own, example in zip(native, unlabelled, strict=True):
        passed[example.person] += np.bincount(example.truth[own], minlength=classes)
        failed[example.person] += np.bincount(example.truth[~own], minlength=classes)
    for own, example in zip(native, unlabelled, strict=True):
        own &= (passed[example.person] > failed[example.person])[example.truth]


def _fit_discriminator(labelled: list[Described], unlabelled: list[Described], stage: Stage) -> NeuralNetwork:
    known = TrainingSet.of(labelled)
    known_rows = known.rows(NETWORK_S, known.truth != UNLABELLED)
    rows = np.concatenate([known_rows, TrainingSet.of(unlabelled).rows(NETWORK_S)])
    is_unlabelled = (np.arange(len(rows)) >= len(known_rows)).astype(np.int16)
    trainer = Trainer(rows, classes=2)
    trainer.train(rows, is_unlabelled, balanced_weights(is_unlabelled), STEPS, stage)
    return trainer.network


def _limits(discriminator: NeuralNetwork, held_out: list[Described], classes: int) -> Floats:
    """The most foreignness that each activity's seconds may have. One that nobody here showed has no limit."""
    scores = np.concatenate([_foreignness(discriminator, example) for example in held_out])
    truth = np.concatenate([example.truth for example in held_out])
    limits = np.full(classes, np.inf, np.float32)
    for activity in np.unique(truth[truth != UNLABELLED]):
        limits[activity] = np.quantile(scores[truth == activity], NATIVE_SHARE)
    return limits


def _foreignness(discriminator: NeuralNetwork, example: Described) -> Floats:
    """The log-odds that each second is unlabelled, smoothed."""
    logits = discriminator.logits(subwindows(example.features, NETWORK_S))
    return pool(np.diff(logits, axis=1), np.full(len(logits), NEARBY, np.float32))[:, 0]
