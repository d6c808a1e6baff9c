"""How long the disk will last, judged by how fast its free space has been falling."""

import shutil
from datetime import timedelta
from typing import NamedTuple

from django.conf import settings
from django.contrib.auth.models import User
from django.core.mail import send_mail
from django.template.defaultfilters import filesizeformat
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _

from core.clock import DAY
from timelines.models.jobs import DiskReading

WARN_BELOW_DAYS = 14
WARN_BELOW_BYTES = 2**30
FULL_BELOW_BYTES = 2**20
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


def disk() -> Disk:
    """The pace is the last day's or the last week's, whichever is faster, so a growing fleet is noticed in time."""
    usage = shutil.disk_usage(settings.MEDIA_ROOT if settings.MEDIA_ROOT.exists() else settings.DATA)
    now = timezone.now()
    readings = DiskReading.objects.filter(taken__lte=now - DAY).order_by("taken")
    paces = [
        max(then.free - usage.free, 0) / ((now - then.taken) / DAY)
        for then in (readings.first(), readings.last())
        if then
    ]
    return Disk(usage.total, usage.free, max(paces, default=None))


def take_reading() -> None:
    """While the disk is low, admins get one email a day."""
    state, now = disk(), timezone.now()
    emailed = DiskReading.objects.filter(emailed=True, taken__gt=now - DAY)
    DiskReading.objects.filter(taken__lt=now - REMEMBERED).delete()
    reading = DiskReading.objects.create(free=state.free)
    if state.warning and not emailed.exists() and (addresses := admin_addresses()):
        advice = _("Add space, or keep raw samples for less time. On a full disk, watches cannot hand over samples.")
        body = f"{state.warning}\n\n{advice}\n\n{settings.SITE_URL}{reverse('system')}\n"
        send_mail(_("Broomline's disk is running out"), body, None, addresses)
        reading.emailed = True
        reading.save()


def admin_addresses() -> list[str]:
    admins = User.objects.filter(is_superuser=True, is_active=True).exclude(email="")
    return list(admins.values_list("email", flat=True)) if settings.EMAIL_ENABLED else []
