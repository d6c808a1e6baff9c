"""The state of the site's background work, for the System page, /health/ and /metrics/."""

from datetime import datetime, timedelta
from typing import NamedTuple

from django.db.models import Count, Max, Min
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from core.models import Heartbeat, Priority, Wakeup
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
    figures = {"count": Count("pk"), "oldest": Min("due", default=now)}
    rows = []
    for priority, title in PRIORITIES.items():
        blocks = Block.objects.pending().filter(priority=priority).aggregate(**figures)
        days = Day.objects.pending().filter(priority=priority).aggregate(**figures)
        oldest = min(blocks["oldest"], days["oldest"], now)
        rows.append(Backlog(priority, title, blocks["count"], days["count"], (now - oldest).total_seconds()))
    return rows
