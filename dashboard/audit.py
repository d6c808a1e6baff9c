"""Writing a look at workers' records to the log. Every page and API answer that shows one calls a function here."""

from collections.abc import Collection, Iterable
from datetime import date, timedelta

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Exists, IntegerField, OuterRef, QuerySet, Subquery, Value
from django.http import HttpRequest
from django.utils import timezone
from rest_framework.request import Request

from core.clock import DAY
from fleet.changes import Change
from fleet.models import AuditEntry, Membership, Worker
from rights.log import ONE_FOR_EACH_DEED

ONE_LOOK = timedelta(minutes=10)


def log_view(
    request: HttpRequest | Request,
    *,
    worker: Worker | None = None,
    crews: Iterable[int | None] = (),
    days: tuple[date, date] | None = None,
    detail: str = "",
) -> None:
    """Log that the user saw one worker's record, or the records of the workers in these crews.

    Give `days`, the first and the last, if the page shows the crews on certain dates rather than as they are now.
    The detail is the address unless one is given.
    A page that refreshes itself is logged again when it shows another crew, and otherwise every ten minutes.
    """
    user = _user_of(request)
    detail = detail or request.get_full_path()
    crew_ids = {crew_id for crew_id in crews if crew_id}
    if "X-Refresh" in request.headers and _just_logged(user, detail, worker, crew_ids):
        return
    AuditEntry.record(user, AuditEntry.Action.VIEW, detail, worker=worker, crews=sorted(crew_ids), days=days)


def log_views(request: HttpRequest, workers: Collection[Worker], detail: str = "") -> None:
    """As `log_view` for each worker on a page of a list, but with one wait for the disk."""
    if not workers:
        return
    with transaction.atomic():
        for worker in workers:
            log_view(request, worker=worker, detail=detail)


def log_workers(request: HttpRequest | Request, worker_ids: set[int], *, by_crew: bool = False) -> None:
    """Log a look at each of these workers' records.

    Programs read a list every few seconds, so the same worker in the same list is logged once in ten minutes.
    """
    if not worker_ids:
        return
    user = _user_of(request)
    looks = _recent_looks(user, request.path)
    unlogged = (
        Worker.objects.filter(pk__in=worker_ids)
        .annotate(logged_under=_steady_crew() if by_crew else Value(None, IntegerField()))
        .exclude(Exists(looks.filter(worker=OuterRef("pk"))))
        .exclude(Exists(looks.filter(crew=OuterRef("logged_under"))))
    )
    crew_ids = dict(unlogged.values_list("pk", "logged_under"))  # by worker's id
    if any(crew_ids.values()):
        log_view(request, crews=crew_ids.values(), detail=request.path)
    if singly := [worker_id for worker_id, crew_id in crew_ids.items() if crew_id is None]:
        AuditEntry.record_many(user, [(AuditEntry.Action.VIEW, request.path, worker_id, None) for worker_id in singly])


def log_crews_of(request: HttpRequest | Request, worker_ids: set[int]) -> None:
    """As `log_workers`, but several workers are logged under their crews, which takes far fewer entries."""
    log_workers(request, worker_ids, by_crew=len(worker_ids) > 1)


def _steady_crew() -> Subquery:
    """A worker's crew, if they are in it today in every time zone.

    A crew's entry shows only to its members of the moment, so leavers and those who are changing crew need their own.
    """
    today = timezone.now().date()
    memberships = Membership.objects.filter(worker=OuterRef("pk")).on(today - DAY).on(today + DAY)
    return Subquery(memberships.values("crew")[:1])


def log_preview(request: HttpRequest | Request, change: Change) -> None:
    """Log the look at a change that was not made. Its effects tell of the records of the workers whom they name."""
    named = [effect.subject for effect in change.effects if isinstance(effect.subject, Worker)]
    named += [days.worker for effect in change.effects for days in effect.past]
    log_crews_of(request, {worker.pk for worker in named if worker.pk})


def _user_of(request: HttpRequest | Request) -> User:
    assert isinstance(request.user, User)
    return request.user


def _recent_looks(user: User, detail: str) -> QuerySet[AuditEntry]:
    since = timezone.now() - ONE_LOOK
    return AuditEntry.objects.filter(user=user, action=AuditEntry.Action.VIEW, note__detail=detail, at__gt=since)


def _just_logged(user: User, detail: str, worker: Worker | None, crew_ids: set[int]) -> bool:
    same_look = _recent_looks(user, detail)
    if worker:
        return same_look.filter(worker=worker).exists()
    if crew_ids:
        return set(same_look.filter(crew__in=crew_ids).values_list("crew", flat=True)) == crew_ids
    return same_look.filter(ONE_FOR_EACH_DEED).exists()
