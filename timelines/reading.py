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
        if not visible(plan.crew_id):
            continue
        for part in plan.shifts if plan.roster else [PlannedShift(plan.start, plan.end)]:
            first = to_second(max(part.start, start))
            last = to_second(min(part.end, end))
            if first >= last:
                continue
            if spans and spans[-1][1] == first:  # it goes on from the span before
                first = spans.pop()[0]
            spans.append((first, last))
    return spans


def readable_bouts(user: User | None, worker: Worker, start: datetime, end: datetime) -> list[Bout]:
    """The bouts in the readable spans, up to the newest minutes that the watch has yet to send."""
    timeline = worker_timeline(worker.pk, to_second(start), to_second(end))
    data = np.flatnonzero(timeline.seconds["activity"] != NO_DATA)
    last_data = from_second(timeline.start + data[-1] + 1) if len(data) else None
    until = known_until(timezone.now(), last_data)
    spans = readable_spans(user, worker, start, min(end, until))
    return [bout for first, last in spans for bout in to_bouts(first, timeline.between(first, last))]


def readable_samples(user: User | None, worker: Worker, start: datetime, end: datetime) -> Recording:
    """The samples in the readable spans, from whichever watches the worker had."""
    pieces = [
        device_samples(*held)
        for span in readable_spans(user, worker, start, end)
        for held in assigned(worker.pk, *span)
    ]
    return Recording.join(pieces)
