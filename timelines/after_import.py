"""Marks what an import makes stale, in a few queries however many workers it touches."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import date
from functools import cache

from django.db.models import Max, Min

from core.clock import DAY, dates, from_second, midnight, to_second
from fleet.models import Assignment, Membership, Site, Worker
from recognition.bouts import BLOCK_S
from timelines.models import Block, Day


def mark_days(since: dict[int, date], memberships: list[Membership], assignments: list[Assignment]) -> None:
    workers: dict[date, list[int]] = defaultdict(list)
    for worker_id, first in since.items():
        workers[first].append(worker_id)
    for first, ids in workers.items():
        Day.objects.filter(worker__in=ids, date__gte=first).mark_stale()
    today, end_of = cache(Site.today), cache(lambda site, day: midnight(day + DAY, site.zone))
    days = [
        Day(worker_id=row.worker_id, crew_id=row.crew_id, date=day, end=end_of(row.worker.site, day))
        for row in memberships
        for day in dates(
            max(row.first_day, row.worker.site.date_of(row.worker.enrolled)),
            min(row.last_day or date.max, today(row.worker.site)),
        )
    ]
    days += [Day(worker=worker, date=day, end=end_of(worker.site, day)) for worker, day in _recorded(assignments)]
    Day.objects.bulk_create(days, ignore_conflicts=True)


def _recorded(assignments: list[Assignment]) -> Iterator[tuple[Worker, date]]:
    """The days on which the watches already hold samples."""
    blocks = Block.objects.filter(device__in={row.device_id for row in assignments})
    spans = {row[0]: row[1:] for row in blocks.order_by().values_list("device").annotate(Min("start"), Max("start"))}
    for row in assignments:
        if row.device_id in spans:
            first, last = spans[row.device_id]
            first, last = max(first, to_second(row.start)), last + BLOCK_S - 1
            last = min(last, to_second(row.end) - 1) if row.end else last
            if first <= last:
                for day in dates(
                    row.worker.site.date_of(from_second(first)), row.worker.site.date_of(from_second(last))
                ):
                    yield row.worker, day
