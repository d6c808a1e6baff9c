"""A dataset as training sees it: prepared signal, with the true activity of each second."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from core.kernels import Floats
from recognition.signal.calibration import fit_offset
from recognition.signal.preprocessing import RATE, prepared_stretches
from recognition.signal.recording import MICROS, Label, LabelledRecording

UNLABELLED = -1
CONTEXT_S = 20
LONGEST_S = 1800  # of one example, to bound the memory of its features
MOST_S, PIECE_S = 150_000, 300  # a larger dataset is thinned, in pieces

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
            for stretch in prepared_stretches(item.recording.between(start, min(start + LONGEST_S, end)), offset):
                clock = stretch.start + np.arange(len(stretch.measured))
                at = np.searchsorted(seconds, clock).clip(max=len(seconds) - 1)
                truth = np.where((seconds[at] == clock) & stretch.measured, codes[at], UNLABELLED).astype(np.int16)
                if (truth != UNLABELLED).any():
                    examples.append(Example(item.person, stretch.xyz, truth))
    return examples


def pure(truth: Truth, seconds: int) -> NDArray[np.intp]:
    """Where the subwindows that hold one activity start."""
    if len(truth) < seconds:
        return np.empty(0, np.intp)
    windows = sliding_window_view(truth, seconds)
    return np.flatnonzero((windows == windows[:, :1]).all(axis=1) & (windows[:, 0] != UNLABELLED))


def thinned(examples: list[Example], classes: int) -> list[Example]:
    """Bound the cost of training: keep pieces from all over the dataset, until each activity has its share."""
    if sum(len(example.truth) for example in examples) <= MOST_S:
        return examples
    pieces = [(example, start) for example in examples for start in range(0, len(example.truth), PIECE_S)]
    kept, seconds = [], np.zeros(classes, np.int64)
    for number in np.random.default_rng(0).permutation(len(pieces)):
        example, start = pieces[number]
        held = np.bincount(example.truth[start : start + PIECE_S] + 1, minlength=classes + 1)[1:]
        wanted = (seconds < MOST_S / classes) & (held > 0)
        if wanted.any() and (seconds.sum() < MOST_S or (seconds[wanted] < PIECE_S * 3).any()):
            kept.append(number)
            seconds += held
    return [example.cut(start, start + PIECE_S) for example, start in (pieces[number] for number in sorted(kept))]
