"""What each second of a worker's time was: blocks, then wear, then assignments, then corrections."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from core.clock import from_second, to_second
from fleet.models import Assignment
from recognition.bouts import BLOCK_S, NO_DATA, UNSURE, WAITING, Seconds, blank_seconds
from recognition.signal.wear import WEAR_CONTEXT_S, mark_not_worn
from timelines import packing
from timelines.models import Block
from timelines.models.corrections import Correction
from uploads.models import Upload


@dataclass
class Timeline:
    """Times are in seconds since 1970. Here a second that the model was unsure of has the activity UNSURE."""

    start: int
    seconds: Seconds
    sources: list[tuple[int, int, int, int | None]] = field(default_factory=list)  # start, end, device, model version

    def between(self, start: int, end: int) -> Seconds:
        return self.seconds[max(start - self.start, 0) : max(end - self.start, 0)]


def worker_timeline(worker_id: int, start: int, end: int, *, corrected: bool = True) -> Timeline:
    """It knows nothing of rosters or of who is asking; pages go through `timelines.reading`."""
    timeline = Timeline(start, blank_seconds(end - start))
    for device_id, first, last in assigned(worker_id, start, end):
        worn = device_timeline(device_id, first, last)
        timeline.between(first, last)[:] = worn.seconds
        timeline.sources += [(max(a, first), min(b, last), device, version) for a, b, device, version in worn.sources]
    if corrected:
        for correction in Correction.objects.filter(worker=worker_id).during(from_second(start), from_second(end)):
            stretch = timeline.between(to_second(correction.start), to_second(correction.end))
            stretch["activity"], stretch["percent"] = correction.activity_id, 100
    return timeline


def assigned(worker_id: int, start: int, end: int) -> Iterator[tuple[int, int, int]]:
    """Each device that the worker had in this time, with the part of the time that they had it."""
    assignments = Assignment.objects.filter(worker=worker_id).during(from_second(start), from_second(end))
    for device_id, since, until in assignments.order_by("start").values_list("device", "start", "end"):
        yield device_id, max(start, to_second(since)), min(end, to_second(until)) if until else end


def device_timeline(device_id: int, start: int, end: int) -> Timeline:
    first, last = start - WEAR_CONTEXT_S, end + WEAR_CONTEXT_S
    first, last = first - first % BLOCK_S, last + -last % BLOCK_S
    blocks = Block.objects.filter(device=device_id).during(first, last)
    context, unfinished = Timeline(first, blank_seconds(last - first)), []
    for begins, packed, version_id, due, tries in blocks.values_list("start", "seconds", "version", "due", "tries"):
        if packed:
            context.between(begins, begins + BLOCK_S)[:] = packing.unpack_seconds(packed)
        if due or tries:
            unfinished.append(begins)
        context.sources.append((begins, begins + BLOCK_S, device_id, version_id))
    context.seconds = mark_not_worn(context.seconds)
    if unfinished:
        _mark_waiting(context, device_id, unfinished)
    seconds = context.between(start, end)
    seconds["activity"][seconds["unsure"] & (seconds["activity"] >= 0)] = UNSURE
    seconds["unsure"] = False
    return Timeline(start, seconds, context.sources)


def _mark_waiting(timeline: Timeline, device_id: int, unfinished: list[int]) -> None:
    """Seconds that are stored but have no answer yet."""
    stored, open_block = np.zeros((2, len(timeline.seconds)), np.bool_)
    for begins in unfinished:
        open_block[begins - timeline.start :][:BLOCK_S] = True
    during = from_second(min(unfinished)), from_second(max(unfinished) + BLOCK_S)
    for span in Upload.objects.filter(device=device_id).during(*during).values_list("start", "end"):
        stored[slice(*(max(round(edge.timestamp()) - timeline.start, 0) for edge in span))] = True
    activity = timeline.seconds["activity"]
    activity[stored & open_block & (activity == NO_DATA)] = WAITING
