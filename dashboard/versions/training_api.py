"""What there is to train on, and the work of the training queue, in the API."""

from typing import Any

from django.contrib.auth.models import User
from django.db.models import Prefetch, QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from dashboard.api.auth import reader_of
from dashboard.api.lists import ListView, WorkerQuery, documented
from dashboard.api.serializers import JobSerializer, WorkerReferenceSerializer
from fleet.access import Permission
from fleet.models.logins import Scope
from training import activities, counts, reprocessing, unsure
from training.models import LabelCount, LabelledFile, Person, Reprocessing, Run
from uploads.api.errors import Problem


class TrainingListView(ListView):
    scopes = {"GET": Scope.READ_MODELS}
    permission = Permission.ADMINISTER
    stamps = []


class LabelCountSerializer(serializers.Serializer[Any]):
    activity = serializers.CharField(source="activity.name")
    labelled_s = serializers.IntegerField()
    corrected_s = serializers.IntegerField()


class LabelledFileSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    imported = serializers.DateTimeField()


class PersonSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    worker = WorkerReferenceSerializer(allow_null=True, help_text="Null for someone who is known only from files.")
    name = serializers.CharField(allow_blank=True, help_text="As a file gave it.")
    public = serializers.BooleanField(help_text="It is the public dataset.")
    held_out = serializers.BooleanField(allow_null=True, help_text="Null until they have enough labels.")
    counts = LabelCountSerializer(many=True, help_text="The seconds that have both a label and samples.")
    missing_s = serializers.IntegerField(help_text="Labelled, but without samples.")
    files = LabelledFileSerializer(many=True)


@documented("training_people", "Whom models learn from or are checked on, with their imported files", "For admins.")
class PeopleView(TrainingListView):
    serializer = PersonSerializer
    query = WorkerQuery
    worker = "worker"

    def visible(self, user: User) -> QuerySet[Person]:
        own_counts = Prefetch("counts", LabelCount.objects.select_related("activity").order_by("activity"))
        files = Prefetch("files", LabelledFile.objects.defer("labels").order_by("pk"))
        return Person.objects.select_related("worker").prefetch_related(own_counts, files).order_by("pk")


class RunSerializer(JobSerializer):
    kind = serializers.ChoiceField(Run.Kind.values)
    name = serializers.CharField()
    created = serializers.DateTimeField()
    progress = serializers.FloatField(help_text="From 0 to 1, while it is under way.")
    model_id = serializers.IntegerField(source="version_id", allow_null=True, help_text="What it checks or made.")


@documented("training_runs", "Imports of labelled files, trainings and checks", "For admins. The newest come first.")
class RunsView(TrainingListView):
    serializer = RunSerializer

    def visible(self, user: User) -> QuerySet[Run]:
        return Run.objects.order_by("-pk")


class ReprocessingSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    first = serializers.DateField()
    last = serializers.DateField()
    model_id = serializers.IntegerField(source="version_id", allow_null=True)
    started = serializers.DateTimeField()
    progress = serializers.SerializerMethodField(help_text="From 0 to 1. Null once it has ended.")
    stopped = serializers.BooleanField()
    finished = serializers.DateTimeField(allow_null=True)
    marked_s = serializers.IntegerField(help_text="The seconds that were sent through the model.")
    expired_s = serializers.IntegerField(help_text="Those left as they were, because their samples are gone.")

    def get_progress(self, job: Reprocessing) -> float | None:
        return None if job.finished else reprocessing.progress(job)


@documented("reprocessings", "Past dates that were sent through a newer model", "For admins. The newest come first.")
class ReprocessingsView(TrainingListView):
    serializer = ReprocessingSerializer

    def visible(self, user: User) -> QuerySet[Reprocessing]:
        return Reprocessing.objects.order_by("-pk")


class ActivityCountSerializer(serializers.Serializer[Any]):
    activity = serializers.CharField(source="state.name")
    training_s = serializers.IntegerField()
    training_people = serializers.IntegerField()
    held_out_s = serializers.IntegerField()


class UnsureShareSerializer(serializers.Serializer[Any]):
    kind = serializers.CharField(allow_blank=True, help_text="Of watch.")
    date = serializers.DateField()
    share = serializers.FloatField(help_text="Of the seconds that the model answered.")


class TrainingSerializer(serializers.Serializer[Any]):
    activities = ActivityCountSerializer(many=True)
    unknown_words = serializers.DictField(
        child=serializers.IntegerField(), help_text="The seconds of each label in files that is no activity."
    )
    unsure = UnsureShareSerializer(many=True, help_text="How much of each recent date the model was unsure of.")


class TrainingView(APIView):
    scopes = {"GET": Scope.READ_MODELS}

    @extend_schema(
        operation_id="training",
        summary="The site's labels by activity, and how well the active model fits",
        description="For admins.",
        responses={200: TrainingSerializer, "4XX": Problem},
    )
    def get(self, request: Request) -> Response:
        reader_of(request, Permission.ADMINISTER)
        shares = [
            {"kind": kind, "date": day, "share": share}
            for kind, by_date in unsure.unsure_shares().items()
            for day, share in by_date.items()
        ]
        facts = {"activities": counts.by_activity(), "unknown_words": activities.unknown_words(), "unsure": shares}
        return Response(TrainingSerializer(facts).data)
