"""Form fields that name a day, a crew or a worker."""

from typing import Any

from django import forms
from django.db.models import QuerySet
from django.utils.translation import gettext_lazy as _

from core.search import find_by_text
from dashboard.forms import DateInput, LongSelect
from fleet.models import Crew, Worker
from fleet.models.periods import plausible_day


class DayField(forms.DateField):
    widget = DateInput
    default_validators = [plausible_day]


class CrewField(forms.ModelChoiceField[Crew]):
    """It offers nothing until its form calls `offer`."""

    widget = LongSelect

    def __init__(self, **options: Any) -> None:
        super().__init__(Crew.objects.none(), label=_("Crew"), **options)

    def offer(self, crews: QuerySet[Crew]) -> None:
        self.queryset = crews.select_related("site")

    def label_from_instance(self, obj: Crew) -> str:
        return f"{obj.name} ({obj.site.name})"


class StaffNumberField(forms.CharField):
    """Gives the worker with the typed number, among those that its form sets as `workers`."""

    workers: QuerySet[Worker] = Worker.objects.none()

    def clean(self, value: Any) -> Worker | None:
        number = super().clean(value)
        if not number:
            return None
        worker = find_by_text(self.workers, "staff_number", number)
        if worker is None:
            raise forms.ValidationError(_("No worker has this staff number."))
        return worker
