"""The Privacy pages, and a worker's "Who looked", in the API."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from django.contrib.auth.models import User
from django.db.models import Q, QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from dashboard.api.auth import reader_of, user_of
from dashboard.api.lists import ListView, documented
from dashboard.audit import log_workers
from dashboard.rights.retention import period_rows
from fleet.access import Permission, may
from fleet.models import AuditEntry
from fleet.models.logins import Scope
from rights import log, retention
from rights.models import Erasure
from uploads import positions
from uploads.api.errors import Problem


class PeriodSerializer(serializers.Serializer[Any]):
    name = serializers.CharField(source="period.name")
    title = serializers.CharField(source="period.title")
    days = serializers.IntegerField(allow_null=True, help_text="Null is for ever.")


class KeptSerializer(serializers.Serializer[Any]):
    days = serializers.IntegerField(allow_null=True, help_text="Null is for ever.")
    descriptions = serializers.ListField(child=serializers.CharField(), help_text="As workers are told of it.")


class PrivacySerializer(serializers.Serializer[Any]):
    chosen = serializers.BooleanField(help_text="If false, no admin has chosen periods, and these are the defaults.")
    periods = PeriodSerializer(many=True)
    kept = KeptSerializer(many=True, help_text="What is held about a worker, by how long it is kept.")
    positions_collected = serializers.BooleanField()


class PrivacyView(APIView):
    scopes = {"GET": Scope.READ_SYSTEM}

    @extend_schema(
        operation_id="privacy",
        summary="What is kept, and for how long",
        description="For admins and workers.",
        responses={200: PrivacySerializer, "4XX": Problem},
    )
    def get(self, request: Request) -> Response:
        if not may(user_of(request), Permission.READ_OWN_RECORD):
            reader_of(request, Permission.ADMINISTER)
        facts = {
            "chosen": retention.is_chosen(),
            "periods": [{"period": period, "days": days} for period, days in period_rows(retention.in_force())],
            "kept": [{"days": days, "descriptions": texts} for days, texts in retention.descriptions_by_days()],
            "positions_collected": positions.collected(),
        }
        return Response(PrivacySerializer(facts).data)


class ErasureSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    requested = serializers.DateTimeField()
    finished = serializers.DateTimeField(allow_null=True)
    error = serializers.CharField(allow_blank=True, help_text="What holds it up.")


@documented("erasures", "Erasures of workers, which name nobody", "For admins. The newest come first.")
class ErasuresView(ListView):
    scopes = {"GET": Scope.READ_SYSTEM}
    serializer = ErasureSerializer
    permission = Permission.ADMINISTER
    stamps = []
    compared = ["finished", "error"]

    def visible(self, user: User) -> QuerySet[Erasure]:
        return Erasure.objects.all()


class LookSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    at = serializers.DateTimeField()
    action = serializers.ChoiceField(AuditEntry.Action.values)
    login = serializers.CharField(source="note.username", allow_blank=True, help_text="Empty for the site itself.")
    whole_crew = serializers.SerializerMethodField(help_text="It was about a crew that showed you in it.")

    def get_whole_crew(self, entry: AuditEntry) -> bool:
        return entry.worker_id is None


@documented("own_looks", "Who else opened, exported or changed your record", "For workers. The newest come first.")
class OwnLooksView(ListView):
    serializer = LookSerializer
    permission = Permission.READ_OWN_RECORD
    stamps = []  # a move that is backdated brings in a crew's older entries
    compared = ["pk"]

    def visible(self, user: User) -> QuerySet[AuditEntry]:
        return AuditEntry.objects.filter(log.as_filter(log.by_others(user.worker))).order_by("-pk")

    def gone(self, listed: QuerySet[Any], changed: Q, since: datetime) -> set[int]:
        return set()  # the rest of the log is not theirs to count

    def log(self, request: Request, rows: Sequence[Any]) -> None:
        log_workers(request, {user_of(request).worker.pk})
