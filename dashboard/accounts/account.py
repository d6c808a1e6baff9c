"""A user's own password, email address and API token."""

from django import forms
from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.forms import PasswordChangeForm
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.template.response import TemplateResponse
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from dashboard.access import PageRequest, everyone
from fleet.models import ApiToken


class EmailForm(forms.Form):
    email = forms.EmailField(label=_("Email address"), required=False, max_length=254)
    password = forms.CharField(label=_("Your password"), strip=False, widget=forms.PasswordInput)


@everyone
def account(request: PageRequest, key: str = "") -> HttpResponse:
    context = {"title": _("Your account"), "token": ApiToken.objects.filter(user=request.user).first(), "key": key}
    return TemplateResponse(request, "accounts/account.html", context)


@everyone
def change_password(request: PageRequest) -> HttpResponse:
    form = PasswordChangeForm(request.user, request.POST or None)
    if form.is_valid():
        update_session_auth_hash(request, form.save())
        messages.success(request, _("Your password is changed."))
        return redirect("account")
    return render(request, "form.html", {"form": form, "title": _("Change your password")})


@everyone
def change_email(request: PageRequest) -> HttpResponse:
    form = EmailForm(request.POST or None, initial={"email": request.user.email})
    if form.is_valid():
        # Whoever sets the address can reset the password.
        if request.user.check_password(form.cleaned_data["password"]):
            request.user.email = form.cleaned_data["email"]
            request.user.save(update_fields=["email"])
            messages.success(request, _("Your email address is changed."))
            return redirect("account")
        form.add_error("password", _("That is not your password."))
    return render(request, "form.html", {"form": form, "title": _("Change your email address")})


@everyone
@require_POST
def issue_token(request: PageRequest) -> HttpResponse:
    return account(request, ApiToken.issue(request.user))


@everyone
@require_POST
def revoke_token(request: PageRequest) -> HttpResponse:
    ApiToken.objects.filter(user=request.user).delete()
    messages.success(request, _("The token no longer works."))
    return redirect("account")
