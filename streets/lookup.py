"""One street on one date: whether it was swept, when, and how sure that is. Nothing here names a worker."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import cached_property
from typing import NamedTuple

import numpy as np
from django.db.models import QuerySet
from django.utils import timezone

from core import prepared
from core.clock import DAY, dates, from_second
from core.search import MOST_WORDS, fold, plain
from matching.geometry import Doubles, Indices, Records
from matching.network import components
from streets import packing
from streets.cover import SLOTS
from streets.models import StreetDay
from streets.rounds import STORED_PASS
from streets.states import Ledger, StreetState, metres, runs
from streets.town import Town
from timelines.models.reports import Period

NEARBY_DAYS = 7  # how far to look for the sweeping before and after
BETWEEN_VISITS = timedelta(minutes=30)
NEARLY_ALL = 0.9
SHORTEST_BLOCK_M = 20
CORNER_M = 15  # sweeping that turns a corner can seem to reach this far into the street that it passes
SUREST = 0.99  # nothing that is inferred is certain


class Visit(NamedTuple):
    start: datetime
    end: datetime
    confidence: float

    @property
    def began_on(self) -> date:
        return timezone.localdate(self.start)


@dataclass
class Section:
    """Adjoining segments of the street that fared alike."""

    ends: list[str]  # the streets at its ends, where they have names
    length_m: float
    metres: dict[StreetState, float]  # of the states that it has. The rest was neither due nor swept
    weekly: bool
    visits: list[Visit]


def find_streets(town: Town, text: str) -> list[int]:
    """The indices of the names that hold every word of the text, in order. An exact name comes alone."""
    words = plain(text).split()
    found = town.plain_names
    for word in words[:MOST_WORDS]:
        found = {index: name for index, name in found.items() if word in name}
    whole = " ".join(words)
    in_any_spelling = [index for index, name in found.items() if name == whole]
    # Two names may differ only in case, or in an accent.
    in_any_case = [index for index in in_any_spelling if fold(town.names[index]).split() == fold(text).split()]
    as_typed = [index for index in found if town.names[index] == text]
    return as_typed or in_any_case or in_any_spelling or sorted(found, key=found.__getitem__)


class Lookup:
    def __init__(self, ledger: Ledger, street: int, day: date) -> None:
        """`street` is an index into the names of the map that was in use on that day."""
        self.site = ledger.site
        self.day = day
        self.street_map = ledger.map_on(day)
        self.town = self.street_map.town
        self.name = self.town.names[street]
        self.street = street
        self.segments = np.flatnonzero((self.town.street == street) & self.town.in_use)
        self.masks, due = ledger.on_day(day, self.segments)
        self.weekly = ledger.plan(day).weekly[self.segments]
        self.metres = metres(self.town, self.masks, self.segments)  # (states, the street's segments)
        self.length_m = float(self.town.length_m[self.segments].sum())
        self.due_m = float(self.town.length_m[self.segments][due[self.segments]].sum())
        self.is_over = ledger.is_over(Period.WEEK.around(day)[1] if self.weekly.any() else day)
        self.someone_is_silent = not self.is_over and bool(ledger.unseen_on(day, self.segments).any())
        self.totals = dict(zip(StreetState, self.metres.sum(axis=1).tolist(), strict=True))
        self._day_is_over = ledger.is_over(day)
        self._sweeps_by_day: dict[date, Records] = {}

    @cached_property
    def sweeps(self) -> Records:
        """The day's swept passes on the street and, where it is due once a week, those of the whole week."""
        found = self._sweeps_on(self.day)
        if not self.weekly.any():
            return found
        other_days = (day for day in dates(*Period.WEEK.around(self.day)) if day != self.day)
        others = np.concatenate([self._sweeps_on(day) for day in other_days])
        return np.concatenate([found, others[np.isin(others["segment"], self.segments[self.weekly])]])

    def covers(self, *states: StreetState) -> bool:
        """Whether these states cover the street: nearly all its length, and most of every block.

        The ends of a pass are known only to a few metres, but one block left out may be the complainant's.
        """
        covered_m = self.metres[list(states)].sum(axis=0)
        length_m = self.town.length_m[self.segments]
        no_block_left_out = ((covered_m >= length_m / 2) | (length_m < SHORTEST_BLOCK_M)).all()
        return bool(no_block_left_out and covered_m.sum() >= NEARLY_ALL * self.length_m)

    @property
    def daily_part_was_missed(self) -> bool:
        """Whether the day is over, and more than a corner of what was due on that very day was surely not swept."""
        missed_m = self.metres[[StreetState.PASSED, StreetState.NOT_VISITED]][:, ~self.weekly].sum()
        return self._day_is_over and bool(missed_m > CORNER_M)

    def beyond_corners(self, state: StreetState) -> bool:
        """Whether the street has this state anywhere but on a few metres at its corners."""
        found = runs(np.ascontiguousarray(self.masks[:, self.segments]))
        found = found[found["state"] == state]
        slot_m = self.town.length_m[self.segments[found["segment"]]] / SLOTS
        length_m = slot_m * (found["last_slot"] + 1 - found["first_slot"])
        at_one_end = (found["first_slot"] == 0) != (found["last_slot"] == SLOTS - 1)
        rest_m = length_m[~at_one_end | (length_m > CORNER_M)].sum()
        return bool(rest_m > min(CORNER_M, self.length_m / 2))

    @property
    def sections(self) -> list[Section]:
        """From one end of the street to the other."""
        groups = self._alike()
        along = self._places_along()
        crossings = self._crossings()
        return [
            self._section(group, along, crossings) for group in sorted(groups, key=lambda group: along[group].min())
        ]

    @cached_property
    def last_before(self) -> Visit | None:
        """The last sweeping of any part of the street in the week before."""
        return next(iter(self._nearest_visits(-DAY)[-1:]), None)

    @cached_property
    def first_after(self) -> Visit | None:
        return next(iter(self._nearest_visits(DAY)), None)

    def _nearest_visits(self, step: timedelta) -> list[Visit]:
        for distance in range(1, NEARBY_DAYS + 1):
            if len(sweeps := self._sweeps_on(self.day + distance * step)):
                return _visits(sweeps)
        return []

    def _sweeps_on(self, day: date) -> Records:
        if day not in self._sweeps_by_day:
            [packed] = _packed_sweeps(self.site.pk, day) or [b""]
            self._sweeps_by_day[day] = packing.unpack_of_segments(packed, STORED_PASS, self.segments)
        return self._sweeps_by_day[day]

    def _alike(self) -> list[Indices]:
        """Groups of adjoining segments with the same main state and first visit, as indices into `segments`."""
        rest_m = self.town.length_m[self.segments] - self.metres.sum(axis=0)
        main_state = np.vstack([self.metres, rest_m]).argmax(axis=0)
        first_visit = np.zeros(len(self.segments), np.int64)
        for number, sweeps in reversed(list(enumerate(_by_visit(self.sweeps), 1))):
            first_visit[np.isin(self.segments, sweeps["segment"])] = number
        _kinds, kind = np.unique([main_state, first_visit, self.weekly], axis=1, return_inverse=True)
        # Two segments are linked where they share a junction and are of one kind.
        keys = self.town.junctions[self.segments] * len(self.segments) + kind[:, None]
        ends = np.unique(keys, return_inverse=True)[1].reshape(-1, 2)
        group_of_segment = components(int(ends.max()) + 1, ends)[ends[:, 0]]
        return [np.flatnonzero(group_of_segment == group) for group in np.unique(group_of_segment)]

    def _places_along(self) -> Doubles:
        """For both ends of each segment, how far it lies in the direction in which the street mainly runs."""
        ends = np.column_stack([self.town.first_point[self.segments], self.town.first_point[self.segments + 1] - 1])
        places = self.town.plane.to_metres(self.town.points[ends])
        along: Doubles = places[:, :, np.ptp(places, axis=(0, 1)).argmax()]
        return along

    def _crossings(self) -> dict[int, str]:
        """The name of another street at each of this street's junctions, where there is one."""
        town = self.town
        is_other = town.in_use & (town.street != self.street) & (town.street != 0)
        segments, ends = np.nonzero(np.isin(town.junctions, town.junctions[self.segments]) & is_other[:, None])
        names = defaultdict(list)
        for junction, street in zip(town.junctions[segments, ends].tolist(), town.street[segments], strict=True):
            names[junction].append(town.names[street])
        return {junction: min(found) for junction, found in names.items()}

    def _section(self, group: Indices, along: Doubles, crossings: dict[int, str]) -> Section:
        segments = self.segments[group]
        junctions = self.town.junctions[segments].ravel()[[along[group].argmin(), along[group].argmax()]]
        lengths = zip(StreetState, self.metres[:, group].sum(axis=1).tolist(), strict=True)
        return Section(
            ends=list(dict.fromkeys(crossings[junction] for junction in junctions.tolist() if junction in crossings)),
            length_m=float(self.town.length_m[segments].sum()),
            metres={state: length for state, length in lengths if length},
            weekly=bool(self.weekly[group[0]]),
            visits=_visits(self.sweeps[np.isin(self.sweeps["segment"], segments)]),
        )


@prepared.select
def _packed_sweeps(site_id: int, day: date) -> QuerySet[StreetDay, packing.PackedBytes]:
    return StreetDay.objects.filter(site=site_id, date=day).values_list("packed_sweeps", flat=True)


def _by_visit(sweeps: Records) -> list[Records]:
    """Passes that follow each other closely are one visit."""
    sweeps = np.sort(sweeps, order="start")
    pauses = sweeps["start"][1:].astype(np.int64) - np.maximum.accumulate(sweeps["end"])[:-1]
    return np.split(sweeps, np.flatnonzero(pauses > BETWEEN_VISITS.total_seconds()) + 1) if len(sweeps) else []


def _visits(sweeps: Records) -> list[Visit]:
    return [
        Visit(
            start=from_second(int(part["start"].min())),
            end=from_second(int(part["end"].max())),
            confidence=min(float(np.average(part["percent"], weights=part["to_m"] - part["from_m"])) / 100, SUREST),
        )
        for part in _by_visit(sweeps)
    ]
