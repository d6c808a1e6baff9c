"""Where a person went: a hidden Markov model over lanes, solved by a pruned forward-backward pass.

A state is a lane, and whether the person lingers there or goes on. One more state is "off the streets". Besides its
weight, each state carries its own estimates of the fixes' error, the kerb and the paces, as a Kalman filter would. Ways
that reach the same state pool them, as in a generalised pseudo-Bayesian filter. Any change to a constant here can be
judged with benchmarks/matching.py.

The inner loops write a record first and then count it or not, since a branch there would be mispredicted half the time.
"""

import numpy as np

from core.kernels import kernel
from matching.cells import CELL_M, Cells
from matching.geometry import Doubles, Indices, Record, Records
from matching.steps import (
    FASTEST_ON_FOOT,
    FASTEST_SWEEPING,
    LOST,
    ROAMING,
    STANDING,
    SWEEPING,
    UNSURE,
    USUAL_WALKING_PACE,
    WALKING,
    expected_pace,
)

# A fix's error on each axis: a part that fades within a minute, one that lasts, and one that is new each time.
FAST_ERROR_M = 8.0
FAST_ERROR_S = 60.0
SLOW_ERROR_M = 4.0
SLOW_ERROR_S = 900.0
WHITE_ERROR_M = 2.5
VOLATILITY = 0.3  # how much faster a large error changes than a small one
TAIL = 3.0  # Student's t: the squared surprise at which a fix has an eighth of its best likelihood

# How much of each surprise goes into a state's own estimates.
KERB_GAIN = 0.05
SWEEPING_PACE_GAIN = 0.0015
WALKING_PACE_GAIN = 0.002

# How far the distance covered in 20 s may be from the expected one, as a share of it.
SWEEPING_SPREAD = 0.55
WALKING_SPREAD = 0.26

# Rates are per second.
TURN_RATE = 0.0002
SWEEPING_LINGER_RATE = 1 / 2000
SWEEPING_RESUME_RATE = 1 / 200
WALKING_LINGER_RATE = 1 / 600
WALKING_RESUME_RATE = 1 / 30

# When sweeping starts or stops.
TURN_AT_CHANGE = 0.05
LINGER_AT_CHANGE = 0.05
CORNER_AT_CHANGE = 5.0  # how much likelier that is at a corner than in mid-street

# Leaving the streets, and coming back.
LEAVE_RATE = 1 / 3000
WALKING_LEAVE_RATE = 1 / 600
RETURN_WEIGHT = 8.0
STANDING_RETURN_SHARE = 0.05
# How fast being off the streets loses weight while the person moves: beside a street, and well away from any.
OFF_NEAR_RATE = 0.11
OFF_FAR_RATE = 0.01
OFF_STANDING_RATE = 1 / 600
OFF_NEAR_M = 20.0
OFF_FAR_M = 50.0

BEAM = 1.3e-3  # a state is dropped when it weighs less than this share of the best

OFF = 0  # the index of "off the streets" among each step's states
MAX_STATES = 1500
MAX_MOVES = 10_000  # in one step
MAX_ARCS = MAX_MOVES + 2 * MAX_STATES
MAX_EXITS = 100  # from a junction
FAINTEST_ARC = 8e-3  # as a share of all that reaches its target
FAINTEST_TRACED = 2.5e-3  # as a chance
SLOWEST_SWEEPING = 0.07  # m/s
SLOWEST_WALKING = 0.5
REVISIT_S = 600  # crossings of one place that are further apart than this are separate visits

STATE = np.dtype(
    [
        ("key", "u4"),  # twice the lane, plus 1 if lingering
        ("weight", "f8"),
        ("fast_x", "f8"),  # the estimated error of the last fix
        ("fast_y", "f8"),
        ("slow_x", "f8"),
        ("slow_y", "f8"),
        ("kerb_m", "f8"),  # how far right of the centre line the person keeps
        ("sweeping_pace", "f8"),
        ("walking_pace", "f8"),
    ],
    align=True,
)
# A way from a state to one of the next step. Its route is a number in mixed radix: whether the person turned round,
# and then the exit taken from each lane.
ARC = np.dtype([("source", "u2"), ("target", "u2"), ("weight", "f4"), ("route", "i4")])
# An arc before the fix is weighed. It ends in the state `key`, `ahead_m` further than its source's pace would take it.
MOVE = np.dtype([("source", "u4"), ("key", "u4"), ("route", "i8"), ("weight", "f8"), ("ahead_m", "f8")])
# A way that is still to be followed. The step is equally likely to end anywhere within `leeway_m` of where its source's
# pace would take it, and the way enters `lane` at `entered_m` from there.
WAY = np.dtype(
    [
        ("source", "u4"),
        ("lane", "u4"),
        ("route", "i4"),
        ("radix", "i4"),
        ("entered_m", "f8"),
        ("leeway_m", "f8"),
        ("weight_per_m", "f8"),
    ]
)
# What all states share about a fix.
EVIDENCE = np.dtype(
    [
        ("x", "f8"),
        ("y", "f8"),
        ("fast_kept", "f8"),  # the share of the last fix's error that is left
        ("slow_kept", "f8"),
        ("variance", "f8"),  # of the surprise, on each axis
        ("fast_gain", "f8"),
        ("slow_gain", "f8"),
        ("off_likelihood", "f8"),
        ("clearance_m", "f8"),  # from the nearest street or its pavement
    ]
)
VISIT = np.dtype(
    [
        ("half", "i4"),  # half of a cell has the number of the lane that enters the cell by it
        ("gait", "i4"),
        ("chance", "f4"),  # the expected number of crossings, which passes 1 for a person who comes straight back
        ("likeliest", "f4"),  # the chance of the likeliest arc that crosses it
        ("step", "i4"),  # the step of that arc
    ]
)


def find_visits(cells: Cells, steps: Records, evidence: Records, pace: float) -> Records:
    """Each time that half a cell may have been crossed in some gait: how likely that is, and the likeliest step."""
    arcs, first_arc, keys, first_key, last_weights = _forward(cells, steps, evidence, pace)
    likely_counts = _backward(arcs, first_arc, first_key, last_weights)
    return _trace(cells, steps, arcs, first_arc, likely_counts, keys, first_key)


@kernel
def _student(squared_distance: float, variance: float) -> float:
    """The weight that a heavy-tailed filter gives to a surprise. Its cube, over the variance, is the likelihood."""
    scale = TAIL * variance
    return scale / (scale + squared_distance)


@kernel
def weigh_fixes(cells: Cells, steps: Records, xy: Doubles, accuracy_m: Doubles, pace: float) -> Records:
    """The EVIDENCE of each fix and, at the index -1, that of a step without one.

    The error's covariance does not depend on the way taken, so it is found once.
    """
    evidence = np.zeros(len(xy) + 1, EVIDENCE)
    evidence[-1].fast_kept = evidence[-1].slow_kept = evidence[-1].off_likelihood = 1.0
    fast_variance = FAST_ERROR_M**2
    slow_variance = SLOW_ERROR_M**2
    covariance = 0.0
    moving_s = 0.0
    elapsed_s = 0.0
    moved_m = 0.0
    for step in steps:
        elapsed_s += step.seconds
        if step.gait != STANDING:
            moving_s += step.seconds
            moved_m += step.seconds * expected_pace(step, pace, USUAL_WALKING_PACE)
        if step.fix < 0:
            continue
        fix = evidence[step.fix]
        fix.x, fix.y = xy[step.fix, 0], xy[step.fix, 1]
        fix.fast_kept = np.exp(-elapsed_s / FAST_ERROR_S)
        fix.slow_kept = np.exp(-elapsed_s / SLOW_ERROR_S)
        fast_variance += (FAST_ERROR_M**2 - fast_variance) * (1 - fix.fast_kept**2)
        slow_variance += (SLOW_ERROR_M**2 - slow_variance) * (1 - fix.slow_kept**2)
        covariance *= fix.fast_kept * fix.slow_kept
        white_variance = max(WHITE_ERROR_M, accuracy_m[step.fix] / 4) ** 2
        fix.variance = fast_variance + slow_variance + 2 * covariance + white_variance
        fix.fast_gain = (fast_variance + covariance) / fix.variance
        fix.slow_gain = (slow_variance + covariance) / fix.variance
        fast_variance -= fix.fast_gain**2 * fix.variance
        slow_variance -= fix.slow_gain**2 * fix.variance
        covariance -= fix.fast_gain * fix.slow_gain * fix.variance

        # Off the streets, a person may have gone in any direction from the last fix.
        last = evidence[max(step.fix - 1, 0)]
        variance = 2 * FAST_ERROR_M**2 * (1 - fix.fast_kept) + 2 * white_variance + moved_m**2 / 2
        fit = _student((fix.x - last.x) ** 2 + (fix.y - last.y) ** 2, variance)
        fix.clearance_m = _clearance(cells, step.fix, fix.x, fix.y)
        nearness = min(max((OFF_FAR_M - fix.clearance_m) / (OFF_FAR_M - OFF_NEAR_M), 0.0), 1.0)
        rate = OFF_FAR_RATE + nearness * (OFF_NEAR_RATE - OFF_FAR_RATE)
        penalty = min(rate * moving_s + OFF_STANDING_RATE * elapsed_s, 12.0)  # capped, so that no weight underflows
        fix.off_likelihood = fit**3 / variance * np.exp(-penalty)
        moving_s = elapsed_s = moved_m = 0.0
    return evidence


@kernel
def _clearance(cells: Cells, fix: int, x: float, y: float) -> float:
    """How far a fix is from the nearest street or its pavement."""
    nearest = 1e6
    pavement_m = 0.0
    for column in range(3):
        for index in range(cells.around_fix[fix, column, 0], cells.around_fix[fix, column, 1]):
            cell = cells.cell[cells.by_tile[index]]
            squared = (cell.x - x) ** 2 + (cell.y - y) ** 2
            if squared < nearest:
                nearest = squared
                pavement_m = cell.pavement_m
    return float(np.sqrt(nearest) - pavement_m)


@kernel
def _forward(
    cells: Cells, steps: Records, evidence: Records, pace: float
) -> tuple[Records, Indices, Records, Indices, Doubles]:
    """The lattice: all arcs and where each step's begin, the same for the states' keys, and the last step's weights.

    A kept arc's weight is its share of all that reached its target.
    """
    arcs = np.empty(150 * len(steps) + MAX_ARCS, ARC)
    keys = np.empty(50 * len(steps) + MAX_STATES, np.int32)
    first_arc = np.zeros(len(steps) + 1, np.int64)
    first_key = np.zeros(len(steps) + 1, np.int64)
    sources = np.zeros(MAX_STATES, STATE)
    targets = np.zeros(MAX_STATES, STATE)
    target_of_key = np.zeros(4 * len(cells.cell), np.uint16)
    moves = np.empty(MAX_MOVES, MOVE)
    ways = np.empty(MAX_MOVES, WAY)

    sources[OFF].weight = 1.0
    sources[OFF].sweeping_pace = pace
    sources[OFF].walking_pace = USUAL_WALKING_PACE
    source_count = 1
    for number, step in enumerate(steps):
        if first_arc[number] + MAX_ARCS > len(arcs):
            arcs = np.concatenate((arcs, np.empty_like(arcs)))
        if first_key[number] + MAX_STATES > len(keys):
            keys = np.concatenate((keys, np.empty_like(keys)))
        new_arcs = arcs[first_arc[number] : first_arc[number] + MAX_ARCS]
        fix = evidence[step.fix]

        arc_count = _leave_streets(step, fix, sources[:source_count], targets[OFF], new_arcs)
        target_count = 1
        if step.gait != LOST:
            move_count, way_count = _set_out(cells.cell, step, sources[:source_count], moves, ways)
            move_count = _follow_streets(cells, ways, way_count, moves, move_count)
            target_count, arc_count = _arrive(
                cells.cell, step, fix, sources, moves[:move_count], targets, target_of_key, new_arcs, arc_count
            )
        if step.fix >= 0:
            target_count, arc_count = _return_to_streets(
                cells, step, fix, sources[OFF], targets, target_count, target_of_key, new_arcs, arc_count
            )
        source_count, arc_count = _prune(targets[:target_count], target_of_key, new_arcs[:arc_count], sources)

        first_arc[number + 1] = first_arc[number] + arc_count
        first_key[number + 1] = first_key[number] + source_count
        for index in range(source_count):
            keys[first_key[number] + index] = sources[index].key
    return arcs, first_arc, keys, first_key, sources["weight"][:source_count].copy()


@kernel
def _clear(state: Record) -> None:
    state.weight = state.kerb_m = state.sweeping_pace = state.walking_pace = 0.0
    state.fast_x = state.fast_y = state.slow_x = state.slow_y = 0.0


@kernel
def _target_for(key: int, targets: Records, target_of_key: Records, target_count: int) -> tuple[int, int]:
    """The index of the target with this key, which is the next free one if it is new, and the number of targets."""
    is_new = target_of_key[key] == 0
    index = target_of_key[key] + is_new * target_count
    target_of_key[key] = index
    targets[index].key = key
    return index, target_count + is_new


@kernel
def _inherit(target: Record, source: Record, weight: float) -> None:
    """Add a way's weight, and its habits, to a state. Until `_prune`, a target's estimates are weighted sums."""
    target.weight += weight
    target.kerb_m += weight * source.kerb_m
    target.sweeping_pace += weight * source.sweeping_pace
    target.walking_pace += weight * source.walking_pace


@kernel
def _set_arc(arc: Record, source: int, target: int, weight: float, route: int) -> None:
    arc.source = source
    arc.target = target
    arc.weight = weight
    arc.route = route


@kernel
def _leave_streets(step: Record, fix: Record, sources: Records, off: Record, arcs: Records) -> int:
    """Fill the state "off the streets". Returns the number of arcs."""
    chance = step.seconds * (WALKING_LEAVE_RATE if step.gait in (WALKING, ROAMING) else LEAVE_RATE)
    if step.gait == LOST:
        chance = 1.0
    for index, source in enumerate(sources):
        weight = source.weight * fix.off_likelihood * (1.0 if index == OFF else chance)
        _inherit(off, source, weight)
        _set_arc(arcs[index], index, OFF, weight, 0)
    return len(sources)


@kernel
def _choices(step: Record) -> tuple[float, float, float]:
    """The chances, in this step, of starting to linger, of going on after lingering, and of turning round."""
    if step.changes_gait:
        return LINGER_AT_CHANGE, 1 - LINGER_AT_CHANGE, TURN_AT_CHANGE
    if step.gait == STANDING:
        return 0.0, 0.0, 0.0
    sweeping = step.gait == SWEEPING
    linger_rate = SWEEPING_LINGER_RATE if sweeping else WALKING_LINGER_RATE
    resume_rate = SWEEPING_RESUME_RATE if sweeping else WALKING_RESUME_RATE
    return step.seconds * linger_rate, 1 - np.exp(-step.seconds * resume_rate), step.seconds * TURN_RATE


@kernel
def _set_out(cells: Records, step: Record, sources: Records, moves: Records, ways: Records) -> tuple[int, int]:
    """Give each state a move that lingers, a way on and a way back. Returns the numbers of moves and ways."""
    linger, resume, turn = _choices(step)
    spread = SWEEPING_SPREAD if step.gait == SWEEPING else WALKING_SPREAD
    if step.gait in (UNSURE, ROAMING):
        spread = 1.0
    spread *= np.sqrt(20 * step.seconds)
    move_count = 0
    way_count = 0
    for index in range(1, len(sources)):
        source = sources[index]
        cell = cells[source.key >> 2]
        weight = source.weight * (CORNER_AT_CHANGE if step.changes_gait and cell.at_corner else 1.0)
        stays = 1 - resume if source.key & 1 else linger
        _set_move(moves[move_count], index, source.key | 1, 0, weight * stays, 0.0)
        move_count += weight * stays >= BEAM

        # A person is taken to begin the step in the middle of their cell.
        pace = expected_pace(step, source.sweeping_pace, source.walking_pace)
        expected_m = pace * step.seconds
        leeway_m = cell.length_m / 2 + min(expected_m, pace * spread)
        for turns in range(2):
            way_weight = weight * (1 - stays) * (turn if turns else 1 - turn)
            way = ways[way_count]
            way.source = index
            way.lane = (source.key >> 1) ^ turns
            way.route = turns
            way.radix = 2
            way.entered_m = -cell.length_m / 2 - expected_m
            way.leeway_m = leeway_m
            way.weight_per_m = way_weight * (0.5 / leeway_m)
            way_count += way_weight >= BEAM
    return move_count, way_count


@kernel
def _follow_streets(cells: Cells, ways: Records, way_count: int, moves: Records, move_count: int) -> int:
    """Add a move for each cell in which a way may end. `ways` is a queue. Returns the number of moves."""
    done = 0
    while done < way_count and max(way_count, move_count) < MAX_MOVES - MAX_EXITS:
        way = ways[done]
        done += 1
        left_m = way.entered_m + cells.cell[way.lane >> 1].length_m
        weight = way.weight_per_m * (min(left_m, way.leeway_m) - max(way.entered_m, -way.leeway_m))
        _set_move(moves[move_count], way.source, 2 * way.lane, way.route, weight, (way.entered_m + left_m) / 2)
        move_count += weight > BEAM / 2

        goes_on = left_m < way.leeway_m - 1e-6
        first_exit = cells.first_exit[way.lane]
        exits = cells.first_exit[way.lane + 1] - first_exit
        if exits == 1:
            ways[way_count] = way
            ways[way_count].lane = cells.exit_lane[first_exit]
            ways[way_count].entered_m = left_m
            way_count += goes_on
        elif goes_on and way.radix * exits < 2**31:
            for number in range(min(exits, MAX_EXITS)):
                ways[way_count] = way
                onward = ways[way_count]
                onward.lane = cells.exit_lane[first_exit + number]
                onward.entered_m = left_m
                onward.weight_per_m *= cells.exit_chance[first_exit + number]
                onward.route += number * way.radix
                onward.radix *= exits
                way_count += 2 * onward.leeway_m * onward.weight_per_m >= BEAM
    return move_count


@kernel
def _set_move(move: Record, source: int, key: int, route: int, weight: float, ahead_m: float) -> None:
    move.source = source
    move.key = key
    move.route = route
    move.weight = weight
    move.ahead_m = ahead_m


@kernel
def _arrive(
    cells: Records,
    step: Record,
    fix: Record,
    sources: Records,
    moves: Records,
    targets: Records,
    target_of_key: Records,
    arcs: Records,
    arc_count: int,
) -> tuple[int, int]:
    """Weigh each move by the fix, and add it to its target. Returns the numbers of targets and arcs."""
    sweeping_gain = SWEEPING_PACE_GAIN * (step.gait == SWEEPING)
    walking_gain = WALKING_PACE_GAIN * (step.gait == WALKING)
    volatility = VOLATILITY * (1 - fix.fast_kept**2)
    target_count = 1
    for move in moves:
        if target_count == MAX_STATES:
            break
        source = sources[move.source]
        weight = move.weight
        kerb_m = source.kerb_m
        fast_x, fast_y = source.fast_x * fix.fast_kept, source.fast_y * fix.fast_kept
        slow_x, slow_y = source.slow_x * fix.slow_kept, source.slow_y * fix.slow_kept
        if fix.variance:
            cell = cells[move.key >> 2]
            direction = 1.0 - (move.key & 2)
            right_x, right_y = direction * cell.north, -direction * cell.east
            surprise_x = fix.x - cell.x - fast_x - slow_x
            surprise_y = fix.y - cell.y - fast_y - slow_y
            aside_m = surprise_x * right_x + surprise_y * right_y - kerb_m
            # Out to a mapped pavement, any distance from the centre line is as good as another.
            offset_m = kerb_m + min(max(aside_m, -cell.pavement_m), cell.pavement_m) / 2
            surprise_x -= offset_m * right_x
            surprise_y -= offset_m * right_y
            variance = fix.variance + volatility * (source.fast_x**2 + source.fast_y**2)
            fit = _student(surprise_x**2 + surprise_y**2, variance)
            weight *= fit * fit * fit * (1 / variance)

            # A large surprise says little about what lasts, so it goes to the error that fades fast.
            slow_gain = fix.slow_gain * fit
            fast_gain = fix.fast_gain + fix.slow_gain - slow_gain
            fast_x, fast_y = fast_x + fast_gain * surprise_x, fast_y + fast_gain * surprise_y
            slow_x, slow_y = slow_x + slow_gain * surprise_x, slow_y + slow_gain * surprise_y
            kerb_m += KERB_GAIN * fit * aside_m
        sweeping_pace = source.sweeping_pace + sweeping_gain * move.ahead_m
        walking_pace = source.walking_pace + walking_gain * move.ahead_m

        index, target_count = _target_for(move.key, targets, target_of_key, target_count)
        target = targets[index]
        target.weight += weight
        target.fast_x += weight * fast_x
        target.fast_y += weight * fast_y
        target.slow_x += weight * slow_x
        target.slow_y += weight * slow_y
        target.kerb_m += weight * kerb_m
        target.sweeping_pace += weight * sweeping_pace
        target.walking_pace += weight * walking_pace
        _set_arc(arcs[arc_count], move.source, index, weight, move.route)
        arc_count += 1
    return target_count, arc_count


@kernel
def _return_to_streets(
    cells: Cells,
    step: Record,
    fix: Record,
    off: Record,
    targets: Records,
    target_count: int,
    target_of_key: Records,
    arcs: Records,
    arc_count: int,
) -> tuple[int, int]:
    """Let a person who was off the streets appear near the fix. Returns the numbers of targets and arcs."""
    slow_variance = SLOW_ERROR_M**2
    variance = FAST_ERROR_M**2 + slow_variance + WHITE_ERROR_M**2
    per_metre = RETURN_WEIGHT / (4 * np.pi * variance)
    if step.gait == LOST:
        per_metre *= targets[OFF].weight
    else:
        per_metre *= (
            off.weight * fix.off_likelihood * (STANDING_RETURN_SHARE if step.gait == STANDING and step.seconds else 1.0)
        )
    negligible = BEAM * _heaviest(targets[:target_count])
    if per_metre * CELL_M < negligible:
        return target_count, arc_count

    for column in range(3):
        for index in range(cells.around_fix[step.fix, column, 0], cells.around_fix[step.fix, column, 1]):
            number = cells.by_tile[index]
            cell = cells.cell[number]
            error_x, error_y = fix.x - cell.x, fix.y - cell.y
            fit = _student(error_x**2 + error_y**2, variance)
            weight = per_metre * cell.length_m * fit**3
            if weight < negligible or target_count + 2 > MAX_STATES or arc_count + 2 > MAX_ARCS:
                continue
            slow_share = fit * slow_variance / variance
            fast_share = 1 - WHITE_ERROR_M**2 / variance - slow_share
            for key in (4 * number, 4 * number + 2):
                place, target_count = _target_for(key, targets, target_of_key, target_count)
                target = targets[place]
                _inherit(target, off, weight)
                target.fast_x += weight * fast_share * error_x
                target.fast_y += weight * fast_share * error_y
                target.slow_x += weight * slow_share * error_x
                target.slow_y += weight * slow_share * error_y
                _set_arc(arcs[arc_count], OFF, place, weight, 0)
                arc_count += 1
    return target_count, arc_count


@kernel
def _heaviest(states: Records) -> float:
    weight = 0.0
    for state in states:
        weight = max(weight, state.weight)
    return weight


@kernel
def _prune(targets: Records, target_of_key: Records, arcs: Records, kept: Records) -> tuple[int, int]:
    """Copy the targets that matter to `kept`, and move their arcs to the front. Returns how many there are of each.

    It leaves all targets clear for the next step.
    """
    heaviest = _heaviest(targets)
    kept_count = 0
    for index, target in enumerate(targets):
        key = target.key
        if index != OFF:
            target_of_key[key] = 0
            if target.weight < BEAM * heaviest:
                target.weight = 0
                continue
        state = kept[kept_count]
        scale = 1 / target.weight
        state.key = key
        state.weight = target.weight * (1 / heaviest)
        state.fast_x, state.fast_y = target.fast_x * scale, target.fast_y * scale
        state.slow_x, state.slow_y = target.slow_x * scale, target.slow_y * scale
        state.kerb_m = target.kerb_m * scale
        state.sweeping_pace = min(max(target.sweeping_pace * scale, SLOWEST_SWEEPING), FASTEST_SWEEPING)
        state.walking_pace = min(max(target.walking_pace * scale, SLOWEST_WALKING), FASTEST_ON_FOOT)
        # From here on, a target holds where it was kept, and what turns an arc's weight into its share.
        target.key = kept_count
        target.weight = scale
        kept_count += 1

    arc_count = 0
    for arc in arcs:
        target = targets[arc.target]
        share = arc.weight * target.weight
        _set_arc(arcs[arc_count], arc.source, target.key, share, arc.route)
        arc_count += share > FAINTEST_ARC
    for target in targets:
        _clear(target)
    return kept_count, arc_count


@kernel
def _backward(arcs: Records, first_arc: Indices, first_key: Indices, last_weights: Doubles) -> Indices:
    """Give each arc the chance that it was taken, given all the fixes.

    In each step, the arcs along streets that are worth tracing move to the front. Returns how many they are.
    """
    likely_counts = np.zeros(len(first_arc) - 1, np.int64)
    chances = np.zeros(MAX_STATES)
    earlier = np.zeros(MAX_STATES)
    total = 0.0
    for index, weight in enumerate(last_weights):
        chances[index] = weight
        total += weight
    for number in range(len(likely_counts) - 1, 0, -1):
        source_count = first_key[number] - first_key[number - 1]
        for index in range(source_count):
            earlier[index] = 0
        scale = 1 / total  # the total is a little under 1, for the arcs that were pruned
        total = 0.0
        kept = first_arc[number]
        for index in range(first_arc[number], first_arc[number + 1]):
            arc = arcs[index]
            chance = arc.weight * chances[arc.target] * scale
            earlier[arc.source] += chance
            total += chance
            is_likely = (chance >= FAINTEST_TRACED) & (arc.source != OFF) & (arc.target != OFF)
            _set_arc(arcs[kept], arc.source, arc.target, chance, arc.route)
            kept += is_likely
        likely_counts[number] = kept - first_arc[number]
        chances, earlier = earlier, chances
    return likely_counts


@kernel
def _trace(
    cells: Cells, steps: Records, arcs: Records, first_arc: Indices, counts: Indices, keys: Records, first_key: Indices
) -> Records:
    """Follow each likely arc's route, and add its chance to the visits of the halves of cells that it crosses."""
    latest_visit = np.full((LOST, 2 * len(cells.cell)), -1, np.int32)
    visits = np.zeros(20 * len(steps), VISIT)
    visit_count = 0
    for number in range(1, len(steps)):
        step = steps[number]
        # One step can open at most one visit of each half.
        if visit_count + min(2 * len(cells.cell), MAX_ARCS) > len(visits):
            visits = np.concatenate((visits, np.zeros(len(visits) + min(2 * len(cells.cell), MAX_ARCS), VISIT)))
        for arc in arcs[first_arc[number] : first_arc[number] + counts[number]]:
            lane = (keys[first_key[number - 1] + arc.source] >> 1) ^ (arc.route & 1)
            last_lane = keys[first_key[number] + arc.target] >> 1
            route = arc.route >> 1
            while lane != last_lane and visit_count + 2 <= len(visits):
                first_exit = cells.first_exit[lane]
                exits = cells.first_exit[lane + 1] - first_exit
                route, way = divmod(route, exits) if exits > 1 else (route, 0)  # division is slow
                onward = cells.exit_lane[first_exit + way]
                for half in (lane ^ 1, onward):
                    index = latest_visit[step.gait, half]
                    if index < 0 or step.end - steps[visits[index].step].end > REVISIT_S:
                        index = latest_visit[step.gait, half] = visit_count
                        visit_count += 1
                        visits[index].half = half
                        visits[index].gait = step.gait
                    visit = visits[index]
                    visit.chance += arc.weight
                    if arc.weight > visit.likeliest:
                        visit.likeliest = arc.weight
                        visit.step = number
                lane = onward
    return visits[:visit_count]
