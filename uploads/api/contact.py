"""What each request tells of its device, and how many requests a device may make."""

from collections import Counter
from datetime import datetime, timedelta
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from rest_framework.exceptions import Throttled

from core import prepared
from fleet.models import Device

# Each request uses this much of an allowance that refills with the clock: two a second for ever,
# and a week's backlog of one-minute uploads at once.
COST = timedelta(seconds=0.5)
ALLOWANCE = 12_000 * COST
STREAM_NOTED_EVERY = timedelta(seconds=10)
MOST_UNCHARGED = 20

_uncharged: Counter[int] = Counter()  # by device's id: the streamed messages that this process has yet to charge for


def check_rate(device: Device) -> None:
    over = _used_until(device) - timezone.now() - ALLOWANCE
    if over > timedelta(0):
        raise Throttled(over.total_seconds(), "This device is sending too often.")


def note_contact(
    device: Device,
    battery: float | None = None,
    clock_error: timedelta | None = None,
    *,
    useful: bool = False,
    requests: int = 1,
) -> None:
    """Note that the device was heard from, with whatever it told of itself, and charge it for so many requests.

    A watch's request is `useful` if it brought samples, and a tracker's if it brought positions.
    """
    now = timezone.now()
    told: dict[str, Any] = {"last_contact": now}
    if useful:
        told["last_useful"] = now
    if battery is not None:
        told["battery"] = battery
    if clock_error is not None:
        told["clock_error_s"] = clock_error.total_seconds()
    if requests:
        told["allowance_used_until"] = _used_until(device) + requests * COST
    _update_device(device.pk, **told)


def note_streaming(device: Device) -> None:
    """As `note_contact` for a useful message of a stream. One comes every second, so most write nothing."""
    _uncharged[device.pk] += 1
    is_fresh = device.last_useful and timezone.now() - device.last_useful < STREAM_NOTED_EVERY
    if not is_fresh or _uncharged[device.pk] >= MOST_UNCHARGED:
        with transaction.atomic(savepoint=False):
            [device.allowance_used_until] = _hold_allowance(device.pk)  # another request may have charged it since
            note_contact(device, useful=True, requests=_uncharged.pop(device.pk, 0))


@prepared.select
def _hold_allowance(pk: int) -> QuerySet[Device, datetime | None]:
    return Device.objects.select_for_update(no_key=True).filter(pk=pk).values_list("allowance_used_until", flat=True)


@prepared.update
def _update_device(pk: int, **fields: Any) -> prepared.Update:
    return Device.objects.filter(pk=pk), fields


def _used_until(device: Device) -> datetime:
    now = timezone.now()
    return max(device.allowance_used_until or now, now)
