"""The working hours of a week, or of one day, as a form with a row for each shift."""

from collections.abc import Iterable
from typing import Any

from django import forms
from django.http import HttpRequest
from django.utils.dates import WEEKDAYS_ABBR
from django.utils.translation import gettext_lazy as _

from dashboard.forms import LongCheckboxes, TimeInput
from fleet.models import Hours
from fleet.models.rosters import refuse_overlaps

TIMES = ["start", "end", "break_start", "break_end"]
MOST_SHIFTS = 21
SPARE_ROWS = 3


class ShiftForm(forms.Form):
    weekdays = forms.MultipleChoiceField(
        choices=[(str(day + 1), name) for day, name in WEEKDAYS_ABBR.items()],
        required=False,
        initial=list("12345"),
        widget=LongCheckboxes,
    )
    start = forms.TimeField(label=_("Start"), required=False, widget=TimeInput())
    end = forms.TimeField(label=_("End"), required=False, widget=TimeInput())
    break_start = forms.TimeField(label=_("Break from"), required=False, widget=TimeInput())
    break_end = forms.TimeField(label=_("Break until"), required=False, widget=TimeInput())
    hours: Hours | None = None  # once it is cleaned, unless the row is empty

    def __init__(self, *, weekday: str, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.weekday = weekday

    def clean(self) -> None:
        times = {name: self.cleaned_data.get(name) for name in TIMES}
        if self.errors or not any(times.values()):
            return
        if not (times["start"] and times["end"]):
            raise forms.ValidationError(_("A shift needs both a start and an end."))
        weekdays = self.weekday or "".join(sorted(set(self.cleaned_data["weekdays"])))
        if not weekdays:
            raise forms.ValidationError(_("Tick the days on which this shift starts."))
        self.hours = Hours(weekdays=weekdays, **times)
        self.hours.clean()


class WeekForm(forms.BaseFormSet[ShiftForm]):
    needed = False  # if not, what was typed into it is ignored

    @property
    def week(self) -> list[Hours]:
        return [form.hours for form in self.forms if form.hours] if self.needed else []

    def clean(self) -> None:
        if not any(self.errors):
            if self.needed and not self.week:
                raise forms.ValidationError(_("Give the working hours."))
            refuse_overlaps(self.week)


def week_form(request: HttpRequest, current: Iterable[Hours], *, needed: bool, weekday: str = "") -> WeekForm:
    """A form that offers the `current` hours. With a `weekday`, it is for that day alone."""
    initial = [{"weekdays": list(row.weekdays), **{name: getattr(row, name) for name in TIMES}} for row in current]
    form_class: Any = forms.formset_factory(
        ShiftForm, WeekForm, extra=SPARE_ROWS, max_num=MOST_SHIFTS, absolute_max=MOST_SHIFTS
    )
    form: WeekForm = form_class(request.POST or None, initial=initial, prefix="hours", form_kwargs={"weekday": weekday})
    form.needed = needed
    return form
