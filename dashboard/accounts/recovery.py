"""Giving a login back to somebody who is locked out."""

import re

from django.contrib.auth.models import User
from django.db import transaction
from django.utils.translation import gettext as _

from core.errors import Refusal
from dashboard.accounts.lockout import unlock
from dashboard.accounts.second_factor import remove_second_factors
from dashboard.accounts.single_sign_on import unlink
from fleet.access import managed_logins, set_roles
from fleet.logins import end_credentials, find_login, is_linked, log_login_change, new_login, username_reserved
from fleet.models import LoginCode


def issue_code(issuer: User | None, login: User) -> str:
    """The only copy of a new login code, which also lifts any lock. The issuer is None on the command line."""
    if issuer and not managed_logins(issuer).filter(pk=login.pk).exists():
        raise Refusal(_("This login has a role that is not yours to give, so only an admin can issue its code."))
    if is_linked(login):
        raise Refusal(_("This login uses single sign-on. To give it a password, unlink it first."))
    unlock(login)
    log_login_change(issuer, login, "Issued a login code")
    return LoginCode.issue(login)


@transaction.atomic
def recover(username: str, *, make_admin: bool) -> tuple[User, str]:
    """End every way into the login and unblock it. Gives the login and its new code."""
    login = find_login(username)
    if login is None:
        if not make_admin:
            raise Refusal(f"No login is called {username}. With --admin, one is made.")
        if username_reserved(username) or not re.fullmatch(r"[\w.@+-]{1,150}", username):
            raise Refusal("Choose a username of letters, digits and @.+-_ that is nobody's staff number.")
        login = new_login(username)
    login.is_active = True
    login.set_unusable_password()
    login.save()
    if make_admin:
        set_roles(login, admin=True)
    unlink(login)
    remove_second_factors(login)
    end_credentials(login)
    log_login_change(None, login, "Recovered from the command line" + (", as an admin" if make_admin else ""))
    return login, issue_code(None, login)
