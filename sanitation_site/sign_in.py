"""Reads the environment variables of single sign-on and second factors. docs/it.md describes them."""

from typing import Any
from urllib.parse import urlsplit

from sanitation_site.environment import refuse, text

ROLES = ["admin", "manager", "supervisor", "inspector", "worker"]  # settings are read before fleet.access can be


def providers() -> dict[str, Any]:
    """allauth's SOCIALACCOUNT_PROVIDERS: one OpenID provider, or none."""
    url = text("BROOMLINE_OIDC_URL")
    client_id = text("BROOMLINE_OIDC_CLIENT_ID")
    secret = text("BROOMLINE_OIDC_CLIENT_SECRET")
    if not (url or client_id or secret):
        return {}
    if not (url and client_id and secret):
        refuse("Set all of BROOMLINE_OIDC_URL, BROOMLINE_OIDC_CLIENT_ID and BROOMLINE_OIDC_CLIENT_SECRET, or none.")
    # TLS is what proves that an answer is the provider's.
    address = urlsplit(url)
    is_local = address.scheme == "http" and address.hostname in ("localhost", "127.0.0.1", "::1")
    if not (address.scheme == "https" and address.hostname) and not is_local:
        refuse("BROOMLINE_OIDC_URL must be the provider's https address, such as https://id.example.org/realms/city.")
    app = {
        "provider_id": "sso",
        "name": text("BROOMLINE_OIDC_NAME"),
        "client_id": client_id,
        "secret": secret,
        "settings": {
            "server_url": url.rstrip("/"),
            "oauth_pkce_enabled": True,
            "scope": list(dict.fromkeys(["openid", "profile", "email", *text("BROOMLINE_OIDC_SCOPES").split()])),
            "groups_claim": text("BROOMLINE_OIDC_GROUPS_CLAIM") or "groups",
        },
    }
    return {"openid_connect": {"APPS": [app]}}


def second_factor_roles() -> set[str]:
    """The roles whose logins must have a second factor."""
    roles = set(text("BROOMLINE_SECOND_FACTOR").lower().replace(",", " ").split())
    if not roles.issubset(ROLES):
        refuse(f"BROOMLINE_SECOND_FACTOR must list some of these roles: {', '.join(ROLES)}.")
    return roles
