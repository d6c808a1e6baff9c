"""Requiring a second factor, and logging changes to it. The pages and the checks are allauth's."""

from collections.abc import Callable
from typing import Any

from allauth.mfa.models import Authenticator
from allauth.mfa.signals import authenticator_added, authenticator_removed, authenticator_reset
from django.conf import settings
from django.contrib import messages
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.dispatch import Signal, receiver
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _

from fleet.access import roles_of
from fleet.logins import is_linked, log_login_change
from fleet.models import ApiToken

CHANGES = {authenticator_added: "Added", authenticator_removed: "Removed", authenticator_reset: "Renewed"}


def has_second_factor(user: User) -> bool:
    return bool(Authenticator.objects.filter(user=user).exists())


def remove_second_factors(user: User) -> None:
    Authenticator.objects.filter(user=user).delete()


def must_add_second_factor(user: User) -> bool:
    return _needs_second_factor(user) and not has_second_factor(user)


def bypasses_second_factor(token: ApiToken) -> bool:
    """Whether the token's login needs a second factor, and a password alone may have issued the token."""
    earlier_factors = Authenticator.objects.filter(user=token.user, created_at__lte=token.issued)
    return _needs_second_factor(token.user) and not earlier_factors.exists()


def _needs_second_factor(user: User) -> bool:
    """Single sign-on leaves the second factor to its provider."""
    required_of = settings.SECOND_FACTOR_ROLES
    return bool(required_of and roles_of(user) & required_of) and not is_linked(user)


class SecondFactorMiddleware:
    """A login that must have a second factor can do nothing but add one."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        return self.get_response(request)

    def process_view(self, request: HttpRequest, view: Any, args: Any, kwargs: Any) -> HttpResponse | None:
        is_allauths = view.__module__.startswith("allauth.")
        if not (is_allauths or settings.SECOND_FACTOR_ROLES):
            return None  # without reading the session
        user = request.user
        if not isinstance(user, User):
            return None
        is_api = getattr(view, "csrf_exempt", False)  # it takes sessions too, though it does not insist on one
        if not is_api and not getattr(view, "login_required", True):
            return None
        if is_allauths:
            return redirect("account") if is_linked(user) else None
        if not must_add_second_factor(user):
            return None
        if is_api:
            raise PermissionDenied
        messages.warning(request, _("This site asks for a second factor. Add an authenticator app or a security key."))
        return redirect("mfa_index")


@receiver(list(CHANGES))
def log_change(signal: Signal, user: User, authenticator: Authenticator, **kwargs: Any) -> None:
    log_login_change(user, user, f"{CHANGES[signal]} a second factor: {authenticator.type}")
