"""When a device's day (in UTC) is over, its calibration is fitted and its uploads are packed into one file."""

import logging
from datetime import UTC, datetime, timedelta
from time import monotonic

from django.db import transaction
from django.db.models import Max
from django.utils import timezone

from core.clock import DAY, midnight, to_second
from recognition.signal.calibration import fit_offset
from recognition.signal.recording import Recording
from uploads.models import Calibration, Upload
from uploads.packing import repack
from uploads.samples import device_samples, hold_device

log = logging.getLogger(__name__)

SETTLED_AFTER = timedelta(hours=1)


def pack_finished_days(seconds: float) -> None:
    """Oldest first, for about this long. A late upload makes its day due again."""
    settled, turn_ends = timezone.now() - SETTLED_AFTER, monotonic() + seconds
    loose = Upload.objects.filter(packed=False, bad_clock=False, received__lt=settled)
    loose = loose.filter(start__lt=midnight(settled.date(), UTC)).order_by("start")
    while monotonic() < turn_ends and (oldest := loose.first()):
        start = midnight(oldest.start.date(), UTC)
        of_day = {"device": oldest.device_id, "start__gte": start, "start__lt": start + DAY}
        try:
            _calibrate(oldest.device_id, start)
            repack(Upload.objects.during(start, start + DAY).filter(**of_day))
        except Exception:  # a damaged file must hold up no other day
            log.exception("Packing %s of device %s failed", start.date(), oldest.device_id)
            loose = loose.exclude(**of_day)


def _calibrate(device_id: int, start: datetime) -> None:
    end, uploads = start + DAY, Upload.objects.filter(device=device_id, bad_clock=False)
    if uploads.filter(packed=True, start__gte=end, end__gt=end).exists():
        return  # a later day has had its say
    hours = range(to_second(start), to_second(end), 3600)
    if offset := fit_offset(Recording.join([device_samples(device_id, hour, hour + 3600) for hour in hours])):
        with transaction.atomic():
            hold_device(device_id)
            # It begins after every stored sample, so no block that exists has to change.
            begins = uploads.filter(end__gt=end).aggregate(last=Max("end"))["last"] or end
            Calibration.objects.update_or_create(
                device_id=device_id, start=begins, defaults=dict(zip("xyz", offset, strict=True))
            )
