"""The backlog lives in the database, so a lost message or a killed worker costs only time."""

import secrets
from datetime import timedelta
from typing import Any, Self, TypeVar

from django.conf import settings
from django.db import models, transaction
from django.db.models import Case, F, Q, Value, When
from django.utils import timezone

TRIES = 4
RETRY_AFTER = timedelta(seconds=2)
AnyJob = TypeVar("AnyJob", bound="Job")


class Priority(models.IntegerChoices):
    LIVE = 0
    BACKLOG = 1
    REPROCESS = 2


class Jobs(models.QuerySet[AnyJob]):
    def mark_stale(self, priority: Priority = Priority.BACKLOG) -> int:
        """This also voids any claim, so an answer worked out from older input is never stored.

        A job that is waiting already loses neither its priority nor its place.
        """
        now = timezone.now()
        return self.update(
            due=Case(When(due__lt=now, then="due"), default=Value(now)),
            priority=Case(
                When(due__isnull=False, priority__lt=priority, then="priority"),
                default=Value(int(priority)),
                output_field=models.PositiveSmallIntegerField(),
            ),
            claim=None,
            tries=0,
            error="",
        )

    def pending(self) -> Self:
        return self.filter(due__isnull=False)

    def set_aside(self) -> Self:
        return self.filter(due=None, tries__gt=0)

    def try_once_more(self) -> int:
        """Behind all other work, and set aside again at the first failure."""
        return self.set_aside().update(due=timezone.now(), priority=Priority.REPROCESS, tries=TRIES - 1)

    def claim(self, limit: int) -> list[AnyJob]:
        """Take the most urgent jobs that are due, for the length of a lease."""
        now = timezone.now()
        due = self.filter(due__isnull=False, due__lte=now).order_by("priority", "due", "pk")
        if not due.exists():  # spares an idle site the write lock
            return []
        with transaction.atomic():
            jobs = list(due.select_for_update(skip_locked=True, of=["self"])[:limit])
            # A job that was tried before goes alone: if it kills its worker again, no other job loses a try.
            jobs = jobs[:1] if jobs and jobs[0].tries else [job for job in jobs if not job.tries]
            claim, until = secrets.randbits(62), now + timedelta(seconds=settings.LEASE_S)
            due.filter(pk__in=[job.pk for job in jobs]).update(tries=F("tries") + 1, claim=claim, due=until)
        for job in jobs:
            job.claim, job.tries = claim, job.tries + 1
        if jobs and jobs[0].tries > TRIES:
            jobs[0].fail(jobs[0].error or "The worker process died on every try.")
            return self.claim(limit)
        return jobs


class Job(models.Model):
    due = models.DateTimeField(null=True, default=timezone.now)  # when it may next be claimed; None if never
    priority = models.PositiveSmallIntegerField(choices=Priority, default=Priority.BACKLOG)
    claim = models.BigIntegerField(null=True)
    tries = models.PositiveSmallIntegerField(default=0)
    error = models.TextField(blank=True)

    class Meta:
        abstract = True
        indexes = [
            models.Index(fields=["priority", "due", "id"], condition=Q(due__isnull=False), name="%(class)s_pending"),
            models.Index(fields=["id"], condition=Q(due=None, tries__gt=0), name="%(class)s_set_aside"),
        ]

    def finish(self, **result: Any) -> bool:
        """Store the result, unless the job went stale or was claimed again meanwhile."""
        return self._release(due=None, tries=0, error="", **result)

    def fail(self, reason: str) -> None:
        self._release(due=timezone.now() + RETRY_AFTER * self.tries if self.tries < TRIES else None, error=reason)

    def postpone(self, reason: str) -> None:
        """An outage says nothing against the job, so it costs no try."""
        self._release(due=timezone.now() + timedelta(seconds=settings.LEASE_S), tries=0, error=reason)

    def _release(self, **fields: Any) -> bool:
        return bool(type(self)._base_manager.filter(pk=self.pk, claim=self.claim).update(claim=None, **fields))


class Wakeup(models.Model):
    """One row. While it says that a message is on its way to the workers, nobody sends another."""

    sent = models.DateTimeField()
    arrived = models.DateTimeField(null=True)  # shows that the broker delivers


class Heartbeat(models.Model):
    """When a process of this kind (recognition, training, chores or beat) last showed that it is alive."""

    process = models.CharField(max_length=20, primary_key=True)
    seen = models.DateTimeField()


class DiskReading(models.Model):
    taken = models.DateTimeField(default=timezone.now)
    free = models.BigIntegerField()  # bytes
    emailed = models.BooleanField(default=False)
