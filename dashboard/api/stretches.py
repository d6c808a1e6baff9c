"""What the lists of labels, corrections and disputes share: each row gives an activity to a stretch of a record."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from django.contrib.auth.models import User
from django.db.models import Exists, OuterRef, Q
from rest_framework import serializers

from dashboard.api.lists import ListView, WorkerQuery
from dashboard.api.serializers import WorkerReferenceSerializer
from fleet.access import is_admin, own_records, supervised_records, supervised_workers
from fleet.models import Membership, RewrittenRow
from fleet.models.logins import Scope
from registry.activities import legend
from timelines.models import Shift


class StretchSerializer(serializers.Serializer[Any]):
    """The context holds the `states` by code."""

    id = serializers.IntegerField()
    worker = WorkerReferenceSerializer()
    start = serializers.DateTimeField()
    end = serializers.DateTimeField()
    activity = serializers.SerializerMethodField(help_text="Its name.")
    created = serializers.DateTimeField()

    def get_activity(self, row: Any) -> str:
        return str(self.context["states"][row.activity_id].name)


class StretchesView(ListView):
    scopes = {"GET": Scope.READ_TIMELINES}
    query = WorkerQuery
    worker = "worker"

    def context(self, user: User, rows: Sequence[Any]) -> dict[str, Any]:
        return {"states": legend()}


def in_visible_shifts(user: User) -> Q:
    """A filter for the stretches of the user's own record, and those in a shift that the user supervises."""
    if is_admin(user):
        return Q()
    shifts = Shift.objects.filter(supervised_records(user, "day__"), day__worker=OuterRef("worker"))
    in_a_shift = Exists(shifts.filter(start__lt=OuterRef("end"), end__gt=OuterRef("start")))
    # Asking for the workers first spares a search of everybody else's shifts.
    return own_records(user) | Q(Q(worker__in=supervised_workers(user)), in_a_shift)


def past_rewritten(since: datetime, worker: str) -> Q:
    """A filter for the rows of workers whose past was changed since then. `worker` is the lookup that leads to them.

    Such a change can hide a shift or give it to another crew, and so decides who may read the stretches in it.
    """
    rewritten = RewrittenRow.objects.filter(rewrite__at__gt=since)
    members = Membership.objects.filter(crew__in=rewritten.values("crew"))
    return Q((f"{worker}__in", rewritten.values("worker"))) | Q((f"{worker}__in", members.values("worker")))
