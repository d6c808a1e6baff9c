"""What makes a round stale. Earlier packages cannot import this one, so it listens to them."""

from datetime import date, datetime, timedelta
from typing import Any

from django.db.models import Q, QuerySet
from django.dispatch import receiver
from django.utils import timezone

from core import prepared
from core.clock import DAY, midnight
from core.models import Jobs, Priority
from core.models.jobs import prepared_marking
from fleet.models import Assignment
from fleet.plans import DayPlan
from registry.activities import activity_edited
from registry.models import Activity
from streets.models import Round, StreetMap
from timelines.models import Day
from timelines.summaries import day_summarised
from uploads import positions
from uploads.signals import positions_stored

ROUND_LIVE_FOR = timedelta(hours=1)
NEAR_MIDNIGHT = timedelta(minutes=15)


def _priority(end: datetime) -> Priority:
    return Priority.LIVE if end > timezone.now() - ROUND_LIVE_FOR else Priority.BACKLOG


@receiver(day_summarised)
def on_summary(day: Day, eve: DayPlan, **_: Any) -> None:
    priority = _priority(day.end)
    # The overtime of a shift that ends near midnight, or after it, lies in the next day.
    near_midnight = midnight(day.date, day.worker.site.zone) - NEAR_MIDNIGHT
    if any(shift.end > near_midnight for shift in eve.shifts):
        _mark_round(priority, day.worker_id, eve.date)
    if _mark_round(priority, day.worker_id, day.date):
        return
    for site_id in _site_with_map(day.crew_id, day.worker.site_id, day.date):
        from streets import rounds  # it loads the matcher, which most processes never need

        rounds.add_rounds(site_id, [(day.worker_id, day.date, day.end, day.crew_id)], priority)


@prepared.select
def _site_with_map(crew_id: int | None, own_site_id: int, day: date) -> QuerySet[StreetMap, int]:
    """The crew's site or, without a crew, the worker's own; or nothing if it had no map on that day."""
    of_site = Q(site=own_site_id) if crew_id is None else Q(site__crews=crew_id)
    return StreetMap.objects.filter(of_site, first_day__lte=day).values_list("site", flat=True)[:1]


@prepared_marking
def _mark_round(worker_id: int, day: date) -> Jobs[Round]:
    return Round.objects.filter(worker=worker_id, date=day)


@receiver(positions_stored)
def on_positions(device_id: int, start: datetime, end: datetime, **_: Any) -> None:
    # A site's date is at most a day ahead of UTC, and a night shift's at most two behind.
    _mark_wearers_rounds(_priority(end), device_id, start, end, start.date() - 2 * DAY, end.date() + DAY)


@prepared_marking
def _mark_wearers_rounds(device_id: int, start: datetime, end: datetime, first: date, last: date) -> Jobs[Round]:
    wearers = Assignment.objects.filter(device=device_id).during(start, end + timedelta(seconds=1)).values("worker")
    return Round.objects.filter(worker__in=wearers, date__range=(first, last), end__gt=start)


@receiver(activity_edited)
def on_activity_edit(before: Activity, after: Activity, **_: Any) -> None:
    from streets import rounds

    if rounds.gait_of(before) != rounds.gait_of(after):
        since = positions.whole_since()
        rounds.match_again(Round.objects.filter(end__gt=since) if since else Round.objects.all(), Priority.REPROCESS)
