"""Positions in memory, and their stored form. A fix is one position with its time."""

from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from core.clock import from_micros, to_micros
from uploads import codec

# Whole numbers, so that a fix is the same whichever feed brought it and however often it is packed.
FIX = np.dtype([("time_ms", "<i8"), ("lat_e7", "<i8"), ("lon_e7", "<i8"), ("accuracy_dm", "<i8")])
Fixes = NDArray[np.void]  # of FIX; unless said otherwise in order of time, as `join` leaves them

DAY_MS = 86_400_000
PER_DEGREE = 10**7  # about a centimetre
UNKNOWN_ACCURACY = 10**6  # worse than any that is stated
CLOSEST_MS = 500  # a device's trail holds one fix for each half second at most
HEADER = b"BLPS\x01"  # with the format's version


class Place(NamedTuple):
    """In WGS 84."""

    lat: float
    lon: float
    accuracy_m: float | None = None


def fix(time: datetime, place: Place) -> tuple[int, int, int, int]:
    """A row of FIX."""
    accuracy_dm = min(round(place.accuracy_m * 10), UNKNOWN_ACCURACY - 1) if place.accuracy_m else UNKNOWN_ACCURACY
    return to_ms(time), round(place.lat * PER_DEGREE), round(place.lon * PER_DEGREE), accuracy_dm


def to_ms(moment: datetime) -> int:
    return to_micros(moment) // 1000


def from_ms(ms: int) -> datetime:
    return from_micros(ms * 1000)


def join(parts: Iterable[Fixes]) -> Fixes:
    """All the fixes in order of time, with the most accurate of each half second.

    Ties go by content, so neither the order of arrival nor a repeat can change the answer.
    """
    fixes = np.concatenate([np.empty(0, FIX), *parts])
    half_seconds = fixes["time_ms"] // CLOSEST_MS
    if (half_seconds[1:] > half_seconds[:-1]).all():  # as a stored trail is
        return fixes
    order = np.lexsort((fixes["lon_e7"], fixes["lat_e7"], fixes["time_ms"], fixes["accuracy_dm"], half_seconds))
    _, firsts = np.unique(half_seconds[order], return_index=True)
    return fixes[order[firsts]]


def within(fixes: Fixes, times: Iterable[tuple[datetime, datetime]]) -> NDArray[np.bool_]:
    """Which fixes lie in any of these times, each from its start up to its end."""
    inside = np.zeros(len(fixes), np.bool_)
    for start, end in times:
        first, last = np.searchsorted(fixes["time_ms"], [to_ms(start), to_ms(end)])
        inside[first:last] = True
    return inside


def grouped(fixes: Fixes, every_ms: int) -> dict[int, Fixes]:
    """The fixes by the number of their interval since 1970."""
    numbers, firsts = np.unique(fixes["time_ms"] // every_ms, return_index=True)
    return dict(zip(numbers.tolist(), np.split(fixes, firsts)[1:], strict=True))


def shifted(fixes: Fixes, ms: int) -> Fixes:
    moved = fixes.copy()
    moved["time_ms"] += ms
    return moved


def span(fixes: Fixes) -> tuple[datetime, datetime]:
    """From the first fix to a millisecond after the last."""
    return from_ms(fixes["time_ms"][0]), from_ms(fixes["time_ms"][-1] + 1)


def encode(fixes: Fixes) -> bytes:
    return codec.encode_table(HEADER, fixes)


def decode(data: bytes) -> Fixes:
    return codec.decode_table(HEADER, data, FIX)
