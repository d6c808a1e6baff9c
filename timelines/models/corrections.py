from django.db import models
from django.utils import timezone

from fleet.models import Worker
from fleet.models.periods import TimedRows
from registry.models import Activity


class Correction(models.Model):
    """A supervisor's word on a stretch. It lies over the model's answer, which is kept; the newest lies on top."""

    worker = models.ForeignKey(Worker, models.CASCADE, related_name="corrections")
    start = models.DateTimeField()
    end = models.DateTimeField()
    activity = models.ForeignKey(Activity, models.PROTECT, related_name="+")
    reason = models.TextField()
    author = models.CharField(max_length=150)
    created = models.DateTimeField(default=timezone.now)

    objects = TimedRows.as_manager()

    class Meta:
        ordering = ["id"]
