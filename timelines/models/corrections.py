from django.db import models
from django.utils import timezone

from fleet.models import Worker
from fleet.models.periods import TimedRows
from registry.models import Activity


class InForce(models.Manager["Correction"]):
    def get_queryset(self) -> models.QuerySet["Correction"]:
        return super().get_queryset().filter(withdrawn=None)


class Correction(models.Model):
    """A supervisor's word on a stretch. It lies over the model's answer, which is kept; the newest lies on top."""

    worker = models.ForeignKey(Worker, models.CASCADE, related_name="corrections")
    start = models.DateTimeField()
    end = models.DateTimeField()
    activity = models.ForeignKey(Activity, models.PROTECT, related_name="+")
    reason = models.TextField()
    author = models.CharField(max_length=150)
    created = models.DateTimeField(default=timezone.now)
    model_said = models.JSONField(default=dict)  # seconds by state code, at the time; reprocessing may say otherwise
    withdrawn = models.DateTimeField(null=True)
    withdrawn_by = models.CharField(max_length=150, blank=True, default="")

    objects = InForce.from_queryset(TimedRows)()
    with_withdrawn = TimedRows.as_manager()

    class Meta:
        ordering = ["id"]
