"""Takes a stretch of time out of a watch's samples and blocks, and leaves what lies beside it as it was."""

from collections.abc import Iterator
from datetime import datetime

from django.db import transaction
from django.db.models import F, QuerySet

from core.clock import to_second
from fleet.models import Assignment
from recognition.bouts import BLOCK_S, blank_seconds
from recognition.signal.recording import MICROS, Recording
from rights import deleting
from rights.models import ErasedTime
from timelines import packing
from timelines.models import Block, Priority
from uploads import codec, samples
from uploads.models import Fragment, Upload


def clear(erased: ErasedTime) -> None:
    for start, end in _unassigned(erased):
        _cut_fragments(erased.device_id, start, end)
        _cut_uploads(erased.device_id, start, end)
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


def _beside(recording: Recording, start: datetime, end: datetime) -> list[Recording]:
    first, last = recording.times[0] / MICROS - 1, recording.times[-1] / MICROS + 1
    pieces = recording.between(first, start.timestamp()), recording.between(end.timestamp(), last)
    return [piece for piece in pieces if len(piece)]


def _cut_fragments(device_id: int, start: datetime, end: datetime) -> None:
    for fragment in Fragment.objects.filter(device=device_id):
        recording, row = codec.decode(bytes(fragment.data)), Fragment.objects.filter(pk=fragment.pk)
        kept = Recording.join(_beside(recording, start, end))
        if not len(kept):
            row.delete()
        elif len(kept) < len(recording):
            row.update(data=codec.encode(kept))


def _cut_uploads(device_id: int, start: datetime, end: datetime) -> None:
    ids = list(uploads_in(device_id, start, end).order_by("start").values_list("pk", flat=True))
    for first in range(0, len(ids), deleting.BATCH):
        with transaction.atomic():
            samples.hold_device(device_id)
            batch = Upload.objects.filter(pk__in=ids[first : first + deleting.BATCH])
            deleting.drop_uploads(device_id, [upload for upload in list(batch) if _save_rest(upload, start, end)])


def _save_rest(upload: Upload, start: datetime, end: datetime) -> bool:
    """Make uploads of what lies beside the time, quietly, so that no result changes. Says whether this one must go."""
    if upload.bad_clock or (start <= upload.start and upload.end <= end):
        return True
    pieces = _beside(samples.read(upload), start, end)
    if sum(map(len, pieces)) == upload.samples:
        return False
    for piece in pieces:
        rest = samples.write(upload.device_id, piece.shifted(-upload.shift_us), upload.shift_us)
        if not rest.pk:
            rest.session_id, rest.received = upload.session_id, upload.received
            rest.save()
    return True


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
