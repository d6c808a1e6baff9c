from datetime import timedelta
from typing import Self

from django.db import models

from core.models import Job, Jobs
from fleet.models import Device
from recognition.bouts import BLOCK_S
from registry.models import ModelVersion

LIVE_FOR = timedelta(minutes=30)


class Blocks(Jobs["Block"]):
    def during(self, start: float, end: float) -> Self:
        return self.filter(start__gt=start - BLOCK_S, start__lt=end)


class Block(Job):
    """Five minutes of one device on the absolute clock, and what the model said of each second."""

    device = models.ForeignKey(Device, models.CASCADE, related_name="blocks", db_index=False)
    start = models.BigIntegerField()  # seconds since 1970
    version = models.ForeignKey(ModelVersion, models.PROTECT, null=True, related_name="+", db_index=False)
    seconds = models.BinaryField(default=b"")  # see timelines.packing

    objects = Blocks.as_manager()

    class Meta(Job.Meta):
        constraints = [models.UniqueConstraint(fields=["device", "start"], name="one_block_per_start")]
