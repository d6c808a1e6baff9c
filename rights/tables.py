"""The tables in a worker's download. Each function gives one file: its heading, then its rows."""

from collections.abc import Iterator, Sequence
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from core.clock import from_micros, from_second
from fleet.models import Worker
from recognition.bouts import NO_DATA, WAITING
from registry.activities import legend
from rights import log
from rights.models import Dispute
from timelines.models import Shift
from timelines.models.corrections import Correction
from training.models import LabelledFile

Rows = Iterator[Sequence[object]]


def worker(worker: Worker) -> Rows:
    yield "staff_number", "name", "site", "enrolled"
    yield worker.staff_number, worker.name, worker.site.name, worker.enrolled


def crews(worker: Worker) -> Rows:
    yield "crew", "first_day", "last_day"
    yield from worker.memberships.order_by("first_day").values_list("crew__name", "first_day", "last_day")


def watches(worker: Worker) -> Rows:
    yield "watch", "start", "end"
    yield from worker.assignments.order_by("start").values_list("device__serial", "start", "end")


def absences(worker: Worker) -> Rows:
    yield "first_day", "last_day"
    yield from worker.rosters.filter(absent=True).order_by("first_day").values_list("first_day", "last_day")


def shifts(worker: Worker) -> Rows:
    states, now = legend(), timezone.now()
    yield "start", "end", "crew", *(f"{state.name}_s" for state in states.values())
    for shift in _shifts(worker):
        totals, crew = shift.totals(now), shift.day.crew
        yield shift.start, shift.end, crew.name if crew else "", *(totals.get(code, 0) for code in states)


def bouts(worker: Worker) -> Rows:
    states, now = legend(), timezone.now()
    yield "start", "end", "activity", "confidence"
    for shift in _shifts(worker):
        for start, end, code, confidence in shift.bouts(now):
            sure = None if code in (NO_DATA, WAITING) else confidence
            yield from_second(start), from_second(end), states[code].name, sure


def corrections(worker: Worker) -> Rows:
    columns = "start", "end", "reason", "author", "created", "withdrawn", "withdrawn_by"
    yield *columns, "activity", "model_said"
    yield from _with_times(Correction.with_withdrawn.filter(worker=worker), columns, "model_said")


def disputes(worker: Worker) -> Rows:
    columns = "start", "end", "reason", "created", "state", "answer", "decided", "decided_by"
    yield *columns, "activity", "record_said"
    yield from _with_times(Dispute.objects.filter(day__worker=worker).reverse(), columns, "record_said")


def labels(worker: Worker) -> Rows:
    yield "start", "end", "activity"
    yield from worker.labels.values_list("start", "end", "activity__name").iterator()
    for file in LabelledFile.objects.filter(person__worker=worker).iterator(1):
        yield from ((from_micros(start), from_micros(end), name) for start, end, name in file.labels)


def alerts(worker: Worker) -> Rows:
    columns = "kind", "opened", "closed", "acknowledged", "acknowledged_by"
    yield columns
    yield from worker.alerts.order_by("opened").values_list(*columns).iterator()


def views(worker: Worker) -> Rows:
    """Without the details, which can name other workers."""
    yield "time", "login", "action", "of"
    for entry in log.read_all(log.by_others(worker)):
        yield entry.at, entry.note.username, entry.action, "worker" if entry.worker_id else "crew"


ALL = worker, crews, watches, absences, shifts, bouts, corrections, disputes, labels, alerts, views


def _shifts(worker: Worker) -> Iterator[Shift]:
    return Shift.objects.filter(day__worker=worker).select_related("day__crew").iterator(50)


def _with_times(rows: QuerySet[Any], columns: Sequence[str], seconds_by_code: str) -> Rows:
    states = legend()
    for *cells, said in rows.values_list(*columns, "activity__name", seconds_by_code).iterator():
        yield *cells, "; ".join(f"{states[int(code)].name} {seconds} s" for code, seconds in said.items())
