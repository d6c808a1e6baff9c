"""The form that names a stretch of a shift, for a correction or a dispute."""

from datetime import datetime, time, timedelta
from typing import Any, NamedTuple

from django import forms
from django.utils.translation import gettext_lazy as _

from core.clock import DAY, on_wall, to_second
from fleet.plans import plan_days
from registry.activities import legend
from registry.models import Activity
from timelines.models import Shift

LONGEST_TEXT = 2000
SECOND = timedelta(seconds=1)


class StretchStatement(NamedTuple):
    """What somebody says that a worker did in a stretch, and why."""

    start: datetime
    end: datetime
    activity: Activity
    reason: str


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
        super().__init__(data, auto_id="stretch_%s")
        self.shift = shift
        activities = [(code, state.title) for code, state in legend().items() if state.kind]
        self.fields["activity"].choices = [("", _("Choose…")), *activities]  # type: ignore[attr-defined]

    def clean(self) -> None:
        typed = self.cleaned_data
        if "start" in typed and "end" in typed:
            typed["start"] = self._moment(typed["start"], typed.get("start_second"), timedelta(0))
            typed["end"] = self._moment(typed["end"], typed.get("end_second"), SECOND)

    def stretch(self) -> StretchStatement:
        return StretchStatement(*(self.cleaned_data[name] for name in StretchStatement._fields))

    def _moment(self, clock: time, clicked: int | None, back: timedelta) -> datetime:
        """The moment of the shift's day at which the clock showed this, and that is nearest to the shift.

        The second that counts lies `back` before it: an end belongs to the second before.
        """
        shift = self.shift
        day = shift.day
        [plan] = plan_days(day.worker, day.date, day.date)
        distances = {}  # from the shift, by moment
        for date in (day.date, day.date + DAY):
            for fold in (0, 1):  # both readings of the hour in which clocks go back
                moment = on_wall(date, clock.replace(microsecond=0, fold=fold), day.worker.site.zone)
                second = moment - back
                if plan.start <= second < plan.end:
                    distances[moment] = max(shift.start - second, second + SECOND - shift.end, timedelta(0))
        nearest = [moment for moment, distance in distances.items() if distance == min(distances.values())]
        if picked := [moment for moment in nearest if to_second(moment) == clicked]:
            return picked[0]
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
