from datetime import datetime
from typing import Any

from django.db.models import Max, Min
from django.dispatch import receiver
from django.utils import timezone

from core.clock import DAY
from fleet.changes import Change, fleet_changed
from fleet.models import Assignment, Retraction
from timelines.models import Day
from timelines.models.blocks import LIVE_FOR
from timelines.summaries import day_summarised
from timelines.trails.days import add_days_for_positions
from uploads import positions
from uploads.models import Trail
from uploads.signals import positions_stored


@receiver(positions_stored)
def on_positions(device_id: int, start: datetime, end: datetime, **_: Any) -> None:
    if start < timezone.now() - LIVE_FOR:  # which spares live uploads a query
        add_days_for_positions(device_id, start, end)


@receiver(fleet_changed)
def on_fleet_change(change: Change, **_: Any) -> None:
    """A roster or a hand-over that is entered for the time before an enrolment may take in positions that wait."""
    reaches = [days for effect in change.effects for days in effect.reach]
    workers = {worker for worker, first, _last in reaches if first < worker.site.date_of(worker.enrolled)}
    if not workers:
        return
    devices = Assignment.objects.filter(worker__in=workers).values("device")
    waiting = Trail.objects.filter(device__in=devices, file="", start__lt=max(worker.enrolled for worker in workers))
    for device_id, start, end in waiting.values_list("device").annotate(Min("start"), Max("end")):
        add_days_for_positions(device_id, start, end)


@receiver(day_summarised)
def sort_again(day: Day, **_: Any) -> None:
    """A later absence or correction of who had a device leaves positions outside any shift in a day that is packed."""
    if day.end > timezone.now():  # a UTC day is packed a day after its end at the soonest, so none of this one is yet
        return
    assigned = Assignment.objects.filter(worker=day.worker_id).values_list("device", flat=True)
    retracted = Retraction.objects.filter(worker=day.worker_id).exclude(device=None).values_list("device", flat=True)
    devices = {*assigned, *retracted}
    packed = Trail.objects.filter(device__in=devices).exclude(file="").during(day.end - 2 * DAY, day.end)
    for device_id, start in packed.values_list("device", "start"):
        positions.plan_packing(device_id, start.date())
