"""A crew's hours, and a worker's exceptions to them."""

from datetime import date
from typing import Any

from django import forms
from django.contrib.auth.models import User
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from core.clock import DAY
from core.errors import Refusal
from dashboard.access import PageRequest, find_member, supervisors
from dashboard.forms import DateInput
from dashboard.setup.hours import week_form
from dashboard.setup.pages import form_page
from fleet.access import manages, may_plan, supervised_crews
from fleet.models import AuditEntry, Crew, Roster
from fleet.plans import in_force, plan_days
from fleet.rostering import save_roster

KINDS = [("hours", _("Working hours")), ("off", _("Days off")), ("absent", _("Absent"))]
NOT_YOURS = _("On some of those days the worker is not in your crews.")


class RosterForm(forms.ModelForm[Roster]):
    kind = forms.ChoiceField(label=_("Kind"), choices=KINDS)

    class Meta:
        model = Roster
        fields = ["kind", "first_day", "last_day"]
        widgets = {"first_day": DateInput(), "last_day": DateInput()}
        help_texts = {"last_day": _("Left empty, hours go on until further notice, and time off lasts one day.")}

    def clean(self) -> dict[str, Any]:
        data = self.cleaned_data
        self.instance.absent = data.get("kind") == "absent"
        if data.get("kind") != "hours" and "last_day" in data:
            data["last_day"] = data["last_day"] or data.get("first_day")
        return data


def log_change(user: User, roster: Roster, what: str) -> None:
    detail = f"{what}: {roster.first_day} – {roster.last_day or ''}"
    crews = [roster.crew_id] if roster.crew_id else []
    AuditEntry.record(user, AuditEntry.Action.CORRECT, detail, worker=roster.worker, crews=crews)


@supervisors
def for_crew(request: PageRequest, pk: int) -> HttpResponse:
    crew = get_object_or_404(supervised_crews(request.user), pk=pk)
    today = crew.site.today()
    return _edit(request, Roster(crew=crew, first_day=today), in_force(crew.rosters.on(today), crew.pk, today))


@supervisors
def for_worker(request: PageRequest, staff_number: str) -> HttpResponse:
    worker = find_member(request.user, staff_number)
    today = worker.site.today()
    current = plan_days(worker, today, today, absences=False)[0].roster
    theirs = may_plan(request.user, worker, today, today)
    return _edit(request, Roster(worker=worker, first_day=today), current if theirs else None)


@supervisors
def correct(request: PageRequest, pk: int) -> HttpResponse:
    roster = _find(request.user, pk)
    return _edit(request, roster, roster)


@supervisors
@require_POST
@transaction.atomic
def delete(request: PageRequest, pk: int) -> HttpResponse:
    roster = _find(request.user, pk)
    if roster.worker and not may_plan(request.user, roster.worker, roster.first_day, roster.last_day):
        raise Refusal(NOT_YOURS)
    log_change(request.user, roster, "Roster deleted")
    roster.delete()
    return _to_owner(roster)


def _edit(request: PageRequest, roster: Roster, model: Roster | None) -> HttpResponse:
    before, current = (roster.first_day, roster.last_day), list(model.hours.all()) if model else []
    kind = "absent" if roster.absent else "off" if roster.pk and not current else "hours"
    form = RosterForm(request.POST or None, instance=roster, initial={"kind": kind})
    if roster.crew:
        form.fields["kind"] = forms.ChoiceField(label=_("Kind"), choices=KINDS[:2])
    hours = week_form(request, current, needed=request.POST.get("kind") == "hours")
    if form.is_valid() and (not hours.needed or hours.is_valid()):
        spans = [(roster.first_day, roster.last_day), *([before] if roster.pk else [])]
        if roster.pk and roster.last_day and form.changed_data == ["last_day"] and not hours.has_changed():
            # Ending an exception that began in a former crew touches only the days after its new end.
            ends = sorted([roster.last_day, before[1] or date.max])
            spans = [(ends[0] + DAY, ends[1])]
        if not roster.worker or all(may_plan(request.user, roster.worker, *span) for span in spans):
            with transaction.atomic():
                save_roster(roster, hours.week if hours.needed else [])
                log_change(request.user, roster, "Roster set")
            return _to_owner(roster)
        form.add_error(None, NOT_YOURS)
    name = {"name": roster.worker or roster.crew}
    if roster.pk:
        title, intro = _("Correct a roster of %(name)s"), _("Shifts on all its days are worked out again.")
    else:
        title, intro = _("New roster for %(name)s"), _("Days before the first day stay as they are.")
    return form_page(request, title % name, form, intro=intro, hours=hours, delete="delete/" if roster.pk else "")


def _find(user: User, pk: int) -> Roster:
    roster = get_object_or_404(Roster, pk=pk)
    crews = supervised_crews(user)
    if roster.worker and not manages(user, roster.worker):
        stays = roster.worker.memberships.during(roster.first_day, roster.last_day)
        get_object_or_404(Crew.objects.filter(pk__in=crews, memberships__in=stays)[:1])
    elif roster.crew_id:
        get_object_or_404(crews, pk=roster.crew_id)
    return roster


def _to_owner(roster: Roster) -> HttpResponse:
    if roster.worker:
        return redirect("setup-worker", roster.worker.staff_number)
    return redirect("setup-crew", roster.crew_id)
