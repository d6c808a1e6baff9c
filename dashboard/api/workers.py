from typing import Any

from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from dashboard.api.auth import user_of
from dashboard.api.paging import PAGE_PARAMETERS, paged
from dashboard.api.serializers import CrewNameSerializer, PageSerializer, SiteNameSerializer, WorkerNameSerializer
from fleet.access import visible_records, visible_workers
from fleet.models import Membership, Worker
from fleet.models.logins import Scope
from uploads.api.errors import Problem


class WorkerSerializer(WorkerNameSerializer):
    """The context holds today's `crews`, by the worker's id."""

    site = SiteNameSerializer()
    crew = serializers.SerializerMethodField(help_text="Today's crew; null if there is none that you may see.")

    @extend_schema_field(CrewNameSerializer(allow_null=True))
    def get_crew(self, worker: Worker) -> Any:
        crew = self.context["crews"].get(worker.pk)
        return crew and CrewNameSerializer(crew).data


class WorkersSerializer(PageSerializer):
    results = WorkerSerializer(many=True)


class WorkersView(APIView):
    scopes = {"GET": Scope.READ_PEOPLE}

    @extend_schema(
        operation_id="workers",
        summary="The workers whom you may see",
        description="By name. Former members of your crews are included.",
        parameters=PAGE_PARAMETERS,
        responses={200: WorkersSerializer, "4XX": Problem},
    )
    def get(self, request: Request) -> Response:
        user = user_of(request)
        page = paged(request, visible_workers(user).prefetch_related("site"))
        today = {worker.pk: worker.site.today() for worker in page["results"]}
        memberships = Membership.objects.filter(visible_records(user), worker__in=today).select_related("crew")
        crews = {row.worker_id: row.crew for row in memberships if row.covers(today[row.worker_id])}
        return Response(WorkersSerializer(page, context={"crews": crews}).data)
