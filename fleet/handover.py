"""A watch changes hands."""

from datetime import datetime

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Q

from core.errors import Refusal
from fleet.models import Assignment, Device, Worker


@transaction.atomic
def hand_over(device: Device, worker: Worker | None, at: datetime) -> Assignment | None:
    """End whatever the watch and the worker had at that moment, and start the new assignment.

    Without a worker, the watch is taken back. A later assignment that is in the way raises a Refusal.
    """
    at = at.replace(microsecond=0)  # as assignments are stored
    # The row locks make two handovers take turns on PostgreSQL.
    Device.objects.select_for_update().get(pk=device.pk)
    affected = Q(device=device)
    if worker:
        Worker.objects.select_for_update().get(pk=worker.pk)
        affected |= Q(worker=worker)
    pair = Assignment.objects.filter(device=device, worker=worker).during(at, None).order_by("start").first()
    for former in Assignment.objects.filter(affected).at(at):
        if former != pair:
            _end(former, at)
    if worker is None:
        return None
    assignment = pair or Assignment(device=device, worker=worker, start=at)
    assignment.start, assignment.end = min(assignment.start, at), None
    try:
        assignment.clean()
    except ValidationError as error:
        raise Refusal(" ".join(error.messages)) from None
    assignment.save()
    return assignment


def _end(assignment: Assignment, at: datetime) -> None:
    if assignment.start == at:
        assignment.delete()
    else:
        assignment.end = at
        assignment.save()
