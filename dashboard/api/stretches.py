"""What the lists of labels, corrections and disputes share: each row gives an activity to a stretch of a record."""

from collections.abc import Sequence
from typing import Any

from django.contrib.auth.models import User
from django.db.models import Exists, OuterRef, Q
from rest_framework import serializers

from dashboard.api.lists import ListView, WorkerQuery
from dashboard.api.serializers import WorkerReferenceSerializer
from fleet.access import is_admin, own_records, supervised_records, supervised_workers
from fleet.models.logins import Scope
from registry.activities import legend
from registry.models import merges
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
    """Who may read a stretch depends on its shift, which is summarised anew at any time. So no stamp would do."""

    scopes = {"GET": Scope.READ_TIMELINES}
    query = WorkerQuery
    worker = "worker"
    stamps = []

    def circumstances(self, user: User) -> list[object]:
        """A merged activity is given under the other's name."""
        return [*super().circumstances(user), merges()]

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
