from django.db import models
from django.utils import timezone

from fleet.models import Worker
from fleet.models.periods import TimedRows
from registry.models import Activity


class Label(models.Model):
    """What a worker was doing. It holds no samples, and meets them only when it is read."""

    worker = models.ForeignKey(Worker, models.CASCADE, related_name="labels")
    start = models.DateTimeField()
    end = models.DateTimeField()
    activity = models.ForeignKey(Activity, models.PROTECT, related_name="+")
    created = models.DateTimeField(default=timezone.now)

    objects = TimedRows.as_manager()

    class Meta:
        ordering = ["id"]
