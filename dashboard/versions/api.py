"""Model versions in the API."""

from typing import Any

from django.contrib.auth.models import User
from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from dashboard.api.lists import ListView, documented
from fleet.access import Permission
from fleet.models.logins import Scope
from registry.models import ModelVersion
from training.checks import shows_accuracy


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


class ModelSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    name = serializers.CharField()
    created = serializers.DateTimeField()
    recipe = serializers.CharField()
    activities = serializers.ListField(source="labels", child=serializers.CharField())
    active = serializers.BooleanField()
    activated = serializers.DateTimeField(allow_null=True, help_text="Most recently.")
    simulated = serializers.BooleanField(help_text="It learnt from simulated movement.")
    scores = serializers.SerializerMethodField(help_text="Null without any, and where movement was simulated.")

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
