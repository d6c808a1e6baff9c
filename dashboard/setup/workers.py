from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth.forms import UsernameField
from django.db import transaction
from django.db.models import OuterRef, Q, Subquery
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from core.clock import DAY
from dashboard.access import PageRequest, admins, find_member, find_worker, supervisors
from dashboard.forms import DateInput, LongSelect
from dashboard.lists import page_of, searched
from dashboard.setup.logins import CrewsField
from dashboard.setup.pages import form_page
from dashboard.setup.sheet import show_new_code
from fleet import moves
from fleet.access import managed_workers, manages, may_plan, supervised_crews, supervised_records
from fleet.logins import login_of, taken_message, username_taken
from fleet.models import Crew, Membership, Worker
from fleet.models.periods import plausible_day
from fleet.plans import plan_days


class CrewField(forms.ModelChoiceField[Crew]):
    widget = LongSelect
    label_from_instance: Any = CrewsField.label_from_instance


class MoveForm(forms.Form):
    crew = CrewField(
        Crew.objects.select_related("site"), label=_("Crew"), required=False, empty_label=_("None (has left)")
    )
    first_day = forms.DateField(label=_("From"), widget=DateInput(), validators=[plausible_day])


class WorkerForm(forms.ModelForm[Worker]):
    class Meta:
        model = Worker
        fields = ["staff_number", "name"]
        field_classes = {"staff_number": UsernameField}

    def clean_staff_number(self) -> Any:
        number, worker = self.cleaned_data["staff_number"], self.instance
        if Worker.objects.filter(staff_number__iexact=number).exclude(pk=worker.pk).exists():
            raise forms.ValidationError(_("Another worker has that staff number."))
        if worker.user and number != worker.staff_number and username_taken(number, worker.user_id):
            raise forms.ValidationError(_("Another login has that name."))
        return number


class NewWorkerForm(WorkerForm):
    crew = CrewField(Crew.objects.select_related("site"), label=_("Crew"))
    first_day = forms.DateField(label=_("In the crew from"), widget=DateInput(), validators=[plausible_day])


@supervisors
def worker_list(request: PageRequest) -> HttpResponse:
    current, workers = Membership.objects.on(timezone.localdate()), Worker.objects.all()
    if crew_id := request.GET.get("crew", "")[:18]:
        crew = get_object_or_404(supervised_crews(request.user), pk=crew_id if crew_id.isdecimal() else 0)
        workers = workers.filter(pk__in=current.filter(crew=crew).values("worker"))
    else:
        members = current.filter(supervised_records(request.user)).values("worker")
        workers = workers.filter(Q(pk__in=managed_workers(request.user)) | Q(pk__in=members))
    crew_name = Subquery(current.filter(worker=OuterRef("pk")).values("crew__name")[:1])
    page = page_of(
        request, searched(request, workers.annotate(crew_name=crew_name).select_related("user"), "name", "staff_number")
    )
    return render(request, "setup/workers.html", {"title": _("Workers"), "page": page})


@supervisors
def worker(request: PageRequest, staff_number: str) -> HttpResponse:
    worker = find_member(request.user, staff_number)
    today, user = worker.site.today(), request.user
    crews = set(supervised_crews(user).values_list("pk", flat=True))
    stays = list(worker.memberships.filter(supervised_records(user)).select_related("crew").order_by("-first_day"))
    rosters = worker.rosters.order_by("-first_day", "-pk").prefetch_related("hours")
    managed = manages(user, worker)
    if not managed:  # only those of the present stay
        rosters = rosters.during(stays[0].first_day, stays[0].last_day)
    context = {
        "title": worker.name,
        "worker": worker,
        "stays": stays,
        "page": page_of(request, rosters),
        "plans": [p for p in plan_days(worker, today, today + 6 * DAY) if managed or p.crew_id in crews],
        "may_plan": may_plan(user, worker, today, today),
        "watch": may_plan(user, worker, today, today) and worker.assignments.at(timezone.now()).first(),
    }
    return render(request, "setup/worker.html", context)


@admins
def enrol(request: PageRequest) -> HttpResponse:
    if not Crew.objects.exists():
        return redirect("setup-crew-new")
    form = NewWorkerForm(
        request.POST or None, initial={"first_day": timezone.localdate(), "crew": request.GET.get("crew")}
    )
    if not form.is_valid():
        return form_page(request, _("New worker"), form)
    with transaction.atomic():
        form.instance.site = form.cleaned_data["crew"].site
        worker = form.save()
        moves.move(worker, form.cleaned_data["crew"], form.cleaned_data["first_day"])
        if not username_taken(worker.staff_number):
            return show_new_code(request, login_of(worker), reverse("setup-workers"))
    messages.warning(request, taken_message(worker.staff_number))
    return redirect("setup-worker", worker.staff_number)


@admins
def edit(request: PageRequest, staff_number: str) -> HttpResponse:
    worker = find_worker(request.user, staff_number)
    form = WorkerForm(request.POST or None, instance=worker)
    if not form.is_valid():
        return form_page(request, _("Edit the worker"), form)
    with transaction.atomic():
        form.save()
        if worker.user and worker.user.username == staff_number:
            worker.user.username = worker.staff_number
            worker.user.save(update_fields=["username"])
    return redirect("setup-worker", worker.staff_number)


@admins
def move(request: PageRequest, staff_number: str) -> HttpResponse:
    worker = find_worker(request.user, staff_number)
    crew_id = worker.memberships.order_by("first_day").values_list("crew", flat=True).last()
    form = MoveForm(request.POST or None, initial={"first_day": worker.site.today(), "crew": crew_id})
    if form.is_valid():
        moves.move(worker, form.cleaned_data["crew"], form.cleaned_data["first_day"])
        return redirect("setup-worker", staff_number)
    intro = _("Earlier days stay with the former crew. To correct a move, enter another for the same date.")
    return form_page(request, _("Move %(name)s") % {"name": worker.name}, form, intro=intro)


@admins
@require_POST
def issue_code(request: PageRequest, staff_number: str) -> HttpResponse:
    user = login_of(find_worker(request.user, staff_number))
    return show_new_code(request, user, reverse("setup-worker", args=[staff_number]))
