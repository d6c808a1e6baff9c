"""What makes a round stale. Earlier packages cannot import this one, so it listens to them."""

from datetime import datetime, timedelta
from typing import Any

from django.db.models import Q
from django.db.models.signals import pre_save
from django.dispatch import receiver
from django.utils import timezone

from core.clock import DAY
from core.models import Priority
from fleet.models import Assignment
from registry.models import Activity
from streets import rounds
from streets.models import Round, StreetMap
from timelines.models import Day
from timelines.summaries import day_summarised
from uploads import positions
from uploads.signals import positions_stored

LIVE_FOR = timedelta(hours=1)


def _priority(end: datetime) -> Priority:
    return Priority.LIVE if end > timezone.now() - LIVE_FOR else Priority.BACKLOG


@receiver(day_summarised)
def on_summary(day: Day, **_: Any) -> None:
    of_site = Q(site__crews=day.crew_id) if day.crew_id else Q(site=day.worker.site_id)
    site_id = StreetMap.objects.filter(of_site, first_day__lte=day.date).values_list("site", flat=True).first()
    if not site_id:
        return
    if not Round.objects.filter(worker=day.worker_id, date=day.date).mark_stale(_priority(day.end)):
        rounds.add_rounds(site_id, [(day.worker_id, day.date, day.end, day.crew_id)], _priority(day.end))


@receiver(positions_stored)
def on_positions(device_id: int, start: datetime, end: datetime, **_: Any) -> None:
    wearers = Assignment.objects.filter(device=device_id).during(start, end + timedelta(seconds=1)).values("worker")
    # A site's date is at most a day ahead of UTC, and a night shift's at most two behind.
    dates = (start.date() - 2 * DAY, end.date() + DAY)
    Round.objects.filter(worker__in=wearers, date__range=dates, end__gt=start).mark_stale(_priority(end))


@receiver(pre_save, sender=Activity)
def before_activity_change(instance: Activity, **_: Any) -> None:
    former = Activity.objects.filter(pk=instance.pk).first()
    if former and rounds.gait_of(former) != rounds.gait_of(instance):
        since = positions.whole_since()
        rounds.match_again(Round.objects.filter(end__gt=since) if since else Round.objects.all(), Priority.REPROCESS)
