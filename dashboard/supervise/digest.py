"""The overview's slow-moving figures. Those of a large fleet are worked out in the background."""

from dataclasses import dataclass
from datetime import date, datetime

import numpy as np
from django.core.cache import cache
from django.utils import timezone
from numpy.typing import NDArray

from core.clock import DAY, from_second, to_second
from dashboard.supervise.strips import seconds_between
from fleet.models import Crew, Site, Worker
from registry.activities import legend
from streets.models import StreetMap
from streets.states import Ledger, StreetState, metres
from timelines import rollups
from timelines.models import Day, Shift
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
    streets: dict[int, tuple[float, float]]  # the working day's metres swept and due, by crew's id
    night_crew_ids: frozenset[int] = frozenset()  # those whose working day is still yesterday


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
    night_crew_ids: set[int] = set()
    for site in sites:
        today = site.date_of(now)
        own = [crew.pk for crew in crews if crew.site_id == site.pk]
        tallies = rollups.by_crew_and_date(tallier, own, today - TREND_DAYS * DAY, today - DAY)
        seconds = tallies[:, :, [rollups.column(code) for code in codes]]
        by_day[[index_of[crew_id] for crew_id in own]] = seconds.transpose(0, 2, 1)
        at_night = _on_night_shift(own, today, now)
        streets |= _streets_by_crew(site, today, set(own) - at_night)
        streets |= _streets_by_crew(site, today - DAY, at_night)
        night_crew_ids |= at_night
    return Digest(crew_ids, codes, edges, by_hour, by_day, streets, frozenset(night_crew_ids))


def _on_night_shift(crew_ids: list[int], today: date, now: datetime) -> set[int]:
    """The crews in which yesterday's night shift goes on, and no shift of today's has begun."""
    days = Day.objects.filter(crew__in=crew_ids)
    begun = days.filter(date=today, shifts__start__lte=now).values("crew")
    return set(days.filter(date=today - DAY, end__gt=now).exclude(crew__in=begun).values_list("crew", flat=True))


def _streets_by_crew(site: Site, day: date, wanted: set[int]) -> dict[int, tuple[float, float]]:
    """The metres swept and due on that day in the wanted crews' beats, as the map of streets counts them."""
    street_map = StreetMap.objects.in_use(site).first() if wanted else None
    if not street_map:
        return {}
    ledger = Ledger(site, street_map, day, day)
    masks, due = ledger.on_day(day)
    segments = np.flatnonzero(due)
    by_state = metres(street_map.town, masks, segments)
    crew_ids, crew_index = np.unique(ledger.plan(day).crew[segments], return_inverse=True)
    swept_m = np.bincount(crew_index, by_state[StreetState.SWEPT] + by_state[StreetState.RECORDED])
    due_m = np.bincount(crew_index, by_state.sum(axis=0))
    by_crew = zip(crew_ids.tolist(), swept_m.tolist(), due_m.tolist(), strict=True)
    return {crew_id: (swept, due) for crew_id, swept, due in by_crew if crew_id in wanted}
