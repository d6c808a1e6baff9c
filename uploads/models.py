from datetime import datetime, timedelta
from typing import Self

from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from fleet.models import Device

LONGEST_UPLOAD = timedelta(days=1)


class WatchSession(models.Model):
    """One run of recording on a device, under the name that the device gave it."""

    device = models.ForeignKey(Device, models.PROTECT, related_name="sessions", db_index=False)
    name = models.CharField(max_length=200)
    clock_offset_s = models.FloatField(null=True, editable=False)  # an admin's correction of a bad clock

    class Meta:
        constraints = [models.UniqueConstraint(fields=["device", "name"], name="session_name_on_device")]

    def __str__(self) -> str:
        return f"{self.device}: {self.name}"


class Uploads(models.QuerySet["Upload"]):
    def during(self, start: datetime, end: datetime) -> Self:
        """Those that timelines use. The upper bound on `end` keeps the index scan short."""
        return self.filter(end__gt=start, end__lt=end + LONGEST_UPLOAD, start__lt=end, bad_clock=False)


class Upload(models.Model):
    """Its samples are `size` bytes at `position` in `file`, which a packed day's uploads share."""

    device = models.ForeignKey(Device, models.PROTECT, related_name="uploads", db_index=False)
    session = models.ForeignKey(WatchSession, models.PROTECT, related_name="uploads")
    digest = models.CharField(max_length=32)
    received = models.DateTimeField(default=timezone.now)
    start = models.DateTimeField()
    end = models.DateTimeField()  # one step after the last sample
    samples = models.PositiveIntegerField()
    bad_clock = models.BooleanField(default=False)
    shift_us = models.BigIntegerField(default=0)  # added to the times in the file; `start` and `end` include it
    file = models.CharField(max_length=200)
    position = models.PositiveBigIntegerField(default=0)
    size = models.PositiveIntegerField()
    packed = models.BooleanField(default=False)

    objects = Uploads.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["device", "digest"], name="upload_stored_once")]
        indexes = [
            models.Index(fields=["device", "end"]),
            models.Index(fields=["file"]),
            models.Index(fields=["session"], condition=models.Q(bad_clock=True), name="uploads_with_bad_clock"),
            models.Index(fields=["start"], condition=models.Q(packed=False), name="uploads_to_pack"),
        ]


class Fragment(models.Model):
    """A second or so from a streaming app. It waits here until a minute of them makes one upload."""

    device = models.ForeignKey(Device, models.PROTECT, related_name="fragments")
    session_name = models.CharField(max_length=200)
    received = models.DateTimeField(default=timezone.now)
    data = models.BinaryField()  # see uploads.codec


class FileImport(models.Model):
    """A device file from the upload page. The file goes once it is read, since it can hold personal details."""

    class State(models.TextChoices):
        WAITING = "waiting", _("Waiting")
        DONE = "done", _("Stored")
        FAILED = "failed", _("Refused")

    device = models.ForeignKey(Device, models.CASCADE, related_name="imports")
    name = models.CharField(max_length=255)
    file = models.FileField(upload_to="imports")
    options = models.JSONField()  # the fields of recognition.formats.ReadOptions
    received = models.DateTimeField(default=timezone.now)
    state = models.CharField(max_length=10, choices=State, default=State.WAITING)
    claimed_until = models.DateTimeField(default=timezone.now)
    tries = models.PositiveSmallIntegerField(default=0)
    progress = models.FloatField(default=0)
    outcome = models.TextField(blank=True)


class Calibration(models.Model):
    """A device's zero offset in thousandths of g, for the blocks that begin at `start` or later."""

    device = models.ForeignKey(Device, models.CASCADE, related_name="calibrations")
    start = models.DateTimeField()
    x = models.SmallIntegerField()
    y = models.SmallIntegerField()
    z = models.SmallIntegerField()
