"""A round's time cut into steps, each with one way of moving and at most one fix, at its end."""

from typing import NamedTuple

import numpy as np

from core.kernels import kernel
from matching.geometry import Doubles, Indices, Plane, Record, Records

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
CREEPING_M = 25  # less than this in a few minutes may be a person on one spot, and the error of their fixes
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
        ("in_drop_out", "i4"),  # 1 if the fixes on either side of it lie far apart in time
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
    time, xy, accuracy_m = _averaged(fixes, plane.to_metres(degrees))
    return Track(time, xy, accuracy_m, plane) if len(time) > 1 else None


def steps_of(track: Track, bouts: Records) -> tuple[Records, float]:
    """The steps from the first fix to the last, and a first estimate of the sweeping pace in m/s.

    The first step has no length, and only holds the first fix.
    """
    changes, gaits = _gait_changes(bouts)
    _mark_roaming(changes, gaits, track)
    steps = _cut(track, changes, gaits)
    _mark_lost(steps, _lost_legs(track, _seconds_until_each_fix(steps, SWEEPING, SWEEPING)))
    pace = _sweeping_pace(track, steps)
    _mark_lost(steps, _long_drop_outs(track, steps, pace))
    return _shortened(steps, pace), pace


@kernel
def _distance(xy: Doubles, one: int, other: int) -> float:
    return float(np.sqrt((xy[one, 0] - xy[other, 0]) ** 2 + (xy[one, 1] - xy[other, 1]) ** 2))


@kernel
def _averaged(fixes: Records, xy: Doubles) -> tuple[Doubles, Doubles, Doubles]:
    """The time, place and accuracy of each FIX_EVERY_S, without the spikes.

    The intervals lie on the absolute clock, so that an earlier or later fix does not change how these are grouped.
    """
    counts = np.zeros(len(fixes))
    time = np.zeros(len(fixes))
    mean_xy = np.zeros((len(fixes), 2))
    accuracy_m = np.zeros(len(fixes))
    last = -1
    interval_end = -np.inf
    for index, fix in enumerate(fixes):
        if 0 < index < len(fixes) - 1 and _is_spike(xy, index):
            continue
        if fix.time >= interval_end:
            interval_end = (fix.time // FIX_EVERY_S + 1) * FIX_EVERY_S
            last += 1
        counts[last] += 1
        time[last] += fix.time
        mean_xy[last, 0] += xy[index, 0]
        mean_xy[last, 1] += xy[index, 1]
        accuracy_m[last] += 0 if np.isnan(fix.accuracy_m) else fix.accuracy_m
    for index in range(last + 1):
        time[index] = np.floor(time[index] / counts[index])
        mean_xy[index, 0] /= counts[index]
        mean_xy[index, 1] /= counts[index]
        accuracy_m[index] /= counts[index]
    return time[: last + 1], mean_xy[: last + 1], accuracy_m[: last + 1]


@kernel
def _is_spike(xy: Doubles, fix: int) -> bool:
    """Whether a fix lies far from both its neighbours, while those lie near each other."""
    shorter_leg = min(_distance(xy, fix - 1, fix), _distance(xy, fix, fix + 1))
    return shorter_leg > ERROR_MARGIN_M + 2 * _distance(xy, fix - 1, fix + 1)


@kernel
def _gait_changes(bouts: Records) -> tuple[Doubles, Indices]:
    """When the gait changes, and to what. The times begin at minus infinity, and have infinity as one more.

    Time between bouts is unsure. A few steps, or unsure seconds, with mostly sweeping on both sides are sweeping.
    """
    starts = np.full(2 * len(bouts) + 2, -np.inf)
    gaits = np.full(2 * len(bouts) + 2, UNSURE)
    count = 1
    for bout in bouts:
        count = _add_change(starts, gaits, count, bout.start, bout.gait)
        count = _add_change(starts, gaits, count, bout.end, UNSURE)
    starts[count] = np.inf

    smoothed_starts = starts.copy()
    smoothed_gaits = gaits.copy()
    smoothed_count = 1
    for index in range(1, count):
        gait = gaits[index]
        if gait in (WALKING, UNSURE) and starts[index + 1] - starts[index] <= BETWEEN_STROKES_S:
            swept_s = min(_swept_beside(starts, gaits, index, -1), _swept_beside(starts, gaits, index, 1))
            if swept_s >= AROUND_STROKES_S / 2:
                gait = SWEEPING
        smoothed_count = _add_change(smoothed_starts, smoothed_gaits, smoothed_count, starts[index], gait)
    smoothed_starts[smoothed_count] = np.inf
    return smoothed_starts[: smoothed_count + 1], smoothed_gaits[:smoothed_count]


@kernel
def _add_change(starts: Doubles, gaits: Indices, count: int, start: float, gait: int) -> int:
    """Add to the first `count` changes, in place of one at the same time. Returns how many there are then."""
    if starts[count - 1] == start:
        count -= 1
    if gaits[count - 1] == gait:
        return count
    starts[count] = start
    gaits[count] = gait
    return count + 1


@kernel
def _swept_beside(starts: Doubles, gaits: Indices, index: int, side: int) -> float:
    """The seconds of sweeping in the AROUND_STROKES_S before a span, if `side` is -1, or after it."""
    left_s = float(AROUND_STROKES_S)
    swept_s = 0.0
    while left_s > 0:  # the first and last spans are endless
        index += side
        seconds = min(starts[index + 1] - starts[index], left_s)
        swept_s += seconds * (gaits[index] == SWEEPING)
        left_s -= seconds
    return swept_s


@kernel
def _mark_roaming(changes: Doubles, gaits: Indices, track: Track) -> None:
    """Someone who picks litter or rides a tricycle is neither sweeping nor walking, and yet passes streets."""
    fix = 0
    for index in range(len(gaits)):
        west = south = np.inf
        east = north = -np.inf
        while fix < len(track.time) and track.time[fix] < changes[index + 1]:
            west, east = min(west, track.xy[fix, 0]), max(east, track.xy[fix, 0])
            south, north = min(south, track.xy[fix, 1]), max(north, track.xy[fix, 1])
            fix += 1
        if gaits[index] == STANDING and max(east - west, north - south) > ROAMING_FROM_M:
            gaits[index] = ROAMING


@kernel
def _cut(track: Track, changes: Doubles, gaits: Indices) -> Records:
    """A step for each fix, and one for each change of gait between two fixes."""
    steps = np.zeros(len(track.time) + len(gaits), STEP)
    count = 0
    span = 0
    start = track.time[0]
    for fix, time in enumerate(track.time):
        # The speed is taken over the leg that leads to the fix, and a leg on either side.
        before = max(fix - 2, 0)
        after = min(fix + 1, len(track.time) - 1)
        speed = min(_distance(track.xy, before, after) / (track.time[after] - track.time[before]), FASTEST_ON_FOOT)
        in_drop_out = time - start > DROP_OUT_FROM_S
        while True:
            while changes[span + 1] <= start:
                span += 1
            step = steps[count]
            count += 1
            step.end = min(time, changes[span + 1])
            step.seconds = step.end - start
            step.speed = speed
            step.gait = gaits[span]
            step.in_drop_out = in_drop_out
            step.fix = fix if step.end == time else -1
            start = step.end
            if step.fix >= 0:
                break
    return steps[:count]


@kernel
def _seconds_until_each_fix(steps: Records, gait: int, other_gait: int) -> Doubles:
    """For each fix, the time until then that was spent in either gait. They may be the same one."""
    until = np.zeros(steps[-1].fix + 1)
    seconds = 0.0
    for step in steps:
        seconds += step.seconds * (step.gait in (gait, other_gait))
        if step.fix >= 0:
            until[step.fix] = seconds
    return until


@kernel
def _mark_lost(steps: Records, is_lost: Records) -> None:
    """`is_lost` says for each fix whether the way to it is."""
    next_fix = 0
    for step in steps:
        if is_lost[next_fix]:
            step.gait = LOST
        next_fix += step.fix >= 0


@kernel
def _lost_legs(track: Track, swept_s: Doubles) -> Records:
    """For each fix, whether the way to it from the one before is a gap, a jump or part of a ride."""
    lost = np.zeros(len(track.time), np.bool_)
    # One leg may be too fast through error. It is lost only if it, or a few legs with it, pass the margin as well.
    for legs in (1, 3, 8):
        for last in range(legs, len(lost)):
            if _beyond_reach_m(track, swept_s, last - legs, last) > ERROR_MARGIN_M:
                for fix in range(last - legs + 1, last + 1):
                    lost[fix] |= _beyond_reach_m(track, swept_s, fix - 1, fix) > 0

    arrival = -1  # of the latest jump
    for fix in range(len(lost)):
        if lost[fix]:
            if arrival >= 0 and track.time[fix - 1] - track.time[arrival] < SHORTEST_STAY_S:
                lost[arrival:fix] = True
            arrival = fix

    # A receiver that has lost the sky may repeat its last place, while the sweeping goes on.
    still_since = 0
    for fix in range(1, len(lost)):
        lost[fix] |= track.time[fix] - track.time[fix - 1] > MAX_DROP_OUT_S
        if _distance(track.xy, fix - 1, fix) >= SAME_PLACE_M:
            still_since = fix
        elif swept_s[fix] - swept_s[still_since] > MAX_DROP_OUT_S:
            earlier_are_marked = swept_s[fix - 1] - swept_s[still_since] > MAX_DROP_OUT_S
            first_unmarked = fix if earlier_are_marked else still_since + 1
            lost[first_unmarked : fix + 1] = True
    return lost


@kernel
def _beyond_reach_m(track: Track, swept_s: Doubles, first: int, last: int) -> float:
    """How much further two fixes lie apart than anyone gets on foot."""
    sweeping_s = swept_s[last] - swept_s[first]
    other_s = track.time[last] - track.time[first] - sweeping_s
    return float(_distance(track.xy, first, last) - FASTEST_SWEEPING * sweeping_s - FASTEST_ON_FOOT * other_s)


@kernel
def _long_drop_outs(track: Track, steps: Records, pace: float) -> Records:
    """For each fix, whether a drop-out leads to it that left time to sweep round another block."""
    perhaps_swept_s = _seconds_until_each_fix(steps, SWEEPING, UNSURE)
    is_long = np.zeros(len(track.time), np.bool_)
    for fix in range(1, len(is_long)):
        sweepable_m = pace * (perhaps_swept_s[fix] - perhaps_swept_s[fix - 1])
        is_long[fix] = track.time[fix] - track.time[fix - 1] > DROP_OUT_FROM_S and sweepable_m > MAX_DROP_OUT_M
    return is_long


def _sweeping_pace(track: Track, steps: Records) -> float:
    """How far the fixes move in a few minutes of sweeping with no travel between. The matcher refines it."""
    swept_s = _seconds_until_each_fix(steps, SWEEPING, SWEEPING)
    travelled_s = _seconds_until_each_fix(steps, WALKING, ROAMING) + _seconds_until_each_fix(steps, LOST, LOST)
    for window_s in (240.0, 90.0):
        paces, windows = _paces(track, swept_s, travelled_s, window_s)
        if len(paces) >= max(4, windows / 4):
            paces.sort()
            # A little above the median, since corners shorten some of the distances.
            return min(float(paces[int(0.55 * len(paces))]), FASTEST_SWEEPING)
    return USUAL_SWEEPING_PACE


@kernel
def _paces(track: Track, swept_s: Doubles, travelled_s: Doubles, window_s: float) -> tuple[Doubles, int]:
    """The pace in each window of sweeping in which the fixes moved on, and the number of all windows."""
    paces = np.zeros(len(swept_s))
    count = 0
    windows = 0
    last = 0
    for first in range(len(swept_s) - 1):
        while last < len(swept_s) - 1 and swept_s[last] < swept_s[first] + window_s:
            last += 1
        seconds = swept_s[last] - swept_s[first]
        if seconds >= window_s and travelled_s[last] == travelled_s[first] and swept_s[first + 1] > swept_s[first]:
            windows += 1
            distance = _distance(track.xy, first, last)
            if distance > CREEPING_M:
                paces[count] = distance / seconds
                count += 1
    return paces[:count], windows


@kernel
def _shortened(steps: Records, pace: float) -> Records:
    """Divide steps that may go far, since the ways that one step can take multiply at every junction.

    This also marks the steps that change gait.
    """
    parts = np.ones(len(steps), np.int64)
    for index, step in enumerate(steps):
        if step.gait != LOST:
            metres = step.seconds * expected_pace(step, pace, USUAL_WALKING_PACE)
            parts[index] = max(int(np.ceil(metres / MAX_STEP_M)), 1)

    divided = np.zeros(parts.sum(), STEP)
    count = 0
    last_moving = UNSURE
    for index, step in enumerate(steps):
        first = count
        for parts_to_come in range(parts[index] - 1, -1, -1):
            divided[count] = step
            part = divided[count]
            part.seconds /= parts[index]
            part.end -= parts_to_come * part.seconds
            part.fix = -1 if parts_to_come else step.fix
            count += 1
        if step.gait not in (STANDING, UNSURE):
            starts_or_stops_sweeping = (last_moving == SWEEPING) != (step.gait == SWEEPING)
            divided[first].changes_gait = last_moving != UNSURE and starts_or_stops_sweeping
            last_moving = step.gait
    return divided


@kernel
def expected_pace(step: Record, sweeping_pace: float, walking_pace: float) -> float:
    if step.gait == SWEEPING:
        return sweeping_pace
    if step.gait == WALKING:
        return walking_pace
    return 0.0 if step.gait == STANDING else float(step.speed)
