"""Streets, fixes and bouts in; the stretches that were swept, passed, or perhaps swept out."""

from typing import NamedTuple

import numpy as np

from core.kernels import kernel
from matching.cells import cells_near
from matching.doubts import in_yard, on_one_spot
from matching.geometry import Doubles, Records
from matching.lattice import REVISIT_S, find_visits, weigh_fixes
from matching.network import Network
from matching.steps import LOST, SWEEPING, UNSURE, steps_of, track_of

# What a pass shows. A greater number says more.
PASSED = 1  # without sweeping
PERHAPS_SWEPT = 2  # the activity was unsure, or the sweeping may have been on another street
SWEPT = 3

NEARLY_SURE = 0.8  # what a claim needs in a drop-out, where no fix bears it out
LIKELY = 0.5
POSSIBLE = 0.2
CORNER_M = 12  # a pass that ends this near a corner reaches it
STUB_M = 4  # and one no longer than this has only rounded it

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
    least_chance = _least_chances(visits, cells.cell, steps, evidence, pace)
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


def _least_chances(visits: Records, cells: Records, steps: Records, evidence: Records, pace: float) -> Doubles:
    """For each step, the chance that a visit needs to be called swept. It is infinite in a yard, and on one spot."""
    least_chance = np.where(steps["in_drop_out"], NEARLY_SURE, LIKELY)
    least_chance[in_yard(steps, evidence)] = np.inf
    claims = visits.compress((visits["gait"] == SWEEPING) & (visits["chance"] >= least_chance[visits["step"]]))
    least_chance[on_one_spot(claims, cells, steps, evidence, pace)] = np.inf
    return least_chance


@kernel
def _halves(visits: Records, cells: Records, steps: Records, least_chance: Doubles, bouts: Records) -> Records:
    """A short pass for each visit."""
    # For each step, the bout in which it ends and the last of sweeping, since steps between strokes count too.
    bout_of_step = np.full(len(steps), -1)
    sweeping_bout_of_step = np.full(len(steps), -1)
    bout = sweeping_bout = -1
    for number, step in enumerate(steps):
        while bout + 1 < len(bouts) and bouts[bout + 1].start < step.end:
            bout += 1
            if bouts[bout].gait == SWEEPING:
                sweeping_bout = bout
        bout_of_step[number] = bout
        sweeping_bout_of_step[number] = sweeping_bout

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
        half.confidence = min(visit.chance, 1.0)
        if is_swept:
            half.outcome = SWEPT
            half.bout = sweeping_bout_of_step[visit.step]
            half.confidence *= bouts[half.bout].confidence
        else:
            half.outcome = PERHAPS_SWEPT if visit.gait in (SWEEPING, UNSURE) else PASSED
            half.bout = bout_of_step[visit.step]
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
            if found.from_m < CORNER_M:
                found.from_m = 0
            if found.to_m > length_m - CORNER_M:
                found.to_m = length_m
            passes[count] = found
            count += 1
    return passes[:count]


def _followed(steps: Records) -> Doubles:
    """The start and end of each run of steps that are not lost: (spans, 2)."""
    known = np.concatenate([[False], steps["gait"][1:] != LOST, [False]])
    bounds: Doubles = steps["end"][np.flatnonzero(np.diff(known))]
    return bounds.reshape(-1, 2)
