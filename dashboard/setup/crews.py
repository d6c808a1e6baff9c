from collections import defaultdict
from typing import Any

from django import forms
from django.contrib.auth.forms import UsernameField
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import ProtectedError
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from core.errors import Refusal
from dashboard.access import PageRequest, admins, supervisors
from dashboard.forms import DateInput, LongCheckboxes
from dashboard.lists import page_of, searched
from dashboard.setup.hours import week_form
from dashboard.setup.logins import refuse_taken, staff_logins
from dashboard.setup.pages import form_page
from dashboard.setup.sheet import show_new_code
from fleet.access import supervised_crews
from fleet.logins import new_login
from fleet.models import Crew, Membership, Roster, Site
from fleet.models.periods import plausible_day
from fleet.plans import in_force
from fleet.rostering import save_roster


class CrewForm(forms.ModelForm[Crew]):
    new_supervisor = UsernameField(
        label=_("New supervisor"),
        help_text=_("A username, if the supervisor has no login yet."),
        required=False,
        max_length=150,
        validators=[User.username_validator],
    )

    class Meta:
        model = Crew
        fields = ["site", "name", "supervisors"]
        widgets = {"supervisors": LongCheckboxes}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["site"].disabled = bool(self.instance.pk)
        choice: Any = self.fields["supervisors"]
        choice.queryset = staff_logins()

    def clean_new_supervisor(self) -> str:
        return self.cleaned_data["new_supervisor"] and refuse_taken(self.cleaned_data["new_supervisor"])


class NewCrewForm(CrewForm):
    first_day = forms.DateField(label=_("Hours apply from"), widget=DateInput(), validators=[plausible_day])
    unrostered = forms.BooleanField(
        label=_("No fixed hours"), required=False, help_text=_("Then all the time that a watch is worn will show.")
    )


@supervisors
def crew_list(request: PageRequest) -> HttpResponse:
    crews = supervised_crews(request.user).select_related("site").prefetch_related("supervisors").order_by("name", "pk")
    page = page_of(request, searched(request, crews, "name", "site__name"))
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
    today = crew.site.today()
    context = {
        "title": crew.name,
        "crew": crew,
        "page": page_of(request, crew.rosters.order_by("-first_day", "-pk").prefetch_related("hours")),
        "current": in_force(crew.rosters.on(today), crew.pk, today),
        "members": Membership.objects.filter(crew=crew).on(today).count(),
    }
    return render(request, "setup/crew.html", context)


@admins
def edit(request: PageRequest, pk: int | None = None) -> HttpResponse:
    if not (site := Site.objects.first()):
        return redirect("setup-site-new")
    form: CrewForm
    if pk is None:
        form = NewCrewForm(request.POST or None, initial={"site": site, "first_day": site.today()})
        hours = week_form(request, [], needed="unrostered" not in request.POST)
    else:
        form, hours = CrewForm(request.POST or None, instance=get_object_or_404(Crew, pk=pk)), None
    if not form.is_valid() or (hours and not hours.is_valid()):
        title, delete = (_("New crew"), "") if hours else (_("Edit the crew"), "../delete/")
        return form_page(request, title, form, hours=hours, delete=delete)
    with transaction.atomic():
        crew = form.save()
        if hours and hours.needed:
            save_roster(Roster(crew=crew, first_day=form.cleaned_data["first_day"]), hours.week)
        back = reverse("setup") if hours else reverse("setup-crew", args=[crew.pk])
        if username := form.cleaned_data["new_supervisor"]:
            user = new_login(username)
            user.save()
            crew.supervisors.add(user)
            return show_new_code(request, user, back)
    return redirect(back)


@admins
@require_POST
def delete(request: PageRequest, pk: int) -> HttpResponse:
    try:
        get_object_or_404(Crew, pk=pk).delete()
    except ProtectedError:
        raise Refusal(_("A crew that has had workers cannot be deleted, because their records name it.")) from None
    return redirect("setup")
