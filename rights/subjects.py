"""Describes a worker to the register of personal data."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, timedelta

from django.utils import timezone

from core import personal_data
from core.personal_data import Subject, WatchTable, WatchTime
from fleet.models import Worker


def subject_of(worker: Worker, confirmed: Mapping[str, Sequence[int]] | None = None) -> Subject:
    return Subject(
        worker_id=worker.pk,
        name=worker.name,
        staff_number=worker.staff_number,
        zone=worker.site.zone,
        user_id=worker.user_id,
        username=worker.user.username if worker.user else "",
        watch_times=list(_watch_times(worker)),
        confirmed=confirmed or {},
    )


def watch_tables() -> list[WatchTable]:
    return [table for table in personal_data.tables() if isinstance(table, WatchTable)]


def _watch_times(worker: Worker) -> Iterator[WatchTime]:
    """Each device that the worker has had, and when."""
    now = timezone.now()
    for assignment in worker.assignments.filter(start__lte=now).order_by("start"):
        if assignment.end and assignment.end <= now:
            yield WatchTime(assignment.device_id, assignment.start, assignment.end)
            continue
        # They still have it, and its clock can run a little ahead.
        ahead = [table.last_moment(assignment.device_id) for table in watch_tables()]
        last = _next_second(max(filter(None, [now, *ahead])))
        yield WatchTime(assignment.device_id, assignment.start, min(assignment.end or last, last))


def _next_second(moment: datetime) -> datetime:
    return moment.replace(microsecond=0) + timedelta(seconds=1)
