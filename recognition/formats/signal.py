"""What every reader hands over: a file's rows as they stand, a piece at a time."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import timedelta
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from recognition.signal.recording import MG_PER_UNIT

Clock = Literal["utc", "wall", "none"]
Times = NDArray[np.int64]

G, MG, METRIC = MG_PER_UNIT["g"], MG_PER_UNIT["mg"], MG_PER_UNIT["m/s2"]
ANY_UNIT = (G, MG, METRIC)
NO_TIME = np.iinfo(np.int64).min


class Words(NamedTuple):
    """A text column: row i holds `words[codes[i]]`."""

    words: list[str]
    codes: NDArray[np.int32]


class Piece(NamedTuple):
    times: Times | None  # microseconds, NO_TIME where missing; None if rows are evenly spaced
    values: NDArray[np.float64]  # x, y, z in the file's unit, NaN where missing
    labels: Words | None = None
    people: Words | None = None


@dataclass(frozen=True)
class Signal:
    format: str
    pieces: Iterable[Piece]
    clock: Clock
    units: tuple[float, ...]  # thousandths of g per value; where there are several, the magnitude decides
    rate_hz: float | None = None  # as the file states it
    start: int = 0  # the first row's time, if rows have none
    utc_offset: timedelta | None = None  # of a wall clock, as the file states it
    offset_is_sure: bool = False  # if not, a zone that the user names goes first
    fills_idle_sleep: bool = False
