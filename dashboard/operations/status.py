"""How the background work is going. The System page, the metrics and the health check all read it here."""

from datetime import datetime, timedelta
from typing import Any, NamedTuple

from django.db.models import Count, Max, Min, Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from core.jobs import all_queues
from core.models import Heartbeat, Jobs, Priority, Wakeup
from timelines.models import Block, Day

SILENT_AFTER = timedelta(seconds=60)
PARTS = {
    "recognition": (_("Recognition"), _("Turns samples into timelines and shift summaries")),
    "chores": (_("Chores"), _("Raises alerts, sends reports and packs finished days")),
    "training": (_("Training"), _("Trains and compares models")),
    "beat": (_("Clock"), _("Starts the regular work")),
    "broker": (_("Messages"), _("Tells the other parts that there is work")),
}
PRIORITIES = {Priority.LIVE: _("Live"), Priority.BACKLOG: _("Late or imported"), Priority.REPROCESS: _("Reprocessing")}


class Part(NamedTuple):
    name: str
    title: StrOrPromise
    job: StrOrPromise
    seen: datetime | None

    @property
    def alive(self) -> bool:
        return self.seen is not None and self.seen > timezone.now() - SILENT_AFTER


class Backlog(NamedTuple):
    priority: Priority
    title: StrOrPromise
    blocks: int
    days: int
    age_s: float


def all_jobs() -> dict[str, Jobs[Any]]:
    return all_queues()


def parts() -> list[Part]:
    seen: dict[str, datetime | None] = dict(Heartbeat.objects.values_list("process", "seen"))
    seen["broker"] = Wakeup.objects.aggregate(last=Max("arrived"))["last"]
    return [Part(name, *texts, seen.get(name)) for name, texts in PARTS.items()]


def backlog() -> list[Backlog]:
    now, rows = timezone.now(), []
    for priority, title in PRIORITIES.items():
        blocks, days = (
            jobs.pending().filter(priority=priority).aggregate(count=Count("pk"), oldest=Min("due"))
            for jobs in (Block.objects.all(), Day.objects.all())
        )
        oldest = min(blocks["oldest"] or now, days["oldest"] or now, now)
        rows.append(Backlog(priority, title, blocks["count"], days["count"], (now - oldest).total_seconds()))
    return rows


def failing(jobs: Jobs[Any]) -> Jobs[Any]:
    """Jobs whose last try failed, and that will be tried again."""
    return jobs.pending().filter(~Q(error=""))
