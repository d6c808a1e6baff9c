"""Activities and labels in the API."""

from typing import Any

from django.contrib.auth.models import User
from django.db.models import QuerySet
from rest_framework import serializers

from dashboard.api.auth import ANY_SCOPE
from dashboard.api.lists import ListView, documented
from dashboard.api.stretches import StretchesView, StretchSerializer, in_visible_shifts
from registry.models import Activity
from training.models import Label


class ActivitySerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    name = serializers.CharField(help_text="As timelines and reports give it. It never changes.")
    title = serializers.CharField()
    colour = serializers.CharField()
    kind = serializers.ChoiceField(Activity.Kind.values)
    sweeps_street = serializers.BooleanField()
    heavy = serializers.BooleanField()
    merged_into_id = serializers.IntegerField(allow_null=True, help_text="The activity that it is read as.")


@documented("activities", "The activities that timelines can show")
class ActivitiesView(ListView):
    scopes = {"GET": ANY_SCOPE}
    serializer = ActivitySerializer
    permission = None
    stamps = []

    def visible(self, user: User) -> QuerySet[Activity]:
        return Activity.objects.all()


class LabelSerializer(StretchSerializer):
    pass


@documented("labels", "What people said that workers did, to teach a model", "Imported files' labels are not listed.")
class LabelsView(StretchesView):
    serializer = LabelSerializer
    compared = ["activity_id"]  # a label that is cut or moved gets a new id

    def visible(self, user: User) -> QuerySet[Label]:
        return Label.objects.filter(in_visible_shifts(user)).select_related("worker")
