"""The pages on which admins and managers make logins, give them roles and block them."""

from typing import Any

from django import forms
from django.contrib.auth.forms import UsernameField
from django.contrib.auth.models import User
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from dashboard.access import PageRequest, managers
from dashboard.accounts.roles import PLACES, ROLE_FIELDS, RoleFields
from dashboard.accounts.second_factor import has_second_factor, remove_second_factors
from dashboard.accounts.single_sign_on import unlink
from dashboard.audit import log_view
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
    roles_of,
    set_roles,
    staff_logins,
)
from fleet.logins import end_credentials, is_linked, log_login_change, new_login, username_reserved


def refuse_taken(username: str, user_id: int | None = None) -> str:
    if username_reserved(username, user_id):
        raise forms.ValidationError(_("Another login or a worker has that name."))
    return username


class LoginForm(RoleFields, forms.ModelForm[User]):
    """Offers only the changes that the editor may make."""

    remove_second_factors = forms.BooleanField(
        label=_("Remove its second factors"), help_text=_("For a lost phone or key."), required=False
    )
    unlink = forms.BooleanField(
        label=_("Unlink from single sign-on"),
        help_text=_("While it is linked, its roles follow the provider's groups."),
        required=False,
    )

    class Meta:
        model = User
        fields = ["username", "email", *ROLE_FIELDS, "is_active"]
        field_classes = {"username": UsernameField}
        labels = {"is_active": _("May log in")}
        help_texts = {"username": "", "is_active": ""}

    def __init__(self, editor: User, login: User, data: Any) -> None:
        places = {name: list(getattr(login, name).all()) for name in PLACES if login.pk}
        super().__init__(data, instance=login, initial={"admin": is_admin(login), **places})
        fields: dict[str, Any] = self.fields
        fields["crews"].queryset = managed_crews(editor).select_related("site")
        fields["inspected_sites"].queryset = managed_sites(editor)
        fields["username"].disabled = hasattr(login, "worker")
        if login == editor:  # nobody can lock themselves out
            fields["admin"].disabled = True
            fields["is_active"].disabled = True
        administers = may(editor, Permission.ADMINISTER)
        linked = is_linked(login)
        offered = {
            "crews": not linked,
            "inspected_sites": not linked,
            "managed_sites": administers and not linked,
            "admin": administers and not linked,
            "unlink": administers and linked and login != editor,
            "remove_second_factors": login.pk and login != editor and has_second_factor(login),
        }
        self.fields = {name: field for name, field in fields.items() if offered.get(name, True)}

    def clean_username(self) -> Any:
        username = self.cleaned_data["username"]
        return refuse_taken(username, self.instance.pk) if "username" in self.changed_data else username

    def clean(self) -> None:
        super().clean()
        # A login without a role belongs to no site, so its manager would lose sight of it.
        has_role = hasattr(self.instance, "worker") or any(self.cleaned_data.get(name) for name in PLACES)
        is_former_supervisor = self.instance.pk and not roles_of(self.instance)
        if "crews" in self.fields and "admin" not in self.fields and not has_role and not is_former_supervisor:
            raise forms.ValidationError(_("Tick a crew or a site. To stop the login, untick “May log in”."))

    def carry_out(self) -> None:
        login = self.save()
        set_roles(login, **{name: self.cleaned_data[name] for name in ROLE_FIELDS if name in self.fields})
        if self.cleaned_data.get("remove_second_factors"):
            remove_second_factors(login)
            end_credentials(login)  # the lost phone may be logged in
        if self.cleaned_data.get("unlink"):
            unlink(login)
            end_credentials(login)


@managers
def login_list(request: PageRequest) -> HttpResponse:
    logins = staff_logins().filter(pk__in=managed_logins(request.user)).prefetch_related(*PLACES, "socialaccount_set")
    page = page_of(request, searched(request, logins, "username", "email"))
    return render(request, "setup/logins.html", {"title": _("Logins"), "page": page})


@managers
def edit(request: PageRequest, pk: int | None = None) -> HttpResponse:
    login = new_login("") if pk is None else get_object_or_404(managed_logins(request.user), pk=pk)
    form = LoginForm(request.user, login, request.POST or None)
    if not form.is_valid():
        if hasattr(login, "worker"):
            log_view(request, worker=login.worker)
        return form_page(request, _("Edit the login") if pk else _("New login"), form)
    with transaction.atomic():
        form.carry_out()
        changed = ", ".join(form.changed_data) or "nothing"
        log_login_change(request.user, login, f"Set {changed}. Roles: {describe_roles(login)}")
        return redirect("setup-logins") if pk else show_new_code(request, login, reverse("setup-logins"))


@managers
@require_POST
def issue_code(request: PageRequest, pk: int) -> HttpResponse:
    return show_new_code(request, get_object_or_404(managed_logins(request.user), pk=pk), reverse("setup-logins"))
