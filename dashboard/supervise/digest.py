"""The overview's slow-moving figures. Those of a large fleet are worked out in the background."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np
from django.core.cache import cache
from django.utils import timezone
from numpy.typing import NDArray

from core.clock import DAY, from_second, to_second
from dashboard.supervise.strips import seconds_between
from fleet.models import Crew, Site, Worker
from registry.activities import legend
from streets.models import StreetMap
from streets.states import Ledger, State, metres
from timelines import rollups
from timelines.models import Shift
from timelines.models.days import known_until
from timelines.sequences import BoutArrays

HOURS = 24
TREND_DAYS = 14
MOST_WORKERS_LIVE = 150  # up to here, a page has time to work the figures out itself
KEPT_S = 900  # it outlasts two missed renewals
CACHE_KEY = "fleet-digest"


@dataclass
class Digest:
    """It names no worker."""

    crew_ids: list[int]
    codes: list[int]  # of the states
    hour_edges: NDArray[np.float64]  # in seconds since 1970. The last hour is cut short
    by_hour: NDArray[np.float32]  # seconds, of shape (crews, codes, hours)
    by_day: NDArray[np.float32]  # seconds, of shape (crews, codes, days), up to yesterday
    streets: dict[int, tuple[float, float]]  # today's metres swept and due, by crew's id


def digest_of(sites: list[Site], crews: list[Crew], now: datetime) -> Digest:
    """A digest that holds these crews, but for any that were added in the last minutes."""
    stored: Digest | None = cache.get(CACHE_KEY)
    return stored or _work_out(sites, crews, now)


def renew() -> None:
    if Worker.objects.count() > MOST_WORKERS_LIVE:
        digest = _work_out(list(Site.objects.all()), list(Crew.objects.all()), timezone.now())
        cache.set(CACHE_KEY, digest, KEPT_S)


def _work_out(sites: list[Site], crews: list[Crew], now: datetime) -> Digest:
    crew_ids = [crew.pk for crew in crews]
    codes = list(legend())
    until = known_until(now, None)  # later minutes are still on their way from many watches
    this_hour = until.astimezone(sites[0].zone).replace(minute=0, second=0, microsecond=0)
    edges = (to_second(this_hour) + 3600 * np.arange(1 - HOURS, 2)).astype(np.float64)
    edges[-1] = max(to_second(until), edges[-2] + 1)

    by_hour = np.zeros((len(crews), len(codes), HOURS), np.float32)
    index_of = {crew_id: index for index, crew_id in enumerate(crew_ids)}
    recent = Shift.objects.filter(day__crew__in=crew_ids, end__gt=from_second(edges[0]), start__lt=now)
    needed = ("start", "end", "last_data", "packed_bouts", "day__crew")
    for shift in recent.select_related("day").only(*needed).order_by().iterator(500):
        by_hour[index_of[shift.day.crew_id or 0]] += seconds_between(BoutArrays.of(shift, now), edges, codes)

    by_day = np.zeros((len(crews), len(codes), TREND_DAYS), np.float32)
    tallier = rollups.Tallier(now)
    streets: dict[int, tuple[float, float]] = {}
    for site in sites:
        today = site.date_of(now)
        own = [crew.pk for crew in crews if crew.site_id == site.pk]
        tallies = rollups.by_crew_and_date(tallier, own, today - TREND_DAYS * DAY, today - DAY)
        seconds = tallies[:, :, [rollups.column(code) for code in codes]]
        by_day[[index_of[crew_id] for crew_id in own]] = seconds.transpose(0, 2, 1)
        streets |= _streets_by_crew(site, now)
    return Digest(crew_ids, codes, edges, by_hour, by_day, streets)


def _streets_by_crew(site: Site, now: datetime) -> dict[int, tuple[float, float]]:
    """The metres swept and due today in each crew's beats, as the map of streets counts them."""
    street_map = StreetMap.objects.in_use(site).first()
    if not street_map:
        return {}
    today = site.date_of(now)
    ledger = Ledger(site, street_map, today, today)
    masks, due = ledger.on_day(today)
    segments = np.flatnonzero(due)
    by_state = metres(street_map.town, masks, segments)
    crew_ids, crew_index = np.unique(ledger.plan(today).crew[segments], return_inverse=True)
    swept_m = np.bincount(crew_index, by_state[State.SWEPT] + by_state[State.RECORDED])
    due_m = np.bincount(crew_index, by_state.sum(axis=0))
    return {crew_id: (float(swept_m[at]), float(due_m[at])) for at, crew_id in enumerate(crew_ids.tolist())}
