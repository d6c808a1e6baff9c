"""The navigation, and what else every template can use."""

from functools import cached_property
from typing import Any, NamedTuple, cast

from django.conf import settings
from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.functional import SimpleLazyObject
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from core.aggregates import count_of
from dashboard.access import permissions
from dashboard.routing import path_of
from dashboard.streets.pages import offered_to
from fleet.access import Permission, prepared_for_login
from rights.disputes import decidable_by
from rights.models import Dispute
from timelines.emergencies.answering import count_unanswered


class Destination(NamedTuple):
    title: StrOrPromise
    url_name: str  # also the name of its icon
    permission: Permission
    about: StrOrPromise = ""
    other_sections: tuple[str, ...] = ()  # the first parts of other paths that belong to it


MAIN = [
    Destination(_("Today"), "fleet", Permission.SUPERVISE, other_sections=("workers", "shifts", "crews")),
    Destination(_("Alerts"), "alerts", Permission.SUPERVISE, other_sections=("emergencies", "channels")),
    Destination(_("Streets"), "streets", Permission.INSPECT),
    Destination(_("Reports"), "reports", Permission.SUPERVISE),
]
OWN_RECORD = Destination(_("My record"), "me", Permission.READ_OWN_RECORD, _("Your own shifts, disputes and data"))
BEHIND_MORE = [
    Destination(_("Disputes"), "disputes", Permission.SUPERVISE, _("What workers say is wrong in their record")),
    Destination(_("Set-up"), "setup", Permission.SUPERVISE, _("Crews, workers, rosters and logins")),
    Destination(_("Watches"), "devices", Permission.SUPERVISE, _("Who has which, and whether it is sending")),
    Destination(_("Labels"), "labels", Permission.SUPERVISE, _("Teach the model what your work looks like")),
    Destination(_("Models"), "models", Permission.ADMINISTER, _("Train, judge and switch models")),
    Destination(_("Privacy"), "privacy", Permission.ADMINISTER, _("Retention, erasure and the log")),
    Destination(_("System"), "system", Permission.ADMINISTER, _("Processes, storage and messages")),
    OWN_RECORD,
]


class Link(NamedTuple):
    destination: Destination
    path: str
    current: bool
    waiting: int  # how many things there want an answer


class Navigation:
    """One request's links. Nothing is looked up until a template asks."""

    def __init__(self, request: HttpRequest) -> None:
        self._request = request
        self._permissions = permissions(request)

    @property
    def _user(self) -> User:
        return cast(User, self._request.user)

    @cached_property
    def main(self) -> list[Link]:
        supervises = Permission.SUPERVISE in self._permissions
        return self._links(MAIN if supervises else [*MAIN, OWN_RECORD])

    @cached_property
    def more(self) -> list[Link]:
        return self._links(BEHIND_MORE) if Permission.SUPERVISE in self._permissions else []

    @property
    def is_in_more(self) -> bool:
        return self._request.path == path_of("more") or any(link.current for link in self.more)

    @cached_property
    def waiting_disputes(self) -> int:
        [count] = _open_dispute_count(self._user)
        return count

    def _links(self, destinations: list[Destination]) -> list[Link]:
        here = _section(self._request.path)
        links = []
        for destination in filter(self._is_offered, destinations):
            path = path_of(destination.url_name)
            current = here in (_section(path), *destination.other_sections)
            links.append(Link(destination, path, current, self._waiting_at(destination)))
        return links

    def _is_offered(self, destination: Destination) -> bool:
        """A site that does not use streets is not shown them. An inspector has nothing else."""
        if destination.permission not in self._permissions:
            return False
        if destination.url_name == "streets" and Permission.SUPERVISE in self._permissions:
            return offered_to(self._user)
        return True

    def _waiting_at(self, destination: Destination) -> int:
        if destination.url_name == "alerts":
            return count_unanswered(self._user)
        return self.waiting_disputes if destination.url_name == "disputes" else 0


def page_frame(request: HttpRequest) -> dict[str, Any]:
    """The context processor. A template asks for a permission with `{% if may.manage %}`."""
    return {
        "navigation": SimpleLazyObject(lambda: Navigation(request)),
        "may": SimpleLazyObject(lambda: dict.fromkeys(permissions(request), True)),
        "demo": settings.DEMO,
    }


@prepared_for_login
def _open_dispute_count(user: User) -> QuerySet[Dispute, int]:
    return count_of(decidable_by(user).filter(state=Dispute.State.OPEN))


def _section(path: str) -> str:
    return path.split("/")[1]
