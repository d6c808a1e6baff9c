"""The default recipe. Members say what is being done, and a change detector says when it changes."""

from typing import NamedTuple

import numpy as np

from core.kernels import Floats
from recognition.default import detector, members
from recognition.default.changes import CONTRASTS, contrasts
from recognition.default.movement import describe
from recognition.default.network import softmax
from recognition.default.splicing import spliced
from recognition.default.subwindows import pool
from recognition.learning.boosting import Job
from recognition.learning.examples import UNLABELLED, Example, Truth
from recognition.learning.folds import without
from recognition.learning.parts import Guesses, Parts, Shapes

WANTED_S, MOST_COPIES = 130_000, 7  # spliced copies bring a small dataset nearer to this size
NEARBY = 0.95  # the weight of each further second, when judging confidence
USUAL_STRANGENESS = 0.2  # new people are this much stranger than those in training, at no cost


class Lesson(NamedTuple):
    described: Floats
    truth: Truth
    real: bool


def shapes(classes: int) -> Shapes:
    return members.shapes(classes) | {"trees_change": (1, CONTRASTS), "temper": (2,)}


def guess(parts: Parts, xyz: Floats, start: int) -> Guesses:
    described = describe(xyz)
    evidence, rows = members.evidence(parts, described)
    change = detector.chance_of_change(parts.forests["trees_change"], contrasts(described, evidence))
    chances = detector.settle(evidence, change, parts.arrays["temper"])
    best = chances.argmax(axis=1)
    # Many weak votes add up to a near certainty. So ask too how clear they are nearby in the bout, and how familiar.
    keep = np.where(np.diff(best, prepend=-1), np.float32(0), NEARBY * (1 - change))
    by_second = softmax(evidence)[np.arange(len(best)), best], members.strangeness(parts, rows, best).clip(max=2)
    clear, strange = pool(np.column_stack(by_second), keep).T
    familiar = np.exp(-np.maximum(strange - USUAL_STRANGENESS, 0))
    return Guesses(best, np.sqrt(chances.max(axis=1)) * clear * familiar)


def fit(folds: list[list[Example]], classes: int, job: Job) -> tuple[Parts, list[Parts]]:
    """The parts learned from all folds, and for each fold those learned without it.

    The detector must know how members err on new people, so it learns from their votes on the folds held out.
    """
    lessons, count = _lessons(folds, job), len(folds) + 1
    fitted = [_fit_members(without(lessons, out), classes, job.part(out, count + 1)) for out in range(count)]
    job = job.part(count, count + 1)
    trials = [[_trial(lesson, fitted[out], job) for lesson in fold] for out, fold in enumerate(lessons)]
    detectors = [detector.fit(without(trials, out), job.part(out, count)) for out in range(count)]
    real = [(trial, detectors[out]) for out, fold in enumerate(folds) for trial in trials[out][: len(fold)]]
    temper = detector.choose_temper(real)
    for parts, trees in zip(fitted, detectors, strict=True):
        parts.forests["trees_change"], parts.arrays["temper"] = trees, temper
    return fitted[-1], fitted[:-1]


def _lessons(folds: list[list[Example]], job: Job) -> list[list[Lesson]]:
    """For each fold, its real examples and then their spliced copies."""
    seconds = sum(int((example.truth != UNLABELLED).sum()) for fold in folds for example in fold)
    copies, random = int(np.clip(WANTED_S // seconds, 1, MOST_COPIES)), np.random.default_rng(0)
    lessons = [[Lesson(describe(example.xyz), example.truth, True) for example in fold] for fold in folds]
    for fold, own in zip(folds, lessons, strict=True):
        for _ in range(copies):
            job.report(0)
            own += [Lesson(describe(copy.xyz), copy.truth, False) for copy in spliced(fold, random)]
    return lessons


def _fit_members(lessons: list[Lesson], classes: int, job: Job) -> Parts:
    seconds = sum(int((lesson.truth != UNLABELLED).sum()) for lesson in lessons if lesson.real)
    return members.fit([each.described for each in lessons], [each.truth for each in lessons], classes, seconds, job)


def _trial(lesson: Lesson, parts: Parts, job: Job) -> detector.Trial:
    job.report(0)
    evidence, _ = members.evidence(parts, lesson.described)
    return detector.Trial(evidence, contrasts(lesson.described, evidence), lesson.truth)
