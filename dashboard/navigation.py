from typing import Any

from django.conf import settings
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from fleet.access import Role, roles_of

ADMINS, SUPERVISORS = {Role.ADMIN}, {Role.ADMIN, Role.SUPERVISOR}
# The first path is the link; the tab is also current on the others.
TABS = [
    (_("Fleet"), SUPERVISORS, ("/", "/workers/", "/shifts/", "/crews/")),
    (_("Alerts"), SUPERVISORS, ("/alerts/",)),
    (_("Disputes"), SUPERVISORS, ("/disputes/",)),
    (_("Reports"), SUPERVISORS, ("/reports/",)),
    (_("Watches"), SUPERVISORS, ("/devices/",)),
    (_("Labels"), SUPERVISORS, ("/labels/",)),
    (_("Models"), ADMINS, ("/models/",)),
    (_("Set-up"), SUPERVISORS, ("/setup/",)),
    (_("Privacy"), ADMINS, ("/privacy/",)),
    (_("System"), ADMINS, ("/system/",)),
    (_("My record"), {Role.WORKER}, ("/me/",)),
]


def page_frame(request: HttpRequest) -> dict[str, Any]:
    def tabs() -> list[dict[str, Any]]:
        user, section = getattr(request, "user", None), f"/{request.path.split('/')[1]}/".replace("//", "/")
        roles = getattr(request, "roles", None) or (roles_of(user) if user and user.is_authenticated else set())
        return [
            {"title": title, "path": paths[0], "current": section in paths}
            for title, allowed, paths in TABS
            if allowed & roles
        ]

    return {"tabs": tabs, "demo": settings.DEMO}
