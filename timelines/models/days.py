from datetime import datetime, timedelta

from django.db import models
from django.urls import reverse

from core.clock import to_second
from core.models import Job, Jobs
from fleet.models import Crew, Site, Worker
from recognition.bouts import NO_DATA, Bout
from timelines import packing

# A watch that sends every five minutes may miss one turn before its silence counts as "no data".
TIME_TO_SEND = timedelta(minutes=10)


def known_until(now: datetime, last_data: datetime | None) -> datetime:
    """Where a record ends so far: the newest minutes are neither data nor missing."""
    overdue = (now - TIME_TO_SEND).replace(microsecond=0)
    return max(overdue, last_data or overdue)


class Day(Job):
    """One date of one worker. As a job, it is the summarising of that date's shifts."""

    worker = models.ForeignKey(Worker, models.CASCADE, related_name="days", db_index=False)
    date = models.DateField()
    crew = models.ForeignKey(Crew, models.PROTECT, null=True, related_name="days", db_index=False)  # on that date
    end = models.DateTimeField()  # midnight, or later after a night shift
    rostered = models.BooleanField(default=False)
    absent = models.BooleanField(default=False)
    outside_s = models.PositiveIntegerField(default=0)  # recorded outside the roster

    objects = Jobs.as_manager()

    class Meta(Job.Meta):
        constraints = [models.UniqueConstraint(fields=["worker", "date"], name="one_day_per_date")]
        indexes = [*Job.Meta.indexes, models.Index(fields=["date", "crew"])]


class Shift(models.Model):
    """A stored summary. What is missing depends on the time of asking, so read it through the methods."""

    day = models.ForeignKey(Day, models.CASCADE, related_name="shifts")
    start = models.DateTimeField()
    end = models.DateTimeField(db_index=True)
    break_start = models.DateTimeField(null=True)  # as planned
    break_end = models.DateTimeField(null=True)
    last_data = models.DateTimeField(null=True)
    recorded = models.JSONField(default=dict)  # seconds by state code, without "no data"
    packed_bouts = models.BinaryField()  # from start to end
    device_ids = models.JSONField(default=list)
    version_ids = models.JSONField(default=list)

    class Meta:
        ordering = ["start"]

    def get_absolute_url(self) -> str:
        return reverse("shift", args=[self.pk])

    def so_far(self, now: datetime) -> datetime:
        return max(self.start, min(self.end, known_until(now, self.last_data)))

    def totals(self, now: datetime) -> dict[int, int]:
        """Seconds by state code. They add up to the shift's length so far."""
        recorded = {int(code): seconds for code, seconds in self.recorded.items()}
        return recorded | {NO_DATA: to_second(self.so_far(now)) - to_second(self.start) - sum(recorded.values())}

    def bouts(self, now: datetime) -> list[Bout]:
        return packing.unpack_bouts(self.packed_bouts, to_second(self.start), to_second(self.so_far(now)))


class PlannedUntil(models.Model):
    """The last date for which all of a site's workers have a day, whether or not their watches sent anything."""

    site = models.OneToOneField(Site, models.CASCADE)
    date = models.DateField()
