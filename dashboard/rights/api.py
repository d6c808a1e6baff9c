"""Disputes, corrections and the log in the API."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from django.contrib.auth.models import User
from django.db.models import Q, QuerySet
from rest_framework import serializers
from rest_framework.request import Request

from core.search import find_by_text
from dashboard.api.fields import SecondsByState, query_of
from dashboard.api.lists import ListView, WorkerQuery, documented
from dashboard.api.serializers import CrewNameSerializer, WorkerReferenceSerializer
from dashboard.api.stretches import StretchesView, StretchSerializer, in_visible_shifts
from dashboard.audit import log_view
from fleet.access import Permission, visible_records
from fleet.models import AuditEntry, Worker
from fleet.models.logins import Scope
from rights import log
from rights.models import Dispute
from timelines.models.corrections import Correction


class DisputeQuery(WorkerQuery):
    state = serializers.ChoiceField(Dispute.State.values, required=False)


class DisputeSerializer(StretchSerializer):
    worker = WorkerReferenceSerializer(source="day.worker")
    crew = CrewNameSerializer(source="day.crew", allow_null=True)
    date = serializers.DateField(source="day.date")
    reason = serializers.CharField(allow_blank=True)
    record_said = SecondsByState(help_text="Seconds by activity name, when it was disputed.")
    state = serializers.ChoiceField(Dispute.State.values)
    answer = serializers.CharField(allow_blank=True)
    decided = serializers.DateTimeField(allow_null=True)
    decided_by = serializers.CharField(allow_blank=True)
    correction_id = serializers.IntegerField(allow_null=True, help_text="If it was upheld.")


@documented("disputes", "Workers' disputes of their records", "Those of your crews, and your own. The newest first.")
class DisputesView(StretchesView):
    serializer = DisputeSerializer
    permission = None
    query = DisputeQuery
    worker = "day__worker"
    compared = ["state", "decided", "correction_id", "day__crew_id"]

    def visible(self, user: User) -> QuerySet[Dispute]:
        return Dispute.objects.filter(visible_records(user, "day__")).select_related("day__worker", "day__crew")

    def matching(self, asked: dict[str, Any]) -> Q:
        return super().matching(asked) & (Q(state=asked["state"]) if "state" in asked else Q())


class CorrectionSerializer(StretchSerializer):
    reason = serializers.CharField(allow_blank=True)
    author = serializers.CharField()
    model_said = SecondsByState(help_text="Seconds by activity name, when it was corrected.")
    withdrawn = serializers.DateTimeField(allow_null=True, help_text="A withdrawn correction no longer counts.")
    withdrawn_by = serializers.CharField(allow_blank=True)


@documented("corrections", "Supervisors' corrections of timelines", "Where two overlap, the higher id counts.")
class CorrectionsView(StretchesView):
    serializer = CorrectionSerializer
    permission = None
    compared = ["withdrawn"]

    def visible(self, user: User) -> QuerySet[Correction]:
        return Correction.with_withdrawn.filter(in_visible_shifts(user)).select_related("worker")


class LogQuery(WorkerQuery):
    action = serializers.ChoiceField(AuditEntry.Action.values, required=False)
    login = serializers.CharField(required=False, max_length=150, help_text="Only what this username did.")


class LogEntrySerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    at = serializers.DateTimeField()
    action = serializers.ChoiceField(AuditEntry.Action.values)
    login = serializers.CharField(source="note.username", allow_blank=True, help_text="Empty for the site itself.")
    worker = WorkerReferenceSerializer(allow_null=True, help_text="Whose record it was. Null once they are erased.")
    crew = CrewNameSerializer(allow_null=True)
    crew_count = serializers.IntegerField(allow_null=True, help_text="Above 1, `crew` is the first of so many.")
    detail = serializers.CharField(source="note.detail", allow_blank=True)


@documented("log", "The log", "For admins. The newest entries come first. `worker` includes looks at their crew.")
class LogView(ListView):
    scopes = {"GET": Scope.READ_LOG}
    serializer = LogEntrySerializer
    permission = Permission.ADMINISTER
    query = LogQuery
    stamps = ["at"]

    def visible(self, user: User) -> QuerySet[AuditEntry]:
        # Not by a join: an entry outlives what it names.
        return AuditEntry.objects.prefetch_related("worker", "crew").order_by("-pk")

    def matching(self, asked: dict[str, Any]) -> Q:
        wanted = log.ONE_FOR_EACH_DEED
        if "worker" in asked:
            worker = find_by_text(Worker.objects.all(), "staff_number", asked["worker"])
            wanted = log.as_filter(log.about(worker) if worker else [])
        if "action" in asked:
            wanted &= Q(action=asked["action"])
        if "login" in asked:
            login = find_by_text(User.objects.all(), "username", asked["login"])
            wanted &= Q(user=login) if login else Q(pk__in=[])
        return wanted

    def gone(self, listed: QuerySet[Any], changed: Q, since: datetime) -> set[int]:
        return set()  # the log only grows

    def log(self, request: Request, rows: Sequence[Any]) -> None:
        """Once, as the page does. An entry for each worker named would fill the next page."""
        staff_number = query_of(request, LogQuery).get("worker", "")
        log_view(request, worker=find_by_text(Worker.objects.all(), "staff_number", staff_number))
