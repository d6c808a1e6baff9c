"""What a supervisor does in the course of a day: absences, watch swaps and longer shifts."""

from datetime import date

from django import forms
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.db import transaction
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.utils.formats import date_format
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from core.errors import Refusal
from dashboard.access import PageRequest, find_member, go_back, supervisors
from dashboard.lists import page_of, searched
from dashboard.setup.hours import week_form
from dashboard.setup.pages import form_page
from dashboard.setup.rosters import log_change
from fleet.access import may_plan
from fleet.handover import hand_over
from fleet.models import Assignment, Device, Roster, Worker
from fleet.models.periods import plausible_day
from fleet.plans import hours_on, plan_days, working_day
from fleet.rostering import mark_absent, mark_present, save_roster


@supervisors
@require_POST
@transaction.atomic
def set_absence(request: PageRequest, staff_number: str, day: str, absent: bool) -> HttpResponse:
    worker, when = _worker_on(request, staff_number, day)
    (mark_absent if absent else mark_present)(worker, when)
    log_change(request.user, Roster(worker=worker, first_day=when, last_day=when), "Absent" if absent else "Present")
    text = _("%(name)s is absent on %(day)s.") if absent else _("%(name)s is no longer absent on %(day)s.")
    messages.success(request, text % {"name": worker.name, "day": date_format(when)})
    return go_back(request)


@supervisors
def extend_shift(request: PageRequest, staff_number: str, day: str) -> HttpResponse:
    worker, when = _worker_on(request, staff_number, day)
    [plan] = plan_days(worker, when, when, absences=False)
    current = hours_on(plan.roster, when) if plan.roster else []
    hours = week_form(request, current, needed=True, weekday=str(when.isoweekday()))
    if hours.is_valid():
        with transaction.atomic():
            mark_present(worker, when)
            save_roster(roster := Roster(worker=worker, first_day=when, last_day=when), hours.week)
            log_change(request.user, roster, "Shift extended")
        messages.success(request, _("The hours are changed. The shift will be up to date in a moment."))
        return redirect(worker)
    title = _("Hours of %(name)s on %(day)s") % {"name": worker.name, "day": date_format(when)}
    intro = _("For this day only. Take in only time that was really worked: its activities will show.")
    return form_page(request, title, forms.Form(), intro=intro, hours=hours)


@supervisors
def swap_watch(request: PageRequest, staff_number: str) -> HttpResponse:
    worker, now = find_member(request.user, staff_number), timezone.now()
    today = worker.site.today()
    if not any(may_plan(request.user, worker, day, day) for day in {today, working_day(worker, now)}):
        raise Http404
    spares = Device.objects.exclude(pk__in=Assignment.objects.during(now, None).values("device"))
    if request.method == "POST":
        if not (device := spares.filter(serial=request.POST.get("serial", "").replace("\0", "")).first()):
            raise Refusal(_("That watch is not spare."))
        hand_over(device, worker, now)
        messages.success(request, _("%(name)s now has watch %(serial)s.") % {"name": worker, "serial": device})
        return redirect(worker)
    context = {
        "worker": worker,
        "held": worker.assignments.at(now).first(),
        "page": page_of(request, searched(request, spares, "serial")),
    }
    return render(request, "setup/swap.html", {"title": _("Swap the watch"), **context})


def _worker_on(request: PageRequest, staff_number: str, day: str) -> tuple[Worker, date]:
    worker = find_member(request.user, staff_number)
    try:
        plausible_day(when := date.fromisoformat(day))
    except (ValueError, ValidationError):
        raise Http404 from None
    if not may_plan(request.user, worker, when, when):
        raise Http404
    return worker, when
