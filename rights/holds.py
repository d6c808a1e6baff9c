"""What retention must leave alone: samples that wait to be recognised, and the day of an open dispute."""

from datetime import datetime

from django.db.models import QuerySet

from core.clock import DAY, from_second, to_second
from fleet.models import Assignment
from recognition.bouts import BLOCK_S, MARGIN_S
from rights.models import Dispute
from timelines.models import Block
from timelines.models.blocks import Blocks
from timelines.seconds import assigned
from uploads.models import Upload

LONGEST_DAY = 2 * DAY  # with a night shift at its end


def open_disputes() -> QuerySet[Dispute]:
    return Dispute.objects.filter(state=Dispute.State.OPEN)


def devices(until: datetime | None) -> set[int]:
    """Those that may have uploads on hold before this time."""
    if not until:
        return set()
    disputed = Assignment.objects.filter(worker__in=open_disputes().values("day__worker"))
    rows = [disputed, *_unrecognised(Block.objects.all(), until)]
    return {device_id for part in rows for device_id in part.values_list("device", flat=True).distinct()}


def uploads(device_id: int, among: QuerySet[Upload], until: datetime | None) -> dict[int, int]:
    """The sizes of a device's uploads on hold, by id."""
    spans = disputed_spans(device_id) + (_waiting_spans(device_id, until) if until else [])
    own = among.filter(device=device_id)
    return {
        pk: size
        for start, end in spans
        for pk, size in own.filter(end__gt=from_second(start), start__lt=from_second(end)).values_list("pk", "size")
    }


def disputed_spans(device_id: int) -> list[tuple[int, int]]:
    days = open_disputes().filter(day__worker__assignments__device=device_id).values_list("day__worker", "day__end")
    return [
        (first, last)
        for worker_id, end in set(days)
        for worn, first, last in assigned(worker_id, to_second(end - LONGEST_DAY), to_second(end))
        if worn == device_id
    ]


def _waiting_spans(device_id: int, until: datetime) -> list[tuple[int, int]]:
    parts = _unrecognised(Block.objects.filter(device=device_id), until)
    spans: list[tuple[int, int]] = []
    for start in sorted(start for part in parts for start in part.values_list("start", flat=True)):
        joined = spans and spans[-1][1] >= start - MARGIN_S
        spans.append((spans.pop()[0] if joined else start - MARGIN_S, start + BLOCK_S + MARGIN_S))
    return spans


def _unrecognised(blocks: Blocks, until: datetime) -> list[Blocks]:
    """Apart, each has an index."""
    early = blocks.filter(start__lt=to_second(until) + MARGIN_S)
    return [early.pending(), early.set_aside()]
