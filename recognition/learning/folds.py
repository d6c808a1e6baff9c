"""Splitting a dataset into folds, to be held out of training in turn."""

from typing import TypeVar

import numpy as np

from recognition.bouts import runs
from recognition.learning.examples import UNLABELLED, Example

FOLDS = 3

Item = TypeVar("Item")


def split(examples: list[Example]) -> tuple[list[list[Example]], bool]:
    """The folds, and whether scores on them flatter because they share people."""
    people = sorted({example.person for example in examples}, key=str)
    if None not in people:
        count = min(FOLDS, len(people))
        folds = [[each for each in examples if each.person in people[fold::count]] for fold in range(count)]
        if 2 * len(shared_activities(folds)) > len(_activities(examples)):
            return folds, False
    return _split_by_stretches(examples), True


def without(folds: list[list[Item]], out: int) -> list[Item]:
    """What is in the other folds. Past the last fold, nothing is held out."""
    return [item for number, fold in enumerate(folds) if number != out for item in fold]


def shared_activities(folds: list[list[Example]]) -> list[int]:
    """Those that training still sees, whichever fold is held out."""
    found = [activity for fold in folds for activity in _activities(fold)]
    return [activity for activity in set(found) if found.count(activity) > 1]


def _activities(examples: list[Example]) -> set[int]:
    return set(np.unique(np.concatenate([example.truth for example in examples])).tolist()) - {UNLABELLED}


def _split_by_stretches(examples: list[Example]) -> list[list[Example]]:
    """Each fold gets one contiguous share of every activity."""
    truth = np.concatenate([example.truth for example in examples])
    fold_of = np.zeros(len(truth), np.intp)
    for activity in _activities(examples):
        own = np.flatnonzero(truth == activity)
        fold_of[own] = np.arange(len(own)) * FOLDS // len(own)
    fold_of = fold_of[np.maximum.accumulate(np.where(truth != UNLABELLED, np.arange(len(truth)), 0))]
    folds: list[list[Example]] = [[] for _ in range(FOLDS)]
    edges = np.cumsum([len(example.truth) for example in examples])[:-1]
    for example, own in zip(examples, np.split(fold_of, edges), strict=True):
        for start, end in zip(*runs(own), strict=True):
            folds[own[start]].append(example.cut(start, end))
    return folds
