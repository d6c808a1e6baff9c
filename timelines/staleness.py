"""Marks the blocks and days that new samples make stale, inside the transaction that stores them."""

from collections.abc import Iterable
from datetime import date, datetime, timedelta

import numpy as np
from django.db.models import QuerySet
from django.utils import timezone

from core import prepared
from core.clock import DAY, dates, from_second, midnight, to_second
from core.models import Priority
from core.models.jobs import prepared_marking
from fleet.models import Assignment, Membership, Site, Worker
from recognition.bouts import BLOCK_S
from recognition.signal.recording import MICROS, Recording
from recognition.signal.wear import WEAR_CONTEXT_S
from timelines import answers
from timelines.models import Day, PlannedUntil
from timelines.models.blocks import LIVE_FOR

# Recognition makes a day due at once. Only if that is late is the day summarised first, to show its time as waiting.
WAIT_FOR_BLOCKS = timedelta(seconds=30)


def samples_changed(device_id: int, recording: Recording) -> None:
    """A device gained or lost these samples. Recent ones go ahead of the backlog."""
    start = int(recording.times[0] // MICROS)
    end = int(recording.times[-1] // MICROS) + 1
    priority = Priority.LIVE if from_second(end) > timezone.now() - LIVE_FOR else Priority.BACKLOG
    edges = np.arange(start - start % BLOCK_S, end + BLOCK_S, BLOCK_S)
    samples_in_block = np.diff(np.searchsorted(recording.times, edges * MICROS))
    block_starts = edges[:-1][samples_in_block > 0]
    answers.mark_stale(device_id, block_starts.tolist(), start, end, priority)
    device_changed(device_id, start, end, priority, wait_for_blocks=priority == Priority.LIVE)


def device_changed(device_id: int, start: int, end: int, priority: Priority, *, wait_for_blocks: bool = False) -> None:
    """Mark the days of whoever wore the device between these seconds, adding any that are missing."""
    mark_days = _mark_days_for_later if wait_for_blocks else _mark_days
    # Wear is judged from its surroundings, so a change reaches that far.
    reach_start = from_second(start - WEAR_CONTEXT_S)
    reach_end = from_second(end + WEAR_CONTEXT_S)
    for assignment in _wearers(device_id, reach_start, reach_end):
        worker = assignment.worker
        date_of = worker.site.date_of
        first = max(start, to_second(assignment.start))
        last = min(end, to_second(assignment.end) if assignment.end else end) - 1
        if first <= last:
            needed = set(dates(date_of(from_second(first)), date_of(from_second(last))))
            if missing := needed.difference(_dates_with_a_day(worker.pk, min(needed), max(needed))):
                _add_days(worker, sorted(missing))
        mark_days(priority, worker.pk, date_of(reach_start), date_of(reach_end), reach_start)


@prepared.select
def _wearers(device_id: int, start: datetime, end: datetime) -> QuerySet[Assignment]:
    assignments = Assignment.objects.of_watches().filter(device=device_id).during(start, end)
    return assignments.select_related("worker__site").only("start", "end", "worker__site__time_zone")


_mark_days = prepared_marking(Day.objects.on_dates_since)
_mark_days_for_later = prepared_marking(Day.objects.on_dates_since, WAIT_FOR_BLOCKS)


@prepared.select
def _dates_with_a_day(worker_id: int, first: date, last: date) -> QuerySet[Day, date]:
    return Day.objects.filter(worker=worker_id, date__range=(first, last)).values_list("date", flat=True)


def add_new_days() -> None:
    """Give every member of a crew a day for each date up to today, also for those that the site slept through.

    A rostered shift must exist even if its watch never says a word.
    """
    for site in Site.objects.all():
        planned, _ = PlannedUntil.objects.get_or_create(site=site, defaults={"date": site.today() - DAY})
        for day in dates(planned.date + DAY, site.today()):
            members = Membership.objects.filter(worker__site=site).on(day).values_list("worker", "crew")
            end = midnight(day + DAY, site.zone)
            Day.objects.add(Day(worker_id=worker, crew_id=crew, date=day, end=end) for worker, crew in members)
            PlannedUntil.objects.filter(site=site).update(date=day)


def _add_days(worker: Worker, days: Iterable[date]) -> None:
    zone = worker.site.zone
    Day.objects.add(Day(worker=worker, date=day, end=midnight(day + DAY, zone)) for day in days)
