"""Too many wrong passwords or codes lock a login, from that network address alone.

A depot shares one address, so the address alone must lock nobody; and a stranger elsewhere must not be able to lock a
worker out. allauth does the counting, and keeps only hashes: people type passwords into the wrong field.
"""

import secrets

from allauth.account.adapter import get_adapter
from allauth.core import ratelimit
from django.contrib.auth.models import User
from django.core.cache import cache
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.crypto import salted_hmac

from core.search import fold
from fleet.logins import find_login

LIMIT = "login_failed"  # in ACCOUNT_RATE_LIMITS
LONGER_THAN_A_LOCK_S = 3600


class Attempts:
    """The tries at one login from one address. A username that means no login is counted alike."""

    def __init__(self, request: HttpRequest, username: str) -> None:
        self.request = request
        self.login = find_login(username)
        name = _hashed(self.login or username)
        self.key = f"{name} {get_adapter().get_client_ip(request)} {cache.get(f'unlocked:{name}')}"

    def count_one(self) -> bool:
        """Count a try before it is checked, so that parallel ones gain nothing. False if the login is locked."""
        return bool(ratelimit.consume(self.request, action=LIMIT, key=self.key))

    def are_used_up(self) -> bool:
        return not ratelimit.consume(self.request, action=LIMIT, key=self.key, dry_run=True)

    def forget(self) -> None:
        ratelimit.clear(self.request, action=LIMIT, key=self.key)


def unlock(login: User) -> None:
    """Start the login's count afresh at every address."""
    cache.set(f"unlocked:{_hashed(login)}", secrets.token_hex(8), LONGER_THAN_A_LOCK_S)


def locked_page(request: HttpRequest) -> HttpResponse:
    return render(request, "429.html", status=429)


def _hashed(tried: User | str) -> str:
    """A login goes by its id, because release 0.1 let two have names that differ only in case."""
    name = f"login {tried.pk}" if isinstance(tried, User) else f"name {fold(tried)}"
    return salted_hmac("lockout", name, algorithm="sha256").hexdigest()
