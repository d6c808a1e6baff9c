"""Feeds past days to the active model a few at a time, so that the backlog stays small and live work goes first."""

from datetime import date
from time import monotonic

from django.db import transaction
from django.db.models import F, QuerySet
from django.db.models.functions import Greatest
from django.utils import timezone
from django.utils.translation import gettext as _

from core import jobs
from core.errors import Refusal
from registry import versions
from registry.models import ModelVersion
from timelines import reprocessing as backlog
from timelines.models import Day
from training.models import Reprocessing

MOST_WAITING = 5000  # blocks
DAYS_AT_ONCE = 500
TURN_S = 2


@transaction.atomic
def begin(first: date, last: date) -> Reprocessing:
    versions.hold_versions()
    active = versions.active_version()
    if not active:
        raise Refusal(_("No model is active."))
    if under_way():
        raise Refusal(_("Other dates are being reprocessed. Wait for that to end, or stop it."))
    days = Day.objects.filter(date__range=(first, last)).count()
    if not days:
        raise Refusal(_("There are no shifts on those dates."))
    return Reprocessing.objects.create(first=first, last=last, days=days, version=active)


def under_way() -> Reprocessing | None:
    return Reprocessing.objects.filter(finished=None).first()


@transaction.atomic
def stop() -> None:
    """Take back what no worker has begun. The job counts as finished only once the rest has come to an end."""
    unfinished = Reprocessing.objects.filter(finished=None)
    if unfinished.update(stopped=True):
        unfinished.mark_stale()
        _take_back(unfinished)


def progress(job: Reprocessing) -> float:
    recognised = 1 - min(backlog.waiting_blocks() / max(job.blocks, 1), 1)
    return min(job.days_marked / job.days, 1) * recognised


def feed() -> None:
    """Give the unfinished job, if there is one, a single turn."""
    for job in Reprocessing.objects.claim(1):
        jobs.carry_out(job, _take_a_turn)


def _take_a_turn(job: Reprocessing) -> None:
    active = versions.active_version()
    assert active  # a site never goes back to having none
    assert active.activated
    if job.stopped:
        done = not backlog.is_busy()
    elif active.activated > (job.restarted or job.started):
        _restart(job, active)
        done = False
    else:
        done = not _mark_days(job, active) and not backlog.is_busy()
    if done:
        job.finish(finished=timezone.now())
    else:
        job.finish(due=timezone.now())


def _restart(job: Reprocessing, active: ModelVersion) -> None:
    """After a switch or a roll-back, go through all the dates again, so that they end up with one model."""
    row = Reprocessing.objects.filter(pk=job.pk)
    _take_back(row)
    if not backlog.waiting_blocks():  # else a worker may yet store the former model's answer
        nothing_done = {"cursor": 0, "days_marked": 0, "blocks": 0, "marked_s": 0, "expired_s": 0}
        row.update(version=active, restarted=timezone.now(), **nothing_done)


def _take_back(row: QuerySet[Reprocessing]) -> None:
    taken_back_s = backlog.cancel()
    row.update(marked_s=Greatest(F("marked_s") - taken_back_s, 0))


def _mark_days(job: Reprocessing, active: ModelVersion) -> bool:
    """Mark the next days' blocks stale, as far as the backlog has room. Says whether any days were left to mark."""
    remaining = Day.objects.filter(date__range=(job.first, job.last), pk__gt=job.cursor).order_by("pk")
    days = list(remaining.select_related("worker__site")[:DAYS_AT_ONCE])
    waiting = backlog.waiting_blocks()
    deadline = monotonic() + TURN_S
    still_wanted = Reprocessing.objects.filter(pk=job.pk, claim=job.claim, stopped=False)
    for day in days:
        if waiting >= MOST_WAITING or monotonic() > deadline:
            break
        with transaction.atomic():  # so that no day is marked after Stop
            if not still_wanted.update(cursor=day.pk, days_marked=F("days_marked") + 1):
                break
            marked = backlog.mark_day(day, active)
            still_wanted.update(
                blocks=F("blocks") + marked.blocks,
                marked_s=F("marked_s") + marked.marked_s,
                expired_s=F("expired_s") + marked.expired_s,
            )
        waiting += marked.blocks
    return bool(days)
