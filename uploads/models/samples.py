"""What a watch measured, and the jobs that look after it."""

from datetime import datetime, timedelta
from typing import Self

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext as _

from core.models import Job, Jobs, LongJob
from fleet.models import Device

LONGEST_UPLOAD = timedelta(days=1)


class WatchSession(models.Model):
    """One run of recording on a device, under the name that the device gave it; or one imported file."""

    device = models.ForeignKey(Device, models.PROTECT, related_name="sessions", db_index=False)
    name = models.CharField(max_length=200)
    from_file = models.BooleanField(default=False, db_default=False)
    clock_error_s = models.FloatField(null=True, editable=False)  # as last measured, if it was wrong; above 0 is ahead
    clock_offset_s = models.FloatField(null=True, editable=False)  # an admin's correction of a wrong clock

    class Meta:
        constraints = [models.UniqueConstraint(fields=["device", "name"], name="session_name_on_device")]

    def __str__(self) -> str:
        return f"{self.device}: {self.name}"


class Uploads(models.QuerySet["Upload"]):
    def during(self, start: datetime, end: datetime) -> Self:
        """The rows that timelines use for this time."""
        # The upper bound on `end` keeps the index scan short.
        return self.filter(end__gt=start, end__lt=end + LONGEST_UPLOAD, start__lt=end, bad_clock=False)


class Upload(models.Model):
    """The samples of one request, or of a bundle of them once their day is packed (see `uploads.bundles`).

    They are `size` bytes at `position` in `file`, which a packed day's rows share.
    """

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
    index = models.BinaryField(null=True)  # only a bundle has these two
    last_id = models.BigIntegerField(null=True)

    objects = Uploads.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["device", "digest"], name="upload_stored_once")]
        indexes = [
            models.Index(fields=["device", "end"]),
            models.Index(fields=["file"]),
            models.Index(fields=["session"], condition=Q(bad_clock=True), name="uploads_with_bad_clock"),
            models.Index(fields=["device", "shift_us"], condition=~Q(shift_us=0), name="uploads_moved"),
        ]


class PackingDay(Job):
    """A device's day, in UTC, that is yet to be packed."""

    device = models.ForeignKey(Device, models.CASCADE, related_name="+", db_index=False)
    date = models.DateField()

    objects = Jobs.as_manager()

    class Meta(Job.Meta):
        constraints = [models.UniqueConstraint(fields=["device", "date"], name="day_packed_once")]

    def describe(self) -> str:
        return _("Packing the samples of %(watch)s from %(date)s") % {"watch": self.device, "date": self.date}


class Fragment(models.Model):
    """A second or so from a streaming app. It waits here until a minute of them makes one upload."""

    device = models.ForeignKey(Device, models.PROTECT, related_name="fragments")
    session_name = models.CharField(max_length=200)
    received = models.DateTimeField(default=timezone.now)
    data = models.BinaryField()  # see uploads.codec


class Gathering(Job):
    """A device whose fragments are ready to become an upload."""

    device = models.OneToOneField(Device, models.CASCADE, related_name="+")

    objects = Jobs.as_manager()

    def describe(self) -> str:
        return _("Gathering the messages of %(watch)s") % {"watch": self.device}


class FileImport(LongJob):
    """A device file from the import page. The file goes once it is read, since it can hold personal details."""

    device = models.ForeignKey(Device, models.CASCADE, related_name="imports")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")  # for the log
    name = models.CharField(max_length=255)
    file = models.FileField(upload_to="imports")
    options = models.JSONField()  # the fields of recognition.formats.ReadOptions
    received = models.DateTimeField(default=timezone.now)
    outcome = models.TextField(blank=True)  # what was stored
    session = models.ForeignKey(WatchSession, models.SET_NULL, null=True, related_name="imports")
    positions_start = models.DateTimeField(null=True)  # for a GPX file, until its positions are removed
    positions_end = models.DateTimeField(null=True)

    objects = Jobs.as_manager()

    def describe(self) -> str:
        return _("Importing a file from %(watch)s") % {"watch": self.device}


class Calibration(models.Model):
    """A device's zero offset in thousandths of g, for the blocks that begin at `start` or later."""

    device = models.ForeignKey(Device, models.CASCADE, related_name="calibrations")
    start = models.DateTimeField()
    x = models.SmallIntegerField()
    y = models.SmallIntegerField()
    z = models.SmallIntegerField()
