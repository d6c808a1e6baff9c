"""Rosters, absences and marks of presence in the API."""

from typing import Any

from django.contrib.auth.models import User
from django.db.models import QuerySet
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from dashboard.api.fields import ListedRowSerializer, PlausibleDay, StaffNumber, StrictSerializer
from dashboard.api.lists import ListView, RowView, documented
from dashboard.api.serializers import CrewNameSerializer, WorkerReferenceSerializer
from dashboard.fleet_api.reading import WorkersRows
from dashboard.fleet_api.writing import body_of, documented_write, list_of, manager_of, write, write_rows
from dashboard.setup.visible import visible_presences, visible_rosters
from fleet import changes
from fleet.access import managed_workers
from fleet.models import AbsenceReason, Hours, Presence, Roster
from fleet.models.logins import Scope


class HoursSerializer(serializers.Serializer[Any]):
    weekdays = serializers.SerializerMethodField(help_text="The days on which the shift starts. 1 is Monday.")
    start = serializers.CharField(help_text="On the site's wall clock, as 06:30:00.")
    end = serializers.CharField(help_text="If it is not after the start, it is on the next day.")
    break_start = serializers.CharField(allow_null=True)
    break_end = serializers.CharField(allow_null=True)

    def get_weekdays(self, hours: Hours) -> list[int]:
        return [int(weekday) for weekday in hours.weekdays]


class RosterSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    crew = CrewNameSerializer(allow_null=True)
    worker = WorkerReferenceSerializer(allow_null=True, help_text="If it is one worker's exception.")
    first_day = serializers.DateField()
    last_day = serializers.DateField(allow_null=True)
    hours = HoursSerializer(source="week", many=True, help_text="Empty for days off.")
    changed_at = serializers.DateTimeField()


class AbsenceSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    worker = WorkerReferenceSerializer()
    first_day = serializers.DateField()
    last_day = serializers.DateField(allow_null=True)
    reason = serializers.ChoiceField(AbsenceReason.choices, allow_blank=True)
    changed_at = serializers.DateTimeField()


class PresenceSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    worker = WorkerReferenceSerializer()
    date = serializers.DateField()
    changed_at = serializers.DateTimeField()


class AbsenceEditSerializer(StrictSerializer):
    first_day = PlausibleDay()
    last_day = PlausibleDay(required=False, allow_null=True, help_text="By default, the first.")
    reason = serializers.ChoiceField(AbsenceReason.choices, allow_blank=True, default="")


class ListedAbsenceSerializer(ListedRowSerializer, AbsenceEditSerializer):
    staff_number = StaffNumber()


class AbsenceListSerializer(StrictSerializer):
    absences = list_of(ListedAbsenceSerializer)


@documented("rosters", "Working hours and days off, of crews and of single workers")
class RostersView(WorkersRows, ListView):
    scopes = {"GET": Scope.READ_PEOPLE}
    serializer = RosterSerializer

    def visible(self, user: User) -> QuerySet[Roster]:
        rosters = visible_rosters(user).filter(absent=False)
        return rosters.select_related("worker", "crew").prefetch_related("hours").order_by("pk")


class Absences(WorkersRows):
    serializer = AbsenceSerializer

    def visible(self, user: User) -> QuerySet[Roster]:
        return visible_rosters(user).filter(absent=True, crew=None).select_related("worker").order_by("pk")


@documented("absences", "Absences")
class AbsencesView(Absences, ListView):
    scopes = {"GET": Scope.READ_PEOPLE, "POST": Scope.WRITE_PEOPLE}

    @documented_write(
        "absences_sync",
        "Take in a list of absences",
        AbsenceListSerializer,
        "As an imported file of absences: all rows or none, and the same list again changes nothing.",
    )
    def post(self, request: Request) -> Response:
        manager_of(request)
        columns = {"staff_number": "staff number", "first_day": "from", "last_day": "until", "reason": "reason"}
        return write_rows(request, "absences", body_of(request, AbsenceListSerializer)["absences"], columns)


@documented("absence", "One absence")
class AbsenceView(Absences, RowView):
    scopes = {"GET": Scope.READ_PEOPLE, "PUT": Scope.WRITE_PEOPLE, "DELETE": Scope.WRITE_PEOPLE}

    @documented_write("absence_edit", "Correct an absence", AbsenceEditSerializer)
    def put(self, request: Request, pk: int) -> Response:
        absence = self._managed(request, pk)
        sent = body_of(request, AbsenceEditSerializer)
        first_day = sent["first_day"]
        last_day = sent.get("last_day") or first_day
        return write(
            request,
            lambda change: changes.mark_absent(change, absence.worker, first_day, last_day, sent["reason"], absence),
        )

    @documented_write("absence_delete", "Delete an absence")
    def delete(self, request: Request, pk: int) -> Response:
        absence = self._managed(request, pk)
        return write(request, lambda change: changes.delete_roster(change, absence))

    def _managed(self, request: Request, pk: int) -> Any:
        return self.find(request, pk=pk, worker__in=managed_workers(manager_of(request)))


@documented("presences", "The days on which a supervisor marked a worker as present")
class PresencesView(WorkersRows, ListView):
    scopes = {"GET": Scope.READ_PEOPLE}
    serializer = PresenceSerializer

    def visible(self, user: User) -> QuerySet[Presence]:
        return visible_presences(user).select_related("worker").order_by("pk")
