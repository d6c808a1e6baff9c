"""Logging in through an OpenID provider. allauth speaks the protocol; this decides who the person is here.

A person is known only by the provider's identifier, never by an email address or a name. A linked login has no
password, and takes its roles from the provider's groups each time, so the provider alone decides who gets in.
"""

import logging
import re
from collections.abc import Callable
from datetime import timedelta
from hashlib import sha256
from typing import Any

from allauth.account.decorators import reauthentication_required
from allauth.account.signals import user_logged_in
from allauth.core.exceptions import ImmediateHttpResponse
from allauth.mfa.models import Authenticator
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from allauth.socialaccount.models import SocialAccount, SocialLogin
from allauth.socialaccount.providers.openid_connect import views as openid
from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.models import User
from django.db import transaction
from django.dispatch import receiver
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.utils.translation import gettext as _
from requests import RequestException

from core.errors import Refusal
from dashboard.access import PageRequest, everyone
from dashboard.channels.this_browser import keeping_notifications
from dashboard.models import ProviderGroup
from fleet.access import describe_roles, roles_of, set_roles
from fleet.logins import end_credentials, is_linked, log_login_change, new_login, username_reserved

PROVIDER_ID = "sso"
# The provider does not say when it removes somebody, so they are sent back to it this often.
SESSION_LIFE = timedelta(hours=12)
MAY_LINK = "may_link_until"
TIME_TO_LINK_S = 600

logger = logging.getLogger(__name__)


def provider_name() -> str:
    """What the login page calls the provider, or "" if the site has none."""
    if not settings.SOCIALACCOUNT_PROVIDERS:
        return ""
    return _provider_settings()["name"] or _("single sign-on")


def unlink(user: User) -> None:
    SocialAccount.objects.filter(user=user).delete()


@login_not_required
def start(request: HttpRequest, provider_id: str) -> HttpResponse:
    return _talking_to_provider(request, openid.login)


@login_not_required
def finish(request: HttpRequest, provider_id: str) -> HttpResponse:
    return _talking_to_provider(request, openid.callback)


@everyone
def offer_link(request: PageRequest) -> HttpResponse:
    if not provider_name() or is_linked(request.user):
        raise Http404
    response: HttpResponse = _confirmed_offer(request)
    return response


@reauthentication_required  # type: ignore[untyped-decorator]
def _confirmed_offer(request: HttpRequest) -> HttpResponse:
    """Only whoever has just proved that the login is theirs may link it."""
    request.session[MAY_LINK] = timezone.now().timestamp() + TIME_TO_LINK_S
    return render(request, "accounts/link.html", {"title": _("Link your login"), "provider": provider_name()})


class ProviderAdapter(DefaultSocialAccountAdapter):  # type: ignore[misc]
    def populate_user(self, request: HttpRequest, sociallogin: SocialLogin, data: dict[str, Any]) -> Any:
        """An identifier is unique only within its provider, and a site can change providers."""
        answer = sociallogin.account.extra_data
        identity = answer.get("id_token")
        if not identity or identity["sub"] != answer["userinfo"]["sub"]:
            raise ImmediateHttpResponse(_failed(request, _("The provider did not say clearly who you are.")))
        sociallogin.account.uid = sha256(f"{identity['iss']} {identity['sub']}".encode()).hexdigest()
        return sociallogin.user

    def pre_social_login(self, request: HttpRequest, sociallogin: SocialLogin) -> None:
        account = sociallogin.account
        claims = account.extra_data["id_token"] | account.extra_data["userinfo"]
        account.extra_data = {}  # the rest of what the provider knows is none of this site's business
        if account.pk:
            account.save()
        try:
            _admit(request, sociallogin, claims)
        except Refusal as refusal:
            raise ImmediateHttpResponse(_failed(request, str(refusal), status=403)) from None
        sociallogin.state["process"] = "login"

    def on_authentication_error(
        self, request: HttpRequest, provider: Any, error: str = "", exception: Exception | None = None, **kwargs: Any
    ) -> None:
        if isinstance(exception, RequestException):
            raise ImmediateHttpResponse(_unreachable(request, exception))
        if exception:
            logger.warning("Single sign-on failed: %s", exception)
        elif request.user.is_authenticated and "error" not in request.GET:  # Back, to an answer that is used up
            raise ImmediateHttpResponse(redirect("fleet"))
        raise ImmediateHttpResponse(
            _failed(request, _("The provider did not let you in, or the attempt took too long."))
        )


@receiver(user_logged_in)
def limit_session(request: HttpRequest, sociallogin: SocialLogin | None = None, **kwargs: Any) -> None:
    if sociallogin:
        request.session.set_expiry(SESSION_LIFE)


def _admit(request: HttpRequest, sociallogin: SocialLogin, claims: dict[str, Any]) -> None:
    """Give `sociallogin` its login, with the roles of its groups, or raise a Refusal."""
    names = _group_names(claims)
    groups = list(ProviderGroup.objects.filter(name__in=names))
    no_role = Refusal(
        _("None of your groups has a role on this site. The provider named these: %(groups)s.")
        % {"groups": ", ".join(names) or "–"}
    )
    links = sociallogin.state.get("process") == "connect"
    if links and sociallogin.is_existing:
        raise Refusal(_("That identity is already linked to a login."))
    with transaction.atomic():
        if not sociallogin.is_existing:
            if not groups:
                raise no_role
            user = _login_to_link(request) if links else _first_login(claims)
            sociallogin.connect(request, user)
            log_login_change(user, user, "Linked to single sign-on")
        user = sociallogin.user
        _follow_provider(user, groups, claims)
    if not roles_of(user):
        end_credentials(user)
        raise no_role


def _group_names(claims: dict[str, Any]) -> list[str]:
    value = claims.get(_provider_settings()["settings"]["groups_claim"]) or []
    return [str(name) for name in value] if isinstance(value, list | dict) else [str(value)]


def _first_login(claims: dict[str, Any]) -> User:
    wished = str(claims.get("preferred_username") or claims.get("email") or claims["sub"])
    username = re.sub(r"[^\w.@+-]", "_", wished)[:150]
    if username_reserved(username):
        advice = _(
            "This site already has a login called %(name)s. If it is yours, log in with its password and link it on "
            "your account page. If it is not, ask an admin to rename it."
        )
        raise Refusal(advice % {"name": username})
    return new_login(username)


def _login_to_link(request: HttpRequest) -> User:
    """The request's login, without the ways in that would bypass the provider."""
    user = request.user
    if not isinstance(user, User) or request.session.pop(MAY_LINK, 0) < timezone.now().timestamp():
        raise Refusal(_("To link a login, start from its account page."))
    user = User.objects.get(pk=user.pk)
    user.set_unusable_password()
    Authenticator.objects.filter(user=user).delete()
    with keeping_notifications(request):
        end_credentials(user, keeping=request.session.session_key)
    return user


def _follow_provider(user: User, groups: list[ProviderGroup], claims: dict[str, Any]) -> None:
    roles_before = describe_roles(user)
    user.email = str(claims.get("email") or user.email)[:254]
    set_roles(
        user,
        admin=any(group.admin for group in groups),
        crews=[crew for group in groups for crew in group.crews.all()],
        managed_sites=[site for group in groups for site in group.managed_sites.all()],
        inspected_sites=[site for group in groups for site in group.inspected_sites.all()],
    )
    if (roles := describe_roles(user)) != roles_before:
        log_login_change(None, user, f"Roles from single sign-on: {roles}")


def _talking_to_provider(request: HttpRequest, view: Callable[[HttpRequest, str], HttpResponse]) -> HttpResponse:
    try:
        return view(request, PROVIDER_ID)
    except RequestException as error:
        return _unreachable(request, error)


def _unreachable(request: HttpRequest, error: Exception) -> HttpResponse:
    logger.warning("The OpenID provider cannot be reached: %s", error)
    reason = _("The provider cannot be reached. Try again later. Logins that have a password still work.")
    return _failed(request, reason, status=503)


def _failed(request: HttpRequest, reason: str, status: int = 401) -> HttpResponse:
    context = {"title": _("Single sign-on failed"), "reason": reason}
    return render(request, "accounts/sign_on_failed.html", context, status=status)


def _provider_settings() -> Any:
    providers: Any = settings.SOCIALACCOUNT_PROVIDERS
    return providers["openid_connect"]["APPS"][0]
