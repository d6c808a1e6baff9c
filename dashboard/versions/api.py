"""Model versions in the API."""

from collections.abc import Sequence
from typing import Any

from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.views import APIView

from dashboard.api.auth import reader_of
from dashboard.api.lists import ListView, documented
from dashboard.versions.version import model_file
from fleet.access import Permission
from fleet.models.logins import Scope
from registry import versions
from registry.models import ModelVersion
from training import switching
from training.checks import shows_accuracy
from uploads.api.errors import Problem


class ActivityScoreSerializer(serializers.Serializer[Any]):
    activity = serializers.CharField()
    precision = serializers.FloatField()
    recall = serializers.FloatField()
    f1 = serializers.FloatField()
    true_minutes = serializers.FloatField()
    predicted_minutes = serializers.FloatField()


class ScoresSerializer(serializers.Serializer[Any]):
    checked = serializers.DateTimeField(allow_null=True, help_text="By this site. Null for the file's own claim.")
    on_workers = serializers.BooleanField(help_text="It was checked on the site's workers, not on imported people.")
    flattering = serializers.BooleanField(help_text="Training saw these people, or may have.")
    macro_f1 = serializers.FloatField()
    accuracy = serializers.FloatField()
    coverage = serializers.FloatField(help_text="The share of seconds with a sure answer.")
    activities = ActivityScoreSerializer(many=True)


class TrainedOnSerializer(serializers.Serializer[Any]):
    people = serializers.IntegerField(help_text="Besides the public dataset.")
    public = serializers.BooleanField()
    seconds = serializers.DictField(child=serializers.IntegerField(), help_text="By activity name.")
    corrected_s = serializers.IntegerField()
    left_out = serializers.ListField(child=serializers.CharField(), help_text="Activities with too few seconds.")
    unlabelled_s = serializers.IntegerField(default=0)


class SwitchTotalsSerializer(serializers.Serializer[Any]):
    shifts = serializers.IntegerField(help_text="The recent ones that both models recognised afresh.")
    candidate = serializers.DictField(child=serializers.IntegerField(), help_text="Seconds by activity name.")
    active = serializers.DictField(child=serializers.IntegerField())
    changed_s = serializers.IntegerField(help_text="The seconds that would get another answer.")


class ComparisonSerializer(serializers.Serializer[Any]):
    verdict = serializers.ChoiceField(list(map(str, switching.Verdict)))
    scores = ScoresSerializer(many=True, help_text="Its own and the active model's, on people whom neither saw.")
    totals = SwitchTotalsSerializer(allow_null=True)


class ModelSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    name = serializers.CharField()
    created = serializers.DateTimeField()
    recipe = serializers.CharField()
    activities = serializers.ListField(source="labels", child=serializers.CharField())
    active = serializers.BooleanField()
    activated = serializers.DateTimeField(allow_null=True, help_text="Most recently.")
    simulated = serializers.BooleanField(help_text="It learnt from simulated movement.")
    trained_on = TrainedOnSerializer(allow_null=True, help_text="Null if it was trained elsewhere.")
    scores = serializers.SerializerMethodField(help_text="Null without any, and where movement was simulated.")
    comparison = serializers.SerializerMethodField(help_text="With the active model. Null for that one.")

    @extend_schema_field(ComparisonSerializer(allow_null=True))
    def get_comparison(self, version: ModelVersion) -> Any:
        active = self.context["active"]
        if version == active:
            return None
        facts: dict[str, Any] = {"verdict": switching.verdict(version, active), "scores": [], "totals": None}
        if check := switching.comparison(version, active):
            origin = {"checked": check.made, "on_workers": check.pair_on_workers}
            pair = check.pair if check.pair and shows_accuracy(version) else []
            facts |= {"scores": [scores | origin for scores in pair], "totals": check.totals}
        return ComparisonSerializer(facts).data

    @extend_schema_field(ScoresSerializer(allow_null=True))
    def get_scores(self, version: ModelVersion) -> Any:
        check = getattr(version, "checked", None)
        if not shows_accuracy(version):
            return None
        if check and check.scores:
            return ScoresSerializer(check.scores | {"checked": check.made, "on_workers": check.on_workers}).data
        if version.scores:
            return ScoresSerializer(version.scores | {"checked": None, "on_workers": False}).data
        return None


@documented("models", "Model versions, and how well each did", "For admins. The newest come first.")
class ModelsView(ListView):
    scopes = {"GET": Scope.READ_MODELS}
    serializer = ModelSerializer
    permission = Permission.ADMINISTER
    stamps = []

    def visible(self, user: User) -> QuerySet[ModelVersion]:
        return ModelVersion.objects.select_related("checked")

    def context(self, user: User, rows: Sequence[Any]) -> dict[str, Any]:
        return {"active": versions.active_version()}


class ModelFileView(APIView):
    scopes = {"GET": Scope.READ_MODELS}

    @extend_schema(
        operation_id="model_file",
        summary="A model's file",
        description="For admins.",
        responses={(200, "application/octet-stream"): OpenApiTypes.BINARY, "4XX": Problem},
    )
    def get(self, request: Request, pk: int) -> HttpResponse:
        user = reader_of(request, Permission.ADMINISTER)
        return model_file(user, get_object_or_404(ModelVersion, pk=pk))
