"""Enrolling workers, their details, and their moves."""

from datetime import date
from typing import Any

from django import forms
from django.contrib.auth.forms import UsernameField
from django.contrib.auth.models import User
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from core.clock import DAY
from core.errors import Refusal
from dashboard.access import PageRequest, find_managed, find_member, managers, supervisors
from dashboard.audit import log_list, log_view
from dashboard.lists import page_of, searched
from dashboard.setup.fields import CrewField, DayField
from dashboard.setup.pages import change_page
from dashboard.setup.sheet import show_new_code
from dashboard.setup.visible import current_members, of_workers, visible_memberships, visible_rosters
from fleet import changes
from fleet.access import (
    ids_of_supervised_crews,
    managed_crews,
    managed_logins,
    managed_workers,
    manages,
    may_plan,
    supervised_crews,
)
from fleet.logins import taken_message, username_taken
from fleet.models import Site, Worker
from fleet.models.crews import PHONE_NUMBER, STAFF_NUMBER
from fleet.plans import plan_days, starting_later, today_at_all, working_day

SHOWN_MEMBERSHIPS = 20


class PhoneForm(forms.Form):
    phone = forms.CharField(
        label=_("Phone"),
        required=False,
        max_length=30,
        widget=forms.TelInput,
        validators=[PHONE_NUMBER],
        help_text=_("Their supervisors can call it."),
    )


class WorkerForm(PhoneForm):
    staff_number = UsernameField(label=_("Staff number"), max_length=40, validators=[STAFF_NUMBER])
    name = forms.CharField(label=_("Name"), max_length=200)
    field_order = ["staff_number", "name", "phone"]


class NewWorkerForm(WorkerForm):
    crew = CrewField()
    first_day = DayField(label=_("In the crew from"))


class MoveForm(forms.Form):
    crew = CrewField(required=False, empty_label=_("None (has left)"))
    first_day = DayField(
        label=_("From"), help_text=_("A night shift that began the day before is finished in the former crew.")
    )


@supervisors
def worker_list(request: PageRequest) -> HttpResponse:
    user = request.user
    members = current_members(user)
    if crew_id := request.GET.get("crew", "")[:18]:  # longer numbers overflow the database's
        crew = get_object_or_404(supervised_crews(user), pk=crew_id if crew_id.isdecimal() else 0)
        listed = Worker.objects.filter(pk__in=members.filter(crew=crew).values("worker"))
        title = gettext("Workers of %(crew)s") % {"crew": crew.name}
    else:
        title = gettext("Workers")
        listed = managed_workers(user) | Worker.objects.filter(pk__in=members.values("worker"))
    page = page_of(request, searched(request, listed.select_related("user"), "name", "staff_number"))
    shown = [worker.pk for worker in page]
    crews = {row.worker_id: row.crew for row in of_workers(members, shown).select_related("crew")}
    yet_to_join = starting_later(set(shown) - crews.keys(), timezone.now())
    rows = [(worker, crews.get(worker.pk), worker.pk in yet_to_join) for worker in page]
    log_list(request, shown, {worker_id: crew.pk for worker_id, crew in crews.items()})
    return render(request, "setup/workers.html", {"title": title, "page": page, "rows": rows})


@supervisors
def worker(request: PageRequest, staff_number: str) -> HttpResponse:
    user = request.user
    worker = find_member(user, staff_number)
    now = timezone.now()
    today = working_day(worker, now)
    crew_ids = set(ids_of_supervised_crews(user))
    managed = manages(user, worker)

    memberships = visible_memberships(user).filter(worker=worker).select_related("crew", "lent_by")
    rosters = visible_rosters(user).filter(worker=worker).order_by("-first_day", "-pk").prefetch_related("hours")
    plans = plan_days(worker, today, today + 6 * DAY)
    if not managed:
        plans = [plan for plan in plans if plan.crew_id in crew_ids]
    is_theirs_today = managed or may_plan(user, worker, today, today)
    log_view(request, worker=worker)
    context = {
        "title": worker.name,
        "worker": worker,
        "managed": managed,
        "manages_login": managed and (not worker.user_id or managed_logins(user).filter(pk=worker.user_id).exists()),
        "crew_ids": crew_ids,
        "is_theirs_today": is_theirs_today,
        "memberships": memberships.order_by("-first_day")[:SHOWN_MEMBERSHIPS],
        "page": page_of(request, rosters),
        "plans": [] if all(plan.left for plan in plans) else plans,
        "held": worker.assignments.at(now).select_related("device") if is_theirs_today else [],
    }
    return render(request, "setup/worker.html", context)


@managers
def enrol(request: PageRequest) -> HttpResponse:
    if not managed_crews(request.user).exists():
        return redirect("setup-crew-new")
    crew_id = request.GET.get("crew")
    initial = {"first_day": _today_for_enrolling(request.user, crew_id), "crew": crew_id}
    form = _offering_crews(request.user, NewWorkerForm(request.POST or None, initial=initial))

    def plan(change: changes.Change) -> Worker:
        worker = changes.enrol(change, **form.cleaned_data)
        if worker.user:
            changes.give_code(change, worker.user, worker.name)
        return worker

    return change_page(
        request, _("New worker"), form, plan, lambda new: reverse("setup-workers") if new.user else _address_of(new)
    )


@managers
def edit(request: PageRequest, staff_number: str) -> HttpResponse:
    worker = find_managed(request.user, staff_number)
    form = WorkerForm(request.POST or None, initial={name: getattr(worker, name) for name in WorkerForm.base_fields})

    def plan(change: changes.Change) -> Worker:
        changes.edit_worker(change, worker, **form.cleaned_data)
        return change.current(worker)

    if request.method == "GET":
        log_view(request, worker=worker)
    return change_page(request, _("Edit the worker"), form, plan, _address_of)


@managers
def move(request: PageRequest, staff_number: str) -> HttpResponse:
    worker = find_managed(request.user, staff_number)
    latest = worker.memberships.order_by("first_day").last()
    initial = {"first_day": worker.site.today(), "crew": latest.own_crew.pk if latest else None}
    form = _offering_crews(request.user, MoveForm(request.POST or None, initial=initial))

    def plan(change: changes.Change) -> None:
        if crew := form.cleaned_data["crew"]:
            changes.move(change, worker, crew, form.cleaned_data["first_day"])
        else:
            changes.leave(change, worker, form.cleaned_data["first_day"])

    title = _("Move %(name)s") % {"name": worker.name}
    intro = _("Earlier days stay with the former crew. To correct a move, enter another for the same date.")
    if request.method == "GET":
        log_view(request, worker=worker)
    return change_page(request, title, form, plan, _address_of(worker), intro=intro)


@managers
@require_POST
def issue_code(request: PageRequest, staff_number: str) -> HttpResponse:
    worker = find_managed(request.user, staff_number)
    login = worker.user
    if login is None:
        if username_taken(worker.staff_number):
            raise Refusal(taken_message(worker.staff_number))
        with changes.making(request.user) as change:
            login = changes.add_login(change, worker.staff_number)
            change.update(change.current(worker), user=login)
    # The worker may also be an admin, whose login is not a manager's to open.
    return show_new_code(request, get_object_or_404(managed_logins(request.user), pk=login.pk), _address_of(worker))


def _today_for_enrolling(user: User, crew_id: str | None) -> date | None:
    """Today at the crew's site. Without a crew, None while the date differs between the crews on offer."""
    site_ids = {str(pk): site_id for pk, site_id in managed_crews(user).order_by().values_list("pk", "site")}
    on_offer = [site_ids[crew_id]] if crew_id in site_ids else set(site_ids.values())
    return today_at_all(Site.objects.filter(pk__in=on_offer))


def _offering_crews(user: User, form: forms.Form) -> forms.Form:
    field: Any = form.fields["crew"]
    field.offer(managed_crews(user))
    return form


def _address_of(worker: Worker) -> str:
    return reverse("setup-worker", args=[worker.staff_number])
