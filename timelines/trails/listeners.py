from typing import Any

from django.dispatch import receiver
from django.utils import timezone

from core.clock import DAY
from fleet.models import Assignment, Retraction
from timelines.models import Day
from timelines.summaries import day_summarised
from uploads import positions
from uploads.models import Trail


@receiver(day_summarised)
def sort_again(day: Day, **_: Any) -> None:
    """A later absence or correction of who had a device leaves positions outside any shift in a day that is packed."""
    if day.end > timezone.now() - DAY:
        return
    assigned = Assignment.objects.filter(worker=day.worker_id).values_list("device", flat=True)
    retracted = Retraction.objects.filter(worker=day.worker_id).exclude(device=None).values_list("device", flat=True)
    devices = {*assigned, *retracted}
    packed = Trail.objects.filter(device__in=devices).exclude(file="").during(day.end - 2 * DAY, day.end)
    for device_id, start in packed.values_list("device", "start"):
        positions.plan_packing(device_id, start.date())
