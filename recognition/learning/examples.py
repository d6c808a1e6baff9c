"""Recordings as training sees them: prepared signal, with the true activity of each second where it is known."""

import heapq
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from core.kernels import Floats
from recognition.bouts import BLOCK_S
from recognition.learning.progress import Stage
from recognition.signal.calibration import fit_offset
from recognition.signal.preprocessing import RATE, prepared_stretches
from recognition.signal.recording import MICROS, LabelledRecording, LabelledSpan, UnlabelledRecording, first_second_from
from recognition.signal.stillness import stillness

UNLABELLED = -1
CONTEXT_S = 20  # of signal that is kept on each side of a label
LONGEST_S = 1800  # of one example, to bound the memory of its features
MOST_S = 150_000  # a larger dataset is thinned
PIECE_S = BLOCK_S  # both thinning and sampling keep whole pieces of this length
RARE_S = 3 * PIECE_S  # an activity with less than this is never thinned
MOST_UNLABELLED_S = 24 * 3600
SHORTEST_UNLABELLED_S = 10
MOST_STILL_SHARE = 0.95  # an unlabelled stretch with more may be a watch on a table

Truth = NDArray[np.int16]  # (seconds,): an activity's place among the model's labels, or UNLABELLED


@dataclass(frozen=True)
class Example:
    """An unbroken stretch of one person's prepared signal."""

    person: str | None
    xyz: Floats
    truth: Truth

    @property
    def labelled(self) -> NDArray[np.bool_]:
        return np.asarray(self.truth != UNLABELLED)

    def cut(self, start: int, end: int) -> "Example":
        """The part between these seconds."""
        return replace(self, xyz=self.xyz[:, start * RATE : end * RATE].copy(), truth=self.truth[start:end])


def labelled_seconds(labels: list[LabelledSpan], names: Sequence[str]) -> tuple[NDArray[np.int64], Truth]:
    """Each second whose middle has a label, in order, and that label's place in `names`."""
    spans = [np.arange(first_second_from(label.start), first_second_from(label.end)) for label in labels]
    codes = np.repeat([names.index(label.activity) for label in labels], [len(span) for span in spans])
    seconds, first = np.unique(np.concatenate([np.empty(0, np.int64), *spans]), return_index=True)
    return seconds, codes[first].astype(np.int16)


def examples_of(item: LabelledRecording, names: Sequence[str]) -> list[Example]:
    """The labelled parts of a recording, with a little of what surrounds them."""
    seconds, codes = labelled_seconds(item.labels, names)
    if not len(seconds):
        return []
    offset = fit_offset(item.recording) or (0, 0, 0)
    examples = []
    for cluster in np.split(seconds, np.flatnonzero(np.diff(seconds) > 2 * CONTEXT_S) + 1):
        end = int(cluster[-1]) + 1 + CONTEXT_S
        for start in range(int(cluster[0]) - CONTEXT_S, end, LONGEST_S):
            for stretch in prepared_stretches(item.recording.between(start, min(start + LONGEST_S, end)), offset):
                clock = stretch.start + np.arange(len(stretch.measured))
                at = np.searchsorted(seconds, clock).clip(max=len(seconds) - 1)
                labelled = (seconds[at] == clock) & stretch.measured
                if labelled.any():
                    truth = np.where(labelled, codes[at], UNLABELLED).astype(np.int16)
                    examples.append(Example(item.person, stretch.xyz, truth))
    return examples


def sample_unlabelled(recordings: Iterable[UnlabelledRecording], stage: Stage) -> list[Example]:
    """At most MOST_UNLABELLED_S of worn time, in random pieces, from all people alike.

    Only one recording is in memory at a time, so there may be any number of them.
    """
    random = np.random.default_rng(0)
    taken: Counter[str | None] = Counter()
    # A heap of (-turn, tie-break, example), where a person's nth piece has turn n. The latest turns are dropped.
    kept: list[tuple[int, float, Example]] = []
    kept_s = 0
    for item in recordings:
        stage.report(0)
        offset = fit_offset(item.recording) or (0, 0, 0)
        for start in random.permutation(np.unique(item.recording.times // (PIECE_S * MICROS))) * PIECE_S:
            is_full = kept_s > MOST_UNLABELLED_S - PIECE_S
            if is_full and taken[item.person] > -kept[0][0]:  # later than any kept turn, so it would be dropped
                break
            for stretch in prepared_stretches(item.recording.between(start, start + PIECE_S), offset):
                by_second = stretch.xyz.reshape(3, -1, RATE).compress(stretch.measured, axis=1)
                seconds = by_second.shape[1]
                if seconds >= SHORTEST_UNLABELLED_S and stillness(by_second).mean() <= MOST_STILL_SHARE:
                    example = Example(item.person, by_second.reshape(3, -1), np.full(seconds, UNLABELLED, np.int16))
                    heapq.heappush(kept, (-taken[item.person], random.random(), example))
                    taken[item.person] += 1
                    kept_s += seconds
            while kept_s > MOST_UNLABELLED_S:
                kept_s -= len(heapq.heappop(kept)[-1].truth)
    return [example for *_, example in sorted(kept)]


def seconds_of_each(examples: Iterable[Example], classes: int) -> NDArray[np.int64]:
    """How many seconds are labelled with each activity: (classes,)."""
    counts = (np.bincount(example.truth[example.labelled], minlength=classes) for example in examples)
    return sum(counts, np.zeros(classes, np.int64))


def balanced_weights(truth: Truth) -> NDArray[np.float64]:
    """A weight for each labelled second, with mean 1, under which each activity counts alike, as in macro-F1."""
    weights = 1 / np.bincount(truth)[truth]
    return np.asarray(weights / weights.mean())


def pure_subwindows(truth: Truth, seconds: int) -> NDArray[np.intp]:
    """Where the subwindows of this length that hold one activity start."""
    if len(truth) < seconds:
        return np.empty(0, np.intp)
    windows = sliding_window_view(truth, seconds)
    return np.flatnonzero((windows == windows[:, :1]).all(axis=1) & (windows[:, 0] != UNLABELLED))


def thinned(examples: list[Example], classes: int) -> list[Example]:
    """Bound the cost of training: keep pieces from all over the dataset, until each activity has its share."""
    if sum(len(example.truth) for example in examples) <= MOST_S:
        return examples
    pieces = [(example, start) for example in examples for start in range(0, len(example.truth), PIECE_S)]
    kept = []
    kept_s = np.zeros(classes, np.int64)
    for number in np.random.default_rng(0).permutation(len(pieces)):
        example, start = pieces[number]
        truth = example.truth[start : start + PIECE_S]
        piece_s = np.bincount(truth[truth != UNLABELLED], minlength=classes)
        wanted = (kept_s < MOST_S / classes) & (piece_s > 0)
        if wanted.any() and (kept_s.sum() < MOST_S or (kept_s[wanted] < RARE_S).any()):
            kept.append(number)
            kept_s += piece_s
    return [example.cut(start, start + PIECE_S) for example, start in (pieces[number] for number in sorted(kept))]
