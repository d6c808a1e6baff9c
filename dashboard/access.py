"""The gate on every page. What a role may see behind it is decided in `fleet.access`."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

from django.contrib import messages
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db.models import Q, QuerySet
from django.http import Http404, HttpRequest, HttpResponseBase, HttpResponseRedirect
from django.shortcuts import get_object_or_404
from django.utils import timezone

from core import prepared
from core.errors import Refusal
from core.search import find_by_text
from dashboard.submissions import mark_unsent, page_behind
from fleet.access import (
    Permission,
    inspected_sites,
    managed_workers,
    permissions_of,
    prepared_for_login,
    supervised_workers,
    visible_records,
    visible_workers,
)
from fleet.models import Site, Worker
from timelines.models import Shift

View = TypeVar("View", bound=Callable[..., HttpResponseBase])


class PageRequest(HttpRequest):
    user: User


def permissions(request: HttpRequest) -> set[Permission]:
    """What the request's login may do, looked up once for each request."""
    if "permissions" not in vars(request):
        user = getattr(request, "user", None)
        vars(request)["permissions"] = permissions_of(user) if user and user.is_authenticated else set()
    return cast(set[Permission], vars(request)["permissions"])


def allow(permission: Permission | None) -> Callable[[View], View]:
    """A decorator that lets in the logins with this permission or, given None, any login.

    Times show in the zone of the login's site. A POST's Refusal becomes a message on the page that sent it, which
    keeps what was typed.
    """

    def gate(view: View) -> View:
        @wraps(view)
        def gated(request: PageRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
            if permission and permission not in permissions(request):
                raise PermissionDenied
            if site := home_site(request.user):
                timezone.activate(site.zone)
            try:
                return view(request, *args, **kwargs)
            except Refusal as refusal:
                if request.method != "POST":
                    raise
                messages.error(request, str(refusal))
                return mark_unsent(go_back(request), "refused")

        vars(gated)["permission"] = permission  # so that a tab can hide from those who could not open it
        return cast(View, gated)

    return gate


# Each also lets in the roles above it.
admins = allow(Permission.ADMINISTER)
managers = allow(Permission.MANAGE)
supervisors = allow(Permission.SUPERVISE)
inspectors = allow(Permission.INSPECT)
everyone = allow(None)


def home_site(user: User) -> Site | None:
    """Its time zone serves pages that are not about one site."""
    sites = _site_as_worker(user.pk) or _first_inspected_site(user)
    return sites[0] if sites else None


@prepared.select
def _site_as_worker(user_id: int) -> QuerySet[Site]:
    return Site.objects.filter(workers__user=user_id)


@prepared_for_login
def _first_inspected_site(user: User) -> QuerySet[Site]:
    return inspected_sites(user).order_by("pk")[:1]


def find_worker(user: User, staff_number: str) -> Worker:
    """What the user may not see is as absent as what does not exist. Times then show in the worker's zone."""
    return _worker_among(visible_workers(user), staff_number)


def find_member(user: User, staff_number: str) -> Worker:
    """Unlike `find_worker`, it does not give foremen themselves, unless they are in a crew of their own."""
    return _worker_among(supervised_workers(user), staff_number)


def find_managed(user: User, staff_number: str) -> Worker:
    """As `find_worker`, among the workers whom the user manages."""
    return _worker_among(managed_workers(user), staff_number)


def find_shift(user: User, pk: int, records: Callable[[User, str], Q] = visible_records) -> Shift:
    shift = get_object_or_404(
        Shift.objects.select_related("day__worker__site", "day__crew"), records(user, "day__"), pk=pk
    )
    timezone.activate(shift.day.worker.site.zone)
    return shift


def _worker_among(workers: QuerySet[Worker], staff_number: str) -> Worker:
    worker = find_by_text(workers.select_related("site"), "staff_number", staff_number)
    if worker is None:
        raise Http404("No worker has this staff number.")
    timezone.activate(worker.site.zone)
    return worker


def go_back(request: HttpRequest) -> HttpResponseRedirect:
    return HttpResponseRedirect(page_behind(request))
