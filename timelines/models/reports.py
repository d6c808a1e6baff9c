from datetime import date, datetime, time, timedelta
from typing import ClassVar

from django.conf import settings
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from core.clock import DAY, on_wall
from core.models import Job, Jobs, Message
from fleet.access import supervised_sites
from fleet.models import Crew, Site, Worker

SEND_AT = time(9)  # by then the period's last night shift has ended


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


class Schedule(Job):
    """An email that goes out after each period. As a job, it is due when the next one is."""

    recipients = models.JSONField()
    language = models.CharField(max_length=10)
    period = models.CharField(_("when"), max_length=5, choices=Period, default=Period.WEEK)
    next_first = models.DateField()  # the first date of the next period to send

    message_kind: ClassVar[str]

    class Meta(Job.Meta):
        abstract = True
        ordering = ["pk"]

    def covered_sites(self) -> list[Site]:
        raise NotImplementedError

    def topic(self, first: date) -> str:
        """The topic of the messages for the period that begins on this date."""
        return f"{self.pk} {first}"

    def send_day(self) -> date:
        """The date on which the next period goes out."""
        _first, last = Period(self.period).around(self.next_first)
        return last + DAY

    def send_time(self) -> datetime:
        """When the next period goes out: once it is `SEND_AT` at every site that it covers."""
        zones = [site.zone for site in self.covered_sites()] or [timezone.get_default_timezone()]
        return max(on_wall(self.send_day(), SEND_AT, zone) for zone in zones)

    def latest_messages(self) -> models.QuerySet[Message]:
        """The emails of the last period that was queued: one for each recipient."""
        first, _last = Period(self.period).around(self.next_first - DAY)
        return Message.objects.filter(kind=self.message_kind, topic=self.topic(first)).order_by("pk")


class ReportSchedule(Schedule):
    """A report that goes out with what its owner may see at that time."""

    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="report_schedules")
    by = models.CharField(max_length=6, choices=Grouping)
    site = models.ForeignKey(Site, models.CASCADE, null=True, related_name="+")
    crew = models.ForeignKey(Crew, models.CASCADE, null=True, related_name="+")
    worker = models.ForeignKey(Worker, models.CASCADE, null=True, related_name="+")

    objects = Jobs.as_manager()

    message_kind = "report"

    def describe(self) -> str:
        return gettext("A scheduled report")

    def covered_sites(self) -> list[Site]:
        if within := self.crew or self.worker:
            return [within.site]
        return [self.site] if self.site else list(supervised_sites(self.owner))
