"""The System page in the API."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from core.models import Loss, Priority
from dashboard.api.auth import reader_of
from dashboard.api.derived import DERIVED_PARAMETERS, DerivedPageSerializer, derived_page, id_for
from dashboard.operations import status
from dashboard.operations.views import system_state
from fleet.access import Permission
from fleet.models.logins import Scope
from uploads.api.errors import Problem


class PartSerializer(serializers.Serializer[Any]):
    name = serializers.ChoiceField(list(status.PARTS))
    alive = serializers.BooleanField()
    seen = serializers.DateTimeField(allow_null=True)


class BacklogSerializer(serializers.Serializer[Any]):
    priority = serializers.SerializerMethodField(help_text=f"One of {', '.join(Priority.names).lower()}.")
    blocks = serializers.IntegerField(help_text="Of five minutes, waiting to be recognised.")
    days = serializers.IntegerField(help_text="Waiting to be summarised.")
    age_s = serializers.FloatField(help_text="Of the job that has waited longest.")

    def get_priority(self, backlog: status.Backlog) -> str:
        return backlog.priority.name.lower()


class CauseSerializer(serializers.Serializer[Any]):
    error = serializers.CharField()
    jobs = serializers.IntegerField()


class SetAsideSerializer(serializers.Serializer[Any]):
    job = serializers.CharField(source="describe")
    error = serializers.CharField(allow_blank=True)


class DiskSerializer(serializers.Serializer[Any]):
    total = serializers.IntegerField(help_text="In bytes.")
    free = serializers.IntegerField()
    used_a_day = serializers.FloatField(allow_null=True, help_text="Null until a day has been watched.")
    days_left = serializers.FloatField(allow_null=True)
    warning = serializers.CharField(allow_blank=True)


class SystemSerializer(serializers.Serializer[Any]):
    parts = PartSerializer(many=True)
    backlog = BacklogSerializer(many=True)
    no_model = serializers.BooleanField(help_text="Samples wait until a model is active.")
    failing = CauseSerializer(many=True, help_text="The commonest causes for which jobs are being tried again.")
    set_aside_count = serializers.IntegerField(help_text="The jobs that failed every try.")
    set_aside = SetAsideSerializer(many=True, help_text="The newest of each kind.")
    disk = DiskSerializer()
    storage_trouble = serializers.CharField(allow_blank=True, help_text="Why no file can be stored now.")
    email_enabled = serializers.BooleanField()
    addresses = serializers.ListField(child=serializers.CharField(), help_text="Where warnings about the disk go.")


class SystemView(APIView):
    scopes = {"GET": Scope.READ_SYSTEM}

    @extend_schema(
        operation_id="system",
        summary="The site's processes, backlog and disk",
        description="For admins.",
        responses={200: SystemSerializer, "4XX": Problem},
    )
    def get(self, request: Request) -> Response:
        reader_of(request, Permission.ADMINISTER)
        return Response(SystemSerializer(system_state()).data)


class LossSerializer(serializers.Serializer[Any]):
    id = serializers.SerializerMethodField()
    name = serializers.CharField(help_text="In the storage.")
    contents = serializers.CharField()
    problem = serializers.ChoiceField(Loss.Fault.values)
    noticed = serializers.DateTimeField()

    def get_id(self, loss: Loss) -> int:
        return id_for(loss.name)


class LossesSerializer(DerivedPageSerializer):
    results = LossSerializer(many=True)


class LostFilesView(APIView):
    scopes = {"GET": Scope.READ_SYSTEM}

    @extend_schema(
        operation_id="lost_files",
        summary="Stored files that were found missing or damaged",
        description="For admins. The newest come first.",
        parameters=DERIVED_PARAMETERS,
        responses={200: LossesSerializer, "4XX": Problem},
    )
    def get(self, request: Request) -> Response:
        reader_of(request, Permission.ADMINISTER)
        losses = Loss.objects.order_by("-noticed", "pk")
        page = derived_page(request, "lost files", losses, lambda rows: LossSerializer(rows, many=True).data)
        return Response(LossesSerializer(page).data)
