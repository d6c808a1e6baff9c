"""How long the disk will last, judged by how fast its free space has been falling."""

import shutil
from datetime import timedelta
from typing import NamedTuple
from uuid import uuid4

from django.conf import settings
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.template.defaultfilters import filesizeformat
from django.utils import timezone
from django.utils.translation import gettext as _

from core import outbox
from core.clock import DAY
from core.models import DiskReading, Message
from core.storage import PROBE
from fleet.access import admin_logins
from fleet.logins import email_recipients

WARN_BELOW_DAYS = 14
WARN_BELOW_BYTES = 2**30
REMEMBERED = timedelta(days=7)


class Disk(NamedTuple):
    total: int
    free: int
    used_a_day: float | None  # None until a day has been watched: shifts make any shorter time misleading

    @property
    def days_left(self) -> float | None:
        return self.free / self.used_a_day if self.used_a_day else None

    @property
    def warning(self) -> str:
        facts = {"free": filesizeformat(self.free), "days": self.days_left}
        if self.days_left is not None and self.days_left < WARN_BELOW_DAYS:
            return _("The disk is filling up: %(free)s is free. Days left at this pace: %(days)d.") % facts
        return _("The disk is nearly full: %(free)s is free.") % facts if self.free < WARN_BELOW_BYTES else ""


def disk_usage() -> "shutil._ntuple_diskusage":
    """That of the folder of files or, where there is none, of the nearest folder above it."""
    folders = [settings.MEDIA_ROOT, *settings.MEDIA_ROOT.parents]
    return shutil.disk_usage(next(folder for folder in folders if folder.exists()))


def disk() -> Disk:
    """The state of the disk that holds the files.

    Its pace is the last day's or the last week's, whichever is faster, so that a growing fleet is noticed in time.
    """
    usage = disk_usage()
    now = timezone.now()
    readings = DiskReading.objects.filter(taken__lte=now - DAY).order_by("taken")
    paces = [
        max(then.free - usage.free, 0) / ((now - then.taken) / DAY)
        for then in (readings.first(), readings.last())
        if then
    ]
    return Disk(usage.total, usage.free, max(paces, default=None))


def storage_trouble() -> str:
    """Why no file can be stored now, if that is so. It finds out by storing one."""
    try:
        default_storage.delete(default_storage.save(f"{PROBE}-{uuid4().hex}", ContentFile(b"probe")))
    except OSError as error:
        return str(error)
    return ""


def take_reading() -> None:
    """Note the free space. While it is low, admins get one email a day."""
    state = disk()
    now = timezone.now()
    DiskReading.objects.filter(taken__lt=now - REMEMBERED).delete()
    DiskReading.objects.create(free=state.free)
    if state.warning and not Message.objects.filter(kind="disk", created__gt=now - DAY).exists():
        outbox.send("disk", admin_recipients())


def admin_recipients() -> list[outbox.Recipient]:
    return email_recipients(admin_logins())
