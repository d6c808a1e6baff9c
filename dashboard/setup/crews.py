"""Crews and their supervisors."""

from collections import defaultdict
from typing import Any

from django import forms
from django.contrib.auth.forms import UsernameField
from django.contrib.auth.models import User
from django.db.models import Exists, OuterRef, Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils import timezone
from django.utils.html import escape
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from dashboard.access import PageRequest, managers, supervisors
from dashboard.audit import log_view
from dashboard.forms import LongCheckboxes, RowsField
from dashboard.lists import page_of, searched
from dashboard.setup.fields import DayField
from dashboard.setup.hours import week_form
from dashboard.setup.logins import refuse_taken
from dashboard.setup.pages import change_page
from fleet import changes
from fleet.access import managed_crews, managed_logins, managed_sites, staff_logins, supervised_crews
from fleet.models import Cover, Crew, Roster, Site
from fleet.plans import crew_working_day, in_force, today_at_all


class CrewForm(forms.Form):
    name = forms.CharField(label=_("Name"), max_length=100)
    supervisors = RowsField(User.objects.none(), label=_("Supervisors"), required=False, widget=LongCheckboxes)
    new_supervisor = UsernameField(
        label=_("New supervisor"),
        help_text=_("A username, if the supervisor has no login yet."),
        required=False,
        max_length=150,
        validators=[User.username_validator],
    )

    def __init__(self, request: PageRequest, initial: dict[str, Any]) -> None:
        super().__init__(request.POST or None, initial=initial)
        present = staff_logins().filter(pk__in=initial.get("supervisors", []))
        field: Any = self.fields["supervisors"]
        field.queryset = (staff_logins().filter(pk__in=managed_logins(request.user)) | present).filter(
            socialaccount=None
        )
        # Their next login would undo a change made here.
        self.from_provider = list(present.exclude(socialaccount=None))
        if self.from_provider:
            names = ", ".join(user.username for user in self.from_provider)
            field.help_text = escape(_("Through single sign-on, also: %(names)s") % {"names": names})

    def clean_new_supervisor(self) -> str:
        username: str = self.cleaned_data["new_supervisor"]
        return refuse_taken(username) if username else ""

    def plan_supervisors(self, change: changes.Change, crew: Crew) -> None:
        logins = [*self.cleaned_data["supervisors"], *self.from_provider]
        if username := self.cleaned_data["new_supervisor"]:
            logins.append(changes.add_login(change, username))
            changes.give_code(change, logins[-1])
        changes.set_supervisors(change, crew, logins)


class NewCrewForm(CrewForm):
    site = forms.ModelChoiceField(Site.objects.none(), label=_("Site"))
    first_day = DayField(label=_("Hours apply from"))
    unrostered = forms.BooleanField(
        label=_("No fixed hours"), required=False, help_text=_("Then all the time that a watch is worn will show.")
    )
    field_order = ["site"]

    def __init__(self, request: PageRequest, initial: dict[str, Any]) -> None:
        super().__init__(request, initial)
        field: Any = self.fields["site"]
        field.queryset = managed_sites(request.user)


@supervisors
def crew_list(request: PageRequest) -> HttpResponse:
    crews = supervised_crews(request.user).select_related("site").prefetch_related("supervisors")
    page = page_of(request, searched(request, crews.order_by("sort_key", "pk"), "name", "site__name"))
    todays = {crew.pk: crew.site.today() for crew in page}
    rosters = defaultdict(list)
    if todays:
        current = Roster.objects.filter(crew__in=todays).during(min(todays.values()), max(todays.values()))
        for roster in current.prefetch_related("hours"):
            rosters[roster.crew_id].append(roster)
    rows = [(crew, in_force(rosters[crew.pk], crew.pk, todays[crew.pk])) for crew in page]
    return render(request, "setup/crews.html", {"title": _("Crews"), "page": page, "rows": rows})


@supervisors
def crew(request: PageRequest, pk: int) -> HttpResponse:
    crew = get_object_or_404(supervised_crews(request.user).select_related("site"), pk=pk)
    today = crew_working_day(crew, timezone.now())
    lent_out = crew.lendings.filter(worker=OuterRef("worker"), first_day=OuterRef("date"))
    covers = Cover.objects.filter(Q(crew=crew) | Exists(lent_out), date__gte=today)
    covers = covers.select_related("worker", "crew", "instead_of").order_by("date", "worker__sort_key")
    context = {
        "title": crew.name,
        "crew": crew,
        "page": page_of(request, crew.rosters.order_by("-first_day", "-pk").prefetch_related("hours")),
        "current": in_force(crew.rosters.on(today).prefetch_related("hours"), crew.pk, today),
        "members": crew.memberships.on(today).count(),
        "covers": covers,
    }
    if covers:
        log_view(request, crews=[crew.pk])
    return render(request, "setup/crew.html", context)


@managers
def add(request: PageRequest) -> HttpResponse:
    sites = managed_sites(request.user)
    site = sites.first()
    if site is None:
        return redirect("setup-site-new")
    form = NewCrewForm(request, initial={"site": site.pk, "first_day": today_at_all(sites)})
    hours = week_form(request, [], needed="unrostered" not in request.POST)

    def plan(change: changes.Change) -> None:
        crew = changes.add_crew(change, form.cleaned_data["site"], form.cleaned_data["name"])
        form.plan_supervisors(change, crew)
        if hours.needed:
            changes.set_roster(change, crew, form.cleaned_data["first_day"], None, hours.week)

    return change_page(request, _("New crew"), form, plan, reverse("setup"), hours=hours)


@managers
def edit(request: PageRequest, pk: int) -> HttpResponse:
    crew = get_object_or_404(managed_crews(request.user), pk=pk)
    form = CrewForm(request, initial={"name": crew.name, "supervisors": [user.pk for user in crew.supervisors.all()]})

    def plan(change: changes.Change) -> None:
        changes.rename_crew(change, crew, form.cleaned_data["name"])
        form.plan_supervisors(change, crew)

    back = reverse("setup-crew", args=[pk])
    return change_page(request, _("Edit the crew"), form, plan, back, delete=reverse("setup-crew-delete", args=[pk]))


@managers
@require_POST
def delete(request: PageRequest, pk: int) -> HttpResponse:
    crew = get_object_or_404(managed_crews(request.user), pk=pk)
    with changes.making(request.user) as change:
        changes.delete_crew(change, crew)
    return redirect("setup")
