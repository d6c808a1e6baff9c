"""What every reader hands over: a file's rows as they stand, a piece at a time."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import timedelta
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from recognition.signal.recording import MG_PER_UNIT

# utc: true UTC. wall: a wall clock in an unknown zone, counted as if it were UTC. none: no date, only spacing.
Clock = Literal["utc", "wall", "none"]
Times = NDArray[np.int64]  # microseconds

# A unit is given as the thousandths of g that a value of 1 stands for.
G = MG_PER_UNIT["g"]
MG = MG_PER_UNIT["mg"]
METRIC = MG_PER_UNIT["m/s2"]
ANY_UNIT = (G, MG, METRIC)

NO_TIME = np.iinfo(np.int64).min
LARGEST_VALUE = 1e9  # in any unit; beyond it, a value counts as missing
NO_SAMPLES = "The file holds no samples."


class Words(NamedTuple):
    """A text column: row i holds `words[codes[i]]`. Bytes that are not UTF-8 are kept as surrogate escapes."""

    words: list[str]
    codes: NDArray[np.int32]


class Piece(NamedTuple):
    """Consecutive rows of a file."""

    times: Times | None  # (rows,), NO_TIME where missing; None if the rows are evenly spaced
    values: NDArray[np.float64]  # (rows, 3): x, y and z in the file's unit, NaN where missing
    labels: Words | None = None
    people: Words | None = None


@dataclass(frozen=True)
class Signal:
    """A file's rows, and what the file says about them."""

    format: str
    pieces: Iterable[Piece]
    clock: Clock
    units: tuple[float, ...]  # where there are several, the magnitude decides
    rate_hz: float | None = None  # as the file states it
    start: int = 0  # the first row's time, if rows have none
    utc_offset: timedelta | None = None  # of a wall clock, as the file states it
    offset_is_sure: bool = False  # if not, it may leave out summer time
    fills_idle_sleep: bool = False  # whether the last sample is repeated while the device sleeps
