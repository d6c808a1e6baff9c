"""The form that names a stretch of a shift, for a correction or a dispute."""

from datetime import datetime, time, timedelta
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from core.clock import DAY, on_wall, to_second
from fleet.plans import plan_days
from registry.activities import legend
from registry.models import Activity
from timelines.models import Shift

LONGEST_TEXT = 2000
SECOND = timedelta(seconds=1)


def clock_field(label: Any) -> forms.TimeField:
    return forms.TimeField(label=label, widget=forms.TimeInput({"type": "time", "step": 1}))


def text_field(label: Any, help_text: Any, *, required: bool = True) -> forms.CharField:
    return forms.CharField(
        label=label, help_text=help_text, required=required, max_length=LONGEST_TEXT, widget=forms.Textarea
    )


class CorrectionForm(forms.Form):
    """People type a time of day; the shift says which date it is on."""

    start = clock_field(_("From"))
    end = clock_field(_("Until"))
    activity = forms.TypedChoiceField(label=_("Activity"), coerce=lambda pk: Activity.objects.get(pk=pk))
    reason = text_field(_("Reason"), _("The worker will read this."))
    # What was clicked on the chart. It tells apart the two halves of the hour in which clocks go back.
    start_second = forms.IntegerField(required=False, widget=forms.HiddenInput)
    end_second = forms.IntegerField(required=False, widget=forms.HiddenInput)

    def __init__(self, shift: Shift, data: Any = None) -> None:
        super().__init__(data, auto_id="stretch_%s", label_suffix="")
        self.shift = shift
        activities = [(code, state.title) for code, state in legend().items() if state.kind]
        self.fields["activity"].choices = [("", _("Choose…")), *activities]  # type: ignore[attr-defined]

    def clean(self) -> None:
        typed = self.cleaned_data
        if "start" in typed and "end" in typed:
            typed["start"] = self._moment(typed["start"], typed.get("start_second"), timedelta(0))
            typed["end"] = self._moment(typed["end"], typed.get("end_second"), SECOND)

    def stretch(self) -> tuple[datetime, datetime, Activity, str]:
        typed = self.cleaned_data
        return typed["start"], typed["end"], typed["activity"], typed["reason"]

    def _moment(self, clock: time, clicked: int | None, back: timedelta) -> datetime:
        """The time of the shift's day that is nearest to the shift. An end belongs to the second before it."""
        shift, day = self.shift, self.shift.day
        [plan] = plan_days(day.worker, day.date, day.date)
        moments = {
            on_wall(date, clock.replace(microsecond=0, fold=fold), day.worker.site.zone)
            for date in (day.date, day.date + DAY)
            for fold in (0, 1)
        }
        away = {
            moment: max(shift.start - (moment - back), moment - back + SECOND - shift.end, timedelta(0))
            for moment in moments
            if plan.start <= moment - back < plan.end
        }
        nearest = [moment for moment in away if away[moment] == min(away.values())]
        nearest = [moment for moment in nearest if to_second(moment) == clicked] or nearest
        if not nearest:
            raise forms.ValidationError(_("That time is not in this shift."))
        if len(nearest) > 1:
            message = _("The clock showed %(time)s twice in this shift. Pick the stretch on the timeline.")
            raise forms.ValidationError(message, params={"time": f"{clock:%H:%M}"})
        return nearest[0]


class DisputeForm(CorrectionForm):
    reason = text_field(_("Reason"), _("Your supervisor will read this."))

    def __init__(self, shift: Shift, data: Any = None) -> None:
        super().__init__(shift, data)
        self.fields["activity"].help_text = _("What were you really doing?")
