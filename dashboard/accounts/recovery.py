"""Choosing a password without knowing one: by a login code, or by a link in an email."""

from typing import Any

from axes.handlers.proxy import AxesProxyHandler
from axes.helpers import get_lockout_response
from axes.utils import reset as unlock
from django import forms
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login, user_login_failed
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import PasswordResetForm, SetPasswordForm, UsernameField
from django.contrib.auth.views import PasswordResetConfirmView
from django.core.cache import cache
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext_lazy as _

from fleet.keys import hash_key
from fleet.models import LoginCode

BACKEND = "django.contrib.auth.backends.ModelBackend"
BETWEEN_EMAILS_S = 300


class CodeForm(SetPasswordForm):  # type: ignore[type-arg]
    username = UsernameField(label=_("Username or staff number"), max_length=150)
    code = forms.CharField(label=_("Login code"), max_length=40, widget=forms.TextInput({"autocomplete": "off"}))
    field_order = ["username", "code"]


@login_not_required
def use_code(request: HttpRequest) -> HttpResponse:
    form = CodeForm(None, request.POST or None)
    if form.is_valid():
        credentials = {"username": form.cleaned_data["username"].casefold()}
        if not AxesProxyHandler.is_allowed(request, credentials):
            locked: HttpResponse = get_lockout_response(request, credentials=credentials)
            return locked
        codes = LoginCode.matching(form.cleaned_data["username"], form.cleaned_data["code"])
        if code := codes.first():
            form = CodeForm(code.user, request.POST)  # the password must not resemble this user's name
            if form.is_valid() and codes.delete()[0]:
                login(request, form.save(), BACKEND)
                return redirect("fleet")
        else:
            user_login_failed.send(__name__, credentials=credentials, request=request)
            form.add_error("code", _("The username or the code is wrong, or the code is used up or too old."))
    context = {"form": form, "title": _("Use a login code"), "submit": _("Choose this password")}
    return render(request, "form.html", context)


@login_not_required
def ask_for_link(request: HttpRequest) -> HttpResponse:
    form = PasswordResetForm(request.POST or None)
    if settings.EMAIL_ENABLED and form.is_valid():
        if cache.add(hash_key(form.cleaned_data["email"].casefold()), True, BETWEEN_EMAILS_S):
            form.save(
                domain_override="Broomline",
                email_template_name="accounts/reset_email.txt",
                extra_email_context={"site_url": settings.SITE_URL},
            )
        messages.success(request, _("If a login has that address, a link is on its way."))
        return redirect("login")
    context = {"form": form, "title": _("Forgot your password?"), "by_email": settings.EMAIL_ENABLED}
    return render(request, "accounts/forgot.html", context)


class FollowLink(PasswordResetConfirmView):
    template_name = "accounts/reset.html"
    post_reset_login, post_reset_login_backend, success_url = True, BACKEND, "/"

    def form_valid(self, form: Any) -> HttpResponse:
        LoginCode.objects.filter(user=form.user).delete()
        unlock(username=form.user.username)
        return super().form_valid(form)
