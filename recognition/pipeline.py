"""Samples in, bouts out. The command line and the site both come through `recognise_block`."""

from collections.abc import Iterator

import numpy as np

from recognition.bouts import BLOCK_S, MARGIN_S, NO_DATA, Bout, Seconds, blank_seconds, to_bouts
from recognition.model import Model
from recognition.signal.calibration import DAY_S, fit_offset
from recognition.signal.preprocessing import LONGEST_HOLE_S, RATE, Offset, Stretch, low_pass, stretches, without_drift
from recognition.signal.recording import MICROS, Recording
from recognition.signal.wear import mark_not_worn, stillness


def recognise_block(recording: Recording, block_start: int, model: Model, offset_mg: Offset = (0, 0, 0)) -> Seconds:
    """The answers for one block: a pure function of the samples in it and within MARGIN_S of it."""
    first, last = block_start - MARGIN_S, block_start + BLOCK_S + MARGIN_S
    seconds = blank_seconds(last - first)
    for stretch in stretches(recording.between(first, last)):  # split at gaps, and resample to 25 Hz
        xyz = low_pass(without_drift(stretch.xyz, offset_mg))
        at = stretch.start - first
        seconds[at : at + len(stretch.measured)] = _recognise_stretch(stretch._replace(xyz=xyz), model)
    return seconds[MARGIN_S:-MARGIN_S]


def _recognise_stretch(stretch: Stretch, model: Model) -> Seconds:
    """A bridged hole would look like rest, so it is cut out, and takes the answer of the second before it."""
    start, xyz, measured = stretch
    by_second = xyz.reshape(3, -1, RATE)
    kept = measured if measured.any() else ~measured
    seconds: Seconds = model.answer(by_second.compress(kept, axis=1).reshape(3, -1), start)[(kept.cumsum() - 1).clip(0)]
    blind = np.convolve(measured, np.ones(LONGEST_HOLE_S * 2 + 1))[LONGEST_HOLE_S:-LONGEST_HOLE_S] == 0
    seconds["percent"][blind], seconds["unsure"][blind] = 100 // len(model.labels), True  # samples are too sparse
    seconds["still"] = stillness(by_second)
    return seconds


def recognise(recording: Recording, model: Model) -> list[Bout]:
    """The bouts of a whole recording. Gaps have none."""
    spans = recognise_seconds(recording, model)
    return [bout for start, seconds in spans for bout in to_bouts(start, seconds) if bout.activity != NO_DATA]


def recognise_seconds(recording: Recording, model: Model) -> Iterator[tuple[int, Seconds]]:
    """The start and the answers of each run of blocks. As on the site, a day's calibration serves the days after."""
    offset, day = (0, 0, 0), None
    for span in _spans(recording):
        blocks = []
        for start in span:
            if day is not None and start // DAY_S > day:
                offset = fit_offset(recording.between(day * DAY_S, (day + 1) * DAY_S)) or offset
            day = start // DAY_S
            blocks.append(recognise_block(recording, start, model, offset))
        yield span.start, mark_not_worn(np.concatenate(blocks))


def _spans(recording: Recording) -> Iterator[range]:
    """The starts of the blocks that have samples in or just before them, in unbroken runs."""
    times, first = recording.times, 0
    while first < len(times):
        start = end = int(times[first]) // MICROS // BLOCK_S * BLOCK_S
        while first < len(times) and times[first] < (end + BLOCK_S) * MICROS:
            end += BLOCK_S
            first = int(np.searchsorted(times, (end - LONGEST_HOLE_S) * MICROS))
        yield range(start, end, BLOCK_S)
