"""Streets, fixes and bouts in; the stretches that were swept, passed, or perhaps swept out."""

from typing import NamedTuple

import numpy as np

from core.kernels import kernel
from matching.cells import cells_near
from matching.geometry import Doubles, Records
from matching.lattice import REVISIT_S, find_visits
from matching.network import Network
from matching.steps import LOST, ROAMING, SWEEPING, UNSURE, WALKING, after_drop_out, steps_of, track_of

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
    visits = find_visits(cells, steps, track, pace)
    in_drop_out = after_drop_out(track)[np.searchsorted(track.time, steps["end"])]
    least_chance = np.where(in_drop_out, NEARLY_SURE, LIKELY)
    passes = _to_corners(_join(_halves(visits, cells.cell, steps, least_chance, bouts, pace)), network)
    return Matched(passes.take(np.argsort(passes["start"], kind="stable")), _followed(steps))


def _halves(
    visits: Records, cells: Records, steps: Records, least_chance: Doubles, bouts: Records, pace: float
) -> Records:
    """A short pass for each visit that is likely enough, in order along the segments.

    `least_chance` is what a visit needs, in each step, to be called swept.
    """
    swept = visits["gait"] == SWEEPING
    visits = visits.compress(visits["chance"] >= np.where(swept | (visits["gait"] == UNSURE), POSSIBLE, LIKELY))
    visits = visits.take(np.argsort(visits["half"], kind="stable"))
    cell = visits["half"] >> 1
    step = visits["step"]
    half_m = cells["length_m"][cell] / 2

    halves = np.zeros(len(visits), PASS)
    halves["segment"] = cells["segment"][cell]
    halves["from_m"] = cells["from_m"][cell] + half_m * (visits["half"] & 1)
    halves["to_m"] = halves["from_m"] + half_m
    halves["start"] = steps["end"][step] - steps["seconds"][step]
    halves["end"] = steps["end"][step]
    halves["bout"] = np.searchsorted(bouts["start"], halves["end"]) - 1
    halves["confidence"] = np.minimum(visits["chance"], 1)
    halves["outcome"] = np.where((visits["gait"] == SWEEPING) | (visits["gait"] == UNSURE), PERHAPS_SWEPT, PASSED)

    claimed = np.flatnonzero((visits["gait"] == SWEEPING) & (visits["chance"] >= least_chance[step]))
    claimed = claimed[_moved_on(steps, pace, step[claimed], (half_m * visits["chance"])[claimed])]
    halves["outcome"][claimed] = SWEPT
    sweeping_bouts = np.flatnonzero(bouts["gait"] == SWEEPING)  # the last, since steps between strokes count too
    halves["bout"][claimed] = sweeping_bouts[np.searchsorted(sweeping_bouts, halves["bout"][claimed], "right") - 1]
    halves["confidence"][claimed] *= bouts["confidence"][halves["bout"][claimed]]
    return halves


def _moved_on(steps: Records, pace: float, step: Records, crossed_m: Doubles) -> Records:
    """For each crossing in `step`, whether its spell of sweeping got further than error carries a person on one spot.

    A spell lasts until the person travels. A short one must keep up a good part of their pace. Error can mimic that
    for a few minutes, so spells with little travel between them must also get further together.
    """
    spell = np.cumsum(steps["changes_gait"] | (steps["gait"] == LOST))
    seconds = np.bincount(spell, steps["seconds"] * (steps["gait"] == SWEEPING))
    needed_m = np.minimum(LEAST_SHARE_OF_PACE * pace * seconds, DRIFT_M + DRIFT_PACE * seconds)
    reached_m = np.bincount(spell[step], crossed_m, len(seconds))
    moved_on: Records = reached_m >= np.maximum(needed_m, SHORTEST_SWEEP_M)

    travel_s = np.bincount(spell, steps["seconds"] * np.isin(steps["gait"], (WALKING, ROAMING, LOST)))
    group = np.cumsum(travel_s > LONE_FROM_S)
    moved_on &= np.bincount(group, reached_m * moved_on)[group] >= SHORTEST_LONE_SWEEP_M
    return moved_on.take(spell[step])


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


def _to_corners(passes: Records, network: Network) -> Records:
    """Ends are not known to a few metres, so finish a pass that nearly reaches a corner, and drop a stub beyond one."""
    length_m = network.length_m[passes["segment"]]
    covered_m = passes["to_m"] - passes["from_m"]
    long_enough = (covered_m > STUB_M) | (covered_m >= length_m / 2 - 1e-6)
    passes["from_m"][passes["from_m"] < CORNER_M] = 0
    passes["to_m"] = np.where(passes["to_m"] > length_m - CORNER_M, length_m, passes["to_m"])
    return passes.compress(long_enough)


def _followed(steps: Records) -> Doubles:
    known = np.concatenate([[False], steps["gait"][1:] != LOST, [False]])
    bounds: Doubles = steps["end"][np.flatnonzero(np.diff(known))]
    return bounds.reshape(-1, 2)
