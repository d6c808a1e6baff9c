"""Joins the uploads of one device into one recording."""

from collections.abc import Iterable

import numpy as np

from recognition.signal.recording import MICROS, Recording

SAME_SAMPLE_US = 1500  # a start time rounded to milliseconds moves every sample by up to one
UNBROKEN_US = MICROS // 2


def merge(pieces: Iterable[Recording], start: float, end: float) -> Recording:
    """The samples from `start` up to `end`. Where pieces overlap, the one that began first wins.

    Ties go by content, so neither the order of arrival nor a repeat can change the answer.
    """
    times, mg = np.empty(0, np.int64), np.empty((0, 3), np.int16)
    for piece in sorted(filter(len, pieces), key=_precedence):
        piece = piece.between(start, end)
        fresh = ~_covered(piece, Recording(times, mg))
        times, mg = np.concatenate((times, piece.times[fresh])), np.concatenate((mg, piece.mg[fresh]))
        if (times[1:] < times[:-1]).any():
            order = times.argsort()
            times, mg = times[order], mg[order]
    return Recording(times, mg)


def _precedence(piece: Recording) -> tuple[int, int, bytes, bytes]:
    return piece.times[0], -len(piece), piece.mg.tobytes(), piece.times.tobytes()


def _covered(piece: Recording, kept: Recording) -> np.typing.NDArray[np.bool_]:
    """Which samples fall on a kept sample, or inside an unbroken run of them."""
    if not len(kept) or not len(piece) or piece.times[0] > kept.times[-1] + SAME_SAMPLE_US:
        return np.zeros(len(piece), np.bool_)
    fenced = np.concatenate(([piece.times[0] - MICROS], kept.times, [piece.times[-1] + MICROS]))
    following = np.searchsorted(kept.times, piece.times) + 1
    since, until = piece.times - fenced[following - 1], fenced[following] - piece.times
    covered: np.typing.NDArray[np.bool_] = (np.minimum(since, until) <= SAME_SAMPLE_US) | (since + until <= UNBROKEN_US)
    return covered
