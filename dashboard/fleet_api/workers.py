"""Workers in the API."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date, datetime
from typing import Any

from django.contrib.auth.models import User
from django.db.models import Q, QuerySet
from django.utils import timezone
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from core import bulk
from core.clock import DAY
from core.errors import Refusal
from dashboard.access import find_managed, find_worker
from dashboard.api.auth import user_of
from dashboard.api.fields import Id, ListedRowSerializer, PlausibleDay, StaffNumber, StrictSerializer
from dashboard.api.lists import ListView, RowView, documented
from dashboard.api.serializers import CrewNameSerializer, SiteNameSerializer, WorkerNameSerializer
from dashboard.audit import log_crews_of
from dashboard.fleet_api.reading import FleetRows
from dashboard.fleet_api.writing import body_of, documented_write, list_of, manager_of, write, write_rows
from fleet import changes
from fleet.access import (
    ids_of_managed_sites,
    ids_of_supervised_crews,
    managed_crews,
    visible_workers,
)
from fleet.models import Membership, Site, Worker
from fleet.models.logins import Scope

# For each field of a listed worker, the column of an imported file.
COLUMNS = {
    "staff_number": "staff number",
    "name": "name",
    "phone": "phone",
    "crew": "crew",
    "site": "site",
    "hired": "hired",
    "crew_from": "from",
    "last_day": "last day",
}


class WorkerSerializer(WorkerNameSerializer):
    """The context is that of `Workers.context`."""

    id = serializers.IntegerField()
    phone = serializers.SerializerMethodField(help_text="Null unless the worker is yours today.")
    site = SiteNameSerializer()
    crew = serializers.SerializerMethodField(help_text="Today's crew; null if there is none that you may see.")
    last_day = serializers.SerializerMethodField(help_text="Their last working day, if they have left or will.")
    changed_at = serializers.DateTimeField()

    def get_phone(self, worker: Worker) -> str | None:
        return worker.phone if self._sees_all(worker) or self._today(worker) else None

    @extend_schema_field(CrewNameSerializer(allow_null=True))
    def get_crew(self, worker: Worker) -> Any:
        membership = self._today(worker)
        return {"id": membership.crew_id, "name": membership.crew.name} if membership else None

    def get_last_day(self, worker: Worker) -> date | None:
        memberships: list[Membership] = self.context["memberships"][worker.pk]
        latest = max(memberships, key=lambda membership: membership.first_day, default=None)
        return latest.last_day if latest and self._sees(worker, latest) else None

    def _today(self, worker: Worker) -> Membership | None:
        today = worker.site.today()
        memberships: list[Membership] = self.context["memberships"][worker.pk]
        return next((row for row in memberships if row.covers(today) and self._sees(worker, row)), None)

    def _sees(self, worker: Worker, membership: Membership) -> bool:
        return self._sees_all(worker) or membership.crew_id in self.context["crew_ids"]

    def _sees_all(self, worker: Worker) -> bool:
        return worker.user_id == self.context["user_id"] or worker.site_id in self.context["site_ids"]


class ListedWorkerSerializer(ListedRowSerializer):
    staff_number = StaffNumber()
    name = serializers.CharField(max_length=200)
    phone = serializers.CharField(max_length=30, required=False, allow_blank=True, allow_null=True)
    crew = serializers.CharField(
        max_length=100,
        required=False,
        allow_null=True,
        help_text="Its name. A new worker needs one. A new crew is made.",
    )
    site = serializers.CharField(
        max_length=100, required=False, allow_null=True, help_text="Its name, if the crew's does not settle it."
    )
    hired = PlausibleDay(
        required=False, allow_null=True, help_text="The first day of someone who has yet to start. By default, today."
    )
    crew_from = PlausibleDay(required=False, allow_null=True, help_text="The first day in `crew`.")
    last_day = PlausibleDay(required=False, allow_null=True, help_text="The last working day of someone who leaves.")


class WorkerListSerializer(StrictSerializer):
    workers = list_of(ListedWorkerSerializer)


class WorkerEditSerializer(StrictSerializer):
    staff_number = StaffNumber(required=False)
    name = serializers.CharField(max_length=200, required=False)
    phone = serializers.CharField(max_length=30, required=False, allow_blank=True)
    crew_id = Id(required=False, help_text="Moves the worker, or brings back a leaver.")
    crew_from = PlausibleDay(required=False, help_text="The first day in that crew. By default, today.")
    last_day = PlausibleDay(
        required=False, allow_null=True, help_text="Records that the worker leaves after this day. Null calls that off."
    )


class Workers(FleetRows):
    serializer = WorkerSerializer
    permission = None

    def visible(self, user: User) -> QuerySet[Worker]:
        return visible_workers(user).select_related("site")

    def changed(self, since: datetime) -> Q:
        """A worker's crew also changes when the day of a planned move comes."""
        now = timezone.now()
        changed = super().changed(since)
        for site in Site.objects.all():
            then = site.date_of(since)
            today = site.date_of(now)
            if then < today:
                begun = Q(first_day__gt=then, first_day__lte=today)
                ended = Q(last_day__gte=then, last_day__lt=today)
                changed |= Q(site=site, pk__in=Membership.objects.filter(begun | ended).values("worker"))
        return changed

    def context(self, user: User, rows: Sequence[Worker]) -> dict[str, Any]:
        memberships = defaultdict(list)
        worker_ids = bulk.among(worker.pk for worker in rows)
        for membership in Membership.objects.filter(worker__in=worker_ids).select_related("crew"):
            memberships[membership.worker_id].append(membership)
        return {
            "memberships": memberships,
            "user_id": user.pk,
            "site_ids": set(ids_of_managed_sites(user)),
            "crew_ids": set(ids_of_supervised_crews(user)),
        }

    def log(self, request: Request, rows: Sequence[Worker]) -> None:
        log_crews_of(request, {worker.pk for worker in rows})


@documented("workers", "The workers whom you may see", "By name. Former members of your crews are included.")
class WorkersView(Workers, ListView):
    scopes = {"GET": Scope.READ_PEOPLE, "POST": Scope.WRITE_PEOPLE}

    @documented_write(
        "workers_sync",
        "Take in a staff list",
        WorkerListSerializer,
        "As an imported file of workers: all rows or none, and the same list again changes nothing. It undoes no "
        "move and brings back no leaver. Empty fields, and workers who are not listed, stay as they are.",
    )
    def post(self, request: Request) -> Response:
        manager_of(request)
        return write_rows(request, "workers", body_of(request, WorkerListSerializer)["workers"], COLUMNS)


@documented("worker", "One worker")
class WorkerView(Workers, RowView):
    scopes = {"GET": Scope.READ_PEOPLE, "PATCH": Scope.WRITE_PEOPLE}

    def find(self, request: Request, **lookup: Any) -> Worker:
        with timezone.override(None):  # its times are in UTC, as in the list
            return find_worker(user_of(request), **lookup)

    @documented_write("worker_edit", "Edit or move one worker, or record their leaving", WorkerEditSerializer)
    def patch(self, request: Request, staff_number: str) -> Response:
        user = manager_of(request)
        worker = find_managed(user, staff_number)
        sent = body_of(request, WorkerEditSerializer)
        crew = managed_crews(user).filter(pk=sent.get("crew_id")).first()
        if crew is None and ("crew_id" in sent or "crew_from" in sent):
            raise Refusal("crew_id: Give the id of a crew that you manage.")

        def plan(change: changes.Change) -> None:
            details = {name: sent[name] for name in ("staff_number", "name", "phone") if name in sent}
            changes.edit_worker(change, worker, **details)
            if crew:
                changes.move(change, worker, crew, sent.get("crew_from", worker.site.today()))
            if sent.get("last_day"):
                changes.leave(change, worker, sent["last_day"] + DAY)
            elif "last_day" in sent:
                changes.call_off_leaving(change, worker)

        return write(request, plan)
