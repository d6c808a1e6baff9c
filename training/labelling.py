"""Writing labels on the fleet's own recordings. One worker's labels never overlap."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import ProtectedError
from django.utils import timezone
from django.utils.translation import gettext as _

from core.clock import from_second, to_second
from core.errors import Refusal
from fleet.models import Worker
from registry.models import Activity, ModelVersion
from timelines.reading import readable_spans
from training.models import Label, Person, Tally


class Stretch(NamedTuple):
    start: int  # seconds since 1970
    end: int
    activity: int


def labels_between(user: User, worker: Worker, start: int, end: int) -> list[Stretch]:
    rows = worker.labels.during(from_second(start), from_second(end)).order_by("start")
    stretches = [Stretch(to_second(row.start), to_second(row.end), row.activity_id) for row in rows]
    spans = readable_spans(user, worker, from_second(start), from_second(end))
    return [part for span in spans for part in _within(stretches, *span)]


def replace_labels(user: User, worker: Worker, start: int, end: int, stretches: Sequence[Stretch]) -> None:
    """Make these the labels from `start` to `end`. That adds, clears and undoes, and a repeat does no harm."""
    spans = readable_spans(user, worker, from_second(start), from_second(end))
    if not spans:
        raise Refusal(_("That time is outside the worker's shifts in your crews, so it cannot be labelled."))
    with transaction.atomic():
        # Writing their row first also makes two people who label one worker take turns.
        Person.objects.update_or_create(worker=worker, defaults={"recount": timezone.now()})
        for first, last in spans:
            _clear(worker, first, last)
            Label.objects.bulk_create(
                Label(
                    worker=worker, start=from_second(part.start), end=from_second(part.end), activity_id=part.activity
                )
                for part in _within(stretches, first, last)
            )


@transaction.atomic
def remove_activity(activity: Activity) -> None:
    """Only one that nothing holds: results get their activities from models and corrections alone."""
    in_a_model = any(activity.name in labels for labels in ModelVersion.objects.values_list("labels", flat=True))
    if not in_a_model and not Tally.objects.filter(activity=activity).exists():
        with suppress(ProtectedError):
            activity.delete()
            return
    raise Refusal(_("A model, a label, a correction or a dispute uses this activity, so it stays."))


def _within(stretches: Sequence[Stretch], start: int, end: int) -> list[Stretch]:
    clipped = (Stretch(max(first, start), min(last, end), activity) for first, last, activity in stretches)
    return [stretch for stretch in clipped if stretch.start < stretch.end]


def _clear(worker: Worker, first: int, last: int) -> None:
    start, end = from_second(first), from_second(last)
    touched = worker.labels.during(start, end)
    ends_outside = [
        Label(worker=worker, start=since, end=until, activity_id=old.activity_id, created=old.created)
        for old in touched
        for since, until in ((old.start, start), (end, old.end))
        if since < until
    ]
    touched.delete()
    Label.objects.bulk_create(ends_outside)
