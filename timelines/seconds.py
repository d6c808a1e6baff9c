"""What each second of a worker's time was: blocks, then wear, then assignments, then corrections.

All times here are seconds since 1970.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from django.db.models import BooleanField, ExpressionWrapper, QuerySet
from numpy.typing import NDArray

from core import prepared
from core.clock import from_second, to_second
from core.errors import LostFile
from fleet.models import Assignment
from recognition.bouts import BLOCK_S, NO_DATA, SECOND, UNSURE, WAITING, Seconds, blank_seconds
from recognition.signal.wear import WEAR_CONTEXT_S, mark_not_worn
from registry.activities import apply_merges
from timelines.answers import read_answers
from timelines.blocks import recognise_blocks
from timelines.models import Block
from timelines.models.blocks import DONE
from timelines.models.corrections import Correction
from uploads.models import Upload

if TYPE_CHECKING:
    from recognition.model import Model

PLAIN_SECOND = np.dtype((np.void, SECOND.itemsize))


class Origin(NamedTuple):
    """Which watch and which model version a stretch of time came from."""

    start: int
    end: int
    device_id: int
    version_id: int | None


@dataclass
class Timeline:
    """Each array has one element for every second from `start` on."""

    start: int
    seconds: Seconds  # the record: with corrections, and with the activity UNSURE where the model was
    answers: Seconds  # as the watch and the model gave them: no corrections, and a best guess in every second
    corrected: NDArray[np.bool_]
    sources: list[Origin]

    def between(self, start: int, end: int) -> Seconds:
        return self.seconds[self.slice_of(start, end)]

    def slice_of(self, start: int, end: int) -> slice:
        return _slice(self.start, start, end)

    def part(self, start: int, end: int) -> "Timeline":
        """A view of the time from `start`, which must lie in this timeline, to `end`."""
        within = self.slice_of(start, end)
        sources = [source for source in self.sources if max(source.start, start) < min(source.end, end)]
        return Timeline(start, self.seconds[within], self.answers[within], self.corrected[within], sources)


# Gives a device's answers from one block's start to another's, and where they came from.
AnswerReader = Callable[[int, int, int], tuple[Seconds, list[Origin]]]


def worker_timeline(worker_id: int, start: int, end: int, *, corrected: bool = True, whole: bool = False) -> Timeline:
    """The worker's stored record. It knows nothing of rosters or of who is asking: pages use `timelines.reading`.

    Answers whose file is lost read as no data, unless the caller needs the `whole`: then they raise LostFile.
    """
    return _timeline(worker_id, start, end, partial(_stored_answers, whole=whole), corrected=corrected)


def trial_timeline(worker_id: int, start: int, end: int, model: "Model", activity_ids: NDArray[np.integer]) -> Timeline:
    """The record as it would be if `model` recognised the stored samples afresh. Nothing is stored.

    `activity_ids` holds the code for each of the model's labels.
    """
    return _timeline(worker_id, start, end, partial(_fresh_answers, model, activity_ids), corrected=True)


def assigned(worker_id: int, start: int, end: int) -> Iterator[tuple[int, int, int]]:
    """Each watch that the worker had in this time, with the start and end of the part for which they had it."""
    for device_id, since, until in _assignments(worker_id, from_second(start), from_second(end)):
        yield device_id, max(start, to_second(since)), min(end, to_second(until)) if until else end


@prepared.select
def _assignments(worker_id: int, start: datetime, end: datetime) -> QuerySet[Assignment, Any]:
    assignments = Assignment.objects.of_watches().filter(worker=worker_id).during(start, end)
    return assignments.order_by("start").values_list("device", "start", "end")


def _timeline(worker_id: int, start: int, end: int, read: AnswerReader, *, corrected: bool) -> Timeline:
    answers = blank_seconds(end - start)
    sources = []
    for device_id, first, last in assigned(worker_id, start, end):
        # Wear is judged from the time around, whoever had the watch then.
        context_start = (first - WEAR_CONTEXT_S) // BLOCK_S * BLOCK_S
        context_end = math.ceil((last + WEAR_CONTEXT_S) / BLOCK_S) * BLOCK_S
        context, context_sources = read(device_id, context_start, context_end)
        with_data = _span_with_data(context)  # most of a day has none
        context[with_data] = mark_not_worn(context[with_data])
        _as_bytes(answers)[_slice(start, first, last)] = _as_bytes(context)[_slice(context_start, first, last)]
        sources += [
            Origin(max(part.start, first), min(part.end, last), device_id, part.version_id) for part in context_sources
        ]

    seconds = _as_bytes(answers).copy().view(SECOND)
    seconds["activity"][seconds["unsure"] & (seconds["activity"] >= 0)] = UNSURE
    seconds["unsure"] = False
    timeline = Timeline(start, seconds, answers, np.zeros(len(seconds), np.bool_), sources)
    if corrected:
        _lay_corrections_over(timeline, worker_id, end)
    apply_merges(seconds["activity"])
    return timeline


def _span_with_data(seconds: Seconds) -> slice:
    with_data = np.flatnonzero(seconds["activity"] != NO_DATA)
    return slice(with_data[0], with_data[-1] + 1) if len(with_data) else slice(0)


def _as_bytes(seconds: Seconds) -> NDArray[np.void]:
    """A view without fields. NumPy copies records field by field, which is many times slower."""
    return seconds.view(PLAIN_SECOND)


@prepared.select
def _corrections(worker_id: int, start: datetime, end: datetime) -> QuerySet[Correction]:
    return Correction.objects.filter(worker=worker_id).during(start, end)


@prepared.select
def _blocks(device_id: int, start: int, end: int) -> QuerySet[Block, Any]:
    blocks = Block.objects.filter(device=device_id).during(start, end)
    unanswered = ExpressionWrapper(~DONE, BooleanField())
    return blocks.values_list("start", "length", "seconds", "file", "version", unanswered)


def _lay_corrections_over(timeline: Timeline, worker_id: int, end: int) -> None:
    for correction in _corrections(worker_id, from_second(timeline.start), from_second(end)):
        within = timeline.slice_of(to_second(correction.start), to_second(correction.end))
        timeline.seconds["activity"][within] = correction.activity_id
        timeline.seconds["percent"][within] = 100
        timeline.corrected[within] = True


def _stored_answers(device_id: int, start: int, end: int, *, whole: bool) -> tuple[Seconds, list[Origin]]:
    answers = blank_seconds(end - start)
    unanswered = np.zeros(end - start, np.bool_)
    sources = []
    for first, length, packed, file, version_id, is_unanswered in _blocks(device_id, start, end):
        within = _slice(start, first, first + length)
        try:
            stored = read_answers(device_id, first, length, packed, file)
        except Block.DoesNotExist:  # it was split a moment ago
            return _stored_answers(device_id, start, end, whole=whole)
        except LostFile:
            if whole:
                raise
            continue
        _as_bytes(answers)[within] = _as_bytes(stored)[_slice(first, start, end)]
        if is_unanswered:
            unanswered[within] = True
        sources.append(Origin(first, first + length, device_id, version_id))
    if unanswered.any():
        _mark_waiting(answers, start, device_id, unanswered)
    return answers, sources


def _mark_waiting(answers: Seconds, start: int, device_id: int, unanswered: NDArray[np.bool_]) -> None:
    """Mark the seconds whose samples are stored, but that have no answer yet."""
    first, last = (start + np.flatnonzero(unanswered)[[0, -1]]).tolist()
    uploads = Upload.objects.filter(device=device_id).during(from_second(first), from_second(last + 1))
    stored = np.zeros_like(unanswered)
    for since, until in uploads.values_list("start", "end"):
        stored[_slice(start, round(since.timestamp()), round(until.timestamp()))] = True
    activity = answers["activity"]
    activity[stored & unanswered & (activity == NO_DATA)] = WAITING


def _fresh_answers(
    model: "Model", activity_ids: NDArray[np.integer], device_id: int, start: int, end: int
) -> tuple[Seconds, list[Origin]]:
    return recognise_blocks(device_id, start, end, model, activity_ids), []


def _slice(origin: int, start: int, end: int) -> slice:
    """Where the time from `start` to `end` lies in an array of seconds that begins at `origin`."""
    return slice(max(start - origin, 0), max(end - origin, 0))
