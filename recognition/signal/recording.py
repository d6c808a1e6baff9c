"""Samples in memory: the one form that files, uploads and the recogniser share."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from core.clock import HOUR_S
from core.errors import Refusal

MICROS = 1_000_000
MG_PER_UNIT = {"mg": 1.0, "g": 1000.0, "m/s2": 1000 / 9.80665}
LARGEST_MG = 32_767


@dataclass(frozen=True)
class Recording:
    times: NDArray[np.int64]  # microseconds since 1970 UTC, strictly rising
    mg: NDArray[np.int16]  # a row of x, y, z per sample, in thousandths of g

    def __len__(self) -> int:
        return len(self.times)

    def between(self, start: float, end: float) -> "Recording":
        """The samples from `start` up to `end`, both in seconds since 1970."""
        first, last = np.searchsorted(self.times, [round(start * MICROS), round(end * MICROS)])
        return Recording(self.times[first:last], self.mg[first:last])

    def shifted(self, micros: int) -> "Recording":
        """The same samples, this much later."""
        return Recording(self.times + micros, self.mg)

    def by_hour(self) -> Iterator["Recording"]:
        """The samples of each hour of the clock that has any."""
        first = 0
        while first < len(self):
            hour = int(self.times[first]) // MICROS // HOUR_S * HOUR_S
            piece = self.between(hour, hour + HOUR_S)
            yield piece
            first += len(piece)

    @staticmethod
    def join(pieces: Sequence["Recording"]) -> "Recording":
        """One recording from pieces that are in order and do not overlap."""
        times = np.concatenate([np.empty(0, np.int64), *(piece.times for piece in pieces)])
        mg = np.concatenate([np.empty((0, 3), np.int16), *(piece.mg for piece in pieces)])
        return Recording(times, mg)


class LabelledSpan(NamedTuple):
    """What someone was doing from `start` up to `end`, both in microseconds since 1970."""

    start: int
    end: int
    activity: str


@dataclass(frozen=True)
class LabelledRecording:
    """A dataset is a list of these. One person may have several; `person` is None where the source names nobody."""

    person: str | None
    recording: Recording
    labels: list[LabelledSpan]


@dataclass(frozen=True)
class UnlabelledRecording:
    """Movement that nobody has named. Give `person` as in that person's labelled recordings, if they have any."""

    person: str | None
    recording: Recording


def person_of_file(name: str) -> str:
    """What a dataset calls the person whose file has this name."""
    return PurePath(name.removesuffix(".gz")).stem


def first_second_from(micros: int) -> int:
    """The first second of the clock whose middle is at or after this time. A second belongs where its middle lies."""
    return (micros + MICROS // 2 - 1) // MICROS


def even_times(start: int, rate_hz: float, count: int) -> NDArray[np.int64]:
    """The times of evenly spaced samples, in microseconds like `start`."""
    steps: NDArray[np.int64] = np.rint(np.arange(count) * (MICROS / rate_hz)).astype(np.int64)
    return start + steps


def to_mg(values: ArrayLike, unit: str) -> NDArray[np.int16]:
    """Convert to whole thousandths of g. All sources round alike, so a file and its upload give the same bouts."""
    if unit not in MG_PER_UNIT:
        raise Refusal(f"Unknown unit {unit!r}: use one of {', '.join(MG_PER_UNIT)}.")
    mg = np.multiply(values, MG_PER_UNIT[unit], dtype=np.float64)
    if not np.isfinite(mg).all():
        raise Refusal("A sample is not a finite number.")
    return np.rint(mg, out=mg).clip(-LARGEST_MG, LARGEST_MG, out=mg).astype(np.int16)
