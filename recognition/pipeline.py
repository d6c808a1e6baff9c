"""Samples in, bouts out. The command line and the site both come through `recognise_block`."""

from collections.abc import Iterator

import numpy as np

from recognition.bouts import (
    BLOCK_S,
    LONGEST_HOLE_S,
    MARGIN_S,
    NO_DATA,
    WAITING,
    Bout,
    Seconds,
    blank_seconds,
    to_bouts,
)
from recognition.model import Model
from recognition.signal.calibration import DAY_S, fit_offset
from recognition.signal.preprocessing import RATE, Offset, Stretch, prepared_stretches
from recognition.signal.recording import MICROS, Recording
from recognition.signal.stillness import stillness
from recognition.signal.wear import mark_not_worn


def recognise(recording: Recording, model: Model) -> list[Bout]:
    """The bouts of a whole recording. Gaps have none."""
    spans = recognise_seconds(recording, model)
    return [bout for start, seconds in spans for bout in to_bouts(start, seconds) if bout.activity != NO_DATA]


def recognise_seconds(recording: Recording, model: Model) -> Iterator[tuple[int, Seconds]]:
    """The start and the answers of each run of blocks. As on the site, a day's calibration serves the days after."""
    offset = (0, 0, 0)
    day = None
    for starts in _runs_of_blocks(recording):
        blocks = []
        for start in starts:
            if day is not None and start // DAY_S > day:
                offset = fit_offset(recording.between(day * DAY_S, (day + 1) * DAY_S)) or offset
            day = start // DAY_S
            blocks.append(recognise_block(recording, start, model, offset))
        yield starts.start, mark_not_worn(np.concatenate(blocks))


def recognise_block(
    recording: Recording, block_start: int, model: Model | None, offset_mg: Offset = (0, 0, 0)
) -> Seconds:
    """The answers for one block: a pure function of the samples in it and within MARGIN_S of it.

    Without a model, the seconds that have samples are WAITING, and say only whether the watch was still.
    """
    first = block_start - MARGIN_S
    last = block_start + BLOCK_S + MARGIN_S
    seconds = blank_seconds(last - first)
    for stretch in prepared_stretches(recording.between(first, last), offset_mg):
        answers = _recognise_stretch(stretch, model) if model else blank_seconds(len(stretch.measured), WAITING)
        answers["still"] = stillness(stretch.xyz.reshape(3, -1, RATE))
        at = stretch.start - first
        seconds[at : at + len(answers)] = answers
    return seconds[MARGIN_S:-MARGIN_S]


def _recognise_stretch(stretch: Stretch, model: Model) -> Seconds:
    """The model's answer for each second.

    A bridged hole would look like rest, so it is cut out, and takes the answer of the second before it.
    """
    start, xyz, measured = stretch
    if measured.all():
        return model.answer(xyz, start)
    kept = measured if measured.any() else np.ones_like(measured)
    answers = model.answer(xyz.reshape(3, -1, RATE).compress(kept, axis=1).reshape(3, -1), start)
    latest_kept = (kept.cumsum() - 1).clip(min=0)
    seconds: Seconds = answers[latest_kept]
    measured_nearby = np.convolve(measured, np.ones(LONGEST_HOLE_S * 2 + 1))[LONGEST_HOLE_S:-LONGEST_HOLE_S]
    too_sparse = measured_nearby == 0
    seconds["percent"][too_sparse] = 100 // len(model.labels)
    seconds["unsure"][too_sparse] = True
    return seconds


def _runs_of_blocks(recording: Recording) -> Iterator[range]:
    """The starts of the blocks that have samples in or just before them, in unbroken runs."""
    times = recording.times
    sample = 0  # the first that may belong to a block after `end`
    while sample < len(times):
        start = end = int(times[sample]) // MICROS // BLOCK_S * BLOCK_S
        while sample < len(times) and times[sample] < (end + BLOCK_S) * MICROS:
            end += BLOCK_S
            sample = int(np.searchsorted(times, (end - LONGEST_HOLE_S) * MICROS))
        yield range(start, end, BLOCK_S)
