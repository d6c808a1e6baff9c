"""Stale blocks in, answers out."""

from typing import TYPE_CHECKING

import numpy as np
from django.db import transaction
from django.db.models import QuerySet
from numpy.typing import NDArray

from core import prepared
from core.clock import to_second
from core.errors import Outage, Refusal
from core.jobs import attempt
from core.models import Priority
from recognition.bouts import BLOCK_S, MARGIN_S, WAITING, Seconds
from recognition.signal.recording import Recording
from registry import versions
from registry.models import ModelVersion, activity_codes
from timelines import packing, staleness
from timelines.answers import runs_of
from timelines.emergencies.opening import open_for_impacts
from timelines.models import Block
from uploads.models import Calibration
from uploads.samples import device_samples, hold_device

if TYPE_CHECKING:
    from recognition.model import Model

BATCH = 48  # a live upload reaches two blocks, so this makes one batch of days
HANDED_TO_FIRST_MODEL = 500  # blocks at a time, so that a long wait for a model ends without a long write lock


def recognise_due_blocks() -> int:
    """Recognise one batch, and say how many blocks it held. Without a model, that finds only wear and movement."""
    version = versions.active_version()
    if version:
        _queue_blocks_without_model()
    blocks = Block.objects.defer("seconds").claim(BATCH)
    blocks.sort(key=lambda block: (block.priority, block.device_id, block.start))
    # Neighbouring blocks share their uploads, which are then read once.
    with prepared.remembering():
        for run in runs_of(blocks, alike="device_id"):
            with attempt(run):
                _recognise_run(run, version)
    return len(blocks)


def recognise_blocks(
    device_id: int, start: int, end: int, model: "Model | None", activity_ids: NDArray[np.integer]
) -> Seconds:
    """The answers from one block's start to another's, with `activity_ids[i]` for the model's i-th label."""
    return _answers(_samples_for(device_id, start, end), device_id, start, end, model, activity_ids)


def _recognise_run(run: list[Block], version: ModelVersion | None) -> None:
    device_id = run[0].device_id
    start = run[0].start
    end = run[-1].end
    recording = _samples_for(device_id, start, end)
    open_for_impacts(device_id, start, end, recording)  # first, since it needs no model
    _store(run, version, _answers(recording, device_id, start, end, *_load(version)))


def _samples_for(device_id: int, start: int, end: int) -> Recording:
    """All samples that the answers depend on. A lost file raises, and so leaves the old answers as they are."""
    return device_samples(device_id, start - MARGIN_S, end + MARGIN_S, whole=True)


def _answers(
    recording: Recording, device_id: int, start: int, end: int, model: "Model | None", activity_ids: NDArray[np.integer]
) -> Seconds:
    from recognition.pipeline import recognise_block  # heavy, and only workers need it

    calibrations = _calibrations(device_id)
    parts = []
    for block_start in range(start, end, BLOCK_S):
        offsets = ((row.x, row.y, row.z) for row in calibrations if to_second(row.start) <= block_start)
        parts.append(recognise_block(recording, block_start, model, next(offsets, (0, 0, 0))))
    seconds = np.concatenate(parts)
    activity = seconds["activity"]
    activity[activity >= 0] = activity_ids[activity[activity >= 0]]
    seconds["percent"][activity == WAITING] = 100  # unlike seconds that are merely stored, these were looked at
    return seconds


@prepared.select
def _calibrations(device_id: int) -> QuerySet[Calibration]:
    """Newest first."""
    return Calibration.objects.filter(device=device_id).order_by("-start")


def _queue_blocks_without_model() -> None:
    waiting = Block.objects.without_model()
    if ids := list(waiting.values_list("pk", flat=True)[:HANDED_TO_FIRST_MODEL]):
        waiting.filter(pk__in=ids).mark_stale()


def _load(version: ModelVersion | None) -> tuple["Model | None", NDArray[np.int64]]:
    """The version's model, and the activity id of each of its labels."""
    if version is None:
        return None, np.empty(0, np.int64)
    try:
        model = versions.load(version)
    except Refusal as refusal:  # it is no fault of the blocks, and holds up all of them alike
        raise Outage(str(refusal)) from refusal
    ids = activity_codes()
    return model, np.array([ids[label] for label in model.labels])


def _store(run: list[Block], version: ModelVersion | None, seconds: Seconds) -> None:
    first = run[0]
    packed = [packing.pack_seconds(seconds[block.start - first.start : block.end - first.start]) for block in run]
    with transaction.atomic():
        hold_device(first.device_id)
        for block, answer in zip(run, packed, strict=True):
            block.finish(version=version, seconds=answer)
        staleness.device_changed(first.device_id, first.start, run[-1].end, Priority(first.priority))
