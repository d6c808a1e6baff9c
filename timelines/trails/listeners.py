from typing import Any

from django.dispatch import receiver
from django.utils import timezone

from core.clock import DAY
from fleet.models import Assignment
from timelines.models import Day
from timelines.summaries import day_summarised
from uploads import positions
from uploads.models import Trail


@receiver(day_summarised)
def sort_again(day: Day, **_: Any) -> None:
    """A shift that is shortened later, as by an absence, leaves positions outside it in a day that is packed."""
    if day.end > timezone.now() - DAY:
        return
    devices = Assignment.objects.filter(worker=day.worker_id).values("device")
    packed = Trail.objects.filter(device__in=devices).exclude(file="").during(day.end - 2 * DAY, day.end)
    for device_id, start in packed.values_list("device", "start"):
        positions.plan_packing(device_id, start.date())
