"""A device's stored answers: marking them stale, joining their rows, and deleting them.

Whoever writes a device's blocks holds the device first, so that two writers cannot deadlock.
"""

from collections.abc import Iterable, Iterator
from datetime import timedelta
from time import monotonic

import numpy as np
from django.db import transaction
from django.db.models import F
from django.utils import timezone

from core.clock import to_second
from core.models import Priority
from core.models.jobs import prepared_marking
from recognition.bouts import BLOCK_S, MARGIN_S, blank_seconds
from timelines import packing
from timelines.models import Block, Horizon
from timelines.models.blocks import DONE, JOINED_WITHIN_S, Blocks
from uploads.samples import hold_device

JOINED_AFTER = timedelta(hours=1)  # from the end of a block's period; late samples split a joined block again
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
    Block.objects.bulk_create((Block(device_id=device_id, start=new) for new in starts), ignore_conflicts=True)
    _mark_blocks(priority, device_id, start, end, to_second(expired) if expired else None)


@prepared_marking
def _mark_blocks(device_id: int, start: int, end: int, expired_before: int | None) -> Blocks:
    reached = Block.objects.filter(device=device_id).during(start, end)
    if expired_before is None:
        return reached
    # With their other samples gone, a new answer would say "no data".
    return reached.exclude(start__lt=expired_before, version__isnull=False)


def split(blocks: Iterable[Block]) -> None:
    """Give each five minutes of these blocks a row of its own again. The caller holds their device."""
    for block in [block for block in blocks if block.length > BLOCK_S]:
        seconds = packing.unpack_seconds(block.seconds)
        shared = {"device_id": block.device_id, "version_id": block.version_id}
        job = {"due": block.due, "priority": block.priority, "tries": block.tries, "error": block.error}
        parts = [
            Block(start=block.start + at, seconds=packing.pack_seconds(seconds[at : at + BLOCK_S]), **shared, **job)
            for at in range(0, block.length, BLOCK_S)
        ]
        block.delete()
        Block.objects.bulk_create(parts)


def join_finished(seconds: float) -> bool:
    """Join neighbouring blocks, oldest first, for about this long. Says whether more are waiting.

    A row for every five minutes would take four times the space of the answers in it.
    """
    deadline = monotonic() + seconds
    waiting = Block.objects.unjoined().filter(start__lt=_joined_before()).order_by("start")
    while oldest := waiting.values_list("device", "start").first():
        if monotonic() > deadline:
            return True
        device_id, start = oldest
        _join_period(device_id, start - start % JOINED_WITHIN_S)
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
    while batch := list(inside.values_list("pk", flat=True)[:DELETED_AT_ONCE]):
        with transaction.atomic():
            hold_device(device_id)
            inside.filter(pk__in=batch).delete()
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


@transaction.atomic
def _join_period(device_id: int, start: int) -> None:
    hold_device(device_id)
    finished = Block.objects.filter(DONE, device=device_id, version__isnull=False)
    finished = finished.during(start, start + JOINED_WITHIN_S)
    for first, *rest in runs_of(list(finished.select_for_update().order_by("start")), alike="version_id"):
        seconds = np.concatenate([packing.unpack_seconds(block.seconds) for block in (first, *rest)])
        Block.objects.filter(pk__in=[block.pk for block in rest]).delete()
        Block.objects.filter(pk=first.pk).update(
            seconds=packing.pack_seconds(seconds), length=len(seconds), joined=True
        )


def _blank(block: Block, start: int, end: int) -> None:
    row = Block.objects.filter(pk=block.pk)
    if block.seconds:
        seconds = packing.unpack_seconds(block.seconds).copy()
        erased = seconds[max(start - block.start, 0) : end - block.start]
        erased[:] = blank_seconds(len(erased))
        row.update(seconds=packing.pack_seconds(seconds))
    if block.due:  # it may be in the hands of a process that read the erased samples
        row.mark_stale(Priority(block.priority))
