import numpy as np
import pytest
from scipy.special import expit, logit

from recognition.learning.confidence import KNOTS, calibrate, to_seconds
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
