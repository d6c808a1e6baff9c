from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from dashboard.forms import DateTimeInput
from fleet.models import Assignment, Device, Worker
from fleet.models.crews import time_zones
from recognition.signal.recording import MG_PER_UNIT


def by_staff_number(*, required: bool, help_text: Any = "") -> forms.ModelChoiceField[Worker]:
    return forms.ModelChoiceField(
        Worker.objects.all(),
        to_field_name="staff_number",
        widget=forms.TextInput,
        required=required,
        label=_("Worker's staff number"),
        help_text=help_text,
        error_messages={"invalid_choice": _("No worker has this staff number.")},
    )


class DeviceForm(forms.ModelForm[Device]):
    class Meta:
        model = Device
        fields = ["serial", "kind"]


class EnrolForm(DeviceForm):
    worker = by_staff_number(required=False, help_text=_("Who wears it from now on, if you know."))


class HandOverForm(forms.Form):
    worker = by_staff_number(required=False, help_text=_("Leave it empty to take the watch back."))
    start = forms.DateTimeField(label=_("From"), widget=DateTimeInput())


class AssignmentForm(forms.ModelForm[Assignment]):
    worker = by_staff_number(required=True)

    class Meta:
        model = Assignment
        fields = ["worker", "start", "end"]
        widgets = {"start": DateTimeInput(), "end": DateTimeInput()}


class OffsetForm(forms.Form):
    offset_s = forms.FloatField(label=_("Seconds to add to the watch's times"), min_value=-3e11, max_value=3e11)


class FileForm(forms.Form):
    """The fields after the file are those of ReadOptions. The readers' messages name them as options."""

    file = forms.FileField(label=_("File"), max_length=255)
    timezone = forms.ChoiceField(
        label=_("Time zone of the device's clock (--timezone)"),
        choices=lambda: [("", _("The site's")), *time_zones()],
        required=False,
    )
    start = forms.DateTimeField(
        label=_("Start, if the file has no date (--start)"), widget=DateTimeInput(), required=False
    )
    rate_hz = forms.FloatField(label=_("Samples a second, if it has no times (--rate)"), min_value=2, required=False)
    unit = forms.ChoiceField(
        label=_("Unit (--unit)"), choices=[("", "–"), *((unit, unit) for unit in MG_PER_UNIT)], required=False
    )
    date_order = forms.ChoiceField(
        label=_("Order of dates (--date-order)"),
        choices=[("", "–"), ("dmy", "31/12"), ("mdy", "12/31")],
        required=False,
    )

    def options(self) -> dict[str, Any]:
        given = {name: value for name, value in self.cleaned_data.items() if value and name != "file"}
        # As typed, so that it is read in the device's zone.
        return given | ({"start": given["start"].replace(tzinfo=None).isoformat()} if "start" in given else {})
