"""The fields that the fleet's requests and answers share."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from rest_framework import serializers

from dashboard.api.serializers import WorkerNameSerializer
from fleet.models.periods import plausible_day
from uploads.api.forms import Moment


class WorkerReferenceSerializer(WorkerNameSerializer):
    id = serializers.IntegerField()


class Id(serializers.IntegerField):
    def __init__(self, **options: Any) -> None:
        super().__init__(min_value=0, max_value=2**53, **options)  # JSON's whole numbers end there


class PlausibleDay(serializers.DateField):
    default_validators = [plausible_day]


class PlausibleMoment(Moment):
    def to_internal_value(self, value: Any) -> datetime:
        moment = super().to_internal_value(value)
        plausible_day(moment.date())
        return moment


class StrictSerializer(serializers.Serializer[Any]):
    """For what a caller sends. A misspelt field is refused, since ignoring it would leave a leaver on the roster."""

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, Mapping) and (unknown := sorted(data.keys() - self.fields.keys())):
            raise serializers.ValidationError({unknown[0][:100]: f"Unknown field. Use: {', '.join(self.fields)}."})
        return super().to_internal_value(data)
