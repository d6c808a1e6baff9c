"""The state of the site's background work, for the System page, /health/ and /metrics/."""

from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from django.db.models import Count, Max, Min, QuerySet, Value
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from core import prepared
from core.aggregates import RowCount
from core.jobs import all_queues
from core.models import Heartbeat, Job, Jobs, Priority, Wakeup
from timelines.models import Block, Day

SILENT_AFTER = timedelta(seconds=60)
PARTS = {
    "recognition": (_("Recognition"), _("Turns samples into timelines and shift summaries")),
    "chores": (_("Chores"), _("Raises alerts, sends messages and packs finished days")),
    "training": (_("Training"), _("Trains and compares models, and reads imported files")),
    "beat": (_("Clock"), _("Starts the regular work")),
    "broker": (_("Broker"), _("Tells the other parts that there is work")),
}
PRIORITIES = {Priority.LIVE: _("Live"), Priority.BACKLOG: _("Late or imported"), Priority.REPROCESS: _("Reprocessing")}


class SitePart(NamedTuple):
    name: str
    title: StrOrPromise
    purpose: StrOrPromise
    seen: datetime | None

    @property
    def alive(self) -> bool:
        return self.seen is not None and self.seen > timezone.now() - SILENT_AFTER


class Backlog(NamedTuple):
    priority: Priority
    title: StrOrPromise
    blocks: int
    days: int
    age_s: float  # of the job that has been due the longest


def parts() -> list[SitePart]:
    seen: dict[str, datetime | None] = dict(Heartbeat.objects.values_list("process", "seen"))
    seen["broker"] = Wakeup.objects.aggregate(last=Max("arrived"))["last"]
    return [SitePart(name, *texts, seen.get(name)) for name, texts in PARTS.items()]


def backlog() -> list[Backlog]:
    """What waits to reach the timelines, by priority."""
    now = timezone.now()
    blocks = {priority: (count, oldest) for priority, count, oldest in _pending(Block)}
    days = {priority: (count, oldest) for priority, count, oldest in _pending(Day)}
    rows = []
    for priority, title in PRIORITIES.items():
        block_count, oldest_block = blocks.get(priority, (0, now))
        day_count, oldest_day = days.get(priority, (0, now))
        oldest = min(oldest_block, oldest_day, now)
        rows.append(Backlog(priority, title, block_count, day_count, (now - oldest).total_seconds()))
    return rows


@prepared.select
def _pending(kind: type[Job]) -> QuerySet[Job, tuple[int, int, datetime]]:
    """Each priority, with the number of its jobs and when the first of them is due."""
    by_priority: QuerySet[Job, Any] = Jobs(kind).pending().order_by().values_list("priority")
    return by_priority.annotate(Count("pk"), Min("due"))


def failing_counts() -> dict[str, int]:
    """How many jobs are failing, by their name in `all_queues`."""
    return dict(_failing_counts())


def set_aside_counts() -> dict[str, int]:
    """How many jobs are set aside, by their name in `all_queues`."""
    return dict(_set_aside_counts())


@prepared.select
def _failing_counts() -> QuerySet[Job, tuple[str, int]]:
    return _count_by_kind(Jobs.failing)


@prepared.select
def _set_aside_counts() -> QuerySet[Job, tuple[str, int]]:
    return _count_by_kind(Jobs.set_aside)


def _count_by_kind(select: Callable[[Jobs[Any]], Jobs[Any]]) -> QuerySet[Job, tuple[str, int]]:
    queues = all_queues().items()
    first, *others = (select(jobs).order_by().values_list(Value(kind), RowCount()) for kind, jobs in queues)
    return first.union(*others, all=True)
