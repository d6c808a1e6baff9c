"""A dataset as training sees it: prepared signal, with the true activity of each second."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from recognition.bouts import runs
from recognition.calibration import fit_offset
from recognition.kernels import Floats
from recognition.preprocessing import RATE, low_pass, stretches, without_drift
from recognition.recording import MICROS, Label, LabelledRecording

UNLABELLED = -1
FOLDS = 3
CONTEXT_S = 20
LONGEST_S = 1800  # of one example, to bound the memory of its features

Truth = NDArray[np.int16]


@dataclass(frozen=True)
class Example:
    person: str | None
    xyz: Floats
    truth: Truth

    def cut(self, start: int, end: int) -> "Example":
        return replace(self, xyz=self.xyz[:, start * RATE : end * RATE].copy(), truth=self.truth[start:end])


def labelled_seconds(labels: list[Label], names: Sequence[str]) -> tuple[NDArray[np.int64], Truth]:
    """Each second whose middle has a label, in order, and that label's place in `names`."""
    spans = [np.arange(*(-((MICROS // 2 - time) // MICROS) for time in label[:2])) for label in labels]
    codes = np.repeat([names.index(label.activity) for label in labels], [len(span) for span in spans])
    seconds, first = np.unique(np.concatenate([np.empty(0, np.int64), *spans]), return_index=True)
    return seconds, codes[first].astype(np.int16)


def examples_of(item: LabelledRecording, names: Sequence[str]) -> list[Example]:
    """The labelled parts of a recording, with a little of what surrounds them."""
    seconds, codes = labelled_seconds(item.labels, names)
    if not len(seconds):
        return []
    offset, examples = fit_offset(item.recording) or (0, 0, 0), []
    for near in np.split(seconds, np.flatnonzero(np.diff(seconds) > 2 * CONTEXT_S) + 1):
        end = int(near[-1]) + 1 + CONTEXT_S
        for start in range(int(near[0]) - CONTEXT_S, end, LONGEST_S):
            for stretch in stretches(item.recording.between(start, min(start + LONGEST_S, end))):
                clock = stretch.start + np.arange(len(stretch.measured))
                at = np.searchsorted(seconds, clock).clip(max=len(seconds) - 1)
                truth = np.where((seconds[at] == clock) & stretch.measured, codes[at], UNLABELLED).astype(np.int16)
                if (truth != UNLABELLED).any():
                    examples.append(Example(item.person, low_pass(without_drift(stretch.xyz, offset)), truth))
    return examples


def pure(truth: Truth, seconds: int) -> NDArray[np.intp]:
    """Where the subwindows that hold one activity start."""
    if len(truth) < seconds:
        return np.empty(0, np.intp)
    windows = sliding_window_view(truth, seconds)
    return np.flatnonzero((windows == windows[:, :1]).all(axis=1) & (windows[:, 0] != UNLABELLED))


def split(examples: list[Example]) -> tuple[list[list[Example]], bool]:
    """Folds to hold out in turn, and whether their scores flatter because they share people."""
    people = Counter(example.person for example in examples)
    if None not in people and len(people) > 1:
        count = min(FOLDS, len(people))
        fold_of = {person: number % count for number, person in enumerate(sorted(people, key=str))}
        return [[each for each in examples if fold_of[each.person] == fold] for fold in range(count)], False
    return _split_by_stretches(examples), True


def _split_by_stretches(examples: list[Example]) -> list[list[Example]]:
    """Each fold gets one contiguous share of every activity."""
    truth = np.concatenate([example.truth for example in examples])
    fold_of = np.zeros(len(truth), np.intp)
    for activity in np.unique(truth[truth != UNLABELLED]):
        own = np.flatnonzero(truth == activity)
        fold_of[own] = np.arange(len(own)) * FOLDS // len(own)
    fold_of = fold_of[np.maximum.accumulate(np.where(truth != UNLABELLED, np.arange(len(truth)), 0))]
    folds: list[list[Example]] = [[] for _ in range(FOLDS)]
    edges = np.cumsum([len(example.truth) for example in examples])[:-1]
    for example, own in zip(examples, np.split(fold_of, edges), strict=True):
        for start, end in zip(*runs(own), strict=True):
            folds[own[start]].append(example.cut(start, end))
    return folds
