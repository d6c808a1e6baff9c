"""The roll call: a row for each worker, with those who need something first."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import date, datetime
from enum import IntEnum, auto
from typing import Any

from django.contrib.auth.models import User
from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from core.clock import from_second, to_second
from core.search import matching
from dashboard.access import PageRequest
from dashboard.audit import log_crews_of, log_view
from dashboard.lists import page_of
from dashboard.supervise.roll import Entry, Standing, was_never_worn
from dashboard.supervise.strips import Strip, drawn_until, strip
from dashboard.templatetags.broomline import ago
from fleet.access import managed_workers, supervised_records
from fleet.models import Assignment, Cover, Crew, Device, Membership, Presence, Roster, Site, Worker
from fleet.plans import sites_by_date
from recognition.bouts import NO_DATA, UNSURE, WAITING
from registry.activities import State, legend, work_first
from rights.disputes import decidable_by
from rights.models import Dispute
from streets.handing import beats_of, handed_on
from timelines.alerts.limits import limits_today
from timelines.models import Shift
from timelines.models.alerts import EMERGENCIES, HEALTH, Alert
from timelines.models.days import TIME_TO_SEND
from timelines.sequences import BRIEF_S, BoutArrays

PAGE_SIZE = 25
CELLS = 36


class Need(IntEnum):
    """What a worker needs from a supervisor, the most pressing first."""

    EMERGENCY = auto()
    HEALTH_ALERT = auto()
    UNHEARD = auto()
    ALERT = auto()
    ABSENT = auto()
    DISPUTE = auto()
    ANSWERED_ALERT = auto()
    STARTED = auto()
    LATER = auto()
    NOTHING = auto()


NEED_OF_STANDING: dict[str, Need] = {
    Standing.UNHEARD: Need.UNHEARD,
    Standing.ABSENT: Need.ABSENT,
    Standing.STARTED: Need.STARTED,
    Standing.LATER: Need.LATER,
    Standing.OFF: Need.NOTHING,
}


@dataclass
class RollRow:
    worker: Worker
    standing: str = Standing.OFF
    day: str = ""  # the working day in ISO form, for those who are in a crew
    crew: Crew | None = None
    has_namesake: bool = False
    watch: Device | None = None
    battery_is_low: bool = False
    alerts: list[Alert] = field(default_factory=list)
    dispute_id: int | None = None  # the one that has waited longest
    absence: Roster | None = None
    marked_present: bool = False
    cover: Cover | None = None  # the worker's own, if they fill in for someone
    covered_by: Worker | None = None
    beats: list[str] = field(default_factory=list)  # the names of those handed to the worker
    shifts: list[Shift] = field(default_factory=list)  # of the working day
    strip: Strip | None = None
    latest: State | None = None
    latest_at: datetime | None = None
    is_fresh: bool = False
    has_finished: bool = False

    @property
    def why_unheard(self) -> str:
        """What the watch's last contact says. None of it says where the worker is."""
        watch = self.watch
        if not watch:
            return _("No watch")
        if not watch.last_contact:
            return _("Watch never connected")
        if self.shifts and self.shifts[-1].taken_off_s and was_never_worn(self.shifts[-1]):
            return _("Watch not put on")
        if timezone.now() - watch.last_contact <= TIME_TO_SEND:
            return _("In reach, no samples yet")
        facts = {"percent": watch.battery, "ago": ago(watch.last_contact)}
        if self.battery_is_low:
            return _("Watch flat? %(percent)d%%, %(ago)s") % facts
        return _("Last contact %(ago)s") % facts


def roll_call(
    request: PageRequest,
    query: dict[str, Any],
    sites: list[Site],
    crews: list[Crew],
    members: QuerySet[Membership],
    roll: dict[int, Entry],
    now: datetime,
) -> dict[str, Any]:
    """The context of the page. `members` are those of all crews at the sites."""
    user = request.user
    states = legend()
    alerts = Alert.objects.open().filter(supervised_records(user))
    disputes = decidable_by(user).filter(state=Dispute.State.OPEN)
    page = page_of(request, _by_need(_listed(user, query, sites, roll), roll, alerts, disputes), PAGE_SIZE)

    rows = _rows(list(page), roll, crews)
    _add_watches(rows, now)
    _add_plans(rows, roll)
    _add_shifts(rows, roll, user, states, now)
    for alert in sorted(alerts.filter(worker__in=rows), key=lambda alert: (-alert.severity, alert.pk)):
        rows[alert.worker_id or 0].alerts.append(alert)
    for worker_id, pk in disputes.filter(day__worker__in=rows).order_by("-pk").values_list("day__worker", "pk"):
        rows[worker_id].dispute_id = pk

    context: dict[str, Any] = {"page": page, "rows": list(rows.values()), "states": work_first(states.values())}
    if len(crews) == 1:
        context["has_beats"] = beats_of(crews[0], sites[0].date_of(now)).exists()
    crew_ids = {crew.pk for crew in crews}
    on_loan = members.filter(lent_by__isnull=False).select_related("worker", "crew")
    context["lent"] = [loan for loan in on_loan if loan.lent_by_id in crew_ids and loan.crew_id not in crew_ids]
    shown_crews = {row.crew.pk for row in rows.values() if row.crew}
    log_view(request, crews=shown_crews | {membership.lent_by_id for membership in context["lent"]})
    log_crews_of(request, {worker_id for worker_id, row in rows.items() if not row.crew})
    return context


def _listed(user: User, query: dict[str, Any], sites: list[Site], roll: dict[int, Entry]) -> list[int]:
    """The ids of the workers whom the query asks for, by name.

    A manager also sees workers who have yet to join a crew, and can search for those who left.
    """
    candidates = Worker.objects.filter(matching(query.get("q", ""), "name", "staff_number"))
    others: set[int] = set()
    if not query.get("crew"):
        managed = managed_workers(user) if query.get("q") else managed_workers(user).filter(_yet_to_join(sites))
        others.update(managed.filter(site__in=sites).order_by().values_list("pk", flat=True))
    if len(roll) + len(others) <= 10 * PAGE_SIZE:  # spares reading a whole site for one crew
        candidates = candidates.filter(pk__in=[*roll, *others])
    ids = candidates.values_list("pk", flat=True)
    if (wanted := query.get("show")) in list(Standing):
        return [pk for pk in ids if pk in roll and roll[pk].standing == wanted]
    return [pk for pk in ids if pk in roll or pk in others]


def _yet_to_join(sites: list[Site]) -> Q:
    new_workers = Q()
    for today, there in sites_by_date(sites, timezone.now()).items():
        joined = Membership.objects.filter(first_day__lt=today).values("worker")
        new_workers |= Q(site__in=there) & ~Q(pk__in=joined)
    return new_workers


def _by_need(ids: list[int], roll: dict[int, Entry], alerts: QuerySet[Alert], disputes: QuerySet[Dispute]) -> list[int]:
    """The workers in order of what they need from a supervisor, and otherwise as they came."""
    ranks = dict.fromkeys(ids, Need.NOTHING)
    ranks |= {pk: NEED_OF_STANDING[entry.standing] for pk, entry in roll.items()}
    needs = [(pk, Need.DISPUTE) for pk in disputes.values_list("day__worker", flat=True)]
    for pk, kind, acknowledged in alerts.values_list("worker", "kind", "acknowledged"):
        needs.append((pk, _need_of_alert(kind, is_answered=bool(acknowledged))))
    for pk, need in needs:
        ranks[pk] = min(need, ranks.get(pk, need))
    return sorted(ids, key=ranks.__getitem__)


def _need_of_alert(kind: str, *, is_answered: bool) -> Need:
    if kind in EMERGENCIES:
        return Need.EMERGENCY
    if is_answered:
        return Need.ANSWERED_ALERT
    return Need.HEALTH_ALERT if kind in HEALTH else Need.ALERT


def _rows(ids: list[int], roll: dict[int, Entry], crews: list[Crew]) -> dict[int, RollRow]:
    workers = Worker.objects.prefetch_related("site").in_bulk(ids)
    shared_names = namesakes(list(workers.values()))
    crew_by_id = {crew.pk: crew for crew in crews}
    rows = {pk: RollRow(workers[pk], has_namesake=workers[pk].name in shared_names) for pk in ids if pk in workers}
    for pk, row in rows.items():
        if entry := roll.get(pk):
            row.standing = entry.standing
            row.day = entry.date.isoformat()
            row.crew = crew_by_id.get(entry.crew_id)
    return rows


def namesakes(workers: list[Worker]) -> set[str]:
    """Those of these workers' names that someone else at their sites also has."""
    site_ids = {worker.site_id for worker in workers}
    # Given the sites too, SQLite would read all their workers.
    same = Worker.objects.filter(name__in={worker.name for worker in workers}).order_by().values_list("name", "site")
    bearers = Counter(name for name, site_id in same if site_id in site_ids)
    return {name for name, count in bearers.items() if count > 1}


def _add_watches(rows: dict[int, RollRow], now: datetime) -> None:
    limits = limits_today({row.worker.site for row in rows.values()}, now)
    for assignment in Assignment.objects.of_watches().filter(worker__in=rows).at(now).select_related("device"):
        row = rows[assignment.worker_id]
        row.watch = assignment.device
        if row.watch.battery is not None:
            row.battery_is_low = row.watch.battery < limits[row.worker.site_id].battery_percent


def _add_plans(rows: dict[int, RollRow], roll: dict[int, Entry]) -> None:
    """What supervisors have recorded of each working day: absences, presence, cover and beats."""
    day_of: dict[int | None, date] = {pk: roll[pk].date for pk in rows if pk in roll}
    if not day_of:
        return
    days = set(day_of.values())
    for absence in Roster.objects.filter(absent=True, worker__in=day_of).during(min(days), max(days)):
        if absence.worker_id and absence.covers(day_of[absence.worker_id]):
            rows[absence.worker_id].absence = absence
    for worker_id, day in Presence.objects.filter(worker__in=day_of, date__in=days).values_list("worker", "date"):
        rows[worker_id].marked_present |= day == day_of[worker_id]
    covers = Cover.objects.filter(Q(worker__in=day_of) | Q(instead_of__in=day_of), date__in=days)
    for cover in covers.select_related("worker", "instead_of"):
        if day_of.get(cover.worker_id) == cover.date:
            rows[cover.worker_id].cover = cover
        if cover.instead_of_id and day_of.get(cover.instead_of_id) == cover.date:
            rows[cover.instead_of_id].covered_by = cover.worker
    for day in days:
        for handed in handed_on(day).filter(worker__in=[pk for pk in day_of if day_of[pk] == day]):
            rows[handed.worker_id].beats.append(handed.beat.name)


def _add_shifts(
    rows: dict[int, RollRow], roll: dict[int, Entry], user: User, states: dict[int, State], now: datetime
) -> None:
    working = {pk: roll[pk].date for pk, row in rows.items() if row.day and row.standing != Standing.ABSENT}
    shifts = Shift.objects.filter(
        supervised_records(user, "day__"), day__worker__in=working, day__date__in=set(working.values())
    )
    for shift in shifts.select_related("day"):
        if shift.day.date == working[shift.day.worker_id]:
            rows[shift.day.worker_id].shifts.append(shift)
    for row in rows.values():
        if begun := [shift for shift in row.shifts if shift.start <= now]:
            end = to_second(drawn_until(begun[-1], now))
            row.strip = strip(begun, to_second(begun[0].start), end, CELLS, states, now)
            still_sending = now - begun[-1].end <= TIME_TO_SEND and not begun[-1].day.rostered
            row.has_finished = begun[-1].end <= now and not still_sending
            _add_latest(row, BoutArrays.of(begun[-1], now), states, now)


def _add_latest(row: RollRow, bouts: BoutArrays, states: dict[int, State], now: datetime) -> None:
    """A moment's doubt, or samples still on their way through, do not hide what came just before."""
    last = bouts.last(skipping=[NO_DATA, WAITING]) or bouts.last(skipping=[NO_DATA])
    if last and last.code == UNSURE and last.end - last.start <= BRIEF_S:
        last = bouts.last(skipping=[NO_DATA, WAITING, UNSURE]) or last
    if last:
        row.latest = states[last.code]
        row.latest_at = from_second(last.end)
        row.is_fresh = now - row.latest_at <= TIME_TO_SEND
