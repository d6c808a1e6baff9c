"""The list of watches, one watch, and its key."""

import json
from collections.abc import Iterable
from datetime import tzinfo
from typing import Any

import segno
from django.conf import settings
from django.contrib.auth.models import User
from django.db.models import Exists, OuterRef, Prefetch, Q, QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from core import bulk
from core.errors import Refusal
from core.search import matching
from dashboard.access import PageRequest, managers, permissions, supervisors
from dashboard.audit import log_list, log_workers
from dashboard.devices.forms import DeviceForm, EnrolForm
from dashboard.lists import page_of, search_text
from dashboard.setup.pages import after_change, change_page, form_page
from dashboard.setup.visible import current_members, of_workers, visible_devices
from fleet import changes
from fleet.access import Permission, managed_devices, managed_workers
from fleet.models import Assignment, Device, Membership
from fleet.plans import members_now_or_later
from uploads import clocks, unassigned
from uploads.models import Upload

SHOWN_UPLOADS = 10
ASSIGNMENTS_ON_A_PAGE = 20


@supervisors
def watch_list(request: PageRequest) -> HttpResponse:
    """With `?left=1`, only the watches that leavers have yet to give back."""
    user = request.user
    held = Assignment.objects.at(timezone.now())
    members = current_members(user)
    to_ask_back = _with_leavers(user, held, members) if Permission.MANAGE in permissions(request) else set()

    devices = visible_devices(user, members)
    title = _("Watches")
    if request.GET.get("left"):
        title = _("Watches to ask back")
        devices = devices.filter(pk__in=bulk.among(to_ask_back))
    if text := search_text(request):
        devices = devices.filter(serial_or_wearer(text))
    page = page_of(request, devices.prefetch_related(Prefetch("assignments", held.select_related("worker"), "worn")))
    log_wearers(request, page, members)

    context: dict[str, object] = {"title": title, "page": page, "to_ask_back": to_ask_back}
    if Permission.ADMINISTER in permissions(request):
        context |= {"unassigned": unassigned.gaps(), "wrong_clocks": clocks.sessions_with_bad_clock().exists()}
    return render(request, "devices/list.html", context)


def log_wearers(request: PageRequest, devices: Iterable[Any], members: QuerySet[Membership]) -> None:
    """Log a list of devices that names who has each. Their assignments of now are prefetched as `worn`."""
    shown = [assignment.worker_id for device in devices for assignment in device.worn]
    log_list(request, shown, dict(of_workers(members, shown).values_list("worker", "crew")))


def _with_leavers(user: User, held: QuerySet[Assignment], members: QuerySet[Membership]) -> set[int]:
    """The ids of the devices that are still held by workers who have left the user's sites."""
    staying = members_now_or_later(timezone.now()).values("worker")
    with_leavers = held.filter(worker__in=managed_workers(user)).exclude(worker__in=staying)
    with_leavers = with_leavers.exclude(worker__in=members.values("worker"))  # on their last night shift
    return set(with_leavers.values_list("device", flat=True))


@managers
def watch(request: PageRequest, pk: int) -> HttpResponse:
    device = find_device(request.user, pk)
    assignments = device.assignments.filter(worker__in=managed_workers(request.user)).select_related("worker")
    page = page_of(request, assignments.order_by("-start"), ASSIGNMENTS_ON_A_PAGE)
    log_workers(request, {assignment.worker_id for assignment in page})
    context = {
        "title": device.serial,
        "device": device,
        "zone": timezone.get_current_timezone_name(),
        "page": page,
        "uploads": latest_uploads(device),
        "corrected": device.sessions.exclude(clock_offset_s=None).order_by("-pk")[:SHOWN_UPLOADS],
        "calibration": device.calibrations.order_by("start").last(),
    }
    return render(request, "devices/watch.html", context)


def latest_uploads(device: Device) -> QuerySet[Upload]:
    """Those that the watch's page shows, the newest first."""
    return device.uploads.select_related("session").order_by("-end")[:SHOWN_UPLOADS]


@managers
def enrol(request: PageRequest) -> HttpResponse:
    form = EnrolForm(request)
    if form.is_valid():
        typed = form.cleaned_data
        try:
            with changes.making(request.user) as change:
                device = changes.enrol_device(change, typed["serial"], typed["kind"], is_tracker=typed["is_tracker"])
                changes.give_key(change, device)
                if typed["worker"]:
                    changes.hand_over(change, device, typed["worker"])
        except Refusal as refusal:
            form.add_error(None, str(refusal))
        else:
            return _show_key(request, device, change.keys[0].value)
    return form_page(request, _("Enrol a watch"), form, submit=_("Enrol"))


@managers
def edit(request: PageRequest, pk: int) -> HttpResponse:
    device = find_device(request.user, pk)
    form = DeviceForm(request.POST or None, initial={"serial": device.serial, "kind": device.kind})
    return change_page(
        request,
        _("Edit the watch"),
        form,
        lambda change: changes.edit_device(change, device, **form.cleaned_data),
        reverse("device", args=[pk]),
    )


@managers
@require_POST
def rotate_key(request: PageRequest, pk: int) -> HttpResponse:
    device = find_device(request.user, pk)
    with changes.making(request.user) as change:
        changes.give_key(change, device)
    return _show_key(request, device, change.keys[0].value)


@managers
@require_POST
def revoke_key(request: PageRequest, pk: int) -> HttpResponse:
    with changes.making(request.user) as change:
        changes.revoke_key(change, find_device(request.user, pk))
    said = _("The key no longer works. What the watch sent is kept.")
    return after_change(request, change, reverse("device", args=[pk]), said)


def serial_or_wearer(text: str) -> Q:
    """A filter for the devices that a search finds by their serial number, or by who has them now."""
    held = Assignment.objects.at(timezone.now()).filter(device=OuterRef("pk"))
    return matching(text, "serial") | Q(Exists(held.filter(matching(text, "worker__name", "worker__staff_number"))))


def find_device(user: User, pk: int) -> Device:
    """A device that the user manages. Times then show in its zone."""
    device = get_object_or_404(managed_devices(user), pk=pk)
    timezone.activate(zone_of(device))
    return device


def zone_of(device: Device) -> tzinfo:
    """That of its latest worker or, if it never had one, the page's."""
    latest = device.assignments.select_related("worker__site").order_by("start").last()
    return latest.worker.site.zone if latest else timezone.get_current_timezone()


def _show_key(request: PageRequest, device: Device, key: str) -> HttpResponse:
    url = settings.SITE_URL + reverse("api-uploads")
    context = {
        "title": _("The key of %(watch)s") % {"watch": device},
        "device": device,
        "key": key,
        "qr": segno.make_qr(json.dumps({"url": url, "key": key})).svg_data_uri(scale=5, light="#fff"),
    }
    return render(request, "devices/key.html", context)
