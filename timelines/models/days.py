from collections.abc import Iterable
from datetime import date, datetime, timedelta
from typing import Self

import numpy as np
from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone
from django.utils.formats import date_format
from django.utils.translation import gettext as _
from numpy.typing import NDArray

from core import bulk, prepared
from core.clock import DAY, to_second
from core.models import Job, Jobs
from fleet.models import Crew, Site, Worker
from recognition.bouts import NO_DATA, NOT_WORN, Bout
from timelines import packing

# A watch that sends every five minutes may miss one turn before its silence counts as "no data".
TIME_TO_SEND = timedelta(minutes=10)


def known_until(now: datetime, last_data: datetime | None) -> datetime:
    """Where a record ends so far: the newest minutes are neither data nor missing."""
    overdue = (now - TIME_TO_SEND).replace(microsecond=0)
    return max(overdue, last_data or overdue)


class Horizon(models.Model):
    """One row: how far retention has deleted. What has expired stays so, even if its period grows."""

    days_before = models.DateField(null=True)  # no earlier day is made anew
    samples_before = models.DateTimeField(null=True)  # no earlier answer is worked out again

    @classmethod
    def current(cls) -> "Horizon":
        return next(iter(_stored_horizon()), None) or cls()

    @classmethod
    def advance(cls, **before: date) -> None:
        """Move these fields forward, and never back."""
        cls.objects.get_or_create(pk=1)
        for field, moment in before.items():
            cls.objects.exclude(**{f"{field}__gte": moment}).update(**{field: moment})


@prepared.select
def _stored_horizon() -> models.QuerySet[Horizon]:
    return Horizon.objects.order_by("pk")[:1]


class Days(Jobs["Day"]):
    def add(self, days: Iterable["Day"]) -> None:
        """Store these days as stale, but for those that exist already or have expired."""
        days = list(days)
        surely_kept = timezone.now().date() - DAY  # no period is shorter; this spares live uploads a query
        if any(day.date < surely_kept for day in days) and (first_kept := Horizon.current().days_before):
            days = [day for day in days if day.date >= first_kept]
        bulk.insert(Day, list(map(vars, days)), skip_existing=True)

    def during(self, worker: Worker, start: datetime, end: datetime) -> Self:
        """The worker's days that hold any of this time."""
        return self.on_dates_since(worker.pk, worker.site.date_of(start), worker.site.date_of(end), start)

    def on_dates_since(self, worker_id: int, first: date, last: date, start: datetime) -> Self:
        """`during`, for a caller who knows the time's first and last dates at the worker's site."""
        eve = first - DAY  # its night shift may still run
        return self.filter(worker=worker_id, date__range=(eve, last), end__gt=start)


class Day(Job):
    """One date of one worker. As a job, it is the summarising of that date's shifts."""

    worker = models.ForeignKey(Worker, models.CASCADE, related_name="days", db_index=False)
    date = models.DateField()
    crew = models.ForeignKey(Crew, models.PROTECT, null=True, related_name="days", db_index=False)  # on that date
    end = models.DateTimeField()  # midnight, or later after a night shift
    rostered = models.BooleanField(default=False)
    absent = models.BooleanField(default=False)
    outside_s = models.PositiveIntegerField(default=0)  # recorded outside the roster

    objects = Days.as_manager()

    class Meta(Job.Meta):
        constraints = [models.UniqueConstraint(fields=["worker", "date"], name="one_day_per_date")]
        indexes = [*Job.Meta.indexes, models.Index(fields=["date", "crew"])]

    def describe(self) -> str:
        facts = {"number": self.worker.staff_number, "date": date_format(self.date)}
        return _("Summarising worker %(number)s, %(date)s") % facts


class Shifts(models.QuerySet["Shift"]):
    def in_progress(self, now: datetime) -> Self:
        """Those that run now. One without a roster ends with its newest sample, so it runs while more may come."""
        return self.filter(Q(end__gt=now) | Q(day__rostered=False), start__lte=now, end__gt=now - TIME_TO_SEND)


class Shift(models.Model):
    """A stored summary. What is missing depends on the time of asking, so read it through the methods."""

    day = models.ForeignKey(Day, models.CASCADE, related_name="shifts")
    start = models.DateTimeField()
    end = models.DateTimeField(db_index=True)
    break_start = models.DateTimeField(null=True)  # as planned
    break_end = models.DateTimeField(null=True)
    device_ids = models.JSONField(default=list)
    version_ids = models.JSONField(default=list)

    # The record, with corrections
    last_data = models.DateTimeField(null=True)
    recorded = models.JSONField(default=dict)  # seconds by state code, without "no data"
    packed_bouts = models.BinaryField()  # from start to end
    # The range that holds each activity's true seconds nine times in ten, by code; None where it is not known
    low = models.JSONField(null=True)
    high = models.JSONField(null=True)
    rough_ranges = models.BooleanField(default=False, db_default=False)  # few people are behind them, or not the site's

    # The watch, which no correction changes
    last_sample = models.DateTimeField(null=True)
    filled_in_s = models.PositiveIntegerField(default=0, db_default=0)  # corrected, where no worn watch sent samples
    taken_off_s = models.PositiveIntegerField(default=0, db_default=0)  # since it was last worn, less the planned break

    objects = Shifts.as_manager()

    class Meta:
        ordering = ["start"]

    def get_absolute_url(self) -> str:
        return reverse("shift", args=[self.pk])

    def so_far(self, now: datetime) -> datetime:
        """The moment up to which the shift is known."""
        return max(self.start, min(self.end, known_until(now, self.last_data)))

    def totals(self, now: datetime) -> dict[int, int]:
        """Seconds by state code. They add up to the shift's length so far."""
        recorded = {int(code): seconds for code, seconds in self.recorded.items()}
        length_s = to_second(self.so_far(now)) - to_second(self.start)
        return recorded | {NO_DATA: length_s - sum(recorded.values())}

    def ranges(self) -> dict[int, tuple[int, int]]:
        """The low and high seconds by activity code; empty if too few people were checked to know."""
        return {int(code): (low, self.high[code]) for code, low in self.low.items()} if self.low and self.high else {}

    @property
    def worn_s(self) -> int:
        """The seconds for which a worn watch sent samples."""
        seconds: int = sum(self.recorded.values()) - self.recorded.get(str(NOT_WORN), 0) - self.filled_in_s
        return seconds

    def bouts(self, now: datetime) -> list[Bout]:
        return list(map(Bout._make, self.bout_rows(now).tolist()))

    def bout_rows(self, now: datetime) -> NDArray[np.void]:
        """`bouts` as an array of BOUT_ROW."""
        return packing.unpack_bout_rows(self.packed_bouts, to_second(self.start), to_second(self.so_far(now)))


class PlannedUntil(models.Model):
    """The last date for which all of a site's workers have a day, whether or not their watches sent anything."""

    site = models.OneToOneField(Site, models.CASCADE)
    date = models.DateField()
