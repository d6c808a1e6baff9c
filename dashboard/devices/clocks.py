from datetime import timedelta

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _

from dashboard.access import PageRequest, admins
from dashboard.devices.forms import OffsetForm
from dashboard.lists import page_of
from uploads import clocks
from uploads.models import WatchSession


@admins
def wrong_clocks(request: PageRequest) -> HttpResponse:
    page = page_of(request, clocks.sessions_with_bad_clock().order_by("-last"))
    return render(request, "devices/clocks.html", {"title": _("Wrong clocks"), "page": page})


@admins
def correct_clock(request: PageRequest, pk: int) -> HttpResponse:
    session = get_object_or_404(WatchSession, pk=pk)
    first = get_object_or_404(session.uploads.filter(clocks.AFFECTED).order_by("start")[:1])
    likely = clocks.likely_offset_s(session)
    form = OffsetForm(request.POST or None, initial={"offset_s": likely})
    if not form.is_valid():
        stated = first.start - timedelta(microseconds=first.shift_us)
        context = {"session": session, "stated": stated, "likely": stated + timedelta(seconds=likely), "form": form}
        return render(request, "devices/correct_clock.html", {"title": _("Put the clock right"), **context})
    if clocks.correct(session, form.cleaned_data["offset_s"]):
        messages.warning(request, _("Some uploads of this watch session need another offset."))
    else:
        messages.success(request, _("The samples are on their way to the timeline."))
    return redirect("device-clocks")
