"""The main navigation, and what else every template can use."""

from typing import Any, NamedTuple

from django.conf import settings
from django.http import HttpRequest
from django.urls import reverse
from django.utils.functional import SimpleLazyObject
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from dashboard.access import permissions
from fleet.access import Permission


class Destination(NamedTuple):
    title: StrOrPromise
    url_name: str
    permission: Permission
    other_sections: tuple[str, ...] = ()  # the first parts of other paths that belong to it


DESTINATIONS = [
    Destination(_("Fleet"), "fleet", Permission.SUPERVISE, ("workers", "shifts", "crews")),
    Destination(_("Alerts"), "alerts", Permission.SUPERVISE),
    Destination(_("Disputes"), "disputes", Permission.SUPERVISE),
    Destination(_("Reports"), "reports", Permission.SUPERVISE),
    Destination(_("Watches"), "devices", Permission.SUPERVISE),
    Destination(_("Labels"), "labels", Permission.SUPERVISE),
    Destination(_("Models"), "models", Permission.ADMINISTER),
    Destination(_("Set-up"), "setup", Permission.SUPERVISE),
    Destination(_("Privacy"), "privacy", Permission.ADMINISTER),
    Destination(_("System"), "system", Permission.ADMINISTER),
    Destination(_("My record"), "me", Permission.READ_OWN_RECORD),
]


def page_frame(request: HttpRequest) -> dict[str, Any]:
    """The context processor. A template asks for a permission with `{% if may.manage %}`."""
    return {
        "destinations": lambda: _destinations(request),
        "may": SimpleLazyObject(lambda: dict.fromkeys(permissions(request), True)),
        "demo": settings.DEMO,
    }


def _destinations(request: HttpRequest) -> list[dict[str, Any]]:
    links = []
    for destination in DESTINATIONS:
        if destination.permission in permissions(request):
            path = reverse(destination.url_name)
            current = _section(request.path) in (_section(path), *destination.other_sections)
            links.append({"title": destination.title, "path": path, "current": current})
    return links


def _section(path: str) -> str:
    return path.split("/")[1]
