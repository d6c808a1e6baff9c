"""What a supervisor does in the course of a day: absences, cover, watch swaps and longer shifts."""

from collections.abc import Callable
from datetime import date
from typing import Any
from urllib.parse import urlencode

from django import forms
from django.core.exceptions import ValidationError
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.utils import timezone
from django.utils.formats import date_format
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from core.clock import DAY
from core.errors import Refusal
from dashboard.access import PageRequest, find_member, go_back, supervisors
from dashboard.audit import log_view
from dashboard.lists import page_of, searched
from dashboard.setup.fields import DayField, StaffNumberField
from dashboard.setup.hours import week_form
from dashboard.setup.pages import after_change, button_form, change_page
from dashboard.setup.visible import visible_covers
from fleet import changes
from fleet.access import managed_crews, may_plan, supervised_crews, supervises
from fleet.models import Assignment, Crew, Device, Worker
from fleet.models.periods import plausible_day
from fleet.plans import crew_working_day, plan_days, working_day
from streets.handing import beats_of, handed_on

BORROWING_AHEAD = 14 * DAY  # how far ahead a supervisor may borrow; a manager has no limit


class CoverForm(forms.Form):
    worker = StaffNumberField(
        label=_("Staff number of who covers"), help_text=_("They may be from any crew of this site.")
    )
    day = DayField(label=_("Day"))
    instead_of = StaffNumberField(label=_("Staff number of whom they replace"), required=False)

    def __init__(self, request: PageRequest, crew: Crew, today: date) -> None:
        super().__init__(request.POST or None, initial={"day": today, **request.GET.dict()})
        fields: dict[str, Any] = self.fields
        fields["worker"].workers = Worker.objects.filter(site=crew.site_id)
        fields["instead_of"].workers = Worker.objects.filter(pk__in=crew.memberships.values("worker"))


@supervisors
@require_POST
def absent(request: PageRequest, staff_number: str, day: str) -> HttpResponse:
    """One tap. The form may add a `reason`."""

    def plan(change: changes.Change, worker: Worker, when: date) -> None:
        changes.mark_absent(change, worker, when, when, request.POST.get("reason", ""))

    return _mark(request, staff_number, day, plan, _("%(name)s is absent on %(day)s."))


@supervisors
@require_POST
def not_absent(request: PageRequest, staff_number: str, day: str) -> HttpResponse:
    return _mark(request, staff_number, day, changes.end_absence, _("%(name)s is no longer absent on %(day)s."))


@supervisors
@require_POST
def mark_present(request: PageRequest, staff_number: str, day: str) -> HttpResponse:
    return _mark(request, staff_number, day, changes.mark_present, _("%(name)s is marked present on %(day)s."))


@supervisors
@require_POST
def unmark_present(request: PageRequest, staff_number: str, day: str) -> HttpResponse:
    said = _("%(name)s is no longer marked present on %(day)s.")
    return _mark(request, staff_number, day, changes.unmark_present, said)


def _mark(
    request: PageRequest, staff_number: str, day: str, plan: Callable[[changes.Change, Worker, date], None], said: Any
) -> HttpResponse:
    """For today it acts at once, and returns to the page that was tapped. An earlier day is previewed."""
    worker, when = _worker_on(request, staff_number, day)
    is_earlier = when < working_day(worker, timezone.now())
    return change_page(
        request,
        _("%(name)s on %(day)s") % {"name": worker.name, "day": date_format(when)},
        button_form(request, keep=["reason"]),
        lambda change: plan(change, worker, when),
        worker.get_absolute_url() if "confirmed" in request.POST else go_back(request).url,
        said=said % {"name": worker.name, "day": date_format(when)},
        ask=is_earlier,
    )


@supervisors
def extend_shift(request: PageRequest, staff_number: str, day: str) -> HttpResponse:
    worker, when = _worker_on(request, staff_number, day)
    [planned] = plan_days(worker, when, when, absences=False)
    current = planned.roster.hours_on(when) if planned.roster else []
    hours = week_form(request, current, needed=True, weekday=str(when.isoweekday()))

    def plan(change: changes.Change) -> None:
        changes.end_absence(change, worker, when)
        changes.set_roster(change, worker, when, when, hours.week)

    if request.method == "GET":
        log_view(request, worker=worker)
    return change_page(
        request,
        _("Hours of %(name)s on %(day)s") % {"name": worker.name, "day": date_format(when)},
        button_form(request),
        plan,
        worker.get_absolute_url(),
        said=str(_("The hours are changed. The shift will be up to date in a moment.")),
        ask=False,  # the title has named the worker and the day
        intro=_("For this day only. Take in only time that was really worked: its activities will show."),
        hours=hours,
    )


@supervisors
def cover(request: PageRequest, pk: int) -> HttpResponse:
    """A supervisor types the number of whom they borrow, since they may not browse other crews."""
    crew = get_object_or_404(supervised_crews(request.user).select_related("site"), pk=pk)
    today = crew_working_day(crew, timezone.now())
    form = CoverForm(request, crew, today)
    is_managed = managed_crews(request.user).filter(pk=pk).exists()

    def plan(change: changes.Change) -> None:
        worker = form.cleaned_data["worker"]
        day = form.cleaned_data["day"]
        if not is_managed and not today <= day <= today + BORROWING_AHEAD:
            raise Refusal(_("Choose a day from today to two weeks ahead. A manager can record others."))
        try:
            if not may_plan(request.user, worker, day, day):
                _refuse_finished_day(worker, day)
            changes.cover(change, worker, crew, day, form.cleaned_data["instead_of"])
        except Refusal:
            if may_plan(request.user, worker, day, day):
                raise
            # The reason would tell of another crew's worker, such as that they are absent.
            raise Refusal(_("That worker cannot cover on that day. Ask their supervisor or a manager.")) from None

    title = _("Cover in %(crew)s") % {"crew": crew.name}
    intro = _("Someone from another crew is yours for that day: they keep your crew's hours, and you see their shift.")
    from_roll_call = "instead_of" in request.GET
    back = f"{reverse('fleet')}?crew={pk}" if from_roll_call else reverse("setup-crew", args=[pk])

    def next_page(_planned: None) -> str:
        return _handing_page(crew, **form.cleaned_data) or back

    return change_page(request, title, form, plan, next_page, said=str(_("Saved.")), intro=intro, cancel=back)


def _handing_page(crew: Crew, worker: Worker, day: date, instead_of: Worker | None) -> str:
    """The address at which the cover is handed a beat, with that of whom they replace chosen; or "" without beats."""
    if day < crew_working_day(crew, timezone.now()) or not beats_of(crew, day).exists():
        return ""
    query = {"date": day, "worker": worker.pk}
    if instead_of and (theirs := handed_on(day).filter(worker=instead_of).first()):
        query["beat"] = theirs.beat_id
    return f"{reverse('crew-beats', args=[crew.pk])}?{urlencode(query)}"


def _refuse_finished_day(worker: Worker, day: date) -> None:
    """Borrowing someone whose work is over would only be a way to read their day."""
    [plan] = plan_days(worker, day, day)
    if plan.shifts and plan.shifts[-1].end <= timezone.now():
        raise Refusal(_("That day's work is over."))


@supervisors
@require_POST
def end_cover(request: PageRequest, pk: int) -> HttpResponse:
    """For the supervisors of either crew."""
    row = get_object_or_404(visible_covers(request.user), pk=pk)
    lender_id = row.worker.memberships.on(row.date).values_list("lent_by", flat=True).first()
    return change_page(
        request,
        _("%(name)s on %(day)s") % {"name": row.worker.name, "day": date_format(row.date)},
        button_form(request),
        lambda change: changes.end_cover(change, row),
        reverse("setup-crew", args=[row.crew_id if supervises(request.user, row.crew_id) else lender_id]),
        said=_("%(name)s no longer covers.") % {"name": row.worker.name},
    )


@supervisors
def swap_watch(request: PageRequest, staff_number: str) -> HttpResponse:
    worker = find_member(request.user, staff_number)
    now = timezone.now()
    days = {worker.site.date_of(now), working_day(worker, now)}
    if not any(may_plan(request.user, worker, day, day) for day in days):
        raise Http404
    working_watches = Device.objects.filter(is_tracker=False, key_hash__isnull=False)
    spares = working_watches.exclude(pk__in=Assignment.objects.during(now, None).values("device"))
    if request.method == "POST":
        with changes.making(request.user) as change:
            device = spares.filter(serial=request.POST.get("serial", "").replace("\0", "")).first()
            if device is None:
                raise Refusal(_("That watch is not spare."))
            changes.hand_over(change, device, worker)
        said = _("%(name)s now has watch %(serial)s.") % {"name": worker, "serial": device}
        return after_change(request, change, worker.get_absolute_url(), said)
    log_view(request, worker=worker)
    context = {
        "title": _("Swap the watch"),
        "worker": worker,
        "held": Assignment.objects.of_watches().filter(worker=worker).at(now).first(),
        "page": page_of(request, searched(request, spares, "serial")),
    }
    return render(request, "setup/swap.html", context)


def _worker_on(request: PageRequest, staff_number: str, day: str) -> tuple[Worker, date]:
    """The worker and the day that the address names, if the user may plan that day."""
    worker = find_member(request.user, staff_number)
    try:
        when = date.fromisoformat(day)
        plausible_day(when)
    except (ValueError, ValidationError):
        raise Http404 from None
    if not may_plan(request.user, worker, when, when):
        raise Http404
    return worker, when
