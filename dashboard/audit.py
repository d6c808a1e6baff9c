"""Writing a look at workers' records to the log. Every page and API answer that shows one calls a function here."""

from collections.abc import Collection, Iterable, Mapping
from datetime import date, timedelta

from django.contrib.auth.models import User
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.http import HttpRequest
from django.utils import timezone
from rest_framework.request import Request

from core import bulk
from core.clock import DAY
from fleet.changes import Change
from fleet.models import AuditEntry, Crew, Membership, Worker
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


def log_workers(request: HttpRequest | Request, worker_ids: Collection[int], detail: str = "") -> None:
    """As `log_view` for each worker in a list.

    Programs read a list every few seconds, so the same worker in the same list is logged for them once in ten minutes.
    """
    if not worker_ids:
        return
    user = _user_of(request)
    is_program = isinstance(request, Request)
    detail = detail or (request.path if is_program else request.get_full_path())
    if is_program or "X-Refresh" in request.headers:
        worker_ids = _unlogged(user, detail, Worker, worker_ids)
    _log_singly(user, detail, worker_ids)


def log_list(request: HttpRequest, worker_ids: Collection[int], crew_by_worker: Mapping[int, int]) -> None:
    """Log a page that lists workers with their crews of now. No such crew's entry would show to a leaver among them."""
    log_view(request, crews=crew_by_worker.values())
    log_crews_of(request, set(worker_ids) - crew_by_worker.keys())


def log_crews_of(request: HttpRequest | Request, worker_ids: set[int]) -> None:
    """Log a look at several workers under their crews, which takes far fewer entries, and once in ten minutes."""
    user = _user_of(request)
    crew_by_worker = _steady_crews(worker_ids) if len(worker_ids) > 1 else {}
    if crew_ids := _unlogged(user, request.path, Crew, set(crew_by_worker.values())):
        log_view(request, crews=crew_ids, detail=request.path)
    without_crew = worker_ids - crew_by_worker.keys()
    _log_singly(user, request.path, _unlogged(user, request.path, Worker, without_crew))


def _unlogged(user: User, detail: str, kind: type[Worker | Crew], ids: Collection[int]) -> list[int]:
    """Those of the workers, or crews, that have no entry of their own for this look yet."""
    if not ids:
        return []
    looks = _recent_looks(user, detail).filter(Q((kind.__name__.lower(), OuterRef("pk"))))
    return list(kind.objects.filter(~Exists(looks), pk__in=bulk.among(ids)).values_list("pk", flat=True))


def _log_singly(user: User, detail: str, worker_ids: Collection[int]) -> None:
    if worker_ids:
        AuditEntry.record_many(user, [(AuditEntry.Action.VIEW, detail, worker_id, None) for worker_id in worker_ids])


def _steady_crews(worker_ids: Collection[int]) -> dict[int, int]:
    """Each worker's crew, if they are in it today in every time zone.

    A crew's entry shows only to its members of the moment, so leavers and those who are changing crew need their own.
    """
    today = timezone.now().date()
    memberships = Membership.objects.filter(worker__in=bulk.among(worker_ids)).on(today - DAY).on(today + DAY)
    return dict(memberships.order_by().values_list("worker", "crew"))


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
        return not _unlogged(user, detail, Crew, crew_ids)
    return same_look.filter(ONE_FOR_EACH_DEED).exists()
