"""Where a worker may have swept without being followed: in the gaps of their trail, and in overtime.

Times are seconds since 1970. Overtime is judged from the timeline alone: positions outside a shift are never read, so
that not even the shape of what is unknown can tell where someone went in their own time.
"""

from datetime import datetime
from typing import NamedTuple

import numpy as np

from core.clock import DAY, to_second
from matching import steps
from matching.geometry import Doubles, Records
from streets.town import Flags, Town
from timelines.models import Day, Shift
from timelines.seconds import worker_timeline

BETWEEN_FIXES_S = 75  # this much sweeping goes unseen at a shift's ends even with a fix every minute
UNSEEN_PACE = 1.5  # m/s: how fast someone may have got about in a gap
UNSEEN_MARGIN_M = 50

# A model finds scattered seconds of sweeping in any evening, and people sweep their homes. Neither is overtime.
STEADY_WINDOW_S = 300
STEADY_SWEEPING_S = 120  # in that window
BETWEEN_SPELLS_S = 600
ADJOINING_S = 900  # a spell this near a shift is part of it
SHORTEST_CALL_OUT_S = 600  # of sweeping, in a spell that adjoins no shift
PAST_THE_DAY_S = 3 * 3600  # how far a shift's overtime is followed into another date


class Spell(NamedTuple):
    """Steady sweeping outside every shift."""

    start: int
    end: int
    sweeping_s: int

    def adjoins(self, start: datetime, end: datetime) -> bool:
        return self.start < to_second(end) + ADJOINING_S and self.end > to_second(start) - ADJOINING_S


class Overtime(NamedTuple):
    spells: list[Spell]
    called_out: bool  # the worker swept at length, away from any shift

    def hours(self, shift: Shift) -> tuple[int, int]:
        """The start and end of a shift with its overtime."""
        own = [spell for spell in self.spells if spell.adjoins(shift.start, shift.end)]
        start = min([to_second(shift.start), *(spell.start for spell in own)])
        end = max([to_second(shift.end), *(spell.end for spell in own)])
        return start, end


def find_overtime(day: Day, shifts: list[Shift], day_start: datetime, sweeping_codes: list[int]) -> Overtime:
    """The sweeping outside the roster, on this day and around its shifts."""
    first, last = to_second(day_start), to_second(day.end)
    start = min([first, *(to_second(shift.start) - PAST_THE_DAY_S for shift in shifts)])
    end = max([last, *(to_second(shift.end) + PAST_THE_DAY_S for shift in shifts)])
    if not day.rostered or (day.outside_s < STEADY_SWEEPING_S and (start, end) == (first, last)):
        return Overtime([], called_out=False)

    timeline = worker_timeline(day.worker_id, start, end)
    sweeping = np.isin(timeline.seconds["activity"], sweeping_codes)
    near = Shift.objects.filter(day__worker=day.worker_id, day__date__range=(day.date - DAY, day.date + DAY))
    hours = list(near.values_list("start", "end"))
    for shift_start, shift_end in hours:
        sweeping[timeline.slice_of(to_second(shift_start), to_second(shift_end))] = False
    spells = _spells(start + np.flatnonzero(sweeping))
    apart = [spell for spell in spells if not any(spell.adjoins(*each) for each in hours)]
    of_day = [spell for spell in apart if spell.start < last and spell.end > first]
    return Overtime(spells, called_out=any(spell.sweeping_s >= SHORTEST_CALL_OUT_S for spell in of_day))


def _spells(seconds: Records) -> list[Spell]:
    """The spells among the seconds in which someone swept."""
    firsts = seconds[: max(len(seconds) - STEADY_SWEEPING_S + 1, 0)]
    lasts = seconds[STEADY_SWEEPING_S - 1 :]
    steady = np.flatnonzero(lasts - firsts < STEADY_WINDOW_S)
    groups = np.split(steady, np.flatnonzero(firsts[steady[1:]] - lasts[steady[:-1]] > BETWEEN_SPELLS_S) + 1)
    return [
        Spell(int(firsts[group[0]]), int(lasts[group[-1]]) + 1, int(group[-1] - group[0]) + STEADY_SWEEPING_S)
        for group in groups
        if len(group)
    ]


def gaps_between(followed: Doubles, start: int, end: int) -> Doubles:
    """The spans between `start` and `end` that were not followed. Its shape is (gaps, 2)."""
    gaps = np.concatenate([[start], followed.ravel(), [end]]).clip(max=end).reshape(-1, 2)
    lasting: Doubles = gaps[gaps[:, 1] > gaps[:, 0]]
    return lasting


def time_to_sweep(gap: Doubles, bouts: Records, shift: Shift) -> float:
    """For how many seconds of a gap the worker may have moved, or 0 if that is too little to hide any sweeping.

    No positions are kept in the planned break, so there only sure sweeping counts.
    """
    start, end = gap
    seconds = _seconds_by_gait(bouts, start, end)
    if shift.break_start and shift.break_end:
        in_break = _seconds_by_gait(
            bouts, max(start, to_second(shift.break_start)), min(end, to_second(shift.break_end))
        )
        in_break[steps.SWEEPING] = 0
        seconds -= in_break
    perhaps_sweeping_s = seconds[steps.SWEEPING] + seconds[steps.UNSURE]
    moving_s = float(perhaps_sweeping_s + seconds[steps.WALKING])
    return moving_s if perhaps_sweeping_s > BETWEEN_FIXES_S or moving_s > steps.MAX_DROP_OUT_S else 0


def within_reach(town: Town, gap: Doubles, moving_s: float, fixes: Records) -> Flags:
    """The segments that lie on some way from the last fix before a gap to the first after it.

    At either end of a shift only one of the two is known.
    """
    known = gap[(fixes["time"][0] - 1 <= gap) & (gap <= fixes["time"][-1])]
    sides = fixes[np.searchsorted(fixes["time"], known)]
    detour_m = np.zeros(len(town))
    for east, north in town.plane.to_metres(np.column_stack([sides["lon"], sides["lat"]])):
        detour_m += np.sqrt((town.middles[:, 0] - east) ** 2 + (town.middles[:, 1] - north) ** 2) - town.length_m / 2
    return detour_m <= UNSEEN_PACE * moving_s + UNSEEN_MARGIN_M


def _seconds_by_gait(bouts: Records, start: float, end: float) -> Doubles:
    """How a time was spent, by gait. What no bout covers, such as overtime, is unsure."""
    overlaps = (np.minimum(bouts["end"], end) - np.maximum(bouts["start"], start)).clip(min=0)
    seconds = np.bincount(bouts["gait"], overlaps, minlength=steps.UNSURE + 1).astype(np.float64)
    seconds[steps.UNSURE] += max(end - start, 0) - seconds.sum()
    return seconds
