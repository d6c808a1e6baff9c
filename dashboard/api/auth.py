"""Who is calling the API, and whether a service token's scopes let it.

A view names the scope that each of its methods needs, and refuses service tokens where it names none:

    scopes = {"GET": Scope.READ_PEOPLE, "PUT": Scope.WRITE_PEOPLE}
"""

from django.contrib.auth.models import User
from django.db.models import QuerySet
from rest_framework.exceptions import AuthenticationFailed, PermissionDenied
from rest_framework.request import Request

from core import prepared
from dashboard.accounts.second_factor import bypasses_second_factor
from fleet.access import Permission, may_read
from fleet.keys import hash_key
from fleet.models.logins import SCOPES_OF_ALL_SITES, ApiToken, Scope, ServiceToken
from uploads.api.auth import Bearer

ANY_SCOPE = "any"  # in `scopes`, for what names nobody and every program may need

READERS = {
    Permission.ADMINISTER: "admins, and service tokens that have every site",
    Permission.MANAGE: "admins and managers",
    Permission.SUPERVISE: "admins, managers and supervisors",
    Permission.INSPECT: "admins, managers, supervisors and inspectors",
    Permission.READ_OWN_RECORD: "workers",
}


class TokenAuthentication(Bearer):
    """Takes a person's API token or a service token. The latter becomes `request.auth`."""

    def authenticate(self, request: Request) -> tuple[User, ServiceToken | None] | None:
        if not (key := self.key(request)):
            return None
        for own in _own_tokens(hash_key(key)):
            if bypasses_second_factor(own):
                raise PermissionDenied("This site asks for a second factor. Add one, and then issue a new API token.")
            return own.user, None
        token = _service_token(request, key)
        return token.user, token


@prepared.select
def _own_tokens(key_hash: str) -> QuerySet[ApiToken]:
    """There is one at most."""
    return ApiToken.objects.select_related("user").filter(key_hash=key_hash, user__is_active=True)


class TokenInAddress(Bearer):
    """Takes `?token=`, for map programs whose only setting is an address.

    Addresses are saved in project files and passed around, so it takes only tokens that can read nothing but streets.
    """

    def authenticate(self, request: Request) -> tuple[User, ServiceToken] | None:
        if not (key := request.query_params.get("token")):
            return None
        token = _service_token(request, key)
        if not token.names_nobody:
            raise AuthenticationFailed("In an address, use a service token whose only scope is streets:read.")
        return token.user, token


def user_of(request: Request) -> User:
    """The caller of a view that needs a login."""
    assert isinstance(request.user, User)
    return request.user


def reader_of(request: Request, permission: Permission | None) -> User:
    """The caller, who is refused unless they may read what needs this permission. None lets in any login."""
    user = user_of(request)
    if permission and not may_read(user, permission):
        raise PermissionDenied(f"This is for {READERS[permission]}.")
    return user


def has_scope(request: Request, scope: Scope) -> bool:
    """For a part of an answer that needs another scope than the rest. A person has them all."""
    return not isinstance(request.auth, ServiceToken) or scope in request.auth.scopes


def _service_token(request: Request, key: str) -> ServiceToken:
    """The scope is checked here, so that no view can leave it out by choosing its own permissions."""
    token = ServiceToken.objects.select_related("user").filter(key_hash=hash_key(key)).first()
    if not token or token.revoked:
        raise AuthenticationFailed("The API token is wrong or has been revoked.")
    if not token.is_valid:
        raise AuthenticationFailed(f"The service token expired on {token.expires:%Y-%m-%d}.")
    token.note_use()
    method = "GET" if request.method in ("HEAD", "OPTIONS") else request.method
    needed = getattr((request.parser_context or {}).get("view"), "scopes", {}).get(method)
    if needed is None:
        raise PermissionDenied("No service token may do this.")
    if needed not in (ANY_SCOPE, *token.scopes):
        raise PermissionDenied(f"The token lacks the scope {needed}.")
    # With only a part of these lists, a review of access, say, would miss the admins without knowing it.
    if needed in SCOPES_OF_ALL_SITES and not may_read(token.user, Permission.ADMINISTER):
        raise PermissionDenied(f"The scope {needed} is for service tokens that have every site.")
    return token
