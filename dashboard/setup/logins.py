"""The pages on which admins and managers make logins, give them roles and block them."""

from typing import Any

from django import forms
from django.contrib.auth.forms import UsernameField
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from core.search import same_text
from dashboard.access import PageRequest, managers
from dashboard.audit import log_view
from dashboard.forms import LongCheckboxes
from dashboard.lists import page_of, searched
from dashboard.setup.pages import form_page
from dashboard.setup.sheet import show_new_code
from fleet.access import (
    Permission,
    describe_roles,
    is_admin,
    managed_crews,
    managed_logins,
    managed_sites,
    may,
    set_admin,
)
from fleet.access import staff_logins as staff_logins
from fleet.logins import new_login, username_taken
from fleet.models import AuditEntry, Crew, Site, Worker


def refuse_taken(username: str, user_id: int | None = None) -> str:
    """The username, unless another login has it or a worker's login will need it."""
    reserved = Worker.objects.filter(same_text("staff_number", username), user=None)
    if username_taken(username, user_id) or reserved.exists():
        raise forms.ValidationError(_("Another login or a worker has that name."))
    return username


class CrewsField(forms.ModelMultipleChoiceField[Crew]):
    def label_from_instance(self, obj: Crew) -> str:
        return f"{obj.name} ({obj.site.name})"


class LoginForm(forms.ModelForm[User]):
    """Offers only the roles that the editor may give."""

    PLACES = ["crews", "managed_sites", "inspected_sites"]  # fields, and the login's relations of the same names

    crews = CrewsField(Crew.objects.none(), label=_("Supervises"), required=False, widget=LongCheckboxes)
    managed_sites = forms.ModelMultipleChoiceField(
        Site.objects.all(),
        label=_("Manages"),
        help_text=_("Runs the people, rosters, beats and reports of these sites."),
        required=False,
        widget=LongCheckboxes,
    )
    inspected_sites = forms.ModelMultipleChoiceField(
        Site.objects.none(),
        label=_("Inspects"),
        help_text=_("Sees the streets and service reports of these sites, and no worker."),
        required=False,
        widget=LongCheckboxes,
    )
    admin = forms.BooleanField(label=_("Admin"), help_text=_("Sees and changes everything."), required=False)

    class Meta:
        model = User
        fields = ["username", "email", "crews", "managed_sites", "inspected_sites", "admin", "is_active"]
        field_classes = {"username": UsernameField}
        labels = {"is_active": _("May log in")}
        help_texts = {"username": "", "is_active": ""}

    def __init__(self, editor: User, login: User, data: Any) -> None:
        initial = {name: list(getattr(login, name).all()) for name in self.PLACES if login.pk}
        super().__init__(data, instance=login, initial={"admin": is_admin(login), **initial})
        fields: dict[str, Any] = self.fields
        fields["crews"].queryset = managed_crews(editor).select_related("site")
        fields["inspected_sites"].queryset = managed_sites(editor)
        fields["username"].disabled = hasattr(login, "worker")
        if login == editor:  # nobody can lock themselves out, so one admin always remains
            fields["admin"].disabled = True
            fields["is_active"].disabled = True
        if not may(editor, Permission.ADMINISTER):
            del fields["admin"]
            del fields["managed_sites"]

    def clean_username(self) -> Any:
        username = self.cleaned_data["username"]
        return refuse_taken(username, self.instance.pk) if "username" in self.changed_data else username

    def clean(self) -> None:
        super().clean()
        # A login without a role belongs to no site, so its manager would lose sight of it.
        has_role = hasattr(self.instance, "worker") or any(self.cleaned_data.get(name) for name in self.PLACES)
        if "admin" not in self.fields and not has_role:
            raise forms.ValidationError(_("Tick a crew or a site. To stop the login, untick “May log in”."))

    def save_with_roles(self) -> User:
        if "admin" in self.fields:
            set_admin(self.instance, self.cleaned_data["admin"])
        login = self.save()
        for name in self.PLACES:
            if name in self.fields:
                getattr(login, name).set(self.cleaned_data[name])
        return login


@managers
def login_list(request: PageRequest) -> HttpResponse:
    logins: QuerySet[User] = staff_logins().filter(pk__in=managed_logins(request.user))
    page = page_of(request, searched(request, logins.prefetch_related(*LoginForm.PLACES), "username", "email"))
    return render(request, "setup/logins.html", {"title": _("Logins"), "page": page})


@managers
def edit(request: PageRequest, pk: int | None = None) -> HttpResponse:
    login = new_login("") if pk is None else get_object_or_404(managed_logins(request.user), pk=pk)
    worker = getattr(login, "worker", None)
    form = LoginForm(request.user, login, request.POST or None)
    if not form.is_valid():
        if worker:
            log_view(request, worker=worker)
        return form_page(request, _("Edit the login") if pk else _("New login"), form)
    with transaction.atomic():
        form.save_with_roles()
        detail = f"Login {login.pk}: {', '.join(form.changed_data) or 'no change'}. Roles: {describe_roles(login)}"
        AuditEntry.record(request.user, AuditEntry.Action.LOGIN, detail, worker=worker)
        return redirect("setup-logins") if pk else show_new_code(request, login, reverse("setup-logins"))


@managers
@require_POST
def issue_code(request: PageRequest, pk: int) -> HttpResponse:
    return show_new_code(request, get_object_or_404(managed_logins(request.user), pk=pk), reverse("setup-logins"))
