"""What a user may read of a worker's time."""

from datetime import datetime
from functools import cache, partial

import numpy as np
from django.contrib.auth.models import User
from django.utils import timezone

from core.clock import from_second, to_second
from fleet.access import may_see
from fleet.models import Worker
from fleet.plans import PlannedShift, plan_between
from recognition.bouts import NO_DATA, Bout, to_bouts
from recognition.signal.recording import Recording
from timelines.models.days import known_until
from timelines.seconds import assigned, worker_timeline
from uploads.samples import device_samples


def readable_spans(user: User | None, worker: Worker, start: datetime, end: datetime) -> list[tuple[int, int]]:
    """Rostered shifts and whole days without a roster, less the days in crews that the user may not see.

    Spans are in seconds since 1970. `None` asks for the site itself, which sees all crews but nothing outside a roster.
    """
    visible = cache(partial(may_see, user, worker)) if user else lambda crew_id: True
    spans: list[tuple[int, int]] = []
    for plan in plan_between(worker, start, end):
        parts = plan.shifts if plan.roster else [PlannedShift(plan.start, plan.end)]
        for part in parts if visible(plan.crew_id) else []:
            first, last = to_second(max(part.start, start)), to_second(min(part.end, end))
            if first < last:
                spans.append((spans.pop()[0] if spans and spans[-1][1] == first else first, last))
    return spans


def readable_bouts(user: User | None, worker: Worker, start: datetime, end: datetime) -> list[Bout]:
    timeline = worker_timeline(worker.pk, to_second(start), to_second(end))
    data = np.flatnonzero(timeline.seconds["activity"] != NO_DATA)
    until = known_until(timezone.now(), from_second(timeline.start + data[-1] + 1) if len(data) else None)
    spans = readable_spans(user, worker, start, min(end, until))
    return [bout for first, last in spans for bout in to_bouts(first, timeline.between(first, last))]


def readable_samples(user: User | None, worker: Worker, start: datetime, end: datetime) -> Recording:
    pieces = [
        device_samples(*held)
        for span in readable_spans(user, worker, start, end)
        for held in assigned(worker.pk, *span)
    ]
    return Recording.join(pieces)
