"""The fields that the API's requests and answers share."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from rest_framework import serializers
from rest_framework.request import Request

from fleet.models.periods import plausible_day
from uploads.api.forms import Moment


def query_of(request: Request, serializer: type[serializers.Serializer[Any]]) -> dict[str, Any]:
    """The request's query string, once the serializer has checked it."""
    query = serializer(data=request.query_params.dict())
    query.is_valid(raise_exception=True)
    return dict(query.validated_data)


class Id(serializers.IntegerField):
    def __init__(self, **options: Any) -> None:
        super().__init__(min_value=0, max_value=2**53, **options)  # JSON's whole numbers end there


class StaffNumber(serializers.CharField):
    def __init__(self, **options: Any) -> None:
        super().__init__(max_length=40, **options)

    def to_internal_value(self, data: Any) -> str:
        if isinstance(data, float):  # 17.0 would be enrolled beside 17
            self.fail("invalid")
        return super().to_internal_value(data)


class PlausibleDay(serializers.DateField):
    default_validators = [plausible_day]


class PlausibleMoment(Moment):
    def to_internal_value(self, value: Any) -> datetime:
        moment = super().to_internal_value(value)
        plausible_day(moment.date())
        return moment


class SecondsByState(serializers.DictField):
    """Names the states of stored seconds. The context holds the `states` by code."""

    child = serializers.IntegerField()

    def to_representation(self, value: dict[str, int]) -> dict[str, int]:
        return {state.name: seconds for state, seconds in self.context["states"].add_up(value).items()}


class StrictSerializer(serializers.Serializer[Any]):
    """For what a caller sends. A misspelt field is refused, since ignoring it would leave a leaver on the roster."""

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, Mapping) and (unknown := sorted(data.keys() - self.fields.keys())):
            raise serializers.ValidationError({unknown[0][:100]: f"Unknown field. Use: {', '.join(self.fields)}."})
        return super().to_internal_value(data)


class ListedRowSerializer(StrictSerializer):
    """For a row of a list that is taken in as a file would be. As there, an empty field is one that is not given."""

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, Mapping):
            data = {name: value for name, value in data.items() if value not in ("", None) or name not in self.fields}
        return super().to_internal_value(data)
