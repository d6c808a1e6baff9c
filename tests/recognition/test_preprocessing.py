import numpy as np
import pytest
from scipy import signal

from recognition.signal.preprocessing import CUT_OFF_HZ, RATE, low_pass, stretches
from recognition.signal.recording import MICROS, Recording, even_times, to_mg


def tone(hz, rate, seconds=20, start=0.0):
    times = even_times(round(start * MICROS), rate, round(seconds * rate))
    return Recording(times, to_mg(np.sin(2 * np.pi * hz * times / MICROS)[:, None] * [1, 0.5, 0] + [0, 0, 1], "g"))


@pytest.mark.parametrize("rate", [12.5, 25, 32, 50, 100, 800])
def test_any_rate_gives_the_same_signal(rate):
    (stretch,) = stretches(tone(3, rate, start=0.013))
    wanted = np.sin(2 * np.pi * 3 * np.arange(20 * RATE) / RATE)
    np.testing.assert_allclose(stretch.xyz[0, RATE:-RATE], wanted[RATE:-RATE], atol=0.02)
    np.testing.assert_allclose(stretch.xyz[2], 1, atol=1e-5)


def test_vibration_above_the_nyquist_limit_does_not_pass_for_movement():
    (stretch,) = stretches(tone(23, 100))
    assert np.abs(stretch.xyz[0, RATE:-RATE]).max() < 0.02


@pytest.mark.parametrize(("start", "first"), [(0, 0), (0.49, 0), (0.5, 0), (0.51, 1), (-7.2, -7)])
def test_a_minute_of_samples_is_sixty_seconds_wherever_it_starts(start, first):
    (stretch,) = stretches(tone(1, 25, 60, start))
    assert (stretch.start, len(stretch.measured)) == (first, 60)


@pytest.mark.parametrize(("hole", "wanted"), [(3, [(0, 20, 17)]), (5, [(0, 8, 8), (13, 7, 7)])])
def test_a_short_hole_is_bridged_and_a_long_one_splits(hole, wanted):
    whole = tone(1, 25)
    kept = (whole.times < 8 * MICROS) | (whole.times >= (8 + hole) * MICROS)
    found = stretches(Recording(whole.times[kept], whole.mg[kept]))
    assert [(each.start, len(each.measured), each.measured.sum()) for each in found] == wanted


def test_the_filter_is_scipys_butterworth():
    xyz = np.random.default_rng(0).normal(size=(3, 1000)).astype(np.float32)
    wanted = signal.sosfiltfilt(signal.butter(3, CUT_OFF_HZ, fs=RATE, output="sos"), xyz)
    np.testing.assert_allclose(low_pass(xyz)[:, 100:-100], wanted[:, 100:-100], atol=1e-5)


def test_the_filter_does_not_ring_at_the_ends_of_a_constant_signal():
    np.testing.assert_allclose(low_pass(np.ones((3, RATE), np.float32)), 1, atol=1e-6)
