import numpy as np
import pytest

from recognition.signal.calibration import fit_offset
from recognition.signal.recording import Recording, even_times, to_mg

OFFSET = np.array([0.04, -0.07, 0.025])
ALL_ROUND = np.random.default_rng(0).normal(size=(30, 3))


def lying(directions, gain=1.0, noise=0.005):
    g = np.repeat(directions / np.linalg.norm(directions, axis=1)[:, None], 25 * 150, axis=0) * gain + OFFSET
    return Recording(even_times(0, 25, len(g)), to_mg(g + np.random.default_rng(0).normal(0, noise, g.shape), "g"))


@pytest.mark.parametrize("gain", [1, 1.03])
@pytest.mark.parametrize("poses", [ALL_ROUND, np.vstack([np.eye(3), -np.eye(3)])])
def test_a_known_offset_is_recovered(poses, gain):
    assert fit_offset(lying(poses, gain)) == pytest.approx(OFFSET * 1000, abs=1)


@pytest.mark.parametrize("poses", [ALL_ROUND[:0], ALL_ROUND[:3], np.abs(ALL_ROUND), ALL_ROUND @ (np.eye(3) - 1 / 3)])
def test_too_few_poses_or_poses_on_one_side_or_in_one_plane_give_nothing(poses):
    assert fit_offset(lying(poses)) is None


def test_movement_gives_nothing():
    assert fit_offset(lying(ALL_ROUND, noise=0.05)) is None
