"""Marks what a change makes stale, inside the transaction that makes the change."""

from collections.abc import Iterable
from datetime import date, datetime

import numpy as np
from django.db.models import QuerySet
from django.utils import timezone

from core.clock import DAY, dates, from_second, midnight, to_second
from fleet.models import Assignment, Membership, Site, Worker
from recognition.bouts import BLOCK_S, MARGIN_S
from recognition.signal.recording import MICROS, Recording
from recognition.signal.wear import WEAR_CONTEXT_S
from timelines.models import Block, Day, PlannedUntil, Priority
from timelines.models.blocks import LIVE_FOR
from timelines.models.jobs import Jobs


def samples_changed(device_id: int, recording: Recording) -> None:
    start, end = int(recording.times[0] // MICROS), int(recording.times[-1] // MICROS) + 1
    priority = Priority.LIVE if from_second(end) > timezone.now() - LIVE_FOR else Priority.BACKLOG
    starts = np.unique(recording.times // (BLOCK_S * MICROS)) * BLOCK_S
    Block.objects.bulk_create((Block(device_id=device_id, start=s) for s in starts.tolist()), ignore_conflicts=True)
    Block.objects.filter(device=device_id).during(start - MARGIN_S, end + MARGIN_S).mark_stale(priority)
    device_changed(device_id, start, end, priority)


def device_changed(device_id: int, start: int, end: int, priority: Priority) -> None:
    # Wear is judged from its surroundings, so a change reaches that far.
    first, last = from_second(start - WEAR_CONTEXT_S), from_second(end + WEAR_CONTEXT_S)
    for assignment in Assignment.objects.filter(device=device_id).during(first, last).select_related("worker__site"):
        worker = assignment.worker
        held = max(from_second(start), assignment.start), min(from_second(end), assignment.end or last)
        if held[0] < held[1]:
            _add_days(
                worker, dates(worker.site.date_of(held[0]), worker.site.date_of(from_second(to_second(held[1]) - 1)))
            )
        days_during(worker, first, last).mark_stale(priority)


def assignment_changed(assignment: Assignment) -> None:
    worker, start, end = assignment.worker, assignment.start, assignment.end or timezone.now() + DAY
    blocks = Block.objects.filter(device=assignment.device_id).during(to_second(start), to_second(end))
    _add_days(worker, {worker.site.date_of(from_second(second)) for second in blocks.values_list("start", flat=True)})
    days_during(worker, start, end).mark_stale()


def plans_changed(workers: QuerySet[Worker], first: date, last: date | None) -> None:
    """A roster or a crew membership changed. Days without data are added only since the worker was enrolled."""
    for worker in workers.select_related("site"):
        _add_days(
            worker, dates(max(first, worker.site.date_of(worker.enrolled)), min(last or date.max, worker.site.today()))
        )
    days = Day.objects.filter(worker__in=workers, date__gte=first)
    # The day after may begin later or earlier now, if a night shift changed.
    (days.filter(date__lte=min(last, date.max - DAY) + DAY) if last else days).mark_stale()


def add_new_days() -> None:
    """A rostered shift must exist even if its watch never says a word. Catches up after the site was down."""
    for site in Site.objects.all():
        planned, _ = PlannedUntil.objects.get_or_create(site=site, defaults={"date": site.today() - DAY})
        for day in dates(planned.date + DAY, site.today()):
            members = Membership.objects.filter(worker__site=site).on(day).values_list("worker", "crew")
            end = midnight(day + DAY, site.zone)
            days = (Day(worker_id=worker, crew_id=crew, date=day, end=end) for worker, crew in members)
            Day.objects.bulk_create(days, ignore_conflicts=True)
            PlannedUntil.objects.filter(site=site).update(date=day)


def days_during(worker: Worker, start: datetime, end: datetime) -> Jobs[Day]:
    return Day.objects.filter(
        worker=worker, date__range=(worker.site.date_of(start) - DAY, worker.site.date_of(end)), end__gt=start
    )


def _add_days(worker: Worker, days: Iterable[date]) -> None:
    zone = worker.site.zone
    Day.objects.bulk_create(
        (Day(worker=worker, date=d, end=midnight(d + DAY, zone)) for d in days), ignore_conflicts=True
    )
