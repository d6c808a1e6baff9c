from typing import Any

from django import forms
from django.contrib.auth.forms import UsernameField
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q, QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from dashboard.access import PageRequest, admins
from dashboard.forms import LongCheckboxes
from dashboard.lists import page_of, searched
from dashboard.setup.pages import form_page
from dashboard.setup.sheet import show_new_code
from fleet.access import admin_logins, is_admin, set_admin
from fleet.logins import new_login, username_taken
from fleet.models import Crew, Worker


def staff_logins() -> QuerySet[User]:
    supervising = Crew.supervisors.through.objects.values("user")
    return User.objects.filter(Q(worker=None) | Q(pk__in=admin_logins()) | Q(pk__in=supervising)).order_by("username")


def refuse_taken(username: str, user_id: int | None = None) -> str:
    if username_taken(username, user_id) or Worker.objects.filter(staff_number__iexact=username, user=None).exists():
        raise forms.ValidationError(_("Another login or a worker has that name."))
    return username


class CrewsField(forms.ModelMultipleChoiceField[Crew]):
    def label_from_instance(self, obj: Crew) -> str:
        return f"{obj.name} ({obj.site.name})"


class LoginForm(forms.ModelForm[User]):
    crews = CrewsField(
        Crew.objects.select_related("site"), label=_("Supervises"), required=False, widget=LongCheckboxes
    )
    admin = forms.BooleanField(label=_("Admin"), help_text=_("Sees and changes everything."), required=False)

    class Meta:
        model = User
        fields = ["username", "email", "crews", "admin", "is_active"]
        field_classes = {"username": UsernameField}
        labels = {"is_active": _("May log in")}
        help_texts = {"username": "", "is_active": ""}

    def clean_username(self) -> Any:
        username = self.cleaned_data["username"]
        return refuse_taken(username, self.instance.pk) if "username" in self.changed_data else username


@admins
def login_list(request: PageRequest) -> HttpResponse:
    page = page_of(request, searched(request, staff_logins().prefetch_related("crews"), "username", "email"))
    return render(request, "setup/logins.html", {"title": _("Logins"), "page": page})


@admins
def edit(request: PageRequest, pk: int | None = None) -> HttpResponse:
    user = new_login("") if pk is None else get_object_or_404(User, pk=pk)
    form = LoginForm(
        request.POST or None, instance=user, initial={"crews": user.crews.all() if pk else [], "admin": is_admin(user)}
    )
    # Nobody can lock themselves out, so one admin always remains.
    form.fields["admin"].disabled = form.fields["is_active"].disabled = user == request.user
    form.fields["username"].disabled = hasattr(user, "worker")
    if not form.is_valid():
        return form_page(request, _("Edit the login") if pk else _("New login"), form)
    with transaction.atomic():
        set_admin(user, form.cleaned_data["admin"])
        form.save().crews.set(form.cleaned_data["crews"])
        return redirect("setup-logins") if pk else show_new_code(request, user, reverse("setup-logins"))


@admins
@require_POST
def issue_code(request: PageRequest, pk: int) -> HttpResponse:
    return show_new_code(request, get_object_or_404(User, pk=pk), reverse("setup-logins"))
