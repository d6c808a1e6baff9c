import numpy as np
import pytest
from scipy.special import expit, logit

from recognition.bouts import blank_seconds
from recognition.learning.confidence import FEW_PEOPLE_PRIOR, KNOTS, calibrate, choose_threshold, to_seconds
from recognition.learning.recipe import Predictions


def held_out(intercepts):
    random = np.random.default_rng(0)
    said = Predictions(random.integers(2, size=20_000), random.uniform(0.3, 0.95, 20_000))
    chance = expit(1.5 * logit(said.score) + np.take(intercepts, said.activity))
    return said, random.random(20_000) < chance, chance


def test_with_many_trials_the_confidence_is_each_activitys_true_chance():
    said, right, chance = held_out([1, -1])
    curves = calibrate(said, right, 2, trials=20_000).curves()
    assert np.abs(to_seconds(said, curves, 0.6)["percent"] / 100 - chance).max() < 0.03


def test_a_few_unlucky_trials_move_the_confidence_only_part_of_the_way():
    said, right, _ = held_out([-2, -2])
    few, many = (calibrate(said, right, 2, trials).intercepts.mean() for trials in (15, 20_000))
    assert many == pytest.approx(-2, abs=0.1)
    assert -1.5 < few < 0


def test_a_low_score_stays_unsure_though_every_held_out_answer_was_right():
    said, right, _ = held_out([20, 20])
    curves = calibrate(said, right, 2, trials=20_000).curves(gain=1)
    assert (curves[:, KNOTS < 0.3] < 0.6).all()
    assert (curves[:, KNOTS > 0.5] > 0.95).all()


def test_the_luck_of_three_people_hardly_moves_the_level_of_confidence():
    lucky, unlucky = (held_out([luck, luck])[:2] for luck in (1.5, -0.5))
    high, low = (calibrate(*each, 2, 75, FEW_PEOPLE_PRIOR).intercepts.mean() for each in (lucky, unlucky))
    assert 0 < high - low < 0.8


@pytest.mark.parametrize(
    ("lowest", "highest", "threshold"), [(95, 99, 0.9), (78, 98, 0.8), (50, 99, 0.72), (50, 80, 0.65), (30, 60, 0.6)]
)
def test_the_threshold_gives_way_only_where_most_answers_would_be_unsure(lowest, highest, threshold):
    said = blank_seconds(highest - lowest + 1)
    said["percent"] = np.arange(lowest, highest + 1)
    assert choose_threshold(said) == threshold


def test_a_score_that_is_not_a_number_is_unsure():
    said = Predictions(np.zeros(3, np.intp), np.array([np.nan, np.inf, -np.inf]))
    assert to_seconds(said, KNOTS[None].astype(np.float32), 0.6)["percent"].tolist() == [0, 100, 0]
