"""Importing a logger's file."""

from typing import Any

from django import forms
from django.contrib import messages
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from dashboard.access import PageRequest, managers
from dashboard.forms import DateTimeInput, LongSelect
from dashboard.lists import page_of
from fleet.access import managed_devices
from fleet.models import Device
from fleet.models.crews import time_zones
from recognition.formats import OptionNeeded, ReadOptions
from recognition.formats.limits import MAX_BYTES
from recognition.signal.recording import MG_PER_UNIT
from uploads import clocks, positions
from uploads.imports.importing import log_for_wearers, time_zone_of
from uploads.imports.tasks import queue

NOT_GIVEN = ("", "–")


class FileForm(forms.Form):
    """The fields after the file are those of ReadOptions."""

    file = forms.FileField(label=gettext_lazy("File"), max_length=255)
    timezone = forms.ChoiceField(
        label=gettext_lazy("Time zone of the device's clock"),
        choices=lambda: [("", _("The file's own, or else the site's")), *time_zones()],
        widget=LongSelect,
        required=False,
    )
    start = forms.DateTimeField(
        label=gettext_lazy("Start"),
        help_text=gettext_lazy("If the file has no date, or the logger's clock was reset."),
        widget=DateTimeInput(),
        required=False,
    )
    rate_hz = forms.FloatField(
        label=gettext_lazy("Samples a second"),
        help_text=gettext_lazy("If the file has no times."),
        min_value=2,
        max_value=10_000,
        required=False,
    )
    unit = forms.ChoiceField(
        label=gettext_lazy("Unit"), choices=[NOT_GIVEN, *((unit, unit) for unit in MG_PER_UNIT)], required=False
    )
    date_order = forms.ChoiceField(
        label=gettext_lazy("Order of dates"), choices=[NOT_GIVEN, ("dmy", "31/12"), ("mdy", "12/31")], required=False
    )
    columns = forms.CharField(
        label=gettext_lazy("Columns"),
        help_text=gettext_lazy("If the file has no header, or several sensors: time=3,x=4,y=5,z=6, by number or name."),
        max_length=500,
        required=False,
    )

    def clean_columns(self) -> str:
        columns: str = self.cleaned_data["columns"]
        try:
            ReadOptions(columns=columns)
        except OptionNeeded as refusal:
            raise forms.ValidationError(str(refusal)) from None
        return columns

    def options(self) -> dict[str, Any]:
        given = {name: value for name, value in self.cleaned_data.items() if value and name != "file"}
        if "start" in given:  # as typed, so that it is read in the device's zone
            given["start"] = given["start"].replace(tzinfo=None).isoformat()
        return given


@managers
def import_file(request: PageRequest, pk: int) -> HttpResponse:
    device = get_object_or_404(managed_devices(request.user), pk=pk)
    if zone := time_zone_of(device):
        timezone.activate(zone)
    if "remove" in request.POST:
        return _remove_positions(request, device)
    form = FileForm(request.POST or None, request.FILES or None)
    if form.is_valid():
        queue(device, form.cleaned_data["file"], form.options(), request.user)
        return redirect("device-import", pk)
    recordings = clocks.with_extent(device.sessions.filter(from_file=True))
    context = {
        "title": _("Import a file from %(watch)s") % {"watch": device},
        "device": device,
        "form": form,
        "largest": MAX_BYTES,
        "imports": device.imports.order_by("-pk")[:10],
        "busy": device.imports.exclude(due=None).exists(),
        "page": page_of(request, recordings.prefetch_related("imports").order_by("-pk"), 20),
    }
    return render(request, "devices/import.html", context)


@transaction.atomic
def _remove_positions(request: PageRequest, device: Device) -> HttpResponse:
    asked = request.POST["remove"][:18]
    job = get_object_or_404(device.imports, pk=asked if asked.isdecimal() else 0)
    if job.positions_start and job.positions_end:
        positions.remove(device.pk, job.positions_start, job.positions_end)
        log_for_wearers(request.user, "Removed positions", device, job.positions_start, job.positions_end)
        job.delete()
        messages.success(request, _("The positions of that time are removed."))
    return redirect("device-import", device.pk)
