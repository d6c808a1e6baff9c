"""One line of the fleet page for each worker, in a fixed number of queries."""

from dataclasses import dataclass, field
from datetime import datetime

from django.contrib.auth.models import User
from django.db.models import OuterRef, Q, QuerySet, Subquery

from core.clock import DAY, from_second, midnight, to_second
from dashboard.supervise.strips import Strip, strip
from fleet.access import supervised_records
from fleet.models import Assignment, Crew, Device, Membership, Worker
from recognition.bouts import NO_DATA, UNSURE, WAITING
from registry.activities import State
from timelines.alerts.causes import shifts_in_progress
from timelines.models import Day, Shift
from timelines.models.alerts import Alert
from timelines.models.days import TIME_TO_SEND
from timelines.sequences import BRIEF_S, BoutArrays

CELLS = 64


@dataclass
class Row:
    worker: Worker
    crew: Crew | None = None
    watch: Device | None = None
    alerts: list[Alert] = field(default_factory=list)
    absent: bool = False
    shifts: list[Shift] = field(default_factory=list)
    strip: Strip | None = None
    latest: State | None = None
    latest_at: datetime | None = None
    is_fresh: bool = False
    on_shift: bool = False


def fleet_rows(
    user: User, ids: list[int], members: QuerySet[Membership], states: dict[int, State], now: datetime
) -> list[Row]:
    shifts = Shift.objects.filter(supervised_records(user, "day__"))
    with_data = shifts.filter(day__worker=OuterRef("pk"), last_data__isnull=False).order_by("-day__date", "-start")
    workers = Worker.objects.select_related("site").annotate(newest=Subquery(with_data.values("pk")[:1])).in_bulk(ids)
    rows = {pk: Row(workers[pk]) for pk in ids if pk in workers}
    for membership in members.filter(worker__in=rows).select_related("crew"):
        rows[membership.worker_id].crew = membership.crew
    for assignment in Assignment.objects.of_watches().filter(worker__in=rows).at(now).select_related("device"):
        rows[assignment.worker_id].watch = assignment.device
    for alert in Alert.objects.open().filter(supervised_records(user), worker__in=rows).order_by("pk"):
        assert alert.worker_id
        rows[alert.worker_id].alerts.append(alert)
    days = Day.objects.filter(supervised_records(user), worker__in=rows, date__gte=now.date() - 2 * DAY)
    for worker_id, date in days.filter(absent=True).values_list("worker", "date"):
        rows[worker_id].absent |= date == rows[worker_id].worker.site.today()
    recent = Q(day__in=days.filter(end__gt=now - DAY)) | Q(id__in=[worker.newest for worker in workers.values()])
    for worker_id in shifts_in_progress(now).filter(day__in=days).values_list("day__worker", flat=True):
        rows[worker_id].on_shift = True
    for shift in Shift.objects.filter(recent).select_related("day"):
        rows[shift.day.worker_id].shifts.append(shift)
    for row in rows.values():
        _add_latest(row, states, now)
        row.shifts = _of_today(row, now)
        if row.shifts:
            start, end = to_second(row.shifts[0].start), to_second(row.shifts[-1].end)
            row.strip = strip(row.shifts, start, end, CELLS, states, now)
    return list(rows.values())


def _add_latest(row: Row, states: dict[int, State], now: datetime) -> None:
    """A moment's doubt, or samples still on their way through, do not hide what came just before."""
    if shift := next((shift for shift in reversed(row.shifts) if shift.last_data), None):
        sequence = BoutArrays.of(shift, now)
        last = sequence.last(skipping=[NO_DATA, WAITING]) or sequence.last(skipping=[NO_DATA])
        if last and last[0] == UNSURE and last[2] - last[1] <= BRIEF_S:
            last = sequence.last(skipping=[NO_DATA, WAITING, UNSURE]) or last
        if last:
            row.latest, row.latest_at = states[last[0]], from_second(last[2])
            row.is_fresh = now - row.latest_at <= TIME_TO_SEND


def _of_today(row: Row, now: datetime) -> list[Shift]:
    """The shifts of one day. Last night's count as today's until the next one begins."""
    site = row.worker.site
    current = [shift for shift in row.shifts if shift.end > midnight(site.today(), site.zone)]
    begun = [shift for shift in current if shift.start <= now]
    chosen = begun[-1:] or current[:1]
    return [shift for shift in current if shift.day_id == chosen[0].day_id]
