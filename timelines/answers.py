"""A device's stored answers: reading them, marking them stale, joining their rows, and deleting them.

Whoever writes a device's blocks holds the device first, so that two writers cannot deadlock.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import timedelta
from time import monotonic
from uuid import uuid4

import numpy as np
from django.db import transaction
from django.db.models import F
from django.utils import timezone

from core import bulk, files
from core.clock import from_second, to_second
from core.errors import LostFile
from core.models import Priority
from core.models.jobs import prepared_marking
from recognition.bouts import BLOCK_S, MARGIN_S, Seconds, blank_seconds
from timelines import packing
from timelines.models import Block, Horizon
from timelines.models.blocks import JOINED_WITHIN_S, Blocks
from uploads.samples import hold_device

# From the end of a block's period, so that a running shift never waits for a file. Late samples split it again.
JOINED_AFTER = timedelta(hours=12)
DELETED_AT_ONCE = 500


def mark_stale(device_id: int, starts: Iterable[int], first: int, last: int, priority: Priority) -> None:
    """Samples changed in the blocks of these `starts`, between the seconds `first` and `last`.

    That also changes the answers within a margin around them. The caller holds the device.
    """
    start = first - MARGIN_S
    end = last + MARGIN_S
    expired = None
    if start < _joined_before():
        split(Block.objects.filter(device=device_id).during(start, end))
        expired = Horizon.current().samples_before
    bulk.insert(Block, [{"device_id": device_id, "start": new} for new in starts], skip_existing=True)
    _mark_blocks(priority, device_id, start, end, to_second(expired) if expired else None)


@prepared_marking
def _mark_blocks(device_id: int, start: int, end: int, expired_before: int | None) -> Blocks:
    reached = Block.objects.filter(device=device_id).during(start, end)
    if expired_before is None:
        return reached
    # With their other samples gone, a new answer would say "no data".
    return reached.exclude(start__lt=expired_before, version__isnull=False)


def answers_of(block: Block) -> Seconds:
    return read_answers(block.device_id, block.start, block.length, block.seconds, str(block.file))


def read_answers(device_id: int, start: int, length: int, packed: bytes | memoryview, file: str) -> Seconds:
    """The answers of a block with these columns. Raises LostFile, or DoesNotExist if the block has just been split."""
    if not file:
        return packing.unpack_seconds(packed) if packed else blank_seconds(length)
    row = Block.objects.filter(device=device_id, start=start, file=file)
    return files.read(file, packing.unpack_seconds, about=f"{from_second(start):%Y-%m-%d}", row=row)


def split(blocks: Iterable[Block]) -> None:
    """Give each five minutes of these blocks a row with its own answers again. The caller holds their device.

    Answers whose file is lost are worked out afresh from the samples.
    """
    for block in [block for block in blocks if block.file or block.length > BLOCK_S]:
        starts = range(0, block.length, BLOCK_S)
        parts = [Block(device_id=block.device_id, start=block.start + at) for at in starts]
        with suppress(LostFile):
            seconds = answers_of(block)
            for part, at in zip(parts, starts, strict=True):
                part.seconds = packing.pack_seconds(seconds[at : at + BLOCK_S])
                for name in ("version_id", "due", "priority", "tries", "error"):
                    setattr(part, name, getattr(block, name))
        _delete([block])
        Block.objects.bulk_create(parts)


def join_finished(seconds: float) -> bool:
    """Join neighbouring blocks, oldest first, for about this long. Says whether more are waiting."""
    deadline = monotonic() + seconds
    waiting = Block.objects.unjoined().filter(start__lt=_joined_before()).order_by("start")
    while oldest := waiting.values_list("device", "start").first():
        if monotonic() > deadline:
            return True
        device_id, start = oldest
        period = start - start % JOINED_WITHIN_S
        finished = waiting.filter(device=device_id).during(period, period + JOINED_WITHIN_S)
        for run in runs_of(list(finished), alike="version_id"):
            _join(run)
    return False


def runs_of(blocks: Iterable[Block], alike: str) -> Iterator[list[Block]]:
    """Group ordered blocks into runs: each of one device, without a gap, and alike in the named attribute."""
    run: list[Block] = []
    for block in blocks:
        if run:
            last = run[-1]
            follows = block.device_id == last.device_id and block.start == last.end
            if not follows or getattr(block, alike) != getattr(last, alike):
                yield run
                run = []
        run.append(block)
    if run:
        yield run


def cut(device_id: int, start: int, end: int) -> None:
    """Erase the answers between two seconds, and leave those beside them as they are."""
    reached = Block.objects.filter(device=device_id).during(start, end)
    inside = reached.filter(start__gte=start, start__lte=end - F("length"))
    while inside.exists():
        with transaction.atomic():
            hold_device(device_id)
            _delete(list(inside.only("file")[:DELETED_AT_ONCE]))
    with transaction.atomic():
        hold_device(device_id)
        split(reached.all())
        inside.delete()
        for block in reached.all():
            _blank(block, start, end)


def _joined_before() -> int:
    """The second before which blocks may have been joined."""
    settled = to_second(timezone.now() - JOINED_AFTER)
    return settled - settled % JOINED_WITHIN_S


def _join(run: list[Block]) -> None:
    """Replace a run by one block whose answers lie in a file, unless it changes while that is written."""
    first = run[0]
    seconds = np.concatenate([answers_of(block) for block in run])
    draft = files.write_draft(f"answers/{first.device_id}/{uuid4().hex}", packing.pack_seconds(seconds))
    rows = Block.objects.filter(pk__in=[block.pk for block in run])
    with transaction.atomic():
        hold_device(first.device_id)
        current = rows.unjoined().select_for_update().order_by("start")
        if _contents(current) != _contents(run) or not files.keep(draft):
            files.discard([draft.name])
            return
        rows.exclude(pk=first.pk).delete()
        rows.update(seconds=b"", file=draft.name, length=len(seconds))


def _contents(blocks: Iterable[Block]) -> list[tuple[int | None, bytes]]:
    return [(block.version_id, bytes(block.seconds)) for block in blocks]


def _delete(blocks: list[Block]) -> None:
    Block.objects.filter(pk__in=[block.pk for block in blocks]).delete()
    files.discard(str(block.file) for block in blocks if block.file)


def _blank(block: Block, start: int, end: int) -> None:
    row = Block.objects.filter(pk=block.pk)
    if block.seconds:
        seconds = packing.unpack_seconds(block.seconds).copy()
        erased = seconds[max(start - block.start, 0) : end - block.start]
        erased[:] = blank_seconds(len(erased))
        row.update(seconds=packing.pack_seconds(seconds))
    if block.due:  # it may be in the hands of a process that read the erased samples
        row.mark_stale(Priority(block.priority))
