"""Writing a look at workers' records to the log."""

from collections.abc import Iterable
from datetime import date, timedelta

from django.contrib.auth.models import User
from django.http import HttpRequest
from django.utils import timezone
from rest_framework.request import Request

from fleet.models import AuditEntry, Worker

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
    The detail is the address unless one is given. Every page and API answer that shows a worker's record calls this.
    A page that refreshes itself is logged again when it shows another crew, and otherwise every ten minutes.
    """
    user = request.user
    assert isinstance(user, User)
    detail = detail or request.get_full_path()
    crew_ids = {crew_id for crew_id in crews if crew_id}
    if "X-Refresh" in request.headers and _just_logged(user, detail, worker, crew_ids):
        return
    AuditEntry.record(user, AuditEntry.Action.VIEW, detail, worker=worker, crews=sorted(crew_ids), days=days)


def _just_logged(user: User, detail: str, worker: Worker | None, crew_ids: set[int]) -> bool:
    same_look = AuditEntry.objects.filter(
        user=user, action=AuditEntry.Action.VIEW, note__detail=detail, at__gt=timezone.now() - ONE_LOOK
    )
    if worker:
        return same_look.filter(worker=worker).exists()
    if crew_ids:
        return set(same_look.filter(crew__in=crew_ids).values_list("crew", flat=True)) == crew_ids
    return same_look.filter(crew_count__isnull=False).exists()
