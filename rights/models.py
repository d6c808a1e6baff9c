from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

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
    """One row, once an admin has chosen. A period of None keeps for ever."""

    samples_days = models.PositiveIntegerField(null=True)
    results_days = models.PositiveIntegerField(null=True)
    chosen = models.DateTimeField(auto_now=True)
    samples_gone_before = models.DateTimeField(null=True)
    results_gone_before = models.DateField(null=True)  # what has expired stays so, even if the period grows


class Erasure(models.Model):
    """A promise to erase a worker. Once it is kept, only the two times remain."""

    worker = models.OneToOneField(Worker, models.SET_NULL, null=True, related_name="erasure")
    requested = models.DateTimeField(default=timezone.now)
    finished = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-id"]


class ErasedTime(models.Model):
    """When an erased worker had a watch. It names nobody, and stays so that samples which arrive late go too."""

    device = models.ForeignKey(Device, models.CASCADE, related_name="+")
    start = models.DateTimeField()
    end = models.DateTimeField()
    due = models.DateTimeField(null=True, default=timezone.now)  # None while no samples are known in it

    objects = TimedRows.as_manager()


class DoomedFile(models.Model):
    """Noted in the transaction that drops a file's rows, so that a crash cannot leave its bytes behind."""

    device = models.ForeignKey(Device, models.SET_NULL, null=True, related_name="+")  # whose uploads may share it
    name = models.CharField(max_length=200)
