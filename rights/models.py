from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from core.models import Job, Jobs
from fleet.models import Device, Worker
from fleet.models.periods import TimedRows
from registry.models import Activity
from timelines.models import Day
from timelines.models.corrections import Correction


class Dispute(models.Model):
    """A worker's word on a stretch of their own record. It goes to the supervisors of that day's crew."""

    class State(models.TextChoices):
        OPEN = "open", _("Waiting for an answer")
        UPHELD = "upheld", _("Upheld")
        REJECTED = "rejected", _("Not upheld")
        WITHDRAWN = "withdrawn", _("Withdrawn")

    day = models.ForeignKey(Day, models.CASCADE, related_name="disputes")
    start = models.DateTimeField()
    end = models.DateTimeField()
    activity = models.ForeignKey(Activity, models.PROTECT, related_name="+")
    reason = models.TextField()
    record_said = models.JSONField(default=dict)  # seconds by state code, at the time
    created = models.DateTimeField(default=timezone.now)
    state = models.CharField(max_length=10, choices=State, default=State.OPEN, db_index=True)
    answer = models.TextField(blank=True)
    decided = models.DateTimeField(null=True)
    decided_by = models.CharField(max_length=150, blank=True)
    correction = models.OneToOneField(Correction, models.SET_NULL, null=True, related_name="dispute")

    objects = TimedRows.as_manager()

    class Meta:
        ordering = ["-id"]

    def get_absolute_url(self) -> str:
        return reverse("dispute", args=[self.pk])

    @property
    def is_open(self) -> bool:
        return self.state == self.State.OPEN


class Retention(models.Model):
    """One row, once an admin has chosen periods. Read it through `rights.retention`."""

    days = models.JSONField(default=dict)  # by a period's name; None keeps for ever
    chosen = models.DateTimeField(auto_now=True)


class Erasure(Job):
    """A promise to erase a worker. Once it is kept, only its times remain."""

    worker = models.OneToOneField(Worker, models.SET_NULL, null=True, related_name="erasure")
    confirmed = models.JSONField(default=dict)  # see core.personal_data.Subject
    requested = models.DateTimeField(default=timezone.now)
    finished = models.DateTimeField(null=True)

    objects = Jobs.as_manager()

    class Meta(Job.Meta):
        ordering = ["-id"]

    def describe(self) -> str:
        return gettext("Erasing a worker")

    def times(self) -> "Jobs[ErasedTime]":
        """The times that must be clear before it is finished: its own, and those whose erasure is not known."""
        return ErasedTime.objects.filter(Q(erasure=self) | Q(erasure=None))


class ErasedTime(Job):
    """When an erased worker had a watch. It names nobody, and stays so that data which arrives late goes too."""

    erasure = models.ForeignKey(Erasure, models.SET_NULL, null=True, related_name="+")
    device = models.ForeignKey(Device, models.CASCADE, related_name="+")
    start = models.DateTimeField()
    end = models.DateTimeField()

    objects = Jobs.as_manager()

    def describe(self) -> str:
        return gettext("Erasing a worker's time from watch %(watch)s") % {"watch": self.device}
