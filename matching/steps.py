"""A round's time cut into steps, each with one way of moving and at most one fix, at its end."""

from typing import NamedTuple

import numpy as np

from matching.geometry import Doubles, Indices, Plane, Records

FIX = np.dtype([("time", "f8"), ("lat", "f8"), ("lon", "f8"), ("accuracy_m", "f4")])  # NaN if accuracy is not given
BOUT = np.dtype([("start", "f8"), ("end", "f8"), ("gait", "i8"), ("confidence", "f8")])

# A gait is what an activity says about movement. Bouts have one of the first four.
SWEEPING = 0  # along the street at the person's own pace, or on one spot
WALKING = 1
STANDING = 2  # any other sure activity
UNSURE = 3  # an unsure activity, or none
ROAMING = 4  # an activity that is done standing, as a rule, while the fixes move on
LOST = 5  # a gap, a jump or a ride: nothing is known of the way taken

FIX_EVERY_S = 30  # closer fixes share their error, so they are averaged
WORST_ACCURACY_M = 50
DROP_OUT_FROM_S = 150  # a longer time without fixes is a drop-out
MAX_DROP_OUT_S = 300  # a drop-out that lasts longer is a gap
MAX_DROP_OUT_M = 100  # and so is one with time to sweep further, perhaps round another block
SAME_PLACE_M = 0.01
ERROR_MARGIN_M = 70  # error alone seldom moves the fixes further than this within a minute or two
FASTEST_SWEEPING = 1.4  # m/s
FASTEST_ON_FOOT = 2.5
SHORTEST_STAY_S = 240  # between two jumps, anything shorter is false fixes or a van at the lights
BETWEEN_STROKES_S = 12
AROUND_STROKES_S = 40
ROAMING_FROM_M = 60
USUAL_SWEEPING_PACE = 0.3
USUAL_WALKING_PACE = 1.3
MAX_STEP_M = 45

STEP = np.dtype(
    [
        ("end", "f8"),
        ("seconds", "f8"),
        ("speed", "f8"),  # of the fixes around it, in m/s
        ("gait", "i4"),
        ("fix", "i4"),  # the index of the fix at its end, or -1
        ("changes_gait", "i4"),  # 1 if sweeping gives way to moving otherwise, or the reverse, whatever pause between
    ],
    align=True,
)


class Track(NamedTuple):
    """Fixes averaged over FIX_EVERY_S."""

    time: Doubles
    xy: Doubles  # (fixes, 2), in metres on `plane`
    accuracy_m: Doubles  # 0 if not given
    plane: Plane


def usable(fixes: Records) -> Records:
    """All but the fixes that the receiver itself calls too rough to tell one street from the next."""
    return fixes.compress(~(fixes["accuracy_m"] > WORST_ACCURACY_M))


def track_of(fixes: Records) -> Track | None:
    """None unless the usable fixes span some time. They must be sorted by time."""
    fixes = usable(fixes)
    if len(fixes) < 2:
        return None
    degrees = np.column_stack([fixes["lon"], fixes["lat"]])
    plane = Plane.around(degrees)
    xy = plane.to_metres(degrees)
    kept = ~_spikes(xy)
    fixes, xy = fixes.compress(kept), xy.compress(kept, axis=0)

    # On the absolute clock, so that an earlier or later fix does not change how these are grouped.
    firsts = np.flatnonzero(np.diff(fixes["time"] // FIX_EVERY_S, prepend=-np.inf))
    counts = np.diff(firsts, append=len(fixes))
    if len(firsts) < 2:
        return None
    return Track(
        time=np.floor(np.add.reduceat(fixes["time"], firsts) / counts),
        xy=np.add.reduceat(xy, firsts) / counts[:, None],
        accuracy_m=np.add.reduceat(np.nan_to_num(fixes["accuracy_m"].astype(float)), firsts) / counts,
        plane=plane,
    )


def steps_of(track: Track, bouts: Records) -> tuple[Records, float]:
    """The steps from the first fix to the last, and a first estimate of the sweeping pace in m/s.

    The first step has no length, and only holds the first fix.
    """
    changes, gaits = _gait_changes(bouts, track)
    ends = np.union1d(track.time, changes[(changes > track.time[0]) & (changes < track.time[-1])])
    steps = np.zeros(len(ends), STEP)
    steps["end"] = ends
    steps["seconds"] = np.diff(ends, prepend=ends[0])
    steps["gait"] = gaits[np.searchsorted(changes, ends) - 1]
    step_of_fix = np.searchsorted(ends, track.time)
    steps["fix"] = -1
    steps["fix"][step_of_fix] = np.arange(len(track.time))

    def seconds_until_each_fix(*gaits: int) -> Doubles:
        counted = np.zeros(LOST + 1)
        counted[list(gaits)] = 1
        return np.cumsum(steps["seconds"] * counted[steps["gait"]])[step_of_fix]

    swept_s = seconds_until_each_fix(SWEEPING)
    next_fix = np.searchsorted(track.time, ends)
    steps["gait"][_lost_legs(track, swept_s)[next_fix]] = LOST
    steps["speed"] = _speeds(track)[next_fix]
    pace = _sweeping_pace(track, seconds_until_each_fix(SWEEPING), seconds_until_each_fix(WALKING, ROAMING, LOST))
    sweepable_m = pace * np.diff(seconds_until_each_fix(SWEEPING, UNSURE), prepend=0)
    steps["gait"][(after_drop_out(track) & (sweepable_m > MAX_DROP_OUT_M))[next_fix]] = LOST

    steps = _shortened(steps, pace)
    moving = np.flatnonzero((steps["gait"] != STANDING) & (steps["gait"] != UNSURE))
    steps["changes_gait"][moving[1:]] = np.diff(steps["gait"][moving] == SWEEPING)
    return steps, pace


def after_drop_out(track: Track) -> Records:
    """For each fix, whether a drop-out or a gap leads to it."""
    return np.diff(track.time, prepend=track.time[0]) > DROP_OUT_FROM_S


def _distance(one: Doubles, other: Doubles) -> Doubles:
    east, north = (one - other).T
    distances: Doubles = np.sqrt(east**2 + north**2)
    return distances


def _spikes(xy: Doubles) -> Records:
    """Which fixes lie far from both their neighbours, while those lie near each other."""
    legs = _distance(xy[1:], xy[:-1])
    shorter_leg = np.minimum(legs[1:], legs[:-1])
    is_spike = np.zeros(len(xy), bool)
    is_spike[1:-1] = shorter_leg > ERROR_MARGIN_M + 2 * _distance(xy[2:], xy[:-2])
    return is_spike


def _gait_changes(bouts: Records, track: Track) -> tuple[Doubles, Indices]:
    """When the gait changes, from the beginning of time, and to what. Time between bouts is unsure."""
    starts = np.concatenate([[-np.inf], np.column_stack([bouts["start"], bouts["end"]]).ravel()])
    gaits = np.full(len(starts), UNSURE)
    gaits[1::2] = bouts["gait"]
    lasting = np.diff(starts, append=np.inf) > 0
    starts, gaits = starts[lasting], gaits[lasting]
    starts, gaits = _merged(starts, gaits)
    gaits[_between_strokes(starts, gaits)] = SWEEPING
    starts, gaits = _merged(starts, gaits)

    # Someone who picks litter or rides a tricycle is neither sweeping nor walking, and yet passes streets.
    bounds = np.searchsorted(track.time, np.append(starts, np.inf))
    for bout in np.flatnonzero((gaits == STANDING) & (np.diff(bounds) > 1)):
        if np.ptp(track.xy[bounds[bout] : bounds[bout + 1]], axis=0).max() > ROAMING_FROM_M:
            gaits[bout] = ROAMING
    return starts, gaits


def _merged(starts: Doubles, gaits: Indices) -> tuple[Doubles, Indices]:
    changed = np.concatenate([[True], gaits[1:] != gaits[:-1]])
    return starts[changed], gaits[changed]


def _between_strokes(starts: Doubles, gaits: Indices) -> Indices:
    """The few steps, or unsure seconds, that have mostly sweeping on both sides. They are part of sweeping."""
    seconds = np.diff(starts[1:])  # of all but the first and the last, which have no end
    brief = 1 + np.flatnonzero((seconds <= BETWEEN_STROKES_S) & ((gaits[1:-1] == WALKING) | (gaits[1:-1] == UNSURE)))
    if not len(brief):
        return brief
    swept_until = np.concatenate([[0], np.cumsum(seconds * (gaits[1:-1] == SWEEPING))])
    edges = [starts[brief] - AROUND_STROKES_S, starts[brief], starts[brief + 1], starts[brief + 1] + AROUND_STROKES_S]
    before_s, _within_s, after_s = np.diff(np.interp(edges, starts[1:], swept_until), axis=0)
    return brief.compress(np.minimum(before_s, after_s) >= AROUND_STROKES_S / 2)


def _lost_legs(track: Track, swept_s: Doubles) -> Records:
    """For each fix, whether the way to it from the one before is a gap, a jump or part of a ride."""
    reach = FASTEST_ON_FOOT * (track.time - track.time[0] - swept_s) + FASTEST_SWEEPING * swept_s
    too_fast = _distance(track.xy[1:], track.xy[:-1]) > np.diff(reach)

    # One leg may be too fast through error. It is lost only if it, or a few legs with it, pass the margin as well.
    beyond_error = np.zeros(len(too_fast), bool)
    for legs in (1, 3, 8):
        if legs <= len(too_fast):
            excess = _distance(track.xy[legs:], track.xy[:-legs]) - (reach[legs:] - reach[:-legs])
            beyond_error |= np.convolve(excess > ERROR_MARGIN_M, np.ones(legs)) > 0
    lost = np.concatenate([[False], too_fast & beyond_error])

    jumps = np.flatnonzero(lost)
    for arrival in np.flatnonzero(track.time[jumps[1:] - 1] - track.time[jumps[:-1]] < SHORTEST_STAY_S):
        lost[jumps[arrival] : jumps[arrival + 1]] = True
    lost[1:] |= np.diff(track.time) > MAX_DROP_OUT_S
    lost[1:] |= _frozen_legs(track, swept_s)
    return lost


def _frozen_legs(track: Track, swept_s: Doubles) -> Records:
    """The legs in which a receiver has lost the sky and repeats its last place, while the sweeping goes on."""
    repeated = _distance(track.xy[1:], track.xy[:-1]) < SAME_PLACE_M
    run = np.cumsum(~repeated)
    frozen: Records = repeated & (np.bincount(run, np.diff(swept_s) * repeated)[run] > MAX_DROP_OUT_S)
    return frozen


def _speeds(track: Track) -> Doubles:
    """For each fix, the speed over the leg that leads to it and a leg on either side."""
    fixes = np.arange(len(track.time))
    before = np.maximum(fixes - 2, 0)
    after = np.minimum(fixes + 1, len(fixes) - 1)
    speeds = _distance(track.xy[after], track.xy[before]) / (track.time[after] - track.time[before])
    return np.minimum(speeds, FASTEST_ON_FOOT)


def _sweeping_pace(track: Track, swept_s: Doubles, travelled_s: Doubles) -> float:
    """How far the fixes move in a few minutes of sweeping with no travel between. The matcher refines it."""
    for window_s in (240, 90):
        later = np.minimum(np.searchsorted(swept_s, swept_s + window_s), len(swept_s) - 1)
        seconds = swept_s[later] - swept_s
        usable = (seconds >= window_s) & (travelled_s[later] == travelled_s) & (np.diff(swept_s, append=0) > 0)
        distances = _distance(track.xy[later[usable]], track.xy[usable])
        # Less than this may be a person on one spot, who would seem to creep along at the pace of the error.
        moved = distances > 25
        if moved.sum() >= max(4, len(moved) / 4):
            paces = np.sort(distances[moved] / seconds[usable][moved])
            # A little above the median, since corners shorten some of the distances.
            return min(float(paces[int(0.55 * len(paces))]), FASTEST_SWEEPING)
    return USUAL_SWEEPING_PACE


def _shortened(steps: Records, pace: float) -> Records:
    """Divide steps that may go far, since the ways that one step can take multiply at every junction."""
    gait = steps["gait"]
    speed = np.select(
        [gait == SWEEPING, gait == WALKING, (gait == UNSURE) | (gait == ROAMING)],
        [pace, USUAL_WALKING_PACE, steps["speed"]],
    )
    parts = np.maximum(np.ceil(steps["seconds"] * speed / MAX_STEP_M), 1).astype(np.int64)
    divided = np.repeat(steps, parts)
    parts_to_come = np.repeat(np.cumsum(parts), parts) - 1 - np.arange(len(divided))
    divided["seconds"] /= np.repeat(parts, parts)
    divided["end"] -= parts_to_come * divided["seconds"]
    divided["fix"][parts_to_come > 0] = -1
    return divided
