from datetime import date, timedelta

from django.conf import settings
from django.db import models
from django.utils.translation import gettext_lazy as _

from core.clock import DAY
from fleet.models import Crew, Site, Worker


class Rollup(models.Model):
    """One crew's tally for each date of one month. Only `timelines.rollups` reads or writes it."""

    crew = models.ForeignKey(Crew, models.CASCADE, related_name="+")
    month = models.DateField()  # its first day
    tallies = models.BinaryField(default=b"")
    settled = models.IntegerField(default=0)  # bit n is set while the tally of the month's day n + 1 is right
    changes = models.BigIntegerField(default=0)  # stops a tally of older shifts from being stored

    class Meta:
        constraints = [models.UniqueConstraint(fields=["month", "crew"], name="one_rollup_per_month")]


class Grouping(models.TextChoices):
    WORKER = "worker", _("By worker")
    CREW = "crew", _("By crew")
    SITE = "site", _("By site")
    DATE = "date", _("By date")


class Period(models.TextChoices):
    DAY = "day", _("Every day, for the day before")
    WEEK = "week", _("Every Monday, for the week before")
    MONTH = "month", _("On the 1st, for the month before")

    def around(self, day: date) -> tuple[date, date]:
        """The first and last date of the period that holds this date."""
        if self is Period.DAY:
            return day, day
        if self is Period.WEEK:
            monday = day - timedelta(day.weekday())
            return monday, monday + 6 * DAY
        first = day.replace(day=1)
        return first, (first + 31 * DAY).replace(day=1) - DAY


class ReportSchedule(models.Model):
    """A report that goes out by email after each period, with what its owner may see at that time."""

    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="report_schedules")
    recipients = models.JSONField()
    language = models.CharField(max_length=10)
    period = models.CharField(_("when"), max_length=5, choices=Period, default=Period.WEEK)
    by = models.CharField(max_length=6, choices=Grouping)
    site = models.ForeignKey(Site, models.CASCADE, null=True, related_name="+")
    crew = models.ForeignKey(Crew, models.CASCADE, null=True, related_name="+")
    worker = models.ForeignKey(Worker, models.CASCADE, null=True, related_name="+")
    next_first = models.DateField()  # the first date of the next period to send

    class Meta:
        ordering = ["pk"]

    def next_dates(self) -> tuple[date, date]:
        return Period(self.period).around(self.next_first)
