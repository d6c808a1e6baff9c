"""The job queue. The backlog lives in the database, so a lost message or a killed worker costs only time.

A job is a row of any model that inherits `Job`, and is in one of four states:

    pending     `due` says when it may next be claimed
    done        no `due`, no `tries`, no `error`
    refused     no `due`, no `tries`, and the reason in `error`: its input cannot be used
    set aside   no `due`, but `tries`: it failed each of them

`core.jobs` carries jobs out, and decides which state an error leads to.
"""

import secrets
from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Any, ClassVar, Concatenate, ParamSpec, Self, TypeVar

from django.conf import settings
from django.db import connection, models, transaction
from django.db.models import F, Q
from django.db.models.expressions import RawSQL
from django.utils import timezone

from core import prepared

TRIES = 4
RETRY_AFTER = timedelta(seconds=2)  # times the number of failed tries
Arguments = ParamSpec("Arguments")
AnyJob = TypeVar("AnyJob", bound="Job")


class Priority(models.IntegerChoices):
    LIVE = 0
    BACKLOG = 1
    REPROCESS = 2


class Cancelled(Exception):
    """The job is no longer this worker's: it was deleted, went stale or was claimed again."""


def lease_end() -> datetime:
    """When a claim that is made or renewed now runs out."""
    return timezone.now() + timedelta(seconds=settings.LEASE_S)


class Jobs(models.QuerySet[AnyJob]):
    def mark_stale(self, priority: Priority = Priority.BACKLOG) -> int:
        """Make these jobs due, and say how many they are.

        This voids any claim, so an answer worked out from older input is never stored. A job that is waiting already
        loses neither its priority nor its place.
        """
        return self.update(**_stale_fields(int(priority), _database_time()))

    def pending(self) -> Self:
        return self.filter(due__isnull=False)

    def due_now(self) -> Self:
        # Saying "not null" as well lets SQLite use the partial index.
        return self.pending().filter(due__lte=timezone.now())

    def in_turn(self) -> Self:
        """The jobs that are due, the most urgent first."""
        return self.due_now().order_by("priority", "due", "pk")

    def failing(self) -> Self:
        """The jobs whose last try failed, and that will be tried again."""
        return self.pending().exclude(error="")

    def set_aside(self) -> Self:
        return self.filter(due=None, tries__gt=0)

    def try_once_more(self) -> int:
        """Queue the jobs that were set aside behind all other work, for a single try."""
        return self.set_aside().update(due=timezone.now(), priority=Priority.REPROCESS, tries=TRIES - 1)

    def claim(self, limit: int) -> list[AnyJob]:
        """Take up to `limit` of the most urgent jobs that are due, for the length of a lease."""
        due = self.in_turn()
        if not due.exists():  # spares an idle site the write lock
            return []
        claim = secrets.randbits(62)
        with transaction.atomic():
            jobs = _safe_together(list(due.select_for_update(skip_locked=True, of=["self"])[:limit]))
            taken = self.model._base_manager.filter(pk__in=[job.pk for job in jobs])
            taken.update(tries=F("tries") + 1, claim=claim, due=lease_end())
        for job in jobs:
            job.claim = claim
            job.tries += 1
        if jobs and jobs[0].tries > TRIES:
            jobs[0].fail(jobs[0].error or "The worker process died on every try.")
            return self.claim(limit)
        return jobs


def prepared_marking(
    find: Callable[Arguments, Jobs[Any]], wait: timedelta = timedelta(0)
) -> Callable[Concatenate[Priority, Arguments], int]:
    """`mark_stale` for the jobs that a function finds, as a query of `core.prepared`. The priority is passed first.

    They are due after `wait`, unless they were due sooner.
    """

    @prepared.update
    def statement(priority: int, due: object, /, *args: Any, **kwargs: Any) -> prepared.Update:
        return find(*args, **kwargs), _stale_fields(priority, due)

    def mark_stale(priority: Priority, /, *args: Any, **kwargs: Any) -> int:
        return statement(int(priority), _database_time(wait), *args, **kwargs)

    return mark_stale


def _stale_fields(priority: int, due: object) -> dict[str, Any]:
    # Django takes five times as long to build these from Case and When.
    return {
        "due": RawSQL("CASE WHEN due < %s THEN due ELSE %s END", [due, due]),
        "priority": RawSQL("CASE WHEN due IS NOT NULL AND priority < %s THEN priority ELSE %s END", [priority] * 2),
        "claim": None,
        "tries": 0,
        "error": "",
    }


def _database_time(from_now: timedelta = timedelta(0)) -> object:
    return connection.ops.adapt_datetimefield_value(timezone.now() + from_now)


@prepared.update
def _update_claimed(model: type["Job"], pk: int, claim: int | None, /, **fields: Any) -> prepared.Update:
    return model._base_manager.filter(pk=pk, claim=claim), {"claim": None, **fields}


def _safe_together(jobs: list[AnyJob]) -> list[AnyJob]:
    """The jobs that may share a claim.

    One that was tried before goes alone: if it kills its worker again, no other job loses a try.
    """
    if jobs and jobs[0].tries:
        return jobs[:1]
    return [job for job in jobs if not job.tries]


class Job(models.Model):
    due = models.DateTimeField(null=True, default=timezone.now)
    priority = models.PositiveSmallIntegerField(choices=Priority, default=Priority.BACKLOG)
    claim = models.BigIntegerField(null=True)  # a random number that only the claiming worker knows
    tries = models.PositiveSmallIntegerField(default=0)
    error = models.TextField(blank=True)

    retried_when_set_aside: ClassVar[bool] = True

    class Meta:
        abstract = True
        indexes = [
            models.Index(fields=["priority", "due", "id"], condition=Q(due__isnull=False), name="%(class)s_pending"),
            models.Index(fields=["id"], condition=Q(due=None, tries__gt=0), name="%(class)s_set_aside"),
        ]

    def describe(self) -> str:
        """The job in a few words, for the System page."""
        return f"{self._meta.verbose_name} {self.pk}".capitalize()

    @property
    def state(self) -> str:
        if self.due:
            return "waiting"
        return "failed" if self.error else "done"

    @property
    def problem(self) -> str:
        """Why the job was refused or set aside, if it was."""
        return "" if self.due else self.error

    def finish(self, **result: Any) -> bool:
        """Store these fields as the job's result, and say whether it was still this worker's to finish.

        A job that recurs passes its next `due`. The fields take values, and no expressions.
        """
        return self._release(**{"due": None, "tries": 0, "error": "", **result})

    def refuse(self, reason: str) -> None:
        self.finish(error=reason)

    def fail(self, reason: str) -> None:
        """Use up a try. After the last one the job is set aside."""
        next_try = timezone.now() + RETRY_AFTER * self.tries if self.tries < TRIES else None
        self._release(due=next_try, error=reason)

    def postpone(self, reason: str, until: datetime | None = None) -> None:
        """Wait for the end of an outage. It says nothing against the job, so it costs no try."""
        self._release(due=until or lease_end(), tries=0, error=reason)

    def is_still_claimed(self) -> bool:
        return self._claimed().exists()

    def renew_lease(self) -> bool:
        """Extend the claim, and say whether it still held."""
        return bool(self._claimed().update(due=lease_end()))

    def _release(self, **fields: Any) -> bool:
        return bool(_update_claimed(type(self), self.pk, self.claim, **fields))

    def _claimed(self) -> models.QuerySet[Any]:
        return type(self)._base_manager.filter(pk=self.pk, claim=self.claim)


class LongJob(Job):
    """A job that someone started and watches: it shows its progress, and deleting it stops it."""

    progress = models.FloatField(default=0)  # from 0 to 1

    retried_when_set_aside = False  # each try takes minutes, and its page offers another
    _cancelled = False

    class Meta(Job.Meta):
        abstract = True

    def report(self, progress: float) -> None:
        """Note the progress, to be stored with the next renewal. Raises Cancelled if the job is lost."""
        if self._cancelled:
            raise Cancelled
        self.progress = progress

    def renew_lease(self) -> bool:
        self._cancelled = not self._claimed().update(due=lease_end(), progress=self.progress)
        return not self._cancelled
