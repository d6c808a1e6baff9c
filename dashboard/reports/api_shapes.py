"""What the read API answers, as its documentation shows it."""

from typing import Any

from rest_framework import serializers as s


class Named(s.Serializer[Any]):
    id = s.IntegerField()
    name = s.CharField()


class SiteOut(Named):
    time_zone = s.CharField()


class WorkerName(s.Serializer[Any]):
    staff_number = s.CharField()
    name = s.CharField()


class WorkerOut(WorkerName):
    site = SiteOut()
    crew = Named(allow_null=True, help_text="Today's crew; null if there is none that you may see.")


class Times(s.Serializer[Any]):
    shift_seconds = s.IntegerField(help_text="Shift time so far.")
    seconds = s.DictField(
        child=s.IntegerField(),
        help_text="By activity name, and for unsure, not_worn, no_data and waiting. They add up to `shift_seconds`.",
    )


class ShiftOut(Times):
    id = s.IntegerField()
    date = s.DateField(help_text="The date that reports count it on.")
    crew = Named(allow_null=True, help_text="The worker's crew on that date.")
    start = s.DateTimeField()
    end = s.DateTimeField()
    rostered = s.BooleanField(help_text="If false, the shift is the time that the watch was worn.")


class TotalOut(Times):
    shifts = s.IntegerField(help_text="How many have begun.")


class RowOut(TotalOut):
    worker = WorkerName(required=False, help_text="In a report by worker.")
    date = s.DateField(required=False, help_text="In a report by date.")
    crews = Named(many=True, required=False, help_text="By worker or crew: the crews that the days were worked in.")
    sites = SiteOut(many=True)


class Paged(s.Serializer[Any]):
    count = s.IntegerField(help_text="Of all pages together.")
    next = s.URLField(allow_null=True)
    previous = s.URLField(allow_null=True)


class WorkersOut(Paged):
    results = WorkerOut(many=True)


class ShiftsOut(Paged):
    results = ShiftOut(many=True)
    simulated = s.BooleanField(help_text="The data, or the training of a model that recognised it, was simulated.")


class ReportOut(Paged):
    results = RowOut(many=True)
    total = TotalOut(help_text="Of all pages together.")
    unfinished = s.BooleanField(help_text="Some shifts have not ended, so the totals will grow.")
    simulated = s.BooleanField(help_text="The data, or the training of a model that recognised it, was simulated.")

    def get_fields(self) -> dict[str, s.Field[Any, Any, Any, Any]]:
        return {"from": s.DateField(), "to": s.DateField(), "by": s.CharField(), **super().get_fields()}
