from ipaddress import ip_address

from django.conf import settings
from django.http import HttpRequest


def client_address(request: HttpRequest) -> str:
    """The address that failed logins count against.

    An https site is behind a proxy, which adds its client to X-Forwarded-For. A public peer is no proxy of ours.
    """
    peer: str = request.META.get("REMOTE_ADDR", "")
    try:
        if settings.SECURE_PROXY_SSL_HEADER and not ip_address(peer).is_global:
            return str(ip_address(request.headers.get("X-Forwarded-For", "").rpartition(",")[2].strip()))
    except ValueError:
        pass
    return peer
