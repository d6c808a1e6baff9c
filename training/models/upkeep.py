from django.db import models
from django.utils import timezone

from recognition.bouts import BLOCK_S


class Reprocessing(models.Model):
    """A range of dates on its way through the active model. `cursor` is the last `Day` that was handed over."""

    first = models.DateField()
    last = models.DateField()
    started = models.DateTimeField(default=timezone.now)
    finished = models.DateTimeField(null=True)
    stopped = models.BooleanField(default=False)
    days = models.PositiveIntegerField()
    days_fed = models.PositiveIntegerField(default=0)
    cursor = models.BigIntegerField(default=0)
    blocks = models.PositiveIntegerField(default=0)
    expired_blocks = models.PositiveIntegerField(default=0)

    @property
    def judged_s(self) -> int:
        return self.blocks * BLOCK_S

    @property
    def expired_s(self) -> int:
        return self.expired_blocks * BLOCK_S


class DayFit(models.Model):
    """How well the model fitted on one date."""

    date = models.DateField(unique=True)
    stale = models.BooleanField(default=True)
    kinds = models.JSONField(default=dict)  # by kind of watch: unsure seconds, and all that the model judged
