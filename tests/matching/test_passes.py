"""What earns a street, and what does not."""

import numpy as np
import pytest
import shapely

from matching.geometry import Plane, metres_per_degree
from matching.passes import PASSED, PERHAPS_SWEPT, SWEPT, match
from matching.simulation import START, grid_town, joined, simulate_round, straight_legs
from matching.steps import BOUT, STANDING, SWEEPING, UNSURE, WALKING

PLANE = Plane(np.array([24.9, 60.2]), metres_per_degree(60.2))
SEEDS = range(6)


def network_of(*lines):
    degrees = np.array([shapely.linestrings(PLANE.to_degrees(np.array(line, float))) for line in lines])
    return joined(degrees)


# Two long streets 300 m apart, and a cross street every 200 m.
LADDER = network_of([(0, 0), (2000, 0)], [(0, 300), (2000, 300)], *([(x, 0), (x, 300)] for x in range(0, 2001, 200)))


def day(start, *legs, seed=0, every_s=15):
    """Fixes and bouts of someone who goes straight to each leg's end: (gait, seconds, x, y)."""
    return straight_legs(PLANE, start, legs, np.random.default_rng(seed), every_s)


def metres(fixes, bouts, outcome=SWEPT, between=(-1e9, 1e9), network=LADDER):
    """The length with an outcome, between two distances east."""
    passes = match(network, fixes, bouts).passes
    passes = passes[passes["outcome"] == outcome]
    parts = network.parts(passes["segment"], passes["from_m"], passes["to_m"])
    lines = [shapely.linestrings(PLANE.to_metres(part)) for part in parts]
    return shapely.union_all(lines).intersection(shapely.box(between[0], -1e9, between[1], 1e9)).length


@pytest.mark.parametrize("pace", [0.1, 0.3, 1.0])
@pytest.mark.parametrize("every_s", [1, 60])
def test_a_street_is_swept_at_any_pace(pace, every_s):
    fixes, bouts = day((50, 4), (SWEEPING, int(500 / pace), 550, 4), every_s=every_s)
    assert metres(fixes, bouts) == pytest.approx(500, abs=35)


def test_each_gait_has_its_outcome():
    legs = (SWEEPING, 1000, 350, 0), (WALKING, 230, 650, 0), (UNSURE, 1000, 950, 0), (STANDING, 600, 1250, 0)
    fixes, bouts = day((50, 0), *legs)
    assert metres(fixes, bouts, SWEPT, (80, 320)) == pytest.approx(240)
    assert metres(fixes, bouts, PASSED, (380, 620)) == pytest.approx(240)
    assert metres(fixes, bouts, PERHAPS_SWEPT, (680, 920)) == pytest.approx(240)
    assert metres(fixes, bouts, PASSED, (980, 1220)) == pytest.approx(240)
    assert metres(fixes, bouts, SWEPT, (380, 2000)) == 0
    assert metres(fixes, bouts[:2], PERHAPS_SWEPT, (680, 1220)) == pytest.approx(540), "time without a bout is unsure"


@pytest.mark.parametrize(
    ("gait", "sweeping_s", "least_m", "most_m"), [(WALKING, 52, 420, 480), (UNSURE, 52, 420, 480), (WALKING, 4, 0, 0)]
)
def test_a_few_steps_between_strokes_are_sweeping_but_not_the_reverse(gait, sweeping_s, least_m, most_m):
    fixes, _bouts = day((50, 0), (SWEEPING, 1500, 500, 0))
    flickering = [
        bout
        for start in range(START, START + 1500, sweeping_s + 8)
        for bout in (
            (start, start + sweeping_s, SWEEPING, 0.9),
            (start + sweeping_s, start + sweeping_s + 8, gait, 0.9),
        )
    ]
    bouts = np.array(flickering, BOUT)
    assert least_m <= metres(fixes, bouts) <= most_m
    passes = match(LADDER, fixes, bouts).passes
    assert (bouts["gait"][passes["bout"][passes["outcome"] == SWEPT]] == SWEEPING).all()


def test_a_pass_says_when_and_how_sure():
    fixes, bouts = day((100, 0), (SWEEPING, 1600, 500, 0))
    passes = match(LADDER, fixes, bouts).passes
    [whole] = passes[passes["to_m"] - passes["from_m"] > 190]
    assert (whole["start"] - START, whole["end"] - START) == pytest.approx((400, 1200), abs=90)
    assert 0.8 < whole["confidence"] <= 0.9


def test_a_street_swept_twice_has_two_passes():
    fixes, bouts = day((100, 0), (SWEEPING, 1300, 500, 0), (STANDING, 3600, 500, 0), (SWEEPING, 1300, 100, 0))
    passes = match(LADDER, fixes, bouts).passes
    assert len(passes[(passes["outcome"] == SWEPT) & (passes["to_m"] - passes["from_m"] > 190)]) == 2


@pytest.mark.parametrize("seconds", [900, 2400, 7200])
def test_sweeping_on_one_spot_earns_nothing(seconds):
    for seed in SEEDS:
        legs = (WALKING, 150, 300, 3), (SWEEPING, seconds, 300, 3), (WALKING, 150, 500, 3)
        assert metres(*day((100, 3), *legs, seed=seed)) == 0
        assert metres(*day((400, 3), (SWEEPING, seconds, 400, 3), seed=seed)) == 0


@pytest.mark.parametrize("seconds", [60, 120, 180, 300])
def test_a_few_minutes_on_one_spot_earn_nothing(seconds):
    """Now and then the fixes drift along the street just as a sweeper would move."""
    legs = (WALKING, 150, 300, 3), (SWEEPING, seconds, 300, 3), (WALKING, 150, 500, 3)
    assert sum(metres(*day((100, 3), *legs, seed=seed)) > 0 for seed in range(40)) == 0


def test_fixes_that_wander_far_from_one_spot_earn_nothing():
    """They drift 60 m along the street, as a sweeper might, but scatter too widely to prove it."""
    fixes, bouts = day((100, 3), (WALKING, 150, 300, 3), (SWEEPING, 300, 360, 3), (WALKING, 150, 560, 3), every_s=30)
    assert metres(fixes, bouts) > 35
    fixes["lat"][5:15] += np.array([1, 1, -1, -1, 1, 1, -1, -1, 1, 1]) * 28 / PLANE.scale[1]
    assert metres(fixes, bouts) == 0


def test_short_spells_with_a_few_steps_between_are_swept():
    legs = [leg for x in range(100, 500, 50) for leg in ((SWEEPING, 100, x + 30, 0), (WALKING, 16, x + 50, 0))]
    assert metres(*day((100, 0), *legs)) > 180


def test_short_spells_on_both_sides_of_a_break_are_judged_together():
    before = (WALKING, 150, 300, 3), (SWEEPING, 130, 340, 3)
    a_break = (WALKING, 40, 340, 50), (STANDING, 600, 340, 50), (WALKING, 40, 340, 3)
    after = (SWEEPING, 130, 380, 3), (WALKING, 150, 580, 3)
    found_m = [metres(*day((100, 3), *before, *a_break, *after, seed=seed)) for seed in range(20)]
    assert np.median(found_m) == pytest.approx(80, abs=20)


@pytest.mark.parametrize("speed", [2.2, 4, 12])
@pytest.mark.parametrize("every_s", [5, 60])
def test_a_ride_earns_nothing_even_if_the_wrist_seems_to_sweep(speed, every_s):
    half = int(600 / speed)
    ride = (SWEEPING, half, 900, 0), (SWEEPING, 70, 900, 0), (SWEEPING, half, 1500, 0)
    for seed in SEEDS:
        fixes, bouts = day(
            (100, 0), (SWEEPING, 700, 300, 0), *ride, (SWEEPING, 700, 1700, 0), seed=seed, every_s=every_s
        )
        assert metres(fixes, bouts, between=(370, 1430)) == 0
        assert metres(fixes, bouts) > 280


@pytest.mark.parametrize("jumped_s", [15, 120, 200])
def test_a_jump_to_another_street_earns_nothing_there(jumped_s):
    fixes, bouts = day((50, 0), (SWEEPING, 1800, 590, 0))
    fixes["lon"][40 : 40 + jumped_s // 15] += 700 / PLANE.scale[0]
    assert metres(fixes, bouts, between=(620, 2000)) == 0
    assert metres(fixes, bouts) > 480 - 0.3 * jumped_s


@pytest.mark.parametrize("away_m", [35, 50, 150])
def test_a_park_earns_nothing(away_m):
    to_and_fro = [(SWEEPING, 300, x, -away_m) for x in (350, 260, 350, 260)]
    for seed in SEEDS:
        legs = (WALKING, 120, 260, 0), (WALKING, away_m, 260, -away_m), *to_and_fro, (WALKING, away_m, 260, 0)
        assert metres(*day((100, 0), *legs, seed=seed)) == 0


@pytest.mark.parametrize("every_s", [5, 60])
def test_a_yard_is_judged_by_all_its_fixes_though_some_stray_onto_the_street(every_s):
    legs = (WALKING, 120, 260, -30), *[(SWEEPING, 300, x, -30) for x in (350, 260, 350, 260)]
    assert not any(metres(*day((100, 0), *legs, seed=seed, every_s=every_s)) for seed in range(50))


def test_a_yard_beside_the_street_leaves_it_in_doubt():
    fixes, bouts = day((100, 0), (WALKING, 120, 260, -28), *[(SWEEPING, 300, x, -28) for x in (350, 260, 350)])
    assert metres(fixes, bouts) == 0
    assert metres(fixes, bouts, PERHAPS_SWEPT) > 50


def test_a_gap_is_left_open_and_a_drop_out_is_bridged():
    fixes, bouts = day((50, 0), (SWEEPING, 3000, 950, 0))
    seconds = fixes["time"] - START
    with_gap = fixes[(seconds < 1000) | (seconds > 1600)]
    for outcome in (SWEPT, PASSED, PERHAPS_SWEPT):
        assert metres(with_gap, bouts, outcome, (375, 505)) == 0
    assert match(LADDER, with_gap, bouts).followed - START == pytest.approx(np.array([[0, 990], [1605, 3000]]), abs=20)
    assert metres(fixes[(seconds < 1000) | (seconds > 1150)], bouts, between=(300, 450)) == pytest.approx(150)


@pytest.mark.parametrize("corners", [[(320, 240), (400, 240)], [(320, 240), (400, 240), (400, 160)]])
def test_a_drop_out_with_time_to_go_round_a_block_is_a_gap(corners):
    blocks = network_of(*([(0, y), (800, y)] for y in (160, 240)), *([(x, 160), (x, 240)] for x in range(0, 801, 80)))
    unseen = [(SWEEPING, 280 // len(corners), *corner) for corner in corners]
    for seed in SEEDS:
        legs = (SWEEPING, 400, 320, 160), *unseen, (SWEEPING, 400, 640, corners[-1][1])
        fixes, bouts = day((80, 160), *legs, seed=seed, every_s=5)
        seconds = fixes["time"] - START
        fixes = fixes[(seconds < 410) | (seconds > 670)]
        assert metres(fixes, bouts, between=(345, 375), network=blocks) == 0
        assert len(match(blocks, fixes, bouts).followed) == 2


def test_fixes_that_say_they_are_bad_are_not_used():
    fixes, bouts = day((50, 0), (SWEEPING, 1000, 350, 0))
    fixes["accuracy_m"] = 200
    assert metres(fixes, bouts) == 0


def test_streets_too_close_to_tell_apart_are_not_both_claimed():
    twins = network_of([(0, 3), (600, 3)], [(0, -3), (600, -3)])
    for seed in SEEDS:
        assert metres(*day((50, 0), (SWEEPING, 1500, 500, 0), seed=seed), network=twins) < 520


@pytest.mark.parametrize("fix_count", [0, 1, 2, 3])
def test_next_to_no_input_gives_no_sweeping(fix_count):
    fixes, bouts = day((50, 0), (SWEEPING, 600, 230, 0))
    assert metres(fixes[:fix_count], bouts) == 0
    assert metres(fixes, bouts[:0]) == 0


def test_a_round_in_another_town_gives_nothing():
    assert not len(match(LADDER, *day((50_000, 0), (SWEEPING, 600, 50_200, 0))).passes)


def test_simulated_rounds_are_found():
    lines = grid_town(10, 10, (116.4, 39.9), block_m=150)
    network = joined(lines)
    both = said = true = 0
    for seed, pace in enumerate((0.15, 0.3, 0.7)):
        made = simulate_round(network, seed, pace=pace)
        passes = match(network, made.fixes, made.bouts).passes
        claimed = passes[passes["outcome"] == SWEPT][["segment", "from_m", "to_m"]].tolist()
        found, swept = (
            {(segment, metre) for segment, start, end in stretches for metre in range(round(start), round(end))}
            for stretches in (claimed, made.swept)
        )
        both += len(found & swept)
        said += len(found)
        true += len(swept)
    assert 2 * both / (said + true) > 0.94
