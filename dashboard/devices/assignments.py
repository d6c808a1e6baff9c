"""Whose samples a watch's are."""

from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from dashboard.access import PageRequest, admins
from dashboard.devices.forms import AssignmentForm, HandOverForm
from dashboard.lists import page_of
from fleet.handover import hand_over
from fleet.models import Assignment, Device
from uploads import unassigned


@admins
def hand(request: PageRequest, pk: int) -> HttpResponse:
    device = get_object_or_404(Device, pk=pk)
    form = HandOverForm(request.POST or None, initial={"start": timezone.now()})
    if not form.is_valid():
        title = _("Hand over %(watch)s") % {"watch": device}
        return render(request, "devices/timed_form.html", {"title": title, "form": form, "submit": _("Hand over")})
    hand_over(device, form.cleaned_data["worker"], form.cleaned_data["start"])
    return redirect("device", pk)


@admins
def assign(request: PageRequest, pk: int, assignment_pk: int | None = None) -> HttpResponse:
    """Add an assignment, or correct one."""
    device = get_object_or_404(Device, pk=pk)
    if assignment_pk:
        assignment = get_object_or_404(device.assignments, pk=assignment_pk)
        initial = {"worker": assignment.worker.staff_number}
    else:
        assignment, initial = Assignment(device=device), {name: request.GET.get(name, "") for name in ("start", "end")}
    form = AssignmentForm(request.POST or None, instance=assignment, initial=initial)
    with transaction.atomic():
        if form.is_valid():
            form.save()
            return redirect("device", pk)
    title = _("Who wore %(watch)s") % {"watch": device}
    return render(request, "devices/timed_form.html", {"title": title, "form": form})


@admins
@require_POST
def unassign(request: PageRequest, pk: int, assignment_pk: int) -> HttpResponse:
    get_object_or_404(Assignment, pk=assignment_pk, device=pk).delete()
    return redirect("device", pk)


@admins
def unassigned_samples(request: PageRequest) -> HttpResponse:
    page = page_of(request, unassigned.gaps(), 20)
    devices = Device.objects.in_bulk([gap.device_id for gap in page])
    rows = [(devices[gap.device_id], *gap.recorded(), gap.before) for gap in page]
    return render(request, "devices/unassigned.html", {"title": _("Unassigned samples"), "page": page, "rows": rows})
