"""Takes a stretch of time out of a watch's samples and blocks, and leaves what lies beside it as it was."""

from collections.abc import Iterator
from datetime import datetime

from django.db import transaction
from django.db.models import F, QuerySet

from core.clock import to_second
from fleet.models import Assignment
from recognition.bouts import BLOCK_S, blank_seconds
from rights import deleting
from rights.models import ErasedTime
from timelines import packing
from timelines.models import Block, Priority
from uploads import samples
from uploads.deleting import cut
from uploads.models import Upload


def clear(erased: ErasedTime) -> None:
    for start, end in _unassigned(erased):
        cut(erased.device_id, start, end)
        _cut_blocks(erased.device_id, to_second(start), to_second(end))
    # Samples that arrived meanwhile have moved `due`, and get another turn.
    ErasedTime.objects.filter(pk=erased.pk, due=erased.due).update(due=None)


def uploads_in(device_id: int, start: datetime, end: datetime) -> QuerySet[Upload]:
    """With a wrong clock, the best sign of whose samples they are is when they arrived."""
    uploads = Upload.objects.filter(device=device_id)
    misdated = uploads.alias(latest_start=F("received") - (F("end") - F("start")))
    return uploads.during(start, end) | misdated.filter(bad_clock=True, latest_start__gte=start, received__lte=end)


def _unassigned(erased: ErasedTime) -> Iterator[tuple[datetime, datetime]]:
    """An admin may since have found that somebody else had the watch."""
    start = erased.start
    for other in Assignment.objects.filter(device=erased.device_id).during(start, erased.end).order_by("start"):
        if start < other.start:
            yield start, other.start
        start = max(start, other.end or erased.end)
    if start < erased.end:
        yield start, erased.end


def _cut_blocks(device_id: int, start: int, end: int) -> None:
    blocks = Block.objects.filter(device=device_id)
    while deleting.delete_batch(blocks.filter(start__gte=start, start__lte=end - BLOCK_S)):
        pass
    with transaction.atomic():
        samples.hold_device(device_id)
        for block in list(blocks.during(start, end)):
            row = blocks.filter(pk=block.pk)
            if block.seconds:
                seconds = packing.unpack_seconds(block.seconds).copy()
                theirs = seconds[max(start - block.start, 0) : end - block.start]
                theirs[:] = blank_seconds(len(theirs))
                row.update(seconds=packing.pack_seconds(seconds))
            if block.due:  # it may be in the hands of a process that read the erased samples
                row.mark_stale(Priority(block.priority))
