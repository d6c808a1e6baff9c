"""Which watches are sending, and a live test of one."""

from datetime import timedelta
from typing import Any

import numpy as np
from django.db.models import Count, Max, Prefetch, QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils import timezone
from django.utils.translation import gettext as _
from rest_framework.request import Request

from dashboard.access import PageRequest, managers
from dashboard.audit import log_view
from dashboard.devices.watches import log_wearers, serial_or_wearer
from dashboard.lists import page_of, search_text
from dashboard.setup.visible import current_members
from fleet.access import managed_devices
from fleet.models import Assignment, Device
from recognition.signal.recording import MICROS, Recording
from uploads import positions
from uploads.health import LATEST_S, Health, health, latest_samples
from uploads.samples import LARGEST_CLOCK_ERROR

# The test may be made off shift, so it shows only seconds, only while they are fresh, and the worker's log says so.
FRESH_FOR = timedelta(minutes=10)
SLOWEST_GOOD_HZ = 20
GRAVITY_G = (0.7, 1.6)  # a shaken watch reads more than one at rest
TRACE_WIDTH = 1000
MOST_TRACE_POINTS = 500


@managers
def board(request: PageRequest) -> HttpResponse:
    devices = managed_devices(request.user).annotate(health=health())
    counts = dict(devices.order_by().values_list("health").annotate(Count("pk")))
    # The first state that has any watch is where the work is.
    chosen = request.GET.get("state", "")
    text = search_text(request)
    if chosen not in Health.values:
        chosen = "" if text else next((state for state in Health.values if counts.get(state)), "")

    worn = Assignment.objects.at(timezone.now())
    listed: QuerySet[Device] = devices.filter(health=chosen) if chosen else devices
    if text:
        listed = listed.filter(serial_or_wearer(text))
    wearers_now = Prefetch("assignments", worn.select_related("worker"), to_attr="worn")
    page = page_of(request, listed.select_related("last_refusal").prefetch_related(wearers_now))
    log_wearers(request, page, current_members(request.user))
    context = {
        "title": _("Roll-out"),
        "states": [(state, counts.get(state, 0)) for state in Health],
        "chosen": chosen,
        "unconnected": counts.get(Health.NEVER, 0),
        "page": page,
    }
    return render(request, "rollout/board.html", context)


@managers
def live_test(request: PageRequest, pk: int) -> HttpResponse:
    device = get_object_or_404(managed_devices(request.user), pk=pk)
    context = fresh_from(request, device) | {
        "title": _("Live test of %(watch)s") % {"watch": device},
        "device": device,
        "positions_collected": positions.collected(),
    }
    if latest := context["latest"]:
        measured = device.clock_error_s is not None
        clock_error_s = latest.lead_s if device.clock_error_s is None else device.clock_error_s
        context |= {
            "traces": _traces(latest.recording),
            "slow": (latest.rate_hz or 0) < SLOWEST_GOOD_HZ,
            "odd_unit": not GRAVITY_G[0] <= latest.gravity_g <= GRAVITY_G[1],
            "clock_measured": measured,
            "clock_ahead": clock_error_s > 0,
            "clock_off_s": abs(clock_error_s),
            "clock_wrong": abs(clock_error_s) > LARGEST_CLOCK_ERROR.total_seconds(),
        }
    return render(request, "rollout/live.html", context)


def fresh_from(request: PageRequest | Request, device: Device) -> dict[str, Any]:
    """What the device has just sent. The look is logged for its wearer."""
    now = timezone.now()
    for wearer in device.assignments.at(now).select_related("worker"):
        log_view(request, worker=wearer.worker)
    return {
        "latest": latest_samples(device, now - FRESH_FOR),
        # Only its time: the place may lie off shift.
        "last_fix": device.trails.filter(end__gt=now - FRESH_FOR).aggregate(last=Max("end"))["last"],
        "last_event": device.events.filter(time__gt=now - FRESH_FOR).order_by("time").last(),
    }


def _traces(recording: Recording) -> list[tuple[str, str]]:
    """Each axis with the points of its SVG polyline, in which y is in thousandths of g, downwards."""
    chosen = slice(None, None, len(recording) // MOST_TRACE_POINTS + 1)
    seconds_to_end = (recording.times[-1] - recording.times[chosen]) / MICROS
    across = np.rint(TRACE_WIDTH * (1 - seconds_to_end / LATEST_S)).astype(int)
    return [
        (axis, " ".join(f"{x},{-int(y)}" for x, y in zip(across, values, strict=True)))
        for axis, values in zip("xyz", recording.mg[chosen].T, strict=True)
    ]
