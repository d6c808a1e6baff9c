"""The forms for a watch, and for who has it."""

from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from dashboard.access import PageRequest
from dashboard.forms import DateTimeInput
from dashboard.setup.fields import StaffNumberField
from fleet.access import managed_workers


class DeviceForm(forms.Form):
    serial = forms.CharField(label=_("Serial number"), max_length=100)
    kind = forms.CharField(label=_("Kind"), max_length=100, required=False, help_text=_("Make and model"))


class WorkerChoice(forms.Form):
    """A form whose `worker` is one of those that the user manages."""

    def __init__(self, request: PageRequest, initial: dict[str, Any] | None = None) -> None:
        super().__init__(request.POST if request.method == "POST" else None, initial=initial)
        field: Any = self.fields["worker"]
        field.workers = managed_workers(request.user)


class EnrolForm(WorkerChoice, DeviceForm):
    worker = StaffNumberField(
        label=_("Worker's staff number"), required=False, help_text=_("Who wears it from now on, if you know.")
    )
    is_tracker = forms.BooleanField(
        label=_("It is a tracker"),
        required=False,
        help_text=_("It sends positions only, and is carried beside a watch."),
    )


class HandOverForm(WorkerChoice):
    worker = StaffNumberField(
        label=_("Worker's staff number"), required=False, help_text=_("Leave it empty to take the watch back.")
    )
    start = forms.DateTimeField(
        label=_("From"), required=False, widget=DateTimeInput(), help_text=_("Leave it empty for now.")
    )


class AssignmentForm(WorkerChoice):
    worker = StaffNumberField(label=_("Worker's staff number"))
    start = forms.DateTimeField(label=_("Start"), widget=DateTimeInput())
    end = forms.DateTimeField(
        label=_("End"), required=False, widget=DateTimeInput(), help_text=_("Leave it empty if they still have it.")
    )
