"""Gather a signal's pieces into whole columns, at 14 bytes a sample."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from core.errors import Refusal
from recognition.formats.gravity import likeliest_unit
from recognition.formats.labels import Vocabulary, tidy_label, tidy_word
from recognition.formats.limits import check_samples
from recognition.formats.signal import NO_TIME, Signal, Times
from recognition.signal.recording import MICROS, to_mg

Rows = slice | NDArray[np.bool_]
NO_SAMPLES = "The file holds no samples."


@dataclass(frozen=True)
class Samples:
    """One person's rows, in the file's order. `labels` index `activities`, and are empty if the file has none."""

    person: str | None
    times: Times
    mg: NDArray[np.int16]
    labels: NDArray[np.int16]
    activities: list[str]


class Columns:
    """A bytearray grows in place, where joining arrays would need twice the memory."""

    def __init__(self) -> None:
        self.times, self.mg, self.labels = bytearray(), bytearray(), bytearray()

    def add(self, rows: Rows, times: Times, mg: NDArray[np.int16], labels: NDArray[np.int16] | None) -> None:
        self.times += times[rows].data
        self.mg += np.ascontiguousarray(mg[rows]).data
        if labels is not None:
            self.labels += labels[rows].data

    def samples(self, person: str, activities: list[str]) -> Samples:
        times, mg = np.frombuffer(self.times, np.int64), np.frombuffer(self.mg, np.int16).reshape(-1, 3)
        return Samples(person or None, times, mg, np.frombuffer(self.labels, np.int16), activities)


def gather(signal: Signal) -> list[Samples]:
    by_person: defaultdict[int, Columns] = defaultdict(Columns)
    activities, people = Vocabulary(tidy_label), Vocabulary(tidy_word)
    units, count = signal.units, 0
    for piece in signal.pieces:
        values = piece.values
        times = piece.times if piece.times is not None else row_times(signal, count, len(values))
        count += len(values)
        check_samples(count)
        whole: Rows = slice(None)
        if not (values.min(initial=0) > -1e9 and values.max(initial=0) < 1e9 and times.min(initial=0) > NO_TIME):
            whole = (abs(values) < 1e9).all(axis=1) & (times != NO_TIME)
            times, values = times[whole], values[whole]
        if not len(values):
            continue
        if len(units) > 1 and values.any():
            units = (likeliest_unit(values[values.any(axis=1)], units),)
        mg = to_mg(values * units[0], "mg")
        labels = activities.encode(piece.labels)[whole] if piece.labels else None
        if piece.people:
            whose = people.encode(piece.people)[whole]
            for person in np.unique(whose).tolist():
                by_person[person].add(whose == person, times, mg, labels)
        else:
            by_person[0].add(slice(None), times, mg, labels)
    if not by_person:
        raise Refusal(NO_SAMPLES)
    names, words = people.words, activities.words
    return [columns.samples(names[person], words) for person, columns in by_person.items()]


def row_times(signal: Signal, first: int, count: int) -> Times:
    if not signal.rate_hz:
        raise Refusal("The samples have no times: add a time column, or give --rate in samples a second.")
    offsets: Times = np.rint(np.arange(first, first + count) * (MICROS / signal.rate_hz)).astype(np.int64)
    return signal.start + offsets
