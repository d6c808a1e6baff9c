"""Samples whose clock was wrong: moving them to their true time, or removing a mistaken import."""

from datetime import datetime, timedelta
from typing import Any

from django import forms
from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from core.errors import Refusal
from dashboard.access import PageRequest, managers
from dashboard.audit import log_view
from dashboard.forms import DateTimeInput
from dashboard.lists import page_of
from fleet.access import managed_devices, manages
from fleet.models import AuditEntry, Worker
from uploads import clocks, deleting
from uploads.clocks import Placement
from uploads.imports.importing import time_zone_of
from uploads.models import WatchSession


class BeganForm(forms.Form):
    began = forms.DateTimeField(label=gettext_lazy("When did the recording really begin?"), widget=DateTimeInput())


@managers
def wrong_clocks(request: PageRequest) -> HttpResponse:
    sessions = clocks.sessions_with_bad_clock().filter(device__in=managed_devices(request.user))
    context = {"title": _("Wrong clocks"), "page": page_of(request, sessions.order_by("-last"))}
    return render(request, "devices/clocks.html", context)


@managers
def correct_clock(request: PageRequest, pk: int) -> HttpResponse:
    """The address holds the time that is being considered, and the page shows what it would change."""
    session = get_object_or_404(WatchSession, pk=pk, device__in=managed_devices(request.user))
    if not (stated := clocks.stated_start(session)):
        raise Http404
    stated = stated.replace(microsecond=0)
    if zone := time_zone_of(session.device):
        timezone.activate(zone)
    current = clocks.placement_now(session)
    if "remove" in request.POST and session.from_file:
        return _remove(request, session, current)

    form = _form(request, session, stated, suggest=session.uploads.filter(bad_clock=True).exists())
    proposed = None
    if form.is_valid():
        offset_s = (form.cleaned_data["began"] - stated).total_seconds()
        try:
            proposed = clocks.placement_with(session, offset_s)
            _check_wearers(request, current, proposed)
        except Refusal as refusal:
            form.add_error("began", str(refusal))
            proposed = None
        if proposed and request.method == "POST":
            return _move(request, session, offset_s, current, proposed)
    for worker in _wearers(current, proposed):
        log_view(request, worker=worker)
    context = {
        "title": _("Put the clock right"),
        "session": session,
        "stated": stated,
        "current": current,
        "proposed": proposed,
        "guessed": form.is_bound and "began" not in (request.POST or request.GET),
        "form": form,
    }
    return render(request, "devices/correct_clock.html", context)


def _form(request: PageRequest, session: WatchSession, stated: datetime, *, suggest: bool) -> BeganForm:
    typed = request.POST or request.GET
    if "began" in typed:
        return BeganForm(typed)
    offset_s = clocks.likely_offset_s(session)
    if offset_s is None:
        return BeganForm()
    try:
        likely = timezone.localtime(stated + timedelta(seconds=offset_s))
    except OverflowError:  # the watch said when it sent, and that was nonsense too
        return BeganForm()
    values: dict[str, Any] = {"began": likely}
    return BeganForm(values) if suggest and request.method == "GET" else BeganForm(initial=values)


def _wearers(*placements: Placement | None) -> set[Worker]:
    return {wearer.worker for placement in filter(None, placements) for wearer in placement.wearers}


def _check_wearers(request: PageRequest, *placements: Placement | None) -> None:
    if not all(manages(request.user, worker) for worker in _wearers(*placements)):
        raise Refusal(_("A worker of another site wore the watch in that time. Ask an admin."))


def _move(
    request: PageRequest, session: WatchSession, offset_s: float, current: Placement | None, proposed: Placement
) -> HttpResponse:
    detail = f"Moved samples of {session.device} to {timezone.localtime(proposed.start):%Y-%m-%d %H:%M %Z}"
    _log(request, detail, current, proposed)
    if clocks.correct(session, offset_s):
        messages.warning(request, _("Some uploads of this watch session need another time."))
    else:
        messages.success(request, _("The samples are on their way to the timeline."))
    return redirect("device-clocks")


def _remove(request: PageRequest, session: WatchSession, current: Placement | None) -> HttpResponse:
    _check_wearers(request, current)
    _log(request, f"Removed from {session.device}: {session.name}", current)
    deleting.remove_session(session)
    messages.success(request, _("The file's samples are removed. Importing it again brings them back."))
    return redirect("device-import", session.device_id)


def _log(request: PageRequest, detail: str, *placements: Placement | None) -> None:
    workers = _wearers(*placements)
    for worker in workers:
        AuditEntry.record(request.user, AuditEntry.Action.EDIT, detail, worker=worker)
    if not workers:
        AuditEntry.record(request.user, AuditEntry.Action.EDIT, detail)
