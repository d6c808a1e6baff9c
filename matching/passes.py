"""Streets, fixes and bouts in; the stretches that were swept, passed, or perhaps swept out."""

from typing import NamedTuple

import numpy as np

from core.kernels import kernel
from matching.cells import cells_near
from matching.geometry import Doubles, Records
from matching.lattice import REVISIT_S, find_visits, weigh_fixes
from matching.network import Network
from matching.steps import LOST, ROAMING, SWEEPING, UNSURE, WALKING, steps_of, track_of

# What a pass shows. A greater number says more.
PASSED = 1  # without sweeping
PERHAPS_SWEPT = 2  # the activity was unsure, or the sweeping may have been on another street
SWEPT = 3

NEARLY_SURE = 0.8  # what a claim needs in a drop-out, where no fix bears it out
LIKELY = 0.5
POSSIBLE = 0.2
CORNER_M = 6  # a pass that ends this near a corner reaches it
STUB_M = 4  # and one no longer than this has only rounded it

# What tells sweeping along a street from sweeping on one spot.
SHORTEST_SWEEP_M = 12
SHORTEST_LONE_SWEEP_M = 35
LONE_FROM_S = 30  # of travel between spells
LEAST_SHARE_OF_PACE = 0.45
DRIFT_M = 45
DRIFT_PACE = 0.03  # m/s
CREEPING_PACE = 0.09
DRIFT_PER_SCATTER = 4
BEYOND_DRIFT_M = 120

# And from sweeping a yard beside it.
YARD_FROM_M = 18
YARD_WITHIN_S = 300
YARD_SHARE = 0.6
FEWEST_YARD_FIXES = 4

PASS = np.dtype(
    [
        ("segment", "i8"),
        ("from_m", "f8"),
        ("to_m", "f8"),
        ("outcome", "i8"),
        ("start", "f8"),  # seconds since 1970
        ("end", "f8"),
        ("bout", "i8"),  # the index of a bout in which it was swept or passed. Meaningless if PERHAPS_SWEPT
        ("confidence", "f8"),  # that the person was there, times that of the activity if it was swept
    ]
)


SPELL = np.dtype(
    [("first_step", "i8"), ("after_step", "i8"), ("sweeping_s", "f8"), ("travel_s", "f8"), ("reached_m", "f8")]
)


class Matched(NamedTuple):
    passes: Records  # of PASS, by start
    followed: Doubles  # (spans, 2): the times through which the fixes show the way. The rest is unknown


def match(network: Network, fixes: Records, bouts: Records) -> Matched:
    """`fixes` are of steps.FIX and `bouts` of steps.BOUT. Both are sorted by time, and no bouts overlap."""
    track = track_of(fixes)
    if track is None:
        return Matched(np.zeros(0, PASS), np.zeros((0, 2)))
    steps, pace = steps_of(track, bouts)
    cells = cells_near(network, track.plane, track.xy)
    evidence = weigh_fixes(cells, steps, track.xy, track.accuracy_m, pace)
    visits = _credible(find_visits(cells, steps, evidence, pace))
    visits = visits.take(np.argsort(visits["half"], kind="stable"))
    least_chance = _least_chances(steps, evidence)
    _rule_out_spots(least_chance, visits, cells.cell, steps, track.xy, pace)
    halves = _halves(visits, cells.cell, steps, least_chance, bouts)
    passes = _to_corners(_join(halves), network.length_m)
    return Matched(passes.take(np.argsort(passes["start"], kind="stable")), _followed(steps))


@kernel
def _credible(visits: Records) -> Records:
    """The visits that are likely or, if they may have been sweeping, possible."""
    count = 0
    for visit in visits:
        if visit.chance >= (POSSIBLE if visit.gait in (SWEEPING, UNSURE) else LIKELY):
            visits[count] = visit
            count += 1
    return visits[:count]


@kernel
def _least_chances(steps: Records, evidence: Records) -> Doubles:
    """For each step, the chance that a visit needs to be called swept. It is infinite in a yard beside the street."""
    least_chance = np.full(len(steps), LIKELY)
    for number, step in enumerate(steps):
        if step.gait == SWEEPING and _is_in_yard(steps, evidence, number):
            least_chance[number] = np.inf
        elif step.in_drop_out:
            least_chance[number] = NEARLY_SURE
    return least_chance


@kernel
def _is_in_yard(steps: Records, evidence: Records, number: int) -> bool:
    """Whether most fixes of the minutes around a step, in its spell, lie further from any street than error lasts."""
    first = last = number
    while first > 0 and not steps[first].changes_gait and steps[number].end - steps[first - 1].end < YARD_WITHIN_S:
        first -= 1
    while (
        last + 1 < len(steps)
        and not steps[last + 1].changes_gait
        and steps[last].end - steps[number].end < YARD_WITHIN_S
    ):
        last += 1
    fixes = 0
    clear = 0
    for step in steps[first : last + 1]:
        if step.fix >= 0:
            fixes += 1
            clear += evidence[step.fix].clearance_m > YARD_FROM_M
    return clear >= max(YARD_SHARE * fixes, FEWEST_YARD_FIXES)


@kernel
def _rule_out_spots(
    least_chance: Doubles, visits: Records, cells: Records, steps: Records, xy: Doubles, pace: float
) -> None:
    """Make `least_chance` infinite where the sweeping got no further than error carries a person on one spot.

    A spell lasts until the person travels. A short one must keep up a good part of their pace. Error can mimic that
    for a few minutes, so spells with little travel between them must also get far enough together.
    """
    spells = np.zeros(len(steps), SPELL)
    spell_of_step = np.zeros(len(steps), np.int64)
    last = 0
    for number in range(1, len(steps)):
        step = steps[number]
        if step.changes_gait or step.gait == LOST:
            last += 1
            spells[last].first_step = number
        spell_of_step[number] = last
        spells[last].after_step = number + 1
        spells[last].sweeping_s += step.seconds * (step.gait == SWEEPING)
        spells[last].travel_s += step.seconds * (step.gait in (WALKING, ROAMING, LOST))
    for visit in visits:
        if visit.gait == SWEEPING and visit.chance >= least_chance[visit.step]:
            spells[spell_of_step[visit.step]].reached_m += visit.chance * cells[visit.half >> 1].length_m / 2

    first_step = 0  # of the spells since the last long travel
    together_m = 0.0
    for index, spell in enumerate(spells[: last + 1]):
        needed_m = min(LEAST_SHARE_OF_PACE * pace * spell.sweeping_s, DRIFT_M + DRIFT_PACE * spell.sweeping_s)
        if spell.reached_m >= max(needed_m, SHORTEST_SWEEP_M):
            together_m += spell.reached_m
        else:
            least_chance[spell.first_step : spell.after_step] = np.inf
        if index == last or spells[index + 1].travel_s > LONE_FROM_S:
            if together_m < BEYOND_DRIFT_M and together_m < _drift_m(steps[first_step : spell.after_step], xy):
                least_chance[first_step : spell.after_step] = np.inf
            first_step = spell.after_step
            together_m = 0.0


@kernel
def _drift_m(steps: Records, xy: Doubles) -> float:
    """How far error may seem to carry someone who sweeps on one spot through these steps.

    It is further the longer they stay, and the more their fixes scatter about a steady advance.
    """
    seconds = np.zeros(len(steps))  # of sweeping, until each fix
    places = np.zeros(len(steps), np.complex128)
    count = 0
    sweeping_s = 0.0
    for step in steps:
        if step.gait == SWEEPING:
            sweeping_s += step.seconds
            if step.fix >= 0:
                seconds[count] = sweeping_s
                places[count] = complex(xy[step.fix, 0], xy[step.fix, 1])
                count += 1
    scatter_m = _scatter_m(seconds[:count], places[:count]) if count > 2 else 0.0
    return max(SHORTEST_LONE_SWEEP_M, CREEPING_PACE * sweeping_s, DRIFT_PER_SCATTER * scatter_m)


@kernel
def _scatter_m(seconds: Doubles, places: Records) -> float:
    """The standard error, on each axis, of a least-squares line through places that are complex numbers."""
    mean_s = seconds.mean()
    middle = places.sum() / len(places)
    variation = 0.0
    time_variation = 0.0
    covariation = 0j
    for second, place in zip(seconds, places):  # noqa: B905  # numba has no `strict`
        variation += abs(place - middle) ** 2
        time_variation += (second - mean_s) ** 2
        covariation += (place - middle) * (second - mean_s)
    return float(np.sqrt(max(variation - abs(covariation) ** 2 / time_variation, 0) / (2 * (len(places) - 2))))


@kernel
def _halves(visits: Records, cells: Records, steps: Records, least_chance: Doubles, bouts: Records) -> Records:
    """A short pass for each visit."""
    # For each step, the bout in which it ends and the last of sweeping, since steps between strokes count too.
    bout_of_step = np.full((len(steps), 2), -1)
    bout = sweeping_bout = -1
    for number, step in enumerate(steps):
        while bout + 1 < len(bouts) and bouts[bout + 1].start < step.end:
            bout += 1
            sweeping_bout = bout if bouts[bout].gait == SWEEPING else sweeping_bout
        bout_of_step[number, 0] = bout
        bout_of_step[number, 1] = sweeping_bout

    halves = np.zeros(len(visits), PASS)
    for index, visit in enumerate(visits):
        cell = cells[visit.half >> 1]
        step = steps[visit.step]
        is_swept = visit.gait == SWEEPING and visit.chance >= least_chance[visit.step]
        half = halves[index]
        half.segment = cell.segment
        half.from_m = cell.from_m + cell.length_m / 2 * (visit.half & 1)
        half.to_m = half.from_m + cell.length_m / 2
        half.start = step.end - step.seconds
        half.end = step.end
        half.bout = bout_of_step[visit.step, int(is_swept)]
        half.confidence = min(visit.chance, 1.0)
        if is_swept:
            half.outcome = SWEPT
            half.confidence *= bouts[half.bout].confidence
        else:
            half.outcome = PERHAPS_SWEPT if visit.gait in (SWEEPING, UNSURE) else PASSED
    return halves


@kernel
def _join(halves: Records) -> Records:
    """Join short passes that follow each other along a segment, with one outcome and near each other in time."""
    passes = np.zeros(len(halves), PASS)
    latest = np.zeros(len(halves))  # when each pass crossed its last half
    count = 0
    first_of_segment = 0
    for half in halves:
        if count and passes[count - 1].segment != half.segment:
            first_of_segment = count
        chosen = -1
        nearest_s = float(REVISIT_S)
        for index in range(first_of_segment, count):
            adjoins = passes[index].outcome == half.outcome and abs(passes[index].to_m - half.from_m) < 1e-6
            if adjoins and abs(latest[index] - half.end) < nearest_s:
                chosen = index
                nearest_s = abs(latest[index] - half.end)
        if chosen < 0:
            chosen = count
            passes[chosen] = half
            count += 1
        else:
            joined = passes[chosen]
            share = (half.to_m - half.from_m) / (half.to_m - joined.from_m)
            joined.confidence += share * (half.confidence - joined.confidence)
            joined.to_m = half.to_m
            joined.start = min(joined.start, half.start)
            joined.end = max(joined.end, half.end)
        latest[chosen] = half.end
    return passes[:count]


@kernel
def _to_corners(passes: Records, segment_lengths: Doubles) -> Records:
    """Ends are not known to a few metres, so finish a pass that nearly reaches a corner, and drop a stub beyond one."""
    count = 0
    for found in passes:
        length_m = segment_lengths[found.segment]
        covered_m = found.to_m - found.from_m
        if covered_m > STUB_M or covered_m >= length_m / 2 - 1e-6:
            found.from_m = 0 if found.from_m < CORNER_M else found.from_m
            found.to_m = length_m if found.to_m > length_m - CORNER_M else found.to_m
            passes[count] = found
            count += 1
    return passes[:count]


def _followed(steps: Records) -> Doubles:
    known = np.concatenate([[False], steps["gait"][1:] != LOST, [False]])
    bounds: Doubles = steps["end"][np.flatnonzero(np.diff(known))]
    return bounds.reshape(-1, 2)
