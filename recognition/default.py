"""The default recipe. Members say what is being done, and a change detector says when it changes."""

from typing import NamedTuple

import numpy as np

from recognition import members
from recognition.boosting import Job, grow
from recognition.changes import CONTRASTS, contrasts, forward_backward
from recognition.examples import UNLABELLED, Example, Truth
from recognition.forest import Forest
from recognition.kernels import Floats
from recognition.movement import describe
from recognition.network import softmax
from recognition.parts import Guesses, Parts, Shapes
from recognition.splicing import spliced
from recognition.subwindows import pool

WANTED_S, MOST_COPIES = 130_000, 7  # spliced copies bring a small dataset nearer to this size
TRUST = 0.45  # neighbouring seconds share their evidence, so each counts for less than it claims
EAGERNESS = 0.75  # a power of the chance of a change, which keeps short bouts from being swallowed
NEARBY = 0.9  # the weight of each further second, when judging confidence
USUAL_STRANGENESS = 0.2
DETECTOR = {"eta": 0.2, "subsample": 0.5, "colsample_bynode": 0.3, "min_child_weight": 3, "reg_lambda": 10}


class Lesson(NamedTuple):
    described: Floats
    truth: Truth
    real: bool


def shapes(classes: int) -> Shapes:
    return members.shapes(classes) | {"trees_change": (1, CONTRASTS)}


def guess(parts: Parts, xyz: Floats, start: int) -> Guesses:
    described = describe(xyz)
    evidence, rows = members.evidence(parts, described)
    change = 1 / (1 + np.exp(-parts.forests["trees_change"].margins(contrasts(described, evidence).T)[0].clip(-14, 5)))
    chances = forward_backward(softmax(evidence * TRUST).clip(1e-12), change**EAGERNESS)
    best = chances.argmax(axis=1)
    # Many weak votes add up to a near certainty. So ask too how clear they are nearby in the bout, and how familiar.
    keep = np.where(np.diff(best, prepend=-1), np.float32(0), NEARBY * (1 - change))
    by_second = softmax(evidence)[np.arange(len(best)), best], members.strangeness(parts, rows, best).clip(max=2)
    clear, strange = pool(np.column_stack(by_second), keep).T
    return Guesses(best, chances.max(axis=1) * np.sqrt(clear), np.exp(-np.maximum(strange - USUAL_STRANGENESS, 0)))


def fit(folds: list[list[Example]], classes: int, job: Job) -> tuple[Parts, list[Parts]]:
    """The parts learned from all folds, and for each fold those learned without it.

    The detector must know how members err on new people, so it learns from their votes on the folds held out.
    """
    lessons, tables, held_out = _lessons(folds), [], []
    count = len(folds) + 1
    for number, own in enumerate(lessons):
        others = [lesson for fold in lessons if fold is not own for lesson in fold]
        held_out.append(_fit_members(others, classes, job.part(number, count + 1)))
        tables.append([_change_rows(lesson, held_out[-1]) for lesson in own])
    final = _fit_members([lesson for fold in lessons for lesson in fold], classes, job.part(count - 1, count + 1))
    for number, parts in enumerate([*held_out, final]):
        used = [table for fold, own in enumerate(tables) if fold != number for table in own]
        parts.forests["trees_change"] = _fit_detector(used, job.part(count, count + 1).part(number, count))
    return final, held_out


def _lessons(folds: list[list[Example]]) -> list[list[Lesson]]:
    seconds = sum(int((example.truth != UNLABELLED).sum()) for fold in folds for example in fold)
    copies, random = int(np.clip(WANTED_S // seconds, 1, MOST_COPIES)), np.random.default_rng(0)
    return [
        [Lesson(describe(example.xyz), example.truth, True) for example in fold]
        + [Lesson(describe(copy.xyz), copy.truth, False) for _ in range(copies) for copy in spliced(fold, random)]
        for fold in folds
    ]


def _fit_members(lessons: list[Lesson], classes: int, job: Job) -> Parts:
    seconds = sum(int((lesson.truth != UNLABELLED).sum()) for lesson in lessons if lesson.real)
    return members.fit([each.described for each in lessons], [each.truth for each in lessons], classes, seconds, job)


def _change_rows(lesson: Lesson, parts: Parts) -> tuple[Floats, Truth, Floats]:
    """Every second beside a change, and a quarter of the steady ones at four times the weight."""
    changed = np.diff(lesson.truth, prepend=lesson.truth[0]) != 0
    near = np.convolve(changed, [1, 1, 1])[1:-1] > 0
    used = changed | (lesson.truth != UNLABELLED) & (near | (np.arange(len(near)) % 4 == 0))
    rows = contrasts(lesson.described, members.evidence(parts, lesson.described)[0])
    return rows[used], changed[used].astype(np.int16), np.where(near, 1, 4)[used].astype(np.float32)


def _fit_detector(tables: list[tuple[Floats, Truth, Floats]], job: Job) -> Forest:
    rows, changed, weights = (np.concatenate(column) for column in zip(*tables, strict=True))
    rounds = int(np.clip(len(rows) // 150, 40, 200))
    return grow(rows, changed, rounds, job, weights, objective="binary:logistic", **DETECTOR)
