"""Sites, crews, and who is in which crew, in the API."""

from collections.abc import Sequence
from typing import Any

from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from core.errors import Refusal
from dashboard.api.auth import ANY_SCOPE
from dashboard.api.fields import Id, StrictSerializer
from dashboard.api.lists import ListView, RowView, documented
from dashboard.api.serializers import CrewNameSerializer, SiteNameSerializer, WorkerReferenceSerializer
from dashboard.fleet_api.reading import FleetRows, WorkersRows
from dashboard.fleet_api.writing import body_of, documented_write, list_of, manager_of, write
from dashboard.setup.visible import visible_covers, visible_memberships
from fleet import changes
from fleet.access import Permission, inspected_sites, managed_crews, managed_sites, supervised_crews
from fleet.models import Cover, Crew, Membership, Site
from fleet.models.logins import Scope


class SiteSerializer(SiteNameSerializer):
    changed_at = serializers.DateTimeField()


class CrewSerializer(CrewNameSerializer):
    site = SiteNameSerializer()
    supervisors = serializers.SerializerMethodField(help_text="Usernames. They do not count for `changed_since`.")
    changed_at = serializers.DateTimeField()

    def get_supervisors(self, crew: Crew) -> list[str]:
        return sorted(user.username for user in crew.supervisors.all())


class MembershipSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    worker = WorkerReferenceSerializer()
    crew = CrewNameSerializer()
    lent_by = CrewNameSerializer(allow_null=True, help_text="The worker's own crew, if `crew` only borrows them.")
    first_day = serializers.DateField()
    last_day = serializers.DateField(allow_null=True)
    changed_at = serializers.DateTimeField()


class CoverSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    worker = WorkerReferenceSerializer()
    crew = CrewNameSerializer()
    date = serializers.DateField()
    instead_of = serializers.SerializerMethodField(help_text="Whom they replace, if that is known and yours to see.")
    changed_at = serializers.DateTimeField()

    @extend_schema_field(WorkerReferenceSerializer(allow_null=True))
    def get_instead_of(self, cover: Cover) -> Any:
        is_visible = cover.instead_of and cover.crew_id in self.context["crew_ids"]
        return WorkerReferenceSerializer(cover.instead_of).data if is_visible else None


class CrewEditSerializer(StrictSerializer):
    name = serializers.CharField(max_length=100)


class ListedCrewSerializer(CrewEditSerializer):
    site_id = Id()


class CrewListSerializer(StrictSerializer):
    crews = list_of(ListedCrewSerializer)


@documented("sites", "The sites that you manage, supervise at or inspect")
class SitesView(FleetRows, ListView):
    scopes = {"GET": ANY_SCOPE}
    serializer = SiteSerializer
    permission = Permission.INSPECT

    def visible(self, user: User) -> QuerySet[Site]:
        return inspected_sites(user)


class Crews(FleetRows):
    serializer = CrewSerializer

    def visible(self, user: User) -> QuerySet[Crew]:
        return supervised_crews(user).select_related("site").prefetch_related("supervisors").order_by("sort_key", "pk")


@documented("crews", "The crews that you may see")
class CrewsView(Crews, ListView):
    scopes = {"GET": Scope.READ_PEOPLE, "POST": Scope.WRITE_PEOPLE}

    @documented_write("crews_sync", "Add the crews that do not exist yet", CrewListSerializer)
    def post(self, request: Request) -> Response:
        sites = managed_sites(manager_of(request)).in_bulk()
        listed = body_of(request, CrewListSerializer)["crews"]

        def plan(change: changes.Change) -> None:
            for number, crew in enumerate(listed, 1):
                if crew["site_id"] not in sites:
                    raise Refusal(f"Row {number}: Give the id of a site that you manage.")
                if all(other.site.pk != crew["site_id"] for other in change.named(Crew, crew["name"])):
                    changes.add_crew(change, sites[crew["site_id"]], crew["name"])

        return write(request, plan)


@documented("crew", "One crew")
class CrewView(Crews, RowView):
    scopes = {"GET": Scope.READ_PEOPLE, "PUT": Scope.WRITE_PEOPLE, "DELETE": Scope.WRITE_PEOPLE}

    @documented_write("crew_edit", "Rename a crew", CrewEditSerializer)
    def put(self, request: Request, pk: int) -> Response:
        crew = get_object_or_404(managed_crews(manager_of(request)), pk=pk)
        name = body_of(request, CrewEditSerializer)["name"]
        return write(request, lambda change: changes.rename_crew(change, crew, name))

    @documented_write("crew_delete", "Delete a crew that never had workers")
    def delete(self, request: Request, pk: int) -> Response:
        crew = get_object_or_404(managed_crews(manager_of(request)), pk=pk)
        return write(request, lambda change: changes.delete_crew(change, crew))


@documented("memberships", "Who is in which crew, from when until when")
class MembershipsView(WorkersRows, ListView):
    scopes = {"GET": Scope.READ_PEOPLE}
    serializer = MembershipSerializer

    def visible(self, user: User) -> QuerySet[Membership]:
        return visible_memberships(user).select_related("worker", "crew", "lent_by").order_by("pk")


@documented("covers", "Who fills in for a day")
class CoversView(WorkersRows, ListView):
    scopes = {"GET": Scope.READ_PEOPLE}
    serializer = CoverSerializer

    def visible(self, user: User) -> QuerySet[Cover]:
        return visible_covers(user).select_related("worker", "crew", "instead_of").order_by("pk")

    def context(self, user: User, rows: Sequence[Any]) -> dict[str, Any]:
        return {"crew_ids": set(supervised_crews(user).values_list("pk", flat=True))}
