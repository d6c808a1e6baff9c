"""Sweeping that the matcher can put on a street, but that may have been on one spot or in a yard beside it.

The matcher finds the likeliest way. A claim needs more: that the fixes' error could hardly have made it up. Both tests
take evidence from minutes at a time, which the matcher's states cannot hold. benchmarks/matching.py counts the false
claims that they leave.
"""

import numpy as np
from numpy.typing import NDArray

from core.kernels import kernel
from matching.geometry import Doubles, Indices, Records
from matching.lattice import FAST_ERROR_S
from matching.steps import LOST, STANDING, SWEEPING

Flags = NDArray[np.bool_]

USUAL_ERROR_M = 7.0  # on each axis
KEPT_AT_ONCE = 0.9  # the share of a fix's error that even the very next one has

# A spell of sweeping lasts until the person travels. It must cover a share of what their pace would, or outrun drift.
SHORTEST_SPELL_M = 12
LEAST_SHARE_OF_PACE = 0.45
DRIFT_M = 45
DRIFT_PACE = 0.03  # m/s

# Spells that adjoin are judged together, as a group.
BETWEEN_GROUPS_M = 60
LEAST_ERRORS_COVERED = 7.0  # a group must cover this many times the error of its own fixes
BEYOND_ERROR_M = 120  # or else this much
USUAL_ERROR_WEIGHT = 40  # in degrees of freedom, since a few fixes can lie on a line by chance

# Distances are from the centre line, or from a mapped pavement.
FURTHEST_KERB_M = 7.0
NEAREST_YARD_M = 22.0
CLEARANCE_SCALE_M = 6.0  # of Student's t
CLEARANCE_DEGREES = 4.0  # of freedom
INDEPENDENT_AFTER_S = 2 * FAST_ERROR_S  # fixes share their error, so this long counts as one of them
YARD_CHANCE = 0.1  # of any spell, before its fixes are seen
YARD_CHANGE_RATE = 1e-5  # per second: of sweeping on into a yard, or out of one


@kernel
def in_yard(steps: Records, evidence: Records) -> Flags:
    """For each step, whether sweeping was likelier in a yard than on a street.

    This is the forward-backward pass of a hidden Markov model with those two states. It sees only how far each fix
    is from the nearest street. The state may change with each spell, and seldom within one.
    """
    likelihood_ratios = _yard_likelihood_ratios(steps, evidence)
    renewal = np.zeros(len(steps))  # the chance that the state is drawn afresh
    chances = np.zeros(len(steps))  # of a yard, given the fixes so far
    chance = YARD_CHANCE
    for number, step in enumerate(steps):
        if step.changes_gait or step.gait == LOST:
            renewal[number] = 1
        elif step.gait != STANDING:
            renewal[number] = YARD_CHANGE_RATE * step.seconds
        chance += renewal[number] * (YARD_CHANCE - chance)
        chance = chance * likelihood_ratios[number] / (chance * likelihood_ratios[number] + 1 - chance)
        chances[number] = chance

    is_in_yard = np.zeros(len(steps), np.bool_)
    later = 1.0  # the likelihood ratio of the fixes after the step
    for number in range(len(steps) - 1, -1, -1):
        is_in_yard[number] = chances[number] * later > 1 - chances[number]
        later *= likelihood_ratios[number]
        renewed = renewal[number] * (YARD_CHANCE * later + 1 - YARD_CHANCE)
        kept = 1 - renewal[number]
        later = (kept * later + renewed) / (kept + renewed)
    return is_in_yard


@kernel
def _yard_likelihood_ratios(steps: Records, evidence: Records) -> Doubles:
    """For each step, how much likelier its fix is from a yard than from a street."""
    ratios = np.ones(len(steps))
    spread = CLEARANCE_DEGREES * CLEARANCE_SCALE_M**2
    last_fix_at = -np.inf
    for number, step in enumerate(steps):
        if step.fix < 0:
            continue
        if step.gait == SWEEPING:
            beyond_kerb_m = max(evidence[step.fix].clearance_m - FURTHEST_KERB_M, 0.0)
            short_of_yard_m = max(NEAREST_YARD_M - evidence[step.fix].clearance_m, 0.0)
            weight = min((step.end - last_fix_at) / INDEPENDENT_AFTER_S, 1.0)
            misfit = (spread + beyond_kerb_m**2) / (spread + short_of_yard_m**2)
            ratios[number] = misfit ** (weight * (CLEARANCE_DEGREES + 1) / 2)
        last_fix_at = step.end
    return ratios


@kernel
def on_one_spot(claims: Records, cells: Records, steps: Records, evidence: Records, pace: float) -> Flags:
    """For each step, whether the sweeping got no further than error carries a person who stays on one spot.

    `claims` are the visits that would otherwise be called swept, sorted by half.
    """
    spell_of_step = np.zeros(len(steps), np.int64)
    sweeping_s = np.zeros(len(steps))  # of each spell
    spell = 0
    for number, step in enumerate(steps):
        spell += number > 0 and (step.changes_gait or step.gait == LOST)
        spell_of_step[number] = spell
        sweeping_s[spell] += step.seconds * (step.gait == SWEEPING)

    is_on_spot = np.zeros(len(steps), np.bool_)
    covered_m = _covered_m(claims, cells, spell_of_step, is_on_spot)
    for number in range(len(steps)):
        spell = spell_of_step[number]
        needed_m = min(LEAST_SHARE_OF_PACE * pace * sweeping_s[spell], DRIFT_M + DRIFT_PACE * sweeping_s[spell])
        is_on_spot[number] = covered_m[spell] < max(needed_m, SHORTEST_SPELL_M)

    group_of_step = _groups(claims, cells, spell_of_step)
    covered_m = _covered_m(claims, cells, group_of_step, is_on_spot)
    first = 0
    for after in range(1, len(steps) + 1):
        group = group_of_step[first]
        if after < len(steps) and group_of_step[after] == group:
            continue
        if covered_m[group] < min(LEAST_ERRORS_COVERED * _error_m(steps[first:after], evidence), BEYOND_ERROR_M):
            is_on_spot[first:after] = True
        first = after
    return is_on_spot


@kernel
def _groups(claims: Records, cells: Records, spell_of_step: Indices) -> Indices:
    """The group of each step. A spell joins the last one's if it begins near where that ended, as after a break."""
    cell_of_step = np.full(len(spell_of_step), -1)
    for claim in claims:
        cell_of_step[claim.step] = claim.half >> 1

    group_of_spell = np.zeros(len(spell_of_step), np.int64)
    group = 0
    latest = -1  # the last step so far that has a claim
    for number, spell in enumerate(spell_of_step):
        if cell_of_step[number] >= 0:
            if latest >= 0 and spell != spell_of_step[latest]:
                here, there = cells[cell_of_step[number]], cells[cell_of_step[latest]]
                group += np.hypot(here.x - there.x, here.y - there.y) > BETWEEN_GROUPS_M
            group_of_spell[spell] = group
            latest = number
        elif latest < 0 or spell != spell_of_step[latest]:
            group_of_spell[spell] = group
    return group_of_spell[spell_of_step]


@kernel
def _covered_m(claims: Records, cells: Records, part_of_step: Indices, is_left_out: Flags) -> Doubles:
    """The expected length of street that each part of a round swept. Error goes to and fro, so none counts twice."""
    covered_m = np.zeros(len(part_of_step) + 1)
    latest_half = np.full(len(covered_m), -1)
    uncovered = np.zeros(len(covered_m))  # the share of that half which is still to be counted
    for claim in claims:
        if is_left_out[claim.step]:
            continue
        part = part_of_step[claim.step]
        if claim.half != latest_half[part]:
            latest_half[part] = claim.half
            uncovered[part] = 1
        share = min(claim.chance, uncovered[part])
        uncovered[part] -= share
        covered_m[part] += share * cells[claim.half >> 1].length_m / 2
    return covered_m


@kernel
def _error_m(steps: Records, evidence: Records) -> float:
    """The error of the fixes of sweeping in these steps, on each axis, from how they stray from a steady advance."""
    times = np.zeros(len(steps))
    swept_s = np.zeros(len(steps))  # until each fix
    places = np.zeros(len(steps), np.complex128)
    count = 0
    seconds = 0.0
    for step in steps:
        if step.gait == SWEEPING:
            seconds += step.seconds
            if step.fix >= 0:
                times[count] = step.end
                swept_s[count] = seconds
                places[count] = complex(evidence[step.fix].x, evidence[step.fix].y)
                count += 1
    if count < 3:
        return USUAL_ERROR_M

    residuals = _residuals(swept_s[:count], places[:count])
    # Each fix keeps a part of the last one's error, so only the rest is evidence (Prais and Winsten, 1954).
    squares = abs(residuals[0]) ** 2
    for fix in range(1, count):
        kept = KEPT_AT_ONCE * np.exp((times[fix - 1] - times[fix]) / FAST_ERROR_S)
        squares += abs(residuals[fix] - kept * residuals[fix - 1]) ** 2 / (1 - kept**2)
    degrees_of_freedom = 2 * (count - 2)
    return float(np.sqrt((squares + USUAL_ERROR_WEIGHT * USUAL_ERROR_M**2) / (degrees_of_freedom + USUAL_ERROR_WEIGHT)))


@kernel
def _residuals(seconds: Doubles, places: Records) -> Records:
    """What a least-squares line leaves of places, which are complex numbers."""
    seconds = seconds - seconds.mean()
    places = places - places.sum() / len(places)
    residuals: Records = places - seconds * (seconds * places).sum() / (seconds * seconds).sum()
    return residuals
