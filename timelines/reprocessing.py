"""Handing a past day's blocks to another model version, behind all other work."""

from typing import NamedTuple

import numpy as np
from django.db import transaction
from numpy.typing import NDArray

from core.clock import from_second, to_second
from core.models import Priority
from fleet.plans import plan_days
from recognition.bouts import LONGEST_HOLE_S, NO_DATA
from registry.models import ModelVersion
from timelines import answers
from timelines.models import Block, Day
from timelines.models.blocks import Blocks
from timelines.seconds import assigned
from timelines.wakeup import wake_workers
from uploads.models import Upload
from uploads.samples import hold_device


class Marked(NamedTuple):
    blocks: int
    marked_s: int  # seconds with an answer that will be recognised again
    expired_s: int  # and those that keep their answer, because their samples are gone


def mark_day(day: Day, version: ModelVersion) -> Marked:
    """Mark as stale the day's blocks that another version answered, and whose samples are all still there."""
    [plan] = plan_days(day.worker, day.date, day.date)
    watches = assigned(day.worker_id, to_second(plan.start), to_second(plan.end))
    parts = [_mark_watch(device_id, start, end, version) for device_id, start, end in watches]
    marked = Marked(
        blocks=sum(part.blocks for part in parts),
        marked_s=sum(part.marked_s for part in parts),
        expired_s=sum(part.expired_s for part in parts),
    )
    if marked.blocks:
        wake_workers()
    return marked


@transaction.atomic
def _mark_watch(device_id: int, start: int, end: int, version: ModelVersion) -> Marked:
    hold_device(device_id)
    outdated = Block.objects.filter(device=device_id, due=None).exclude(version=version).during(start, end)
    answers.split(outdated.all())
    if not (blocks := list(outdated.order_by("start"))):
        return Marked(0, 0, 0)
    first = blocks[0].start
    stored = _seconds_with_samples(device_id, first, blocks[-1].end)
    whole_ids = []
    marked_s = expired_s = 0
    for block in blocks:
        answered = _answered(block)
        has_samples = stored[block.start - first : block.end - first]
        if has_samples[answered].all():
            whole_ids.append(block.pk)
            marked_s += int(answered.sum())
        else:
            expired_s += int(answered.sum())
    return Marked(Block.objects.filter(pk__in=whole_ids).mark_stale(Priority.REPROCESS), marked_s, expired_s)


def waiting_blocks() -> int:
    return _waiting().count()


def is_busy() -> bool:
    """Whether any reprocessed block has yet to reach its shift's summary."""
    return _waiting().exists() or Day.objects.pending().filter(priority=Priority.REPROCESS).exists()


@transaction.atomic
def cancel() -> int:
    """Take back the blocks that still wait, and say how many answered seconds so keep their answer."""
    # One that has an error was set aside and is being tried again, which is no reprocessing.
    untouched = _waiting().filter(tries=0, error="", version__isnull=False)
    blocks = list(untouched.select_for_update(skip_locked=True))
    Block.objects.filter(pk__in=[block.pk for block in blocks]).update(due=None)
    return sum(int(_answered(block).sum()) for block in blocks)


def _waiting() -> Blocks:
    return Block.objects.pending().filter(priority=Priority.REPROCESS)


def _answered(block: Block) -> NDArray[np.bool_]:
    """Which of the block's seconds have an answer."""
    return np.asarray(answers.answers_of(block)["activity"] != NO_DATA)


def _seconds_with_samples(device_id: int, start: int, end: int) -> NDArray[np.bool_]:
    """For each second from `start` to `end`, whether recognition would find samples for it."""
    stored = np.zeros(end - start, np.bool_)
    uploads = Upload.objects.filter(device=device_id).during(from_second(start), from_second(end))
    for since, until in uploads.values_list("start", "end"):
        # Recognition answers for a partial second at either end, and across a short hole.
        stored[max(to_second(since) - start - 1, 0) : to_second(until) - start + LONGEST_HOLE_S + 1] = True
    return stored
