"""An emergency's details, and the chains of escalation, in the API."""

from collections.abc import Sequence
from typing import Any

from django.contrib.auth.models import User
from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from dashboard.alerts.api import AlertSerializer, PlaceSerializer
from dashboard.api.auth import has_scope, user_of
from dashboard.api.lists import ListView, documented
from dashboard.api.serializers import CrewNameSerializer, SiteNameSerializer, WorkerReferenceSerializer
from dashboard.channels.api import DeliverySerializer
from dashboard.emergencies.views import open_emergency
from fleet.access import supervised_sites
from fleet.models import Site
from fleet.models.logins import Scope
from timelines.emergencies.chain import Who, chain_of, unreachable_crews
from uploads.api.errors import Problem


class WhereaboutsSerializer(PlaceSerializer):
    at = serializers.DateTimeField()


class MovementSerializer(serializers.Serializer[Any]):
    start = serializers.DateTimeField(help_text="Of the time that was looked at.")
    last_sample = serializers.DateTimeField(allow_null=True)
    last_moved = serializers.DateTimeField(allow_null=True)
    is_unreadable = serializers.BooleanField(help_text="The storage of samples cannot be reached.")


class EmergencySerializer(serializers.Serializer[Any]):
    alert = AlertSerializer()
    calls = serializers.IntegerField(source="emergency.calls")
    first_at = serializers.DateTimeField(source="emergency.first_at", help_text="The first call, or the impact.")
    last_at = serializers.DateTimeField(source="emergency.last_at")
    next_wearer = WorkerReferenceSerializer(allow_null=True, help_text="Who had the device when the call arrived.")
    route = WhereaboutsSerializer(
        many=True, allow_null=True, help_text="The newest place is last. Null for a token without positions:read."
    )
    movement = MovementSerializer(allow_null=True, help_text="Only while it is open.")
    told = DeliverySerializer(many=True, help_text="The newest first. Empty for the worker.")


class EmergencyView(APIView):
    scopes = {"GET": Scope.READ_ALERTS}

    @extend_schema(
        operation_id="emergency",
        summary="One emergency: where the worker is, whether they move, and who was told",
        description="The id is its alert's.",
        responses={200: EmergencySerializer, "4XX": Problem},
    )
    def get(self, request: Request, pk: int) -> Response:
        facts = open_emergency(request, user_of(request), pk)
        if not has_scope(request, Scope.READ_POSITIONS):
            facts["route"] = None
        return Response(EmergencySerializer(facts).data)


class StepSerializer(serializers.Serializer[Any]):
    who = serializers.ChoiceField(Who.values)
    login = serializers.CharField(source="user.username", allow_null=True, help_text="If `who` is one login.")
    wait_min = serializers.IntegerField(help_text="Until the next step.")


class ChainSerializer(SiteNameSerializer):
    steps = serializers.SerializerMethodField()
    unreachable_crews = serializers.SerializerMethodField(help_text="Their emergency would reach nobody.")

    @extend_schema_field(StepSerializer(many=True))
    def get_steps(self, site: Site) -> Any:
        return StepSerializer(chain_of(site), many=True).data

    @extend_schema_field(CrewNameSerializer(many=True))
    def get_unreachable_crews(self, site: Site) -> Any:
        return CrewNameSerializer(self.context["unreachable"].get(site, []), many=True).data


@documented("escalation_chains", "Whom each site tells of an emergency, step by step")
class ChainsView(ListView):
    scopes = {"GET": Scope.READ_ALERTS}
    serializer = ChainSerializer
    stamps = []

    def visible(self, user: User) -> QuerySet[Site]:
        return supervised_sites(user).prefetch_related("escalation_steps")

    def context(self, user: User, rows: Sequence[Site]) -> dict[str, Any]:
        return {"unreachable": unreachable_crews(Site.objects.filter(pk__in=[site.pk for site in rows]))}
