"""Where devices were, and their calls for help."""

from datetime import datetime
from typing import Self

from django.db import models
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from core.clock import DAY
from core.models import Job, Jobs
from fleet.models import Device
from uploads.models.samples import WatchSession


class PositionSettings(models.Model):
    """One row at most. Without it, no positions are collected."""

    collected = models.BooleanField(default=False)
    expired_before = models.DateTimeField(null=True)  # the end of the newest trail that retention has deleted


class Trails(models.QuerySet["Trail"]):
    def during(self, start: datetime, end: datetime) -> Self:
        # The upper bound on `end` keeps the index scan short.
        return self.filter(end__gt=start, end__lte=end + DAY, start__lt=end)


class Trail(models.Model):
    """A device's positions: ten minutes of them in `data` or, once their day is packed, the whole day's in `file`.

    They may include time off shift. Read them through `timelines.trails`, which leaves that out.
    """

    device = models.ForeignKey(Device, models.PROTECT, related_name="trails", db_index=False)
    start = models.DateTimeField()  # the first position's time
    end = models.DateTimeField()  # a millisecond after the last
    received = models.DateTimeField(default=timezone.now)
    size = models.PositiveIntegerField()  # in bytes
    data = models.BinaryField(default=b"")  # see uploads.positions
    file = models.FileField(max_length=200, blank=True)

    objects = Trails.as_manager()

    class Meta:
        indexes = [models.Index(fields=["device", "end"])]


class TrailDay(Job):
    """A device's day, in UTC, whose positions are yet to be cut down to its wearers' shifts and packed."""

    device = models.ForeignKey(Device, models.CASCADE, related_name="+", db_index=False)
    date = models.DateField()

    objects = Jobs.as_manager()

    class Meta(Job.Meta):
        constraints = [models.UniqueConstraint(fields=["device", "date"], name="trail_packed_once")]

    def describe(self) -> str:
        return _("Packing the positions of %(watch)s from %(date)s") % {"watch": self.device, "date": self.date}


class MisdatedPositions(models.Model):
    """Positions that came inside an upload with a wrong clock. For two days they follow that clock's correction."""

    device = models.ForeignKey(Device, models.CASCADE, related_name="+")
    session = models.ForeignKey(WatchSession, models.CASCADE, related_name="misdated_positions")
    received = models.DateTimeField(default=timezone.now)
    data = models.BinaryField()  # by the watch's own clock
    shift_ms = models.BigIntegerField(null=True)  # with which they are in the trail, if they are


class Event(models.Model):
    """A call for help or a fall, as a device reported it."""

    class Kind(models.TextChoices):
        SOS = "sos", gettext_lazy("Call for help")
        FALL = "fall", gettext_lazy("Fall")

    device = models.ForeignKey(Device, models.PROTECT, related_name="events", db_index=False)
    kind = models.CharField(max_length=10, choices=Kind)
    time = models.DateTimeField()  # `stated`, or `received` if that cannot be right
    stated = models.DateTimeField(null=True)  # by the device's own clock
    received = models.DateTimeField(default=timezone.now)
    lat = models.FloatField(null=True)
    lon = models.FloatField(null=True)
    accuracy_m = models.FloatField(null=True)

    class Meta:
        indexes = [models.Index(fields=["device", "time"])]
