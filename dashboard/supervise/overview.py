"""The overview: the fleet's activity by hour, and a row for each crew. It names no worker."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Any

import numpy as np
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext as _
from numpy.typing import NDArray

from core.clock import DAY, from_second
from dashboard.access import PageRequest
from dashboard.charts import Bar, BarChart, BarPart
from dashboard.lists import page_of
from dashboard.supervise.digest import Digest, digest_of
from dashboard.supervise.roll import Entry, Standing
from dashboard.templatetags.broomline import swatch_class
from fleet.access import supervised_records
from fleet.models import Assignment, Crew, Site
from registry.activities import State, legend, work_first
from registry.models import Activity
from timelines.alerts.limits import limits_today
from timelines.models.alerts import EMERGENCIES, HEALTH, Alert

PAGE_SIZE = 40
SORTABLE = ("unheard", "absent", "alerts", "watch_faults")
TREND_HEIGHT = 20
MOST_LABELS = 8  # on the axis of hours
WATCH_FAULTS = (Alert.Kind.SILENT, Alert.Kind.FAILED_UPLOADS)


@dataclass
class CrewRow:
    crew: Crew
    site: Site
    members: int = 0
    started: int = 0
    unheard: int = 0
    absent: int = 0
    later: int = 0
    alerts: int = 0  # open ones
    is_urgent: bool = False  # one of them is about somebody's health
    watch_faults: int = 0  # members without a watch in order
    streets: tuple[float, float] | None = None  # metres swept and due
    night_of: date | None = None  # the date that those count on, if it is not today
    trend: list[str] = field(default_factory=list)  # SVG paths: work and travel, other activities, unknown time
    trend_hours: int = 0  # of work and travel

    @property
    def planned(self) -> int:
        return self.started + self.unheard + self.absent + self.later

    @property
    def sound_watches(self) -> int:
        return self.members - self.watch_faults


def overview(
    request: PageRequest, sites: list[Site], crews: list[Crew], roll: dict[int, Entry], now: datetime
) -> dict[str, Any]:
    """The context of the page."""
    if not crews:
        return {}
    site_by_id = {site.pk: site for site in sites}
    rows = {crew.pk: CrewRow(crew, site_by_id[crew.site_id]) for crew in crews}
    _count_workers(rows, roll)
    alerts = Alert.objects.open().filter(supervised_records(request.user))
    faulty = _with_faulty_watch(sites, roll, now)
    for crew_id, worker_id, kind in alerts.values_list("crew", "worker", "kind"):
        if row := rows.get(crew_id):
            row.alerts += 1
            row.is_urgent |= kind in (*EMERGENCIES, *HEALTH)
        if kind in WATCH_FAULTS and worker_id in roll:
            faulty.add(worker_id)
    for worker_id in faulty:
        rows[roll[worker_id].crew_id].watch_faults += 1

    in_order = list(rows.values())
    if (sort := request.GET.get("sort")) in SORTABLE:
        in_order.sort(key=lambda row: -getattr(row, sort))
    page = page_of(request, in_order, PAGE_SIZE)
    states = legend()
    digest = digest_of(sites, crews, now)
    _add_digest(list(page), digest, states, now)
    streets = [digest.streets[crew_id] for crew_id in rows if crew_id in digest.streets]
    return {
        "page": page,
        "sort": sort,
        "open_alerts": sum(row.alerts for row in in_order),
        "streets": np.sum(streets, axis=0).tolist() if streets else None,
        "by_hour": _hourly_chart(digest, set(rows), states),
    }


def _count_workers(rows: dict[int, CrewRow], roll: dict[int, Entry]) -> None:
    for (crew_id, standing), count in Counter((entry.crew_id, entry.standing) for entry in roll.values()).items():
        rows[crew_id].members += count
        if standing != Standing.OFF:
            setattr(rows[crew_id], standing, count)


def _with_faulty_watch(sites: list[Site], roll: dict[int, Entry], now: datetime) -> set[int]:
    """The workers who have no watch, one that never connected, or one whose battery was low when it last did."""
    charged = Q(device__battery=None)
    for site_id, limits in limits_today(sites, now).items():
        charged |= Q(worker__site=site_id, device__battery__gte=limits.battery_percent)
    sound = Assignment.objects.of_watches().at(now).filter(charged, device__last_contact__isnull=False)
    return roll.keys() - set(sound.values_list("worker", flat=True))


def _add_digest(rows: list[CrewRow], digest: Digest, states: dict[int, State], now: datetime) -> None:
    kinds = np.array([states[code].kind if code in states else "" for code in digest.codes])
    is_work = np.isin(kinds, [Activity.Kind.WORK, Activity.Kind.TRAVEL])
    layers = np.array([is_work, kinds == Activity.Kind.OTHER, kinds == ""], np.float32)  # (layers, codes)
    index_of = {crew_id: index for index, crew_id in enumerate(digest.crew_ids)}
    for row in rows:
        row.streets = digest.streets.get(row.crew.pk)
        if row.crew.pk in digest.night_crew_ids:
            row.night_of = row.site.date_of(now) - DAY
        if row.crew.pk in index_of and (seconds := layers @ digest.by_day[index_of[row.crew.pk]]).any():
            row.trend = _trend_paths(seconds)
            row.trend_hours = round(seconds[0].sum() / 3600)


def _trend_paths(seconds: NDArray[np.float32]) -> list[str]:
    """A path of upright lines for each layer, from seconds of shape (layers, days). The fullest day is highest."""
    ends = seconds.cumsum(axis=0)
    tops = (TREND_HEIGHT - np.rint(ends * (TREND_HEIGHT / ends.max()))).astype(int).tolist()
    bottoms = [[TREND_HEIGHT] * seconds.shape[1], *tops[:-1]]
    return [
        "".join(
            f"M{day}.5 {bottom}V{top}" for day, (bottom, top) in enumerate(zip(*layer, strict=True)) if top < bottom
        )
        for layer in zip(bottoms, tops, strict=True)
    ]


def _hourly_chart(digest: Digest, crew_ids: set[int], states: dict[int, State]) -> dict[str, Any] | None:
    """For each hour, how many workers were in each state on average."""
    seconds = digest.by_hour[[crew_id in crew_ids for crew_id in digest.crew_ids]].sum(axis=0)
    workers = dict(zip(digest.codes, seconds / np.diff(digest.hour_edges), strict=True))
    shown = [state for state in work_first(states.values()) if state.code in workers and workers[state.code].any()]
    if not shown:
        return None
    totals = np.sum([workers[state.code] for state in shown], axis=0)
    starts = [timezone.localtime(from_second(edge)) for edge in digest.hour_edges[:-1]]
    is_today = np.array([start.date() == timezone.localdate() for start in starts])
    first = _first_hour(totals > 0, is_today)
    hours_per_label = 1 + (len(starts) - first) // MOST_LABELS
    bars = []
    for hour in range(first, len(starts)):
        start = starts[hour]
        parts = [(state, float(workers[state.code][hour])) for state in shown if workers[state.code][hour]]
        facts = {"time": f"{start:%H:%M}", "count": round(totals[hour])}
        lines = [_("%(time)s: %(count)d on shift") % facts, *(f"{state.title}: {count:.1f}" for state, count in parts)]
        bars.append(
            Bar(
                label=f"{start:%H:%M}" if start.hour % hours_per_label == 0 else "",
                description="\n".join(lines),
                parts=[BarPart(count, swatch_class(state), state.colour) for state, count in parts],
                is_faint=bool(is_today.any() and not is_today[hour]),
            )
        )
    return {"chart": BarChart(bars), "states": shown, "as_of": from_second(digest.hour_edges[-1])}


def _first_hour(is_busy: NDArray[np.bool_], is_today: NDArray[np.bool_]) -> int:
    """Where today's work began, which with night shifts is yesterday. Before any has, where yesterday's did."""
    first = int(np.argmax(is_busy & is_today))
    while first and is_busy[first - 1]:
        first -= 1
    return first or int(np.argmax(is_busy))
