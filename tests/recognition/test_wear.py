import numpy as np
import pytest

from recognition.bouts import NOT_WORN, blank_seconds
from recognition.learning.datasets import load_dataset
from recognition.signal.preprocessing import RATE, low_pass, stretches
from recognition.signal.recording import MICROS
from recognition.signal.stillness import stillness
from recognition.signal.wear import mark_not_worn


@pytest.mark.parametrize(("noise_mg", "step_mg"), [(2, 1), (10, 1), (5, 1000 / 64)])
def test_a_noisy_or_coarse_sensor_on_a_table_is_still_throughout(noise_mg, step_mg):
    mg = np.random.default_rng(0).normal([[8], [30], [1000]], noise_mg, (3, 1800 * RATE))
    xyz = (np.rint(mg / step_mg) * step_mg / 1000).astype(np.float32)
    assert stillness(low_pass(xyz).reshape(3, -1, RATE)).all()


def test_no_real_person_sits_or_stands_as_still_as_a_table(recordings):
    still = [
        stillness(low_pass(stretch.xyz).reshape(3, -1, RATE)).all()
        for person in load_dataset(recordings / "linework/test")
        for label in person.labels
        if label.activity in ("sit", "stand")
        for stretch in stretches(person.recording.between(label.start / MICROS + 10, label.end / MICROS - 10))
    ]
    assert len(still) >= 16
    assert not any(still)


@pytest.mark.parametrize(
    ("still_s", "answer"), [(200, (0, 99, False)), (600, (0, 50, True)), (1800, (NOT_WORN, 100, False))]
)
def test_a_watch_that_was_put_down_does_not_pass_for_an_activity(still_s, answer):
    seconds = blank_seconds(still_s + 20, 0)
    seconds["percent"], seconds["still"][10:-10] = 99, True
    assert set(mark_not_worn(seconds)[10:-10][["activity", "percent", "unsure"]].tolist()) == {answer}
