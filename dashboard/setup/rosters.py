"""A crew's hours, a worker's exceptions to them, and absences over several days."""

from datetime import date
from typing import Any

from django import forms
from django.contrib.auth.models import User
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from core.errors import Refusal
from dashboard.access import PageRequest, find_member, supervisors
from dashboard.audit import log_view
from dashboard.setup.fields import DayField
from dashboard.setup.hours import week_form
from dashboard.setup.pages import button_form, change_page
from dashboard.setup.visible import visible_rosters
from fleet import changes
from fleet.access import may_plan, supervised_crews
from fleet.changes.rosters import falls_within
from fleet.models import AbsenceReason, Crew, Hours, Roster, Worker
from fleet.plans import in_force, plan_days, working_day


class RosterForm(forms.Form):
    kind = forms.ChoiceField(label=_("Kind"), choices=[("hours", _("Working hours")), ("off", _("Days off"))])
    first_day = DayField(label=_("First day"))
    last_day = DayField(
        label=_("Last day"),
        required=False,
        help_text=_("Left empty, hours go on until further notice, and time off lasts one day."),
    )


class AbsenceForm(forms.Form):
    first_day = DayField(label=_("First day"))
    last_day = DayField(label=_("Last day"), required=False, help_text=_("Left empty, it lasts one day."))
    reason = forms.ChoiceField(label=_("Reason"), choices=AbsenceReason, required=False)


@supervisors
def for_crew(request: PageRequest, pk: int) -> HttpResponse:
    crew = get_object_or_404(supervised_crews(request.user), pk=pk)
    today = crew.site.today()
    with_hours = [roster for roster in crew.rosters.on(today) if roster.week]
    return _roster_page(request, crew, offered=in_force(with_hours, crew.pk, today))


@supervisors
def for_worker(request: PageRequest, staff_number: str) -> HttpResponse:
    worker = find_member(request.user, staff_number)
    today = worker.site.today()
    [plan] = plan_days(worker, today, today, absences=False)
    return _roster_page(request, worker, offered=plan.roster if may_plan(request.user, worker, today, today) else None)


@supervisors
def absence(request: PageRequest, staff_number: str) -> HttpResponse:
    return _absence_page(request, find_member(request.user, staff_number))


@supervisors
def correct(request: PageRequest, pk: int) -> HttpResponse:
    roster = get_object_or_404(visible_rosters(request.user), pk=pk)
    if roster.absent and roster.worker:
        return _absence_page(request, roster.worker, correcting=roster)
    return _roster_page(request, roster.owner, offered=roster, correcting=roster)


@supervisors
@require_POST
def delete(request: PageRequest, pk: int) -> HttpResponse:
    roster = get_object_or_404(visible_rosters(request.user), pk=pk)

    def plan(change: changes.Change) -> None:
        _refuse_others_days(request.user, roster.owner, roster.first_day, roster.last_day)
        changes.delete_roster(change, roster)

    title = _("Delete a roster of %(name)s") % {"name": roster.owner}
    return change_page(request, title, button_form(request), plan, _address_of(roster.owner), submit=_("Delete"))


def _roster_page(
    request: PageRequest, owner: Crew | Worker, offered: Roster | None, correcting: Roster | None = None
) -> HttpResponse:
    initial: dict[str, Any] = {"first_day": owner.site.today()}
    if correcting:
        kind = "hours" if correcting.week else "off"
        initial = {"kind": kind, "first_day": correcting.first_day, "last_day": correcting.last_day}
    form = RosterForm(request.POST or None, initial=initial)
    hours = week_form(request, offered.week if offered else [], needed=request.POST.get("kind") == "hours")

    def plan(change: changes.Change) -> None:
        first_day = form.cleaned_data["first_day"]
        last_day = form.cleaned_data["last_day"] or (None if hours.needed else first_day)
        week = _for_its_one_day(hours.week, first_day) if first_day == last_day else hours.week
        changes.set_roster(change, owner, first_day, last_day, week, correcting)
        only_ends = correcting is not None and form.changed_data == ["last_day"] and not hours.has_changed()
        _refuse_unless_theirs(request.user, change, owner, first_day, last_day, only_ends=only_ends)

    if correcting:
        title = _("Correct a roster of %(name)s")
        intro = _("Shifts on all its days are worked out again.")
    else:
        title = _("New roster for %(name)s")
        intro = _("Days before the first day stay as they are.")
    if isinstance(owner, Worker) and request.method == "GET":
        log_view(request, worker=owner)
    back = _address_of(owner)
    delete = _delete_address(correcting)
    return change_page(request, title % {"name": owner}, form, plan, back, intro=intro, hours=hours, delete=delete)


def _for_its_one_day(week: list[Hours], day: date) -> list[Hours]:
    """Hours typed for a single date are meant for it, though the weekdays were left as offered.

    If the rows are for different weekdays and none for this one, it is unclear which is meant, so they stay as typed.
    """
    if not falls_within(week, day, day) and len({hours.weekdays for hours in week}) == 1:
        for hours in week:
            hours.weekdays = str(day.isoweekday())
    return week


def _absence_page(request: PageRequest, worker: Worker, correcting: Roster | None = None) -> HttpResponse:
    today = working_day(worker, timezone.now())
    initial = (
        {name: getattr(correcting, name) for name in AbsenceForm.base_fields} if correcting else {"first_day": today}
    )
    form = AbsenceForm(request.POST or None, initial=initial)

    def plan(change: changes.Change) -> None:
        first_day = form.cleaned_data["first_day"]
        last_day = form.cleaned_data["last_day"] or first_day
        changes.mark_absent(change, worker, first_day, last_day, form.cleaned_data["reason"], correcting)
        only_ends = correcting is not None and form.changed_data == ["last_day"]
        _refuse_unless_theirs(request.user, change, worker, first_day, last_day, only_ends=only_ends)

    # Being absent from today is the everyday case, and the worker's page offers to undo it.
    from_today = correcting is None and form.is_valid() and form.cleaned_data["first_day"] >= today
    if request.method == "GET":
        log_view(request, worker=worker)
    title = _("Absence of %(name)s") % {"name": worker.name}
    back = _address_of(worker)
    return change_page(request, title, form, plan, back, ask=not from_today, delete=_delete_address(correcting))


def _refuse_unless_theirs(
    user: User, change: changes.Change, owner: Crew | Worker, first_day: date, last_day: date | None, *, only_ends: bool
) -> None:
    """An exception that began in a former crew can still be ended, which touches only the days after its new end."""
    if not only_ends:
        _refuse_others_days(user, owner, first_day, last_day)
    for effect in change.effects:
        if effect.first_day:
            _refuse_others_days(user, owner, effect.first_day, effect.last_day)


def _refuse_others_days(user: User, owner: Crew | Worker, first_day: date, last_day: date | None) -> None:
    if isinstance(owner, Worker) and not may_plan(user, owner, first_day, last_day):
        raise Refusal(_("On some of those days the worker is not in your crews."))


def _delete_address(roster: Roster | None) -> str:
    return reverse("setup-roster-delete", args=[roster.pk]) if roster else ""


def _address_of(owner: Crew | Worker) -> str:
    if isinstance(owner, Worker):
        return reverse("setup-worker", args=[owner.staff_number])
    return reverse("setup-crew", args=[owner.pk])
