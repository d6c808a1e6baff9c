"""Marks the days that a change to the fleet makes stale."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import date
from functools import cache

from django.db.models import F, Max

from core import bulk
from core.clock import DAY, dates, from_second, midnight, to_second
from fleet.changes import Change, Effect
from fleet.models import Device, Hours, Membership, Site, Worker
from fleet.plans import plan_fleet
from timelines.models import Block, Day


def mark_days(change: Change) -> None:
    """Mark the days that a change reaches, and add those that it calls for, in few queries however large it is."""
    new_days: list[tuple[Worker, date]] = []
    eves_of_enrolment: dict[Worker, date] = {}  # those that the change reaches
    replanned: dict[tuple[date, date | None], list[int]] = defaultdict(list)
    handed_over: dict[tuple[date, date | None], list[Effect]] = defaultdict(list)
    for effect in change.effects:
        if isinstance(effect.subject, Site):
            Day.objects.filter(worker__in=[days.worker for days in effect.reach]).mark_stale()
            continue
        for worker, first, last in effect.reach:
            if effect.start:
                handed_over[first, last].append(effect)
            else:
                replanned[first, last].append(worker.id)
                # Days without data exist only since the worker was enrolled.
                enrolled_on = worker.site.date_of(worker.enrolled)
                until = min(last or date.max, worker.site.date_of(change.now))
                new_days += [(worker, day) for day in dates(max(first, enrolled_on), until)]
                if first <= enrolled_on - DAY <= until:
                    eves_of_enrolment[worker] = enrolled_on - DAY

    for (first, last), worker_ids in replanned.items():
        # The day after may begin later or earlier now, if a night shift changed.
        days = Day.objects.filter(date__range=(first, last + DAY if last else date.max))
        days.filter(worker__in=bulk.among(worker_ids)).mark_stale()
    for (first, last), effects in handed_over.items():
        # The day before counts if its night shift was still running.
        start = min(effect.start for effect in effects if effect.start)
        days = Day.objects.filter(date__range=(first - DAY, last or date.max), end__gt=start)
        days.filter(worker__in=bulk.among(effect.subject.id for effect in effects)).mark_stale()

    new_days += _nights_of_enrolment(eves_of_enrolment)
    new_days += _recorded_days([effect for effect in change.effects if isinstance(effect.new, Device)])
    change.preload(Membership, [worker for worker, _day in new_days])
    end_of = cache(lambda day, zone: midnight(day + DAY, zone))
    Day.objects.add(
        change.new(Day, worker=worker, date=day, crew=change.crew_on(worker, day), end=end_of(day, worker.site.zone))
        for worker, day in dict.fromkeys(new_days)
    )


def _nights_of_enrolment(eves: dict[Worker, date]) -> Iterator[tuple[Worker, date]]:
    """Those of these dates whose night shift was still running when the worker was enrolled, after midnight."""
    if not eves:
        return
    # Most workers are enrolled when every night shift is over, and their days need not be planned.
    latest_end = Hours.objects.filter(end__lte=F("start")).aggregate(latest=Max("end"))["latest"]
    workers_by_eve = defaultdict(list)
    for worker, eve in eves.items():
        if latest_end and worker.enrolled.astimezone(worker.site.zone).time() < latest_end:
            workers_by_eve[eve].append(worker)
    for eve, workers in workers_by_eve.items():
        plans = plan_fleet(workers, eve, eve, absences=False)
        yield from ((worker, eve) for worker in workers if worker.enrolled < plans[worker.pk][0].end)


def _recorded_days(hand_overs: list[Effect]) -> Iterator[tuple[Worker, date]]:
    """The days on which the devices that workers get already hold samples."""
    blocks = Block.objects.filter(device__in=bulk.among(effect.new.id for effect in hand_overs))
    ends = blocks.order_by().values_list("device").annotate(last=Max(F("start") + F("length")))
    last_seconds: dict[int, int] = dict(ends)
    for effect in hand_overs:
        last_second = last_seconds.get(effect.new.id)
        if last_second is None:
            continue
        assert effect.start
        worker = effect.reach[0].worker
        start = to_second(effect.start)
        end = to_second(effect.end) if effect.end else last_second
        if start < last_second:
            held = Block.objects.filter(device=effect.new).during(start, end)
            for first, length in held.values_list("start", "length"):
                for second in (max(first, start), min(first + length, end) - 1):
                    yield worker, worker.site.date_of(from_second(second))
