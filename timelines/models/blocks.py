from datetime import timedelta
from typing import Self

from django.db import models
from django.db.models import F, Q
from django.utils import timezone
from django.utils.formats import date_format
from django.utils.translation import gettext as _

from core.clock import from_second
from core.models import Job, Jobs
from fleet.models import Device
from recognition.bouts import BLOCK_S
from registry.models import ModelVersion

LIVE_FOR = timedelta(minutes=30)
JOINED_WITHIN_S = 4 * 3600  # a joined block never crosses a multiple of this, which bounds the search for it
DONE = Q(due=None, tries=0)


class Blocks(Jobs["Block"]):
    def during(self, start: float, end: float) -> Self:
        near = self.filter(start__gte=start - start % JOINED_WITHIN_S, start__lt=end)
        return near.filter(start__gt=start - F("length"))

    def without_model(self) -> Self:
        """Those that were answered while no model was active, and so tell only whether the watch moved."""
        return self.filter(DONE, version=None)

    def unjoined(self) -> Self:
        return self.filter(DONE, file="", version__isnull=False)


class Block(Job):
    """Five minutes of one device on the absolute clock, and what the model said of each second.

    As a job, it is the recognising of that time. Once the shift is over, neighbours are joined into one longer row,
    whose answers lie in a file: in rows, a large fleet's would outgrow the database.
    """

    device = models.ForeignKey(Device, models.CASCADE, related_name="blocks", db_index=False)
    start = models.BigIntegerField()  # seconds since 1970
    length = models.PositiveSmallIntegerField(default=BLOCK_S, db_default=BLOCK_S)
    version = models.ForeignKey(ModelVersion, models.PROTECT, null=True, related_name="+", db_index=False)
    seconds = models.BinaryField(default=b"")  # see timelines.packing
    file = models.FileField(blank=True, db_default="")  # has the same in place of `seconds`, once the block is joined

    objects = Blocks.as_manager()

    class Meta(Job.Meta):
        constraints = [models.UniqueConstraint(fields=["device", "start"], name="one_block_per_start")]
        indexes = [
            *Job.Meta.indexes,
            models.Index(fields=["id"], condition=DONE & Q(version=None), name="block_without_model"),
            models.Index(fields=["start"], condition=DONE & Q(file="", version__isnull=False), name="block_unjoined"),
        ]

    @property
    def end(self) -> int:
        return self.start + self.length

    def describe(self) -> str:
        when = date_format(timezone.localtime(from_second(self.start)), "DATETIME_FORMAT")
        return _("Recognising watch %(serial)s, %(when)s") % {"serial": self.device.serial, "when": when}
