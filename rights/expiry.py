"""Deletes what is past its period, a short transaction at a time."""

from collections.abc import Iterator
from datetime import date, datetime, timedelta
from time import monotonic
from typing import Any

from django.db import transaction
from django.db.models import Exists, Max, OuterRef, Q, QuerySet
from django.utils import timezone

from core.clock import DAY, to_second
from fleet.models import Device
from recognition.bouts import BLOCK_S, MARGIN_S
from rights import deleting, holds
from rights.models import Retention
from rights.retention import Expired
from timelines.models import Block, Day
from training.models import Person
from uploads.models import Upload
from uploads.samples import hold_device


def expire(for_s: float = 10) -> bool:
    """Says whether there is more to do. A change of periods stops it at the next step."""
    periods, turn_ends = Retention.objects.first(), monotonic() + for_s
    if not periods:
        return False
    expired = Expired(periods)
    for steps in (_results(expired), _samples(expired)):
        for _ in steps:
            if monotonic() > turn_ends or not Retention.objects.filter(chosen=periods.chosen).exists():
                return True
    return False


def drop_if_expired(day: Day) -> None:
    """An edited roster or a late upload makes an expired day anew. It goes before anyone can see its shifts."""
    if day.date < timezone.now().date() - DAY and (periods := Retention.objects.first()):
        deleting.delete_batch(Expired(periods).days().filter(pk=day.pk))


def keep_answers(device_id: int, start: datetime, end: datetime) -> None:
    """A late upload makes its neighbours stale. Where their samples have expired, a new answer would be "no data"."""
    if start > timezone.now() - DAY + timedelta(seconds=BLOCK_S + MARGIN_S):  # no period is shorter
        return
    if gone_before := Retention.objects.values_list("samples_gone_before", flat=True).first():
        near = Block.objects.filter(device=device_id).during(to_second(start) - MARGIN_S, to_second(end) + MARGIN_S + 1)
        near.filter(start__lt=to_second(gone_before), version__isnull=False).update(due=None)


def _results(expired: Expired) -> Iterator[None]:
    if last := expired.days().aggregate(last=Max("date"))["last"]:
        _note_gone("results_gone_before", last + DAY)
    for rows in (expired.days(), expired.corrections(), expired.alerts(), expired.labels()):
        while deleting.delete_batch(rows):
            yield
    for device_id in _devices_with(expired.blocks()):
        blocks = expired.blocks().filter(device=device_id)
        for start, end in holds.disputed_spans(device_id):
            blocks = blocks.exclude(start__gt=start - BLOCK_S, start__lt=end)
        while deleting.delete_batch(blocks):
            yield


def _samples(expired: Expired) -> Iterator[None]:
    for device_id in _devices_with(expired.uploads()):
        while _drop_some(device_id, expired):
            Person.objects.filter(worker__assignments__device=device_id).update(recount=timezone.now())
            yield
        deleting.clear_doomed_files(device_id)


@transaction.atomic
def _drop_some(device_id: int, expired: Expired) -> bool:
    hold_device(device_id)
    held = holds.uploads(device_id, expired.uploads(), expired.samples_until)
    oldest = expired.uploads().filter(device=device_id).order_by("end")[: len(held) + deleting.BATCH]
    going: list[Upload] = [upload for upload in oldest if upload.pk not in held]
    if going:
        deleting.drop_uploads(device_id, going)
        _note_gone("samples_gone_before", going[-1].end)
    return bool(going)


def _note_gone(field: str, before: date) -> None:
    Retention.objects.exclude(Q((f"{field}__gte", before))).update(**{field: before})


def _devices_with(rows: QuerySet[Any]) -> list[int]:
    """Asks once per device, since the indexes of blocks and uploads begin with it."""
    return list(Device.objects.filter(Exists(rows.filter(device=OuterRef("pk")))).values_list("pk", flat=True))
