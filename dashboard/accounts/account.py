"""A user's own password, email address and API token."""

from typing import Any

from allauth.account.adapter import get_adapter
from django import forms
from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.forms import SetPasswordForm
from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from core import prepared
from core.errors import Refusal
from dashboard.access import PageRequest, everyone
from dashboard.accounts.second_factor import has_second_factor
from dashboard.accounts.single_sign_on import provider_name
from dashboard.channels.this_browser import keeping_notifications
from fleet.access import staff_logins
from fleet.logins import is_linked, log_login_change
from fleet.models import ApiToken


class PresentPassword(forms.CharField):
    """Wrong guesses count, so that an open session cannot be used to find its password."""

    def __init__(self, user: User) -> None:
        widget = forms.PasswordInput({"autocomplete": "current-password"})
        super().__init__(label=_("Your password"), strip=False, widget=widget)
        self.user = user

    def validate(self, value: str) -> None:
        super().validate(value)
        if not get_adapter().reauthenticate(self.user, value):
            raise forms.ValidationError(_("That is not your password."))


class NewPasswordForm(SetPasswordForm):  # type: ignore[type-arg]
    def __init__(self, user: User, data: Any) -> None:
        super().__init__(user, data)
        self.fields = {"old_password": PresentPassword(user), **self.fields}


class EmailForm(forms.Form):
    email = forms.EmailField(label=_("Email address"), required=False, max_length=254)

    def __init__(self, user: User, data: Any) -> None:
        super().__init__(data, initial={"email": user.email})
        self.fields["password"] = PresentPassword(user)  # whoever sets the address can reset the password


@everyone
def account(request: PageRequest, key: str = "") -> HttpResponse:
    user = request.user
    context = {
        "title": _("Your account"),
        "token": ApiToken.objects.filter(user=user).first(),
        "key": key,
        "has_second_factor": has_second_factor(user),
        "linked": is_linked(user),
        "provider": provider_name(),
        "is_staff": bool(_as_staff(user.pk)),
    }
    return TemplateResponse(request, "accounts/account.html", context)


@prepared.select
def _as_staff(user_id: int) -> QuerySet[User]:
    """The login, unless it is just a worker's."""
    return staff_logins().filter(pk=user_id)


@everyone
def change_password(request: PageRequest) -> HttpResponse:
    form = NewPasswordForm(request.user, request.POST or None)
    if not form.is_valid():
        intro = _("Your other sessions with their notifications, your API token and any login code will end.")
        context = {"form": form, "title": _("Change your password"), "intro": intro}
        return TemplateResponse(request, "form.html", context)
    with keeping_notifications(request):
        update_session_auth_hash(request, form.save())
    log_login_change(request.user, request.user, "Changed the password")
    messages.success(request, _("Your password is changed."))
    return redirect("account")


@everyone
def change_email(request: PageRequest) -> HttpResponse:
    form = EmailForm(request.user, request.POST or None)
    if not form.is_valid():
        return TemplateResponse(request, "form.html", {"form": form, "title": _("Change your email address")})
    request.user.email = form.cleaned_data["email"]
    request.user.save(update_fields=["email"])
    log_login_change(request.user, request.user, "Changed the email address")
    messages.success(request, _("Your email address is changed."))
    return redirect("account")


@everyone
@require_POST
def issue_token(request: PageRequest) -> HttpResponse:
    if is_linked(request.user):  # it would outlast the person's removal from the provider
        raise Refusal(_("Programs need a service token, which an admin can issue."))
    log_login_change(request.user, request.user, "Issued an API token")
    return account(request, ApiToken.issue(request.user))


@everyone
@require_POST
def revoke_token(request: PageRequest) -> HttpResponse:
    if ApiToken.objects.filter(user=request.user).delete()[0]:
        log_login_change(request.user, request.user, "Revoked the API token")
    messages.success(request, _("The token no longer works."))
    return redirect("account")
