"""Watches, and who has which, in the API."""

from datetime import datetime
from typing import Any

from django.contrib.auth.models import User
from django.db.models import Q, QuerySet
from django.utils import timezone
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from dashboard.api.fields import ListedRowSerializer, PlausibleMoment, StaffNumber, StrictSerializer
from dashboard.api.lists import ListView, RowView, documented
from dashboard.api.serializers import WorkerReferenceSerializer
from dashboard.fleet_api.reading import FleetRows, WorkersRows
from dashboard.fleet_api.writing import body_of, documented_write, list_of, manager_of, write, write_rows
from dashboard.setup.visible import current_members, visible_devices
from fleet import changes
from fleet.access import managed_devices, managed_workers
from fleet.models import Assignment, Device
from fleet.models.logins import Scope


class WatchNameSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    serial = serializers.CharField()
    is_tracker = serializers.BooleanField(help_text="It sends positions only, and is carried beside a watch.")


class WatchSerializer(WatchNameSerializer):
    kind = serializers.CharField()
    has_key = serializers.SerializerMethodField()
    last_contact = serializers.DateTimeField(allow_null=True)
    battery = serializers.IntegerField(allow_null=True, help_text="Per cent, at the last contact.")
    clock_error_s = serializers.FloatField(allow_null=True, help_text="Above 0, the watch is ahead.")
    changed_at = serializers.DateTimeField(help_text="What the watch itself reports does not count as a change.")

    def get_has_key(self, device: Device) -> bool:
        return device.key_hash is not None


class AssignmentSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    worker = WorkerReferenceSerializer()
    watch = WatchNameSerializer(source="device")
    start = serializers.DateTimeField()
    end = serializers.DateTimeField(allow_null=True)
    changed_at = serializers.DateTimeField()


class ListedAssignmentSerializer(ListedRowSerializer):
    staff_number = StaffNumber()
    watch = serializers.CharField(max_length=100, help_text="Its serial number.")
    start = PlausibleMoment(required=False, allow_null=True, help_text="By default, now.")
    end = PlausibleMoment(
        required=False, allow_null=True, help_text="Without one, it ends what the watch and the worker had."
    )


class AssignmentListSerializer(StrictSerializer):
    assignments = list_of(ListedAssignmentSerializer)


class AssignmentEditSerializer(StrictSerializer):
    start = PlausibleMoment(required=False)
    end = PlausibleMoment(required=False, allow_null=True, help_text="Set it to take the watch back.")


@documented("watches", "Watches and trackers, with their latest state")
class WatchesView(FleetRows, ListView):
    scopes = {"GET": Scope.READ_WATCHES}
    serializer = WatchSerializer
    compared = ["pk"]

    def visible(self, user: User) -> QuerySet[Device]:
        return visible_devices(user, current_members(user))

    def unstamped(self, user: User, visible: QuerySet[Device]) -> QuerySet[Device]:
        """A supervisor sees a watch only while a member has it."""
        return visible.exclude(pk__in=managed_devices(user))

    def changed(self, since: datetime) -> Q:
        """Who has worn a watch decides whose it is to see. A deleted assignment no longer says which watch it was."""
        if self.deleted(Assignment, since):
            return Q(pk__isnull=False)
        moved = Assignment.objects.filter(Q(changed_at__gt=since) | Q(worker__changed_at__gt=since))
        return super().changed(since) | Q(pk__in=moved.values("device"))


class VisibleAssignments(WorkersRows):
    serializer = AssignmentSerializer
    compared = ["pk"]

    def unstamped(self, user: User, visible: QuerySet[Assignment]) -> QuerySet[Assignment]:
        """A supervisor sees only those of the moment."""
        return visible.exclude(worker__in=managed_workers(user))

    def visible(self, user: User) -> QuerySet[Assignment]:
        held_now = Assignment.objects.at(timezone.now()).filter(worker__in=current_members(user).values("worker"))
        assignments = Assignment.objects.filter(Q(worker__in=managed_workers(user)) | Q(pk__in=held_now))
        return assignments.select_related("worker", "device").order_by("pk")


@documented("assignments", "Who has, or had, which watch", "A supervisor reads only what their crews have now.")
class AssignmentsView(VisibleAssignments, ListView):
    scopes = {"GET": Scope.READ_WATCHES, "POST": Scope.WRITE_WATCHES}

    @documented_write(
        "assignments_sync",
        "Hand out watches",
        AssignmentListSerializer,
        "As an imported file of who has which watch: all rows or none, and the same list again changes nothing. "
        "To give a worker a watch that they have had before, give a `start`.",
    )
    def post(self, request: Request) -> Response:
        manager_of(request)
        columns = {"staff_number": "staff number", "watch": "watch", "start": "from", "end": "until"}
        return write_rows(request, "assignments", body_of(request, AssignmentListSerializer)["assignments"], columns)


@documented("assignment", "One assignment")
class AssignmentView(VisibleAssignments, RowView):
    scopes = {"GET": Scope.READ_WATCHES, "PATCH": Scope.WRITE_WATCHES, "DELETE": Scope.WRITE_WATCHES}

    @documented_write("assignment_edit", "End or correct an assignment", AssignmentEditSerializer)
    def patch(self, request: Request, pk: int) -> Response:
        found = self._managed(request, pk)
        sent = body_of(request, AssignmentEditSerializer)

        def plan(change: changes.Change) -> None:
            row = change.current(found)
            changes.correct_assignment(change, row, row.worker, sent.get("start", row.start), sent.get("end", row.end))

        return write(request, plan)

    @documented_write("assignment_delete", "Delete an assignment, or call off a planned hand-over")
    def delete(self, request: Request, pk: int) -> Response:
        assignment = self._managed(request, pk)
        return write(request, lambda change: changes.unassign(change, assignment))

    def _managed(self, request: Request, pk: int) -> Any:
        user = manager_of(request)
        return self.find(request, pk=pk, worker__in=managed_workers(user), device__in=managed_devices(user))
