"""Feeds past days to the active model a few at a time, so that the backlog stays small and live work goes first."""

from datetime import date
from time import monotonic

import numpy as np
from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from core.clock import from_second, to_second
from core.errors import Refusal
from fleet.plans import plan_days
from recognition.bouts import BLOCK_S, NO_DATA
from registry import versions
from registry.models import ModelVersion
from timelines import packing
from timelines.models import Block, Day, Priority
from timelines.seconds import assigned
from timelines.wakeup import wake_workers
from training.models import Reprocessing
from uploads.models import Upload
from uploads.samples import hold_device

MOST_WAITING = 5000
BRIDGED_S = 6  # recognition answers across a hole between two uploads, up to this length


@transaction.atomic
def begin(first: date, last: date) -> Reprocessing:
    if not versions.active_version():
        raise Refusal(_("No model is active."))
    if Reprocessing.objects.filter(finished=None).exists():
        raise Refusal(_("Other dates are being reprocessed. Wait for that to end, or stop it."))
    days = Day.objects.filter(date__range=(first, last)).count()
    if not days:
        raise Refusal(_("There are no shifts on those dates."))
    return Reprocessing.objects.create(first=first, last=last, days=days)


def stop() -> None:
    Reprocessing.objects.filter(finished=None).update(finished=timezone.now(), stopped=True)


def progress(job: Reprocessing) -> float:
    recognised = 1 - min(_waiting().count() / max(job.blocks, 1), 1)
    return min(job.days_fed / job.days, 1) * recognised


def feed(for_s: float = 2) -> None:
    job, active = Reprocessing.objects.filter(finished=None).first(), versions.active_version()
    if not job or not active:
        return
    row = Reprocessing.objects.filter(pk=job.pk, finished=None)
    days = Day.objects.filter(date__range=(job.first, job.last), pk__gt=job.cursor).order_by("pk")
    batch = list(days.select_related("worker__site")[:500])
    waiting, until = _waiting().count(), monotonic() + for_s
    if not batch and not waiting and not Day.objects.pending().filter(priority=Priority.REPROCESS).exists():
        row.update(finished=timezone.now())
    for day in batch:
        if waiting >= MOST_WAITING or monotonic() > until:
            break
        marked, expired = _mark_day(day, active)
        waiting += marked
        counts = {"blocks": F("blocks") + marked, "expired_blocks": F("expired_blocks") + expired}
        if not row.filter(cursor__lt=day.pk).update(cursor=day.pk, days_fed=F("days_fed") + 1, **counts):
            break
    wake_workers()


def _waiting() -> QuerySet[Block]:
    return Block.objects.pending().filter(priority=Priority.REPROCESS)


def _mark_day(day: Day, active: ModelVersion) -> tuple[int, int]:
    """How many blocks were marked stale, and how many were left alone because their samples are gone."""
    [plan] = plan_days(day.worker, day.date, day.date)
    marked = expired = 0
    for device_id, start, end in assigned(day.worker_id, to_second(plan.start), to_second(plan.end)):
        blocks = Block.objects.filter(device=device_id, due=None).exclude(version=active).during(start, end)
        answers = list(blocks.values_list("start", "seconds"))
        if whole := _with_all_samples(device_id, answers):
            with transaction.atomic():
                hold_device(device_id)
                marked += blocks.filter(start__in=whole).mark_stale(Priority.REPROCESS)
        expired += len(answers) - len(whole)
    return marked, expired


def _with_all_samples(device_id: int, answers: list[tuple[int, bytes | memoryview]]) -> list[int]:
    """The starts of the blocks that still have samples behind every second with an answer."""
    if not answers:
        return []
    first, last = min(start for start, _ in answers), max(start for start, _ in answers) + BLOCK_S
    stored = np.zeros(last - first, np.bool_)
    uploads = Upload.objects.filter(device=device_id).during(from_second(first), from_second(last))
    for start, end in uploads.values_list("start", "end"):
        stored[max(to_second(start) - first - 1, 0) : to_second(end) - first + BRIDGED_S] = True
    return [
        start
        for start, packed in answers
        if not packed or stored[start - first :][:BLOCK_S][packing.unpack_seconds(packed)["activity"] != NO_DATA].all()
    ]
