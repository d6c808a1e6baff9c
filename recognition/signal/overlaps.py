"""Joins the uploads of one device into one recording."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from recognition.signal.recording import MICROS, Recording

SAME_SAMPLE_US = 1500  # a start time rounded to milliseconds moves every sample by up to one
UNBROKEN_US = MICROS // 2  # samples this close together leave no room for those of another piece


def merge(pieces: Iterable[Recording], start: float, end: float) -> Recording:
    """The samples from `start` up to `end`. Where pieces overlap, the one that began first wins.

    Ties go by content, so neither the order of arrival nor a repeat can change the answer.
    """
    merged = Recording.join([])
    for piece in sorted(filter(len, pieces), key=_precedence):
        piece = piece.between(start, end)
        fresh = ~_covered(piece, merged)
        times = np.concatenate((merged.times, piece.times[fresh]))
        mg = np.concatenate((merged.mg, piece.mg.compress(fresh, axis=0)))
        filled_a_hole = (times[1:] < times[:-1]).any()
        order = times.argsort() if filled_a_hole else slice(None)
        merged = Recording(times[order], mg[order])
    return merged


def _precedence(piece: Recording) -> tuple[int, int, bytes, bytes]:
    """Sorts the earlier piece first, then the longer."""
    return piece.times[0], -len(piece), piece.mg.tobytes(), piece.times.tobytes()


def _covered(piece: Recording, kept: Recording) -> NDArray[np.bool_]:
    """Which samples fall on a kept sample, or inside an unbroken run of them."""
    if not len(kept) or not len(piece) or piece.times[0] > kept.times[-1] + SAME_SAMPLE_US:
        return np.zeros(len(piece), np.bool_)
    # A far-off time at each end gives every sample a kept one before it and after it.
    fenced = np.concatenate(([piece.times[0] - MICROS], kept.times, [piece.times[-1] + MICROS]))
    following = np.searchsorted(kept.times, piece.times) + 1
    since_previous = piece.times - fenced[following - 1]
    until_next = fenced[following] - piece.times
    on_a_sample = np.minimum(since_previous, until_next) <= SAME_SAMPLE_US
    inside_a_run = since_previous + until_next <= UNBROKEN_US
    return np.asarray(on_a_sample | inside_a_run)
