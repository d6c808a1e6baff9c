"""The list of watches, one watch, and its key."""

import json

import segno
from django.conf import settings
from django.contrib import messages
from django.db import transaction
from django.db.models import Prefetch, Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from core.search import matching
from dashboard.access import PageRequest, admins, supervisors
from dashboard.devices.forms import DeviceForm, EnrolForm
from dashboard.lists import page_of, search_text
from fleet.access import Permission, managed_devices, may, supervised_records
from fleet.handover import hand_over
from fleet.models import Assignment, Device, Membership
from uploads import clocks, unassigned


@supervisors
def watch_list(request: PageRequest) -> HttpResponse:
    worn = Assignment.objects.at(timezone.now())
    members = Membership.objects.on(timezone.localdate()).filter(supervised_records(request.user))
    worn_by_members = worn.filter(worker__in=members.values("worker")).values("device")
    devices = Device.objects.filter(Q(pk__in=managed_devices(request.user)) | Q(pk__in=worn_by_members))
    if text := search_text(request):
        wearers = worn.filter(matching(text, "worker__name", "worker__staff_number"))
        devices = devices.filter(matching(text, "serial") | Q(pk__in=wearers.values("device")))
    devices = devices.prefetch_related(Prefetch("assignments", worn.select_related("worker"), to_attr="worn"))
    page = page_of(request, devices)
    context: dict[str, object] = {"title": _("Watches"), "page": page}
    if may(request.user, Permission.ADMINISTER):
        context |= {"unassigned": unassigned.gaps(), "wrong_clocks": clocks.sessions_with_bad_clock().exists()}
    return render(request, "devices/list.html", context)


@admins
def watch(request: PageRequest, pk: int) -> HttpResponse:
    device = get_object_or_404(Device, pk=pk)
    context = {
        "title": device.serial,
        "device": device,
        "page": page_of(request, device.assignments.select_related("worker").order_by("-start"), 20),
        "uploads": device.uploads.select_related("session").order_by("-end")[:10],
        "corrected": device.sessions.exclude(clock_offset_s=None).order_by("-pk")[:10],
        "calibration": device.calibrations.order_by("start").last(),
    }
    return render(request, "devices/watch.html", context)


@admins
def enrol(request: PageRequest) -> HttpResponse:
    form = EnrolForm(request.POST or None)
    if not form.is_valid():
        return render(request, "form.html", {"title": _("Enrol a watch"), "form": form, "submit": _("Enrol")})
    with transaction.atomic():
        device = form.save()
        if worker := form.cleaned_data["worker"]:
            hand_over(device, worker, timezone.now())
        return _show_new_key(request, device)


@admins
def edit(request: PageRequest, pk: int) -> HttpResponse:
    form = DeviceForm(request.POST or None, instance=get_object_or_404(Device, pk=pk))
    if not form.is_valid():
        return render(request, "form.html", {"title": _("Edit the watch"), "form": form})
    return redirect("device", form.save().pk)


@admins
@require_POST
def rotate_key(request: PageRequest, pk: int) -> HttpResponse:
    return _show_new_key(request, get_object_or_404(Device, pk=pk))


@admins
@require_POST
def revoke_key(request: PageRequest, pk: int) -> HttpResponse:
    get_object_or_404(Device, pk=pk).revoke_key()
    messages.success(request, _("The key no longer works. What the watch sent is kept."))
    return redirect("device", pk)


def _show_new_key(request: PageRequest, device: Device) -> HttpResponse:
    key, url = device.issue_key(), settings.SITE_URL + reverse("api-uploads")
    context = {
        "title": _("The key of %(watch)s") % {"watch": device},
        "device": device,
        "key": key,
        "url": url,
        "push_url": f"{settings.SITE_URL}{reverse('api-sensor-logger')}?token={key}",
        "qr": segno.make_qr(json.dumps({"url": url, "key": key})).svg_data_uri(scale=5, light="#fff"),
    }
    return render(request, "devices/key.html", context)
