"""Watches and trackers, and who has which."""

from datetime import datetime
from typing import Self

from django.db import models
from django.utils.translation import gettext_lazy as _

from fleet.keys import hash_key, new_key
from fleet.models.crews import Worker
from fleet.models.names import SortKeyField
from fleet.models.periods import Stamped, TimedRows


class Device(Stamped):
    """A watch or a logger, which sends samples and perhaps positions; or a tracker, which sends only positions."""

    serial = models.CharField(_("serial number"), max_length=100, unique=True)
    kind = models.CharField(_("kind"), max_length=100, blank=True, help_text=_("Make and model"))
    is_tracker = models.BooleanField(
        _("tracker"), default=False, help_text=_("It sends positions only, and is carried beside a watch.")
    )
    key_hash = models.CharField(max_length=64, unique=True, null=True, editable=False)  # noqa: DJ001  # None: no key
    last_contact = models.DateTimeField(_("last contact"), null=True, editable=False)
    last_useful = models.DateTimeField(null=True, editable=False)  # when it last sent samples, or a tracker positions
    battery = models.PositiveSmallIntegerField(_("battery"), null=True, editable=False)  # per cent
    clock_error_s = models.FloatField(_("clock error"), null=True, editable=False)  # above 0: the watch is ahead
    allowance_used_until = models.DateTimeField(null=True, editable=False)  # see uploads.api.contact
    sort_key = SortKeyField(sources=["serial"])

    class Meta:
        ordering = ["sort_key", "serial"]
        indexes = [models.Index(fields=["sort_key", "serial"])]

    def __str__(self) -> str:
        return self.serial

    def issue_key(self) -> str:
        """Replace the key. The answer is the only copy."""
        key = new_key()
        self.key_hash = hash_key(key)
        self.save(update_fields=["key_hash", "changed_at"])
        return key


class Assignments(TimedRows["Assignment"]):
    def of_watches(self) -> Self:
        return self.filter(device__is_tracker=False)


class Assignment(Stamped):
    """What a device sends is a worker's from `start` up to `end`, both in whole seconds.

    A device has one worker at a time, and a worker at most one watch and one tracker.
    """

    device = models.ForeignKey(Device, models.PROTECT, related_name="assignments", verbose_name=_("watch"))
    worker = models.ForeignKey(Worker, models.CASCADE, related_name="assignments", verbose_name=_("worker"))
    start = models.DateTimeField(_("start"))
    end = models.DateTimeField(_("end"), null=True, blank=True)

    objects = Assignments.as_manager()

    def __str__(self) -> str:
        return f"{self.worker}: {self.device}"

    def overlaps(self, start: datetime, end: datetime | None) -> bool:
        return (self.end is None or start < self.end) and (end is None or self.start < end)

    def covers(self, moment: datetime) -> bool:
        return self.start <= moment and self.overlaps(moment, None)
