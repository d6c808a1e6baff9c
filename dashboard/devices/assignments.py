"""Whose samples a watch's are."""

from datetime import datetime, timedelta
from typing import Any

from django.contrib.auth.models import User
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from dashboard.access import PageRequest, managers
from dashboard.audit import log_view
from dashboard.devices.forms import AssignmentForm, HandOverForm
from dashboard.devices.watches import find_device, zone_of
from dashboard.lists import page_of
from dashboard.setup.pages import button_form, change_page
from fleet import changes
from fleet.access import managed_devices, managed_workers
from fleet.models import Assignment, Device
from uploads import unassigned

PAGE_SIZE = 20


@managers
def hand_over(request: PageRequest, pk: int) -> HttpResponse:
    device = find_device(request.user, pk)
    form = HandOverForm(request)

    def plan(change: changes.Change) -> None:
        changes.hand_over(change, device, form.cleaned_data["worker"], form.cleaned_data["start"])

    title = _("Hand over %(watch)s") % {"watch": device}
    return change_page(request, title, form, plan, _address_of(device), intro=_zone_note(), submit=_("Hand over"))


@managers
def assign(request: PageRequest, pk: int, assignment_pk: int | None = None) -> HttpResponse:
    """Add an assignment, or correct one."""
    device = find_device(request.user, pk)
    assignment = _find_assignment(request, device, assignment_pk) if assignment_pk else None
    initial: dict[str, Any] = {name: request.GET.get(name, "") for name in ("start", "end")}
    if assignment:
        initial = {"worker": assignment.worker.staff_number, "start": assignment.start, "end": assignment.end}
        if request.method == "GET":
            log_view(request, worker=assignment.worker)
    form = AssignmentForm(request, initial)

    def plan(change: changes.Change) -> None:
        if assignment:
            changes.correct_assignment(change, assignment, **form.cleaned_data)
        else:
            changes.assign(change, device, **form.cleaned_data)

    title = _("Who wore %(watch)s") % {"watch": device}
    return change_page(request, title, form, plan, _address_of(device), intro=_zone_note())


@managers
@require_POST
def unassign(request: PageRequest, pk: int, assignment_pk: int) -> HttpResponse:
    device = find_device(request.user, pk)
    assignment = _find_assignment(request, device, assignment_pk)
    return change_page(
        request,
        _("Who wore %(watch)s") % {"watch": device},
        button_form(request),
        lambda change: changes.unassign(change, assignment),
        _address_of(device),
    )


@managers
def unassigned_samples(request: PageRequest) -> HttpResponse:
    page = page_of(request, managed_gaps(request.user), PAGE_SIZE)
    context = {"title": _("Unassigned samples"), "page": page, "rows": gap_rows(list(page))}
    return render(request, "devices/unassigned.html", context)


def managed_gaps(user: User) -> list[unassigned.Gap]:
    device_ids = set(managed_devices(user).values_list("pk", flat=True))
    return [gap for gap in unassigned.gaps() if gap.device_id in device_ids]


def gap_rows(gaps: list[unassigned.Gap]) -> list[dict[str, object]]:
    """Each gap's device, and the time that an assignment must cover to take in its samples."""
    devices = Device.objects.in_bulk([gap.device_id for gap in gaps])
    rows: list[dict[str, object]] = []
    for gap in gaps:
        device = devices[gap.device_id]
        first, last = gap.recorded()
        rows.append({"device": device, "zone": zone_of(device), "first": first, "end": _second_up(last)})
    return rows


def _second_up(moment: datetime) -> datetime:
    """An assignment ends on a whole second, and must take in the last sample."""
    return moment + timedelta(microseconds=-moment.microsecond % 1_000_000)


def _find_assignment(request: PageRequest, device: Device, pk: int) -> Assignment:
    return get_object_or_404(device.assignments, pk=pk, worker__in=managed_workers(request.user))


def _zone_note() -> str:
    return _("Times are in the time zone %(zone)s.") % {"zone": timezone.get_current_timezone_name()}


def _address_of(device: Device) -> str:
    return reverse("device", args=[device.pk])
