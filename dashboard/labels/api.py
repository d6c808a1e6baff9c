"""Activities, labels and the guide to labels in the API."""

from datetime import UTC
from typing import Any

from django.contrib.auth.models import User
from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from dashboard.api.auth import ANY_SCOPE, reader_of
from dashboard.api.lists import ListView, documented
from dashboard.api.serializers import WorkerReferenceSerializer
from dashboard.api.stretches import StretchesView, StretchSerializer, in_visible_shifts
from dashboard.api.timeline import BoutSerializer
from dashboard.audit import log_workers
from fleet.access import Permission
from fleet.models.logins import Scope
from registry.activities import legend
from registry.models import Activity
from training import counts, guide, review
from training.models import Label
from uploads.api.errors import Problem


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


@documented("labels", "What people said that workers did, to teach a model", "`training/people/` has imported files.")
class LabelsView(StretchesView):
    serializer = LabelSerializer
    compared = ["activity_id"]  # a label that is cut or moved gets a new id

    def visible(self, user: User) -> QuerySet[Label]:
        return Label.objects.filter(in_visible_shifts(user)).select_related("worker")


class SuggestionSerializer(serializers.Serializer[Any]):
    worker = WorkerReferenceSerializer()
    activities = serializers.SerializerMethodField(help_text="Those still to record.")
    for_checking = serializers.BooleanField(help_text="They would be held out.")
    on_shift = serializers.BooleanField()

    def get_activities(self, suggestion: guide.Suggestion) -> list[str]:
        return [state.name for state in suggestion.activities]


class DoubtSerializer(serializers.Serializer[Any]):
    """The context is that of `BoutSerializer`."""

    worker = WorkerReferenceSerializer(source="shift.day.worker")
    shift_id = serializers.IntegerField(source="shift.pk")
    bout = BoutSerializer()


class GuideSerializer(serializers.Serializer[Any]):
    level = serializers.CharField(source="verdict.level", help_text="One of too_few, usable and enough.")
    share_of_enough = serializers.FloatField(source="verdict.share_of_enough", help_text="From 0 to 1.")
    people_by_activity = serializers.DictField(source="verdict.people_by_activity", child=serializers.IntegerField())
    held_out_people = serializers.IntegerField()
    waiting_s = serializers.IntegerField(help_text="Labelled lately, and still without samples.")
    suggestions = SuggestionSerializer(many=True, help_text="Whom to record next.")
    least_sure = DoubtSerializer(many=True, help_text="The recent bouts that are most worth labelling.")


class GuideView(APIView):
    scopes = {"GET": Scope.READ_TIMELINES}

    @extend_schema(
        operation_id="label_guide",
        summary="Whether the labels are enough, and what to label next",
        responses={200: GuideSerializer, "4XX": Problem},
    )
    def get(self, request: Request) -> Response:
        user = reader_of(request, Permission.SUPERVISE)
        standing = guide.standing()
        suggestions = guide.suggestions(user, standing.wanted)
        doubts = review.least_sure(user)
        named = [each.worker.pk for each in suggestions] + [each.shift.day.worker_id for each in doubts]
        log_workers(request, set(named))
        facts = {
            "verdict": standing.verdict,
            "held_out_people": counts.held_out_people(),
            "waiting_s": counts.waiting_for_samples(),
            "suggestions": suggestions,
            "least_sure": doubts,
        }
        return Response(GuideSerializer(facts, context={"states": legend(), "zone": UTC}).data)
