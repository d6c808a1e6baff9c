"""The bouts that are most worth labelling: those that the model is least sure of."""

from collections import defaultdict
from datetime import timedelta
from typing import NamedTuple

from django.contrib.auth.models import User
from django.utils import timezone

from core.clock import to_second
from fleet.access import supervised_records
from recognition.bouts import UNSURE, Bout
from timelines.models import Shift
from training.models import Label

RECENT = timedelta(days=7)  # also spares a crew without shifts a search of all history
NEWEST_SHIFTS = 200
OPENED_SHIFTS = 12  # of those, the most unsure
OFFERED = 15
FROM_EACH_SHIFT = 3  # more, if there are few shifts
SHORTEST_S = 8  # a person cannot tell much from less

Span = tuple[int, int]  # start and end, in seconds since 1970


class DoubtfulBout(NamedTuple):
    shift: Shift
    bout: Bout


def least_sure(user: User) -> list[DoubtfulBout]:
    """The least sure bouts of the user's newest shifts, leaving out what has been labelled or corrected."""
    shifts = _most_unsure_shifts(user)
    if not shifts:
        return []
    labelled = _labelled_spans(shifts)
    from_each = max(FROM_EACH_SHIFT, OFFERED // len(shifts))
    doubtful = [
        DoubtfulBout(shift, bout)
        for shift in shifts
        for bout in _least_sure_bouts(shift, labelled[shift.day.worker_id], from_each)
    ]
    return sorted(doubtful, key=lambda each: each.bout.confidence)[:OFFERED]


def _most_unsure_shifts(user: User) -> list[Shift]:
    recorded = Shift.objects.exclude(last_data=None).order_by("-end")
    latest = recorded.values_list("end", flat=True).first() or timezone.now()
    theirs = recorded.filter(supervised_records(user, "day__"), end__gt=latest - RECENT)
    unsure_s = {pk: seconds.get(str(UNSURE), 0) for pk, seconds in theirs.values_list("pk", "recorded")[:NEWEST_SHIFTS]}
    chosen = sorted(unsure_s, key=lambda pk: -unsure_s[pk])[:OPENED_SHIFTS]
    return list(Shift.objects.filter(pk__in=chosen).select_related("day__worker__site"))


def _labelled_spans(shifts: list[Shift]) -> dict[int, list[Span]]:
    """By worker id."""
    labels = Label.objects.filter(worker__in=[shift.day.worker_id for shift in shifts])
    labels = labels.during(min(shift.start for shift in shifts), None)
    spans = defaultdict(list)
    for worker_id, start, end in labels.values_list("worker", "start", "end"):
        spans[worker_id].append((to_second(start), to_second(end)))
    return spans


def _least_sure_bouts(shift: Shift, labelled: list[Span], most: int) -> list[Bout]:
    answered = [bout for bout in shift.bouts(timezone.now()) if bout.activity >= 0 or bout.activity == UNSURE]
    # A corrected bout has a confidence of 1.
    candidates = [bout for bout in answered if bout.confidence < 1 and bout.end - bout.start >= SHORTEST_S]
    found: list[Bout] = []
    for bout in sorted(candidates, key=lambda bout: bout.confidence):
        labelled_s = sum(max(min(end, bout.end) - max(start, bout.start), 0) for start, end in labelled)
        if labelled_s < (bout.end - bout.start) / 2:
            found.append(bout)
        if len(found) == most:
            break
    return found
