"""The stretches that are most worth labelling: those that the model is least sure of."""

from datetime import timedelta
from typing import NamedTuple

from django.contrib.auth.models import User
from django.utils import timezone

from core.clock import to_second
from fleet.access import supervised_records
from recognition.bouts import UNSURE, Bout
from timelines.models import Shift
from training.models import Label

NEWEST_SHIFTS, OPENED_SHIFTS, FROM_EACH, OFFERED = 200, 12, 3, 15
RECENT = timedelta(days=7)  # also spares a crew without shifts a search of all history
SHORTEST_S = 8  # a person cannot tell much from less


class Doubt(NamedTuple):
    shift: Shift
    bout: Bout


def least_sure(user: User) -> list[Doubt]:
    """Among the newest shifts, leaving out what has been labelled or corrected."""
    recorded = Shift.objects.exclude(last_data=None).order_by("-end")
    latest = recorded.values_list("end", flat=True).first() or timezone.now()
    theirs = recorded.filter(supervised_records(user, "day__"), end__gt=latest - RECENT)
    newest = theirs.values_list("pk", "recorded")[:NEWEST_SHIFTS]
    most_unsure = sorted(newest, key=lambda row: -row[1].get(str(UNSURE), 0))[:OPENED_SHIFTS]
    shifts = list(Shift.objects.filter(pk__in=[pk for pk, _ in most_unsure]).select_related("day__worker__site"))
    if not shifts:
        return []
    labelled: dict[int, list[tuple[int, int]]] = {}
    labels = Label.objects.filter(worker__in=[shift.day.worker_id for shift in shifts])
    labels = labels.during(min(shift.start for shift in shifts), None)
    for worker_id, start, end in labels.values_list("worker", "start", "end"):
        labelled.setdefault(worker_id, []).append((to_second(start), to_second(end)))
    most = max(FROM_EACH, OFFERED // len(shifts))
    doubts = [
        Doubt(each, bout) for each in shifts for bout in _doubts(each, labelled.get(each.day.worker_id, []), most)
    ]
    return sorted(doubts, key=lambda doubt: doubt.bout.confidence)[:OFFERED]


def _doubts(shift: Shift, labelled: list[tuple[int, int]], most: int) -> list[Bout]:
    judged = [
        bout
        for bout in shift.bouts(timezone.now())
        if (bout.activity == UNSURE or bout.activity >= 0) and bout.end - bout.start >= SHORTEST_S
    ]
    found: list[Bout] = []
    for bout in sorted(judged, key=lambda bout: bout.confidence):
        if len(found) == most or bout.confidence == 1:
            break
        covered = sum(max(min(end, bout.end) - max(start, bout.start), 0) for start, end in labelled)
        if covered * 2 < bout.end - bout.start:
            found.append(bout)
    return found
