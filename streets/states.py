"""What each stretch is, each time that it is due. The map, the look-up and the service report all ask here."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from datetime import date, datetime, timedelta
from functools import cache, cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy
from numpy.typing import NDArray

from core import prepared
from core.clock import DAY, dates, midnight
from core.kernels import kernel
from fleet.models import Site
from matching.geometry import Doubles, Indices, Records
from streets import packing
from streets.cover import SLOTS, UNFINISHED, WHOLE, Coverage, Masks, backlog_of
from streets.models import BeatTerms, Round, StreetDay, StreetMap
from streets.rounds import LOOK_AGAIN, POSITIONS_DUE
from streets.town import SAME_STREET_WITHIN_M, Flags, Town
from timelines.models.reports import Period

SUNDAY = 6
SETTLING = POSITIONS_DUE + LOOK_AGAIN  # this long after a day's end, its rounds have had their last look
USUAL_LAG = timedelta(minutes=2)  # some round nearly always waits, and a notice that is always there goes unread


class StreetState(models.IntegerChoices):
    """Where several are true of a stretch, the first counts. The numbers are stored in issued reports."""

    SWEPT = 0, _("Swept")
    RECORDED = 1, _("Recorded as swept by a supervisor")
    UNKNOWN = 2, pgettext_lazy("of a street", "Unknown")
    PASSED = 3, _("Passed without sweeping")
    NOT_VISITED = 4, _("Not visited")
    STILL_DUE = 5, _("Still due")


NO_STATE = len(StreetState)  # of a stretch that was neither due nor swept
RUN = np.dtype([("segment", "i4"), ("first_slot", "u1"), ("last_slot", "u1"), ("state", "u1")])


class DayBeats(NamedTuple):
    """The beats of one day, with a value for each segment."""

    beat: Indices  # its id, or 0
    crew: Indices  # its id, or 0
    weekdays: NDArray[np.uint8]  # a bit for each day on which it is due, the lowest for Monday
    weekly: Flags

    def daily_on(self, day: date) -> Flags:
        due: Flags = (self.weekdays >> day.weekday()) & 1 == 1
        return due


class Evidence(NamedTuple):
    """What is known of a day or a week."""

    masks: Masks  # (4, segments): the slots with each of the first four states, which may overlap
    unseen: Masks  # (segments): where someone on the beat could have been anywhere
    is_over: bool


class Ledger:
    """Reads the states of a site's streets on the dates from `first` to `last`."""

    def __init__(self, site: Site, street_map: StreetMap, first: date, last: date) -> None:
        """`street_map` must be the site's newest."""
        self.site = site
        self.newest_map = street_map
        self.town = street_map.town
        self.now = timezone.now()
        # Whole weeks, for the beats that are due once a week.
        self.weeks = (Period.WEEK.around(first)[0], Period.WEEK.around(last)[1])
        terms = BeatTerms.objects.filter(beat__site=site).during(*self.weeks)
        columns = ("first_day", "last_day", "beat", "crew", "weekdays", "packed_segments")
        self._terms = list(terms.order_by("pk").values_list(*columns, named=True))
        self._recorded = defaultdict(list)
        for sweep in site.recorded_sweeps.filter(date__range=self.weeks, withdrawn=None):
            self._recorded[sweep.date].append(sweep.segments)
        starts = {terms.first_day for terms in self._terms}
        ends = {terms.last_day + DAY for terms in self._terms if terms.last_day}
        self._changes = sorted({date.min, *starts, *ends})
        self._plan_since = lru_cache(maxsize=4)(self._make_plan)
        self._evidence = lru_cache(maxsize=8)(self._read_evidence)
        self._week = lru_cache(maxsize=1)(self._read_week)

    def map_on(self, day: date) -> StreetMap:
        """The map that was in use or, before the first, the newest."""
        return StreetMap.objects.on(self.site, day) or self.newest_map

    def plan(self, day: date) -> DayBeats:
        """Days with the same beats get the same object."""
        return self._plan_since(self._changes[bisect_right(self._changes, day) - 1])

    def on_day(self, day: date, needed: Indices | slice = slice(None)) -> tuple[Masks, Flags]:
        """The slots in each state, of shape (states, segments), and which segments are due.

        A weekly beat shows its week. A segment that is not due shows only that it was swept. Only the
        `needed` segments are sure to be right, which can spare the reading of a week.
        """
        plan = self.plan(day)
        masks = _exclusive(self._evidence(day))
        if plan.weekly[needed].any():
            masks = np.where(plan.weekly, _exclusive(self._week(day)), masks)
        due = plan.daily_on(day) | plan.weekly
        masks[StreetState.UNKNOWN :] *= due
        return masks, due

    def counted_on(self, day: date) -> Masks:
        """The slots in each state that a report counts on that day: only what is due, and weekly beats on Sunday."""
        if day.weekday() == SUNDAY:
            masks, due = self.on_day(day)
        else:
            masks = _exclusive(self._evidence(day))
            due = self.plan(day).daily_on(day)
        return masks * due

    def unseen_on(self, day: date, segments: Indices) -> Flags:
        """For these segments, whether someone on their beat was silent that day or, on a weekly beat, that week."""
        unseen = self._evidence(day).unseen[segments]
        if (weekly := self.plan(day).weekly[segments]).any():
            unseen = np.where(weekly, self._week(day).unseen[segments], unseen)
        return unseen.astype(bool)

    def is_over(self, day: date) -> bool:
        return self._evidence(day).is_over

    def _make_plan(self, day: date) -> DayBeats:
        in_force = tuple(terms for terms in self._terms if terms.first_day <= day <= (terms.last_day or day))
        return _beats_under(in_force, len(self.town))

    def _read_evidence(self, day: date) -> Evidence:
        [stored] = _street_day(self.site.pk, day) or [StreetDay()]
        cover = Coverage.unpack(stored.packed_cover, len(self.town))
        recorded = np.zeros(len(self.town), np.uint32)
        for segments in self._recorded[day]:
            recorded[segments] = WHOLE
        is_over = self.now - SETTLING >= max(filter(None, [midnight(day + DAY, self.site.zone), stored.end]))
        if is_over:
            # Nothing speaks against a beat whose crew has no rounds, or while they are being matched or added up.
            crew = self.plan(day).crew
            added_up = [] if stored.due or stored.tries else stored.crew_ids
            accounted_for = [pk for pk in added_up if (day, pk) not in self._crews_behind]
            cover.unseen[~np.isin(crew, accounted_for)] = WHOLE
        return Evidence(np.array([cover.swept, recorded, cover.doubtful, cover.passed]), cover.unseen, is_over)

    @cached_property
    def _crews_behind(self) -> set[tuple[date, int | None]]:
        """The dates and crews of rounds that may hold only part of a shift: they lack their last look, or failed.

        Naming no site, and asking twice, lets the database use the small indexes of the job queue.
        """
        rounds = Round.objects.filter(date__range=self.weeks, end__lte=self.now)
        lacks_last_look = models.Q(due__lte=models.F("end") + SETTLING)
        behind = (rounds.pending().filter(lacks_last_look | UNFINISHED), rounds.set_aside())
        return {row for part in behind for row in part.values_list("date", "crew").distinct()}

    def _read_week(self, day: date) -> Evidence:
        monday, sunday = Period.WEEK.around(day)
        so_far = [self._evidence(each) for each in dates(monday, max(day, min(sunday, self.site.date_of(self.now))))]
        masks = np.bitwise_or.reduce([evidence.masks for evidence in so_far])
        for street_map in StreetMap.objects.in_use(self.site).filter(first_day__range=(monday + DAY, day)).reverse():
            _carry_over(masks[: StreetState.UNKNOWN], street_map.town)
        unseen = np.bitwise_or.reduce([evidence.unseen for evidence in so_far])
        return Evidence(masks, unseen, len(so_far) == 7 and so_far[-1].is_over)


@prepared.select
def _street_day(site_id: int, day: date) -> models.QuerySet[StreetDay]:
    """Only the columns that evidence needs. SQLite reaches some others only through megabytes of sweeps."""
    return StreetDay.objects.filter(site=site_id, date=day).only("due", "tries", "end", "crew_ids", "packed_cover")


@lru_cache(maxsize=4)  # a thousand beats take a tenth of a page's time, and seldom change
def _beats_under(in_force: tuple[Any, ...], count: int) -> DayBeats:
    """From the Ledger's rows of BeatTerms, for a town of `count` segments. The arrays are shared, and so read-only."""
    plan = DayBeats(
        np.zeros(count, np.int64), np.zeros(count, np.int64), np.zeros(count, np.uint8), np.zeros(count, bool)
    )
    for terms in in_force:
        segments = packing.unpack_segments(terms.packed_segments)
        plan.beat[segments] = terms.beat
        plan.crew[segments] = terms.crew or 0
        plan.weekdays[segments] = _weekday_bits(terms.weekdays)
        plan.weekly[segments] = not terms.weekdays
    for array in plan:
        array.flags.writeable = False
    return plan


def _carry_over(masks: Masks, town: Town) -> None:
    """Fill each redrawn segment whose predecessor is full, so that an import in mid-week keeps the week's sweeping.

    Slots of the two need not correspond, so a part is not carried over, and nor is a whole to a much longer segment.
    """
    segments = np.flatnonzero(town.predecessor >= 0)
    segments = segments[town.length_m[segments] <= town.length_m[town.predecessor[segments]] + SAME_STREET_WITHIN_M]
    masks[:, segments] |= WHOLE * (masks[:, town.predecessor[segments]] == WHOLE)


@cache
def _weekday_bits(weekdays: str) -> int:
    return sum(1 << int(digit) for digit in weekdays)


def _exclusive(evidence: Evidence) -> Masks:
    """Give each slot the first state that is true of it.

    While there is time left, a street that nobody was seen on is still due, whoever on its beat is silent.
    """
    masks = np.zeros((len(StreetState), evidence.masks.shape[1]), np.uint32)
    free = np.full(evidence.masks.shape[1], WHOLE)
    unseen = evidence.unseen if evidence.is_over else evidence.unseen & evidence.masks[StreetState.PASSED]
    for state, shown in enumerate(evidence.masks):
        slots = shown | unseen if state == StreetState.UNKNOWN else shown
        masks[state] = slots & free
        free &= ~slots
    masks[StreetState.NOT_VISITED if evidence.is_over else StreetState.STILL_DUE] = free
    return masks


def metres(town: Town, masks: Masks, segments: Indices | slice = slice(None)) -> Doubles:
    """The length in each state, of shape (states, segments)."""
    lengths: Doubles = np.bitwise_count(masks[:, segments]) * (town.length_m[segments] / SLOTS)
    return lengths


def being_worked_out(site: Site, first: date, last: date) -> bool:
    """Whether rounds of these dates wait to be matched or added up."""
    waiting = models.Q(due__lte=timezone.now()) | UNFINISHED
    return any(
        model.objects.filter(waiting, site=site, date__range=(first, last)).exists() for model in (StreetDay, Round)
    )


def complete_until(site: Site, day: date) -> datetime | None:
    """Today's streets may lack what arrived after this moment. None for other dates, and within the USUAL_LAG."""
    if day != site.today():
        return None
    start_of_day = midnight(day, site.zone)
    backlog = backlog_of(site.pk, day)
    moments = [backlog.waiting_since] if backlog.waiting_since else []
    stored = StreetDay.objects.filter(site=site, date=day).only("due", "tries", "complete_until").first()
    stored = stored or StreetDay(due=None)
    if stored.due or stored.tries or backlog.has_unfinished:
        moments.append(stored.complete_until or start_of_day)
    if not moments or min(moments) > timezone.now() - USUAL_LAG:
        return None
    return max(min(moments), start_of_day)  # pages give only the time of day


class StreetStretch(NamedTuple):
    """An unbroken part of a segment in one state."""

    segment: int
    state: StreetState
    length_m: float
    points: Doubles


def stretches(town: Town, masks: Masks) -> Iterator[StreetStretch]:
    found = runs(masks)
    found = found[found["state"] != NO_STATE]
    slot_m = town.length_m[found["segment"]] / SLOTS
    from_m = slot_m * found["first_slot"]
    to_m = slot_m * (found["last_slot"] + 1)
    states = map(StreetState, found["state"].tolist())
    lines = town.parts(found["segment"], from_m, to_m)
    return map(StreetStretch, found["segment"].tolist(), states, (to_m - from_m).tolist(), lines)


@kernel
def runs(masks: Masks) -> Records:
    """Every segment from end to end, as RUNs of slots in one state."""
    covered = np.zeros(masks.shape[1], np.uint32)
    most_runs = 0
    for segment in range(masks.shape[1]):
        is_even = True
        for state in range(NO_STATE):
            covered[segment] |= masks[state, segment]
            is_even &= masks[state, segment] == 0 or masks[state, segment] == WHOLE
        most_runs += 1 if is_even else SLOTS

    found = np.zeros(most_runs, RUN)
    count = 0
    for segment in range(masks.shape[1]):
        slot = 0
        while slot < SLOTS:
            state = 0
            while state < NO_STATE and not masks[state, segment] >> slot & 1:
                state += 1
            same = np.int64(masks[state, segment] if state < NO_STATE else WHOLE ^ covered[segment])
            run = found[count]
            run.segment = segment
            run.first_slot = slot
            run.state = state
            while same >> slot & 1:
                slot += 1
            run.last_slot = slot - 1
            count += 1
    return found[:count]
