"""The ways in that this site checks itself: a password, a login code, and a link in an email.

Each ends in allauth's `perform_login`, which asks for the second factor if the login has one.
"""

from datetime import timedelta
from typing import Any

from allauth.account.utils import get_next_redirect_url, perform_login
from django import forms
from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import AuthenticationForm, SetPasswordForm, UsernameField
from django.contrib.auth.models import User
from django.contrib.auth.views import PasswordResetConfirmView
from django.db import transaction
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.utils import timezone
from django.utils.translation import get_language
from django.utils.translation import gettext_lazy as _

from core import outbox
from core.models import Message
from core.search import same_text
from dashboard.accounts.letters import PASSWORD_LINK
from dashboard.accounts.lockout import Attempts, locked_page, unlock
from dashboard.accounts.single_sign_on import provider_name
from fleet.logins import find_login, log_login_change
from fleet.models import LoginCode

BETWEEN_LINKS = timedelta(minutes=5)
USERNAME_LABEL = _("Username or staff number")


class PasswordForm(AuthenticationForm):
    error_messages = AuthenticationForm.error_messages | {"invalid_login": _("The username or the password is wrong.")}

    def __init__(self, request: HttpRequest) -> None:
        super().__init__(request, request.POST or None)
        self.fields["username"].label = USERNAME_LABEL

    def typed_username(self) -> str:
        """The username as the form will read it, without checking the password. Empty if it can be nobody's."""
        try:
            return str(self.fields["username"].clean(self["username"].data))
        except forms.ValidationError:
            return ""

    def clean_username(self) -> str:
        typed: str = self.cleaned_data["username"]
        login = find_login(typed)
        return login.username if login else typed


class CodeForm(SetPasswordForm):  # type: ignore[type-arg]
    username = UsernameField(label=USERNAME_LABEL, max_length=150)
    code = forms.CharField(label=_("Login code"), max_length=40, widget=forms.TextInput({"autocomplete": "off"}))
    field_order = ["username", "code"]


class LinkForm(forms.Form):
    email = forms.EmailField(label=_("Email address"), max_length=254)


@login_not_required
def use_password(request: HttpRequest) -> HttpResponse:
    form = PasswordForm(request)
    if form.is_bound:
        attempts = Attempts(request, form.typed_username())
        if not attempts.count_one():
            return locked_page(request)
        if form.is_valid():
            attempts.forget()
            return log_in(request, form.get_user())
        if attempts.are_used_up():
            return locked_page(request)
    context = {
        "title": _("Log in"),
        "form": form,
        "next": get_next_redirect_url(request),
        "provider": provider_name(),
        # Browsers offer passkeys only to these.
        "passkeys_work": request.is_secure() or request.get_host().partition(":")[0] == "localhost",
    }
    return TemplateResponse(request, "accounts/login.html", context)


@login_not_required
def use_code(request: HttpRequest) -> HttpResponse:
    form = CodeForm(None, request.POST or None)
    if form.is_valid():
        attempts = Attempts(request, form.cleaned_data["username"])
        if not attempts.count_one():
            return locked_page(request)
        codes = LoginCode.matching(form.cleaned_data["username"], form.cleaned_data["code"])
        codes = codes.filter(user=attempts.login)  # only the login at which the try was counted
        codes = codes.filter(user__socialaccount=None)  # a password would bypass the provider
        if code := codes.first():
            attempts.forget()
            form = CodeForm(code.user, request.POST)  # the password must not resemble this user's name
            with transaction.atomic():
                if form.is_valid() and codes.delete()[0]:
                    return _log_in_with_new_password(request, form, "Chose a password with a login code")
        elif attempts.are_used_up():
            return locked_page(request)
        else:
            form.add_error("code", _("The username or the code is wrong, or the code is used up or too old."))
    context = {"form": form, "title": _("Use a login code"), "submit": _("Choose this password")}
    return TemplateResponse(request, "form.html", context)


@login_not_required
def ask_for_link(request: HttpRequest) -> HttpResponse:
    """The answer is the same whether or not a login has the address."""
    form = LinkForm(request.POST or None)
    if not settings.EMAIL_ENABLED or not form.is_valid():
        context = {"form": form, "title": _("Forgot your password?"), "by_email": settings.EMAIL_ENABLED}
        return TemplateResponse(request, "accounts/forgot.html", context)
    for user in User.objects.filter(same_text("email", form.cleaned_data["email"]), is_active=True):
        if user.has_usable_password() and not _has_fresh_link(user):
            outbox.send(PASSWORD_LINK, outbox.by_email(user.email, get_language(), user.pk), urgent=True)
    if outbox.trouble_with("email"):
        messages.warning(request, _("Email is held up on this site, so a link may not come. Ask for a login code."))
    else:
        messages.info(request, _("If a login has that address, it will get a link. If none comes, ask for a code."))
    return redirect("login")


class FollowLink(PasswordResetConfirmView):
    template_name = "accounts/reset.html"

    def get_user(self, uidb64: str) -> Any:
        user: Any = super().get_user(uidb64)
        return user if user and user.is_active else None

    def form_valid(self, form: Any) -> HttpResponse:
        unlock(form.user)
        return _log_in_with_new_password(self.request, form, "Chose a password through an emailed link")


def log_in(request: HttpRequest, user: User) -> HttpResponse:
    response: HttpResponse = perform_login(request, user, redirect_url=get_next_redirect_url(request))
    return response


def _log_in_with_new_password(request: HttpRequest, form: Any, how: str) -> HttpResponse:
    user = form.save()
    log_login_change(user, user, how)
    return log_in(request, user)


def _has_fresh_link(user: User) -> bool:
    """Whether a link has just gone out, or is still to go. One that failed does not count."""
    links = Message.objects.filter(kind=PASSWORD_LINK, user=user, address=user.email)
    return links.filter(Q(sent__gt=timezone.now() - BETWEEN_LINKS) | Q(due__isnull=False)).exists()
