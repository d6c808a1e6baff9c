import json
import subprocess
import sys

import numpy as np
import pytest

from recognition.bouts import NO_DATA, NOT_WORN, blank_seconds
from recognition.ranges import fit_ranges, is_rough, total_ranges

LABELS = ["sweep", "walk", "dump", "daily"]
CODES = {label: code for code, label in enumerate(LABELS)}


def person(random, bouts=60, mix=(1, 1, 1, 1)):
    """Bouts of 20 s, from a model whose confidence is right on average, but which suits some people better."""
    truth = random.choice(4, bouts, p=np.divide(mix, sum(mix)))
    confidence = random.beta(5, 1.5, bouts)
    wrong = random.random(bouts) < (1 - confidence) * random.uniform(0.3, 1.7)
    said = blank_seconds(bouts)
    said["activity"] = (truth + wrong * random.integers(1, 4, bouts)) % 4
    said["percent"] = 100 * confidence
    said["unsure"] = confidence < 0.6
    return truth.astype(np.int16).repeat(20), said.repeat(20)


def fitted(people=12):
    random = np.random.default_rng(0)
    return json.loads(json.dumps(fit_ranges([person(random) for _ in range(people)], LABELS)))


@pytest.mark.parametrize(("bouts", "mix"), [(60, (1, 1, 1, 1)), (1000, (1, 1, 1, 1)), (300, (10, 3, 1, 2))])
def test_ranges_hold_new_peoples_totals_and_are_not_idly_wide(bouts, mix):
    random, fit, held, widths = np.random.default_rng(1), fitted(), [], []
    for _ in range(100):
        truth, said = person(random, bouts, mix)
        for code, (low, high) in total_ranges(said, fit, CODES).items():
            assert low <= np.count_nonzero((said["activity"] == code) & ~said["unsure"]) <= high
            held.append(low <= np.count_nonzero(truth == code) <= high)
            widths.append((high - low) / len(truth))
    assert np.mean(held) >= 0.85
    assert np.mean(widths) < 0.25


def test_an_activity_that_was_never_found_has_an_upper_end_that_grows_with_doubt():
    said = blank_seconds(3600, CODES["walk"])
    highs = []
    for percent in (99, 80, 40):
        said["percent"], said["unsure"] = percent, percent < 60
        low, high = total_ranges(said, fitted(), CODES)[CODES["sweep"]]
        assert low == 0
        highs.append(high)
    assert 0 < highs[0] < highs[1] < highs[2] <= 3600


def answers(*bouts):
    """From (activity, seconds, percent), unsure under 60%."""
    said = np.concatenate([blank_seconds(seconds, CODES[activity]) for activity, seconds, _ in bouts])
    said["percent"] = np.concatenate([np.full(seconds, percent) for _, seconds, percent in bouts])
    said["unsure"] = said["percent"] < 60
    return said


@pytest.mark.parametrize(
    "rest",
    [
        [("dump", 100, 55), ("walk", 600, 95)],  # the rest of that work is unsurely taken for the same activity
        [("daily", 300, 30), ("walk", 200, 95)],  # or for another
    ],
)
def test_the_few_sure_seconds_of_work_that_was_never_labelled_give_no_lower_end(rest):
    ranges = total_ranges(answers(("dump", 70, 90), *rest), fitted(), CODES)
    assert ranges[CODES["dump"]].low == 0
    assert ranges[CODES["dump"]].high >= 70
    assert ranges[CODES["walk"]].low > 0


def test_a_short_task_in_a_sure_shift_keeps_its_lower_end():
    said = answers(("dump", 70, 90), ("dump", 5, 55), ("walk", 600, 95))
    assert total_ranges(said, fitted(), CODES)[CODES["dump"]].low > 35


def test_ranges_follow_the_callers_codes_and_ignore_time_without_an_answer():
    _, said = person(np.random.default_rng(2))
    wanted = total_ranges(said, fitted(), CODES)
    said["activity"] = 50 - said["activity"]
    padded = np.concatenate([blank_seconds(500, NOT_WORN), said, blank_seconds(500, NO_DATA)])
    found = total_ranges(padded, fitted(), {label: 50 - code for label, code in CODES.items()})
    assert found == {50 - code: each for code, each in wanted.items()}
    assert set(total_ranges(blank_seconds(9), fitted(), CODES).values()) == {(0, 0)}


def test_more_days_of_one_person_are_not_taken_for_independent_evidence():
    _, said = person(np.random.default_rng(2), bouts=1000)
    day, month = (total_ranges(np.tile(said, days), fitted(), CODES)[0] for days in (1, 30))
    assert month.high - month.low == pytest.approx(30 * (day.high - day.low), rel=0.05)


def test_too_few_people_give_no_range_and_a_few_give_a_rough_one():
    assert fitted(2) is None
    assert is_rough(fitted(3))
    assert not is_rough(fitted(8))


def test_what_web_processes_import_needs_no_numba():
    code = "import sys, recognition.ranges, recognition.learning.guide; assert 'numba' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)
