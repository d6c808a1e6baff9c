"""The answers of the read API for reports and shifts."""

from typing import Any

from django.utils import timezone
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from dashboard.api.derived import DerivedPageSerializer
from dashboard.api.serializers import CrewNameSerializer, PageSerializer, SiteNameSerializer, WorkerNameSerializer
from registry.activities import State
from registry.models import Activity
from timelines.models import Shift
from timelines.models.reports import Grouping
from timelines.reports import ReportRow

SIMULATED = "The data, or the training of a model that recognised it, was simulated."
ROUGH = "Few of this site's workers were checked, so the ranges themselves are uncertain."


class RangeSerializer(serializers.Serializer[Any]):
    low = serializers.IntegerField()
    high = serializers.IntegerField()


SECONDS = serializers.DictField(
    child=serializers.IntegerField(),
    help_text="By activity name, and for unsure, not_worn, no_data and waiting. They add up to `shift_seconds`.",
)
RANGES = serializers.DictField(
    child=RangeSerializer(),
    allow_null=True,
    help_text="By activity name, the seconds between which the truth lies nine times in ten, unsure time included. "
    "Time under not_worn, no_data and waiting is left out. Null where too few people were checked to know.",
)


class TimesSerializer(serializers.Serializer[Any]):
    """What a shift and a report's row share. The context holds the `states` by code."""

    seconds = serializers.SerializerMethodField()
    ranges = serializers.SerializerMethodField()

    @property
    def states(self) -> dict[int, State]:
        states: dict[int, State] = self.context["states"]
        return states

    def named_ranges(self, ranges: dict[int, tuple[int, int]]) -> dict[str, dict[str, int]] | None:
        return {self.states[code].name: {"low": low, "high": high} for code, (low, high) in ranges.items()} or None


class ShiftSerializer(TimesSerializer):
    id = serializers.IntegerField()
    date = serializers.DateField(source="day.date", help_text="The date that reports count it on.")
    crew = CrewNameSerializer(source="day.crew", allow_null=True, help_text="The worker's crew on that date.")
    start = serializers.DateTimeField()
    end = serializers.DateTimeField()
    rostered = serializers.BooleanField(
        source="day.rostered", help_text="If false, the shift is the time that the watch was worn."
    )
    shift_seconds = serializers.SerializerMethodField(help_text="Shift time so far.")
    rough_ranges = serializers.BooleanField(help_text=ROUGH)

    def get_shift_seconds(self, shift: Shift) -> int:
        return sum(self.get_seconds(shift).values())

    @extend_schema_field(SECONDS)
    def get_seconds(self, shift: Shift) -> dict[str, int]:
        totals = shift.totals(self.context.setdefault("now", timezone.now()))
        return {state.name: totals.get(code, 0) for code, state in self.states.items()}

    @extend_schema_field(RANGES)
    def get_ranges(self, shift: Shift) -> dict[str, dict[str, int]] | None:
        return self.named_ranges(shift.ranges())


class TotalSerializer(TimesSerializer):
    """The context also holds the `report`."""

    shifts = serializers.IntegerField(help_text="How many have begun.")
    shift_seconds = serializers.IntegerField(source="shift_s", help_text="Shift time so far.")
    work_seconds = serializers.SerializerMethodField(help_text="The sum of the activities that count as work.")
    work_range = serializers.SerializerMethodField(help_text="The sum of their ranges. Null where those are.")
    not_measured = serializers.SerializerMethodField(
        help_text="The activities that no model of these shifts knew. Their 0 seconds say nothing."
    )

    @extend_schema_field(SECONDS)
    def get_seconds(self, row: ReportRow) -> dict[str, int]:
        return {state.name: seconds for state, seconds in zip(self.states.values(), row.seconds, strict=True)}

    @extend_schema_field(RANGES)
    def get_ranges(self, row: ReportRow) -> dict[str, dict[str, int]] | None:
        return self.named_ranges(row.ranges)

    def get_work_seconds(self, row: ReportRow) -> int:
        by_state = zip(self.states.values(), row.seconds, strict=True)
        return sum(seconds for state, seconds in by_state if state.kind == Activity.Kind.WORK)

    @extend_schema_field(RangeSerializer(allow_null=True))
    def get_work_range(self, row: ReportRow) -> dict[str, int] | None:
        ends = self.context["report"].range_of_kind(row, Activity.Kind.WORK)
        return {"low": ends[0], "high": ends[1]} if ends else None

    def get_not_measured(self, row: ReportRow) -> list[str]:
        return [state.name for code, state in self.states.items() if code in row.unmeasured]


class ReportRowSerializer(TotalSerializer):
    """The context also holds `by`, which decides what names a row."""

    worker = WorkerNameSerializer(required=False, help_text="In a report by worker.")
    date = serializers.DateField(source="day", required=False, help_text="In a report by date.")
    crews = CrewNameSerializer(
        many=True, required=False, help_text="By worker or crew: the crews that the days were worked in."
    )
    sites = SiteNameSerializer(many=True)

    NAMED_IN = {"worker": [Grouping.WORKER], "date": [Grouping.DATE], "crews": [Grouping.WORKER, Grouping.CREW]}

    def to_representation(self, instance: ReportRow) -> dict[str, Any]:
        fields = super().to_representation(instance)
        by = self.context["by"]
        return {name: value for name, value in fields.items() if by in self.NAMED_IN.get(name, [by])}


class ShiftsSerializer(DerivedPageSerializer):
    results = ShiftSerializer(many=True)
    simulated = serializers.BooleanField(help_text=SIMULATED)


class ReportSerializer(PageSerializer):
    results = ReportRowSerializer(many=True)
    total = TotalSerializer(help_text="Of all pages together.")
    unfinished = serializers.BooleanField(help_text="Some shifts have not ended, so the totals will grow.")
    rough_ranges = serializers.BooleanField(help_text=ROUGH)
    simulated = serializers.BooleanField(help_text=SIMULATED)

    def get_fields(self) -> dict[str, serializers.Field[Any, Any, Any, Any]]:
        # Declared here, since `from` is no name in Python.
        asked: dict[str, Any] = {
            "from": serializers.DateField(),
            "to": serializers.DateField(),
            "by": serializers.CharField(),
        }
        return {**asked, **super().get_fields()}
