"""Reading and writing labels on the fleet's own recordings. One worker's labels never overlap."""

from collections.abc import Sequence
from typing import NamedTuple

from django.contrib.auth.models import User
from django.db import transaction
from django.utils.translation import gettext as _

from core.clock import from_second, to_second
from core.errors import Refusal
from fleet.models import Worker
from registry.models import merges
from timelines.reading import readable_spans
from training.models import Label, Person


class DrawnLabel(NamedTuple):
    """A label as the pages' scripts send and draw it."""

    start: int  # seconds since 1970
    end: int
    activity: int


def labels_between(user: User, worker: Worker, start: int, end: int) -> list[DrawnLabel]:
    """The worker's labels, cut to the parts of this time that the user may read."""
    merged = merges()
    labels = [
        DrawnLabel(to_second(row.start), to_second(row.end), merged.get(row.activity_id, row.activity_id))
        for row in worker.labels.during(from_second(start), from_second(end)).order_by("start")
    ]
    spans = readable_spans(user, worker, from_second(start), from_second(end))
    return [part for first, last in spans for part in _within(labels, first, last)]


def replace_labels(user: User, worker: Worker, start: int, end: int, labels: Sequence[DrawnLabel]) -> int:
    """Make these the labels from `start` to `end`, and say how many of their seconds lay outside the worker's shifts.

    That adds, clears and undoes, and a repeat does no harm.
    """
    spans = readable_spans(user, worker, from_second(start), from_second(end))
    if not spans:
        raise Refusal(_("That time is outside the worker's shifts in your crews, so it cannot be labelled."))
    kept = [part for first, last in spans for part in _within(labels, first, last)]
    with transaction.atomic():
        # Writing their row first also makes two people who label one worker take turns.
        Person.objects.get_or_create(worker=worker)
        Person.objects.filter(worker=worker).mark_stale()
        for first, last in spans:
            _clear(worker, first, last)
        Label.objects.bulk_create(
            Label(worker=worker, start=from_second(part.start), end=from_second(part.end), activity_id=part.activity)
            for part in kept
        )
    return _length(labels) - _length(kept)


def _length(labels: Sequence[DrawnLabel]) -> int:
    return sum(label.end - label.start for label in labels)


def _within(labels: Sequence[DrawnLabel], start: int, end: int) -> list[DrawnLabel]:
    clipped = (label._replace(start=max(label.start, start), end=min(label.end, end)) for label in labels)
    return [label for label in clipped if label.start < label.end]


def _clear(worker: Worker, first: int, last: int) -> None:
    """Remove the labels of this time. One that reaches outside it keeps those ends."""
    start = from_second(first)
    end = from_second(last)
    touched = worker.labels.during(start, end)
    ends_outside = [
        Label(worker=worker, start=since, end=until, activity_id=old.activity_id, created=old.created)
        for old in touched
        for since, until in ((old.start, start), (end, old.end))
        if since < until
    ]
    touched.delete()
    Label.objects.bulk_create(ends_outside)
