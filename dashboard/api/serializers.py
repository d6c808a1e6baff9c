"""The parts that many of the API's answers share."""

from typing import Any

from rest_framework import serializers


class CrewNameSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    name = serializers.CharField()


class SiteNameSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    name = serializers.CharField()
    time_zone = serializers.CharField()


class WorkerNameSerializer(serializers.Serializer[Any]):
    staff_number = serializers.CharField()
    name = serializers.CharField()


class WorkerReferenceSerializer(WorkerNameSerializer):
    id = serializers.IntegerField()


class JobSerializer(serializers.Serializer[Any]):
    """For a row that is a `core.models.Job`."""

    id = serializers.IntegerField()
    state = serializers.ChoiceField(["waiting", "done", "failed"], help_text="One that is under way is waiting.")
    error = serializers.CharField(allow_blank=True, help_text="Why it failed, or why it waits.")


class PageSerializer(serializers.Serializer[Any]):
    """What `dashboard.api.paging.paged` gives, but for the `results`, which each answer declares."""

    count = serializers.IntegerField(help_text="Of all pages together.")
    next = serializers.URLField(allow_null=True)
    previous = serializers.URLField(allow_null=True)
