"""Counts how many labelled seconds of each person have samples, so that pages need not read any."""

from datetime import datetime, timedelta
from math import inf
from typing import Any, NamedTuple

from django.db import transaction
from django.db.models import Count, Exists, F, OuterRef, Q, QuerySet, Sum
from django.utils import timezone

from core import jobs, prepared
from fleet.models import Worker
from registry.activities import State, current_activities
from registry.models import activity_codes
from timelines.models.corrections import Correction
from training import split
from training.models import Label, LabelCount, Person
from training.recordings import PersonRecordings, recordings_of, seconds_by_activity

COUNTED_EVERY = timedelta(days=1)  # samples expire
# While recent labels lack samples, the watch probably has yet to send them.
RECENT = timedelta(days=2)
COUNTED_WHILE_WAITING = timedelta(minutes=1)


class ActivityCount(NamedTuple):
    """The site's labels of one activity."""

    state: State
    training_s: int = 0
    training_people: int = 0
    held_out_s: int = 0


def by_activity() -> list[ActivityCount]:
    figures = {activity_id: rest for activity_id, *rest in _sums_by_activity()}
    return [ActivityCount(state, *figures.get(state.code, ())) for state in current_activities()]


@prepared.select
def _sums_by_activity() -> QuerySet[LabelCount, Any]:
    held_out = Q(person__held_out=True)
    for_training = Q(person__held_out=False) | Q(person__held_out=None)
    return LabelCount.objects.values_list("activity").annotate(
        training_s=Sum(F("labelled_s") + F("corrected_s"), filter=for_training, default=0),
        training_people=Count("person", filter=for_training),
        held_out_s=Sum("labelled_s", filter=held_out, default=0),
    )


def waiting_for_samples() -> int:
    """The labelled seconds without samples of those who were labelled lately."""
    recent = Label.objects.filter(worker=OuterRef("worker"), end__gt=timezone.now() - RECENT)
    seconds: int = Person.objects.filter(Exists(recent)).aggregate(total=Sum("missing_s", default=0))["total"]
    return seconds


def held_out_people() -> int:
    return Person.objects.filter(held_out=True, checkable=True).count()


def under_way() -> bool:
    """Whether some counts are about to change."""
    return Person.objects.pending().filter(Q(due__lte=timezone.now()) | Q(claim__isnull=False)).exists()


def count_due(seconds: float = inf) -> None:
    _add_new_people()
    jobs.work_through(Person.objects.select_related("worker__site"), _count, seconds)


def count_before_training() -> None:
    """Count all that is due, and also those whose samples may have come since their last count.

    A count decides who is held out, and it is too late for that once a model has learnt from them.
    """
    undecided = Person.objects.filter(held_out=None)
    undecided.filter(missing_s__gt=0).mark_stale()
    count_due()
    while undecided.filter(claim__isnull=False).mark_stale():  # another process's count might end too late
        count_due()


def count_now(person: Person) -> None:
    their_job = Person.objects.filter(pk=person.pk)
    their_job.mark_stale()
    jobs.work_through(their_job, _count)


def _add_new_people() -> None:
    for rows in (Label.objects.all(), Correction.objects.all()):
        new = Worker.objects.filter(Exists(rows.filter(worker=OuterRef("pk"))), labelled_person=None)
        Person.objects.bulk_create([Person(worker=worker) for worker in new], ignore_conflicts=True)


def _count(person: Person) -> None:
    recordings = recordings_of(person)
    labelled = seconds_by_activity(recordings.labelled)
    corrected = seconds_by_activity(recordings.corrected)
    ids = activity_codes()
    counts = {(ids[name], labelled[name], corrected[name]) for name in labelled + corrected}
    enough = labelled.total() >= split.FEWEST_CHECK_S and len(labelled) >= split.FEWEST_CHECK_ACTIVITIES
    result = {
        "due": _next_count(person, recordings),
        "checkable": enough and not person.public,
        "missing_s": recordings.missing_s,
        "unknown_words": dict(recordings.unknown_words),
    }
    with transaction.atomic():
        if person.finish(**result):
            _store_counts(person, counts)
            if result["checkable"]:
                split.assign_side(person)


def _store_counts(person: Person, counts: set[tuple[int, int, int]]) -> None:
    """Each count is an activity's id, its labelled seconds and its corrected seconds."""
    if counts == set(person.counts.values_list("activity", "labelled_s", "corrected_s")):
        return
    person.counts.all().delete()
    LabelCount.objects.bulk_create(
        LabelCount(person=person, activity_id=activity_id, labelled_s=labelled_s, corrected_s=corrected_s)
        for activity_id, labelled_s, corrected_s in counts
    )
    Person.objects.filter(pk=person.pk).update(changed=timezone.now())


def _next_count(person: Person, recordings: PersonRecordings) -> datetime:
    now = timezone.now()
    if recordings.missing_s and person.worker and person.worker.labels.during(now - RECENT, None).exists():
        return now + COUNTED_WHILE_WAITING
    return now + COUNTED_EVERY
