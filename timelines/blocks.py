"""Stale blocks in, answers out."""

from collections.abc import Iterator

import numpy as np
from django.db import transaction

from core.clock import to_second
from core.errors import Outage, Refusal
from core.jobs import attempt
from recognition.bouts import BLOCK_S, MARGIN_S
from registry import versions
from registry.models import Activity, ModelVersion
from timelines import packing, staleness
from timelines.models import Block, Priority
from uploads.models import Calibration
from uploads.samples import device_samples, hold_device

BATCH = 24


def recognise_due_blocks() -> int:
    """Recognise one batch, and say how many blocks it held. With no active model they wait."""
    version = versions.active_version()
    if not version:
        return 0
    blocks = Block.objects.defer("seconds").claim(BATCH)
    for stretch in _stretches(blocks):
        with attempt(stretch):
            _store(stretch, version, _recognise(stretch, version))
    return len(blocks)


def _stretches(blocks: list[Block]) -> Iterator[list[Block]]:
    """Neighbouring blocks of a device share their uploads, which are then read once."""
    stretch: list[Block] = []
    for block in sorted(blocks, key=lambda block: (block.priority, block.device_id, block.start)):
        if stretch and (block.device_id, block.start) != (stretch[-1].device_id, stretch[-1].start + BLOCK_S):
            yield stretch
            stretch = []
        stretch.append(block)
    if stretch:
        yield stretch


def _recognise(stretch: list[Block], version: ModelVersion) -> list[bytes]:
    from recognition.pipeline import recognise_block  # heavy, and only workers need it

    try:
        model = versions.load(version)
    except Refusal as refusal:  # no fault of these blocks
        raise Outage(str(refusal)) from refusal
    device_id = stretch[0].device_id
    ids = dict(Activity.objects.values_list("name", "id"))
    activity_ids = np.array([ids[label] for label in model.labels])
    recording = device_samples(device_id, stretch[0].start - MARGIN_S, stretch[-1].start + BLOCK_S + MARGIN_S)
    calibrations = list(Calibration.objects.filter(device=device_id).order_by("-start"))
    answers = []
    for block in stretch:
        offset = next(((c.x, c.y, c.z) for c in calibrations if to_second(c.start) <= block.start), (0, 0, 0))
        seconds = recognise_block(recording, block.start, model, offset)
        found = seconds["activity"] >= 0
        seconds["activity"][found] = activity_ids[seconds["activity"][found]]
        answers.append(packing.pack_seconds(seconds))
    return answers


@transaction.atomic
def _store(stretch: list[Block], version: ModelVersion, answers: list[bytes]) -> None:
    first, last = stretch[0], stretch[-1]
    hold_device(first.device_id)
    for block, answer in zip(stretch, answers, strict=True):
        block.finish(version=version, seconds=answer)
    staleness.device_changed(first.device_id, first.start, last.start + BLOCK_S, Priority(first.priority))
