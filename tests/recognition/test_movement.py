from itertools import product

import numpy as np
import pytest
from scipy.ndimage import convolve1d

from recognition.default.changes import CONTRASTS, SPANS_S, contrasts, forward_backward
from recognition.default.channels import CHANNELS, PAD_S, channels
from recognition.default.movement import NAMES, NOISE_G, PRODUCTS, describe
from recognition.default.subwindows import pool, subwindows

NOISE = np.random.default_rng(0).normal([[0.3], [-0.9], [0.1]], 0.4, (3, 500)).astype(np.float32)


def test_each_product_is_its_mean_over_the_strengths_of_its_channels():
    by_name = dict(zip(CHANNELS, channels(NOISE)[..., PAD_S:-PAD_S].transpose(0, 2, 1), strict=True))

    def scaled(name):
        group = name.split(".")[0]
        if group.startswith(("pose", "jerk")):
            return by_name[name]
        floor = NOISE_G / 4 if group.startswith(("turn", "slope")) else NOISE_G
        power = sum(by_name[f"{group}.{axis}"] ** 2 for axis in "xyz").mean(axis=1, keepdims=True)
        return by_name[name] / np.sqrt(power + floor**2)

    wanted = [np.prod([scaled(name) for name in each.split()], axis=0).mean(axis=1) for each in PRODUCTS]
    np.testing.assert_allclose(describe(NOISE).T[: len(PRODUCTS)], wanted, atol=1e-4)


def test_the_fastest_band_is_what_a_blur_removes():
    wanted = NOISE[0] - convolve1d(NOISE[0], [0.25, 0.5, 0.25], mode="nearest")
    np.testing.assert_allclose(channels(NOISE)[CHANNELS.index("band0.x"), :, PAD_S:-PAD_S].T.ravel(), wanted, atol=1e-6)


@pytest.mark.parametrize(("hz", "band"), [(11, 0), (2.5, 2), (0.6, 4)])
def test_a_tone_is_strongest_in_its_band_and_repeats_with_its_period(hz, band):
    xyz = np.float32([[0], [0], [1]]) + np.float32([[0.3], [0], [0]]) * np.sin(2 * np.pi * hz * np.arange(500) / 25)
    found = dict(zip(NAMES, describe(xyz.astype(np.float32))[5:15].mean(axis=0), strict=True))
    assert np.argmax([found[f"level of band{number}"] for number in range(5)]) == band
    assert found["repeat of xyz after 20"] == pytest.approx(np.cos(2 * np.pi * hz * 20 / 25), abs=0.05)


@pytest.mark.parametrize("signs", list(product([1, -1], repeat=3))[1:])
def test_negating_axes_changes_no_feature(signs):
    turned = describe(NOISE * np.float32(signs)[:, None])
    np.testing.assert_array_equal(subwindows(turned, 2), subwindows(describe(NOISE), 2))


@pytest.mark.parametrize("xyz", [NOISE * 0, NOISE * 0 + 1, np.sign(NOISE) * 32.767, NOISE[:, :25].copy()])
def test_odd_signals_give_finite_features(xyz):
    described = describe(xyz)
    assert described.shape == (xyz.shape[1] // 25, len(NAMES))
    assert np.isfinite(subwindows(described, 4)).all()
    assert np.isfinite(contrasts(described, described[:, :3])).all()


def test_pooling_is_a_tapered_mean():
    rows = np.ascontiguousarray(NOISE.T[:30])
    weights = 0.6 ** np.abs(np.subtract.outer(range(30), range(30)))
    np.testing.assert_allclose(
        pool(rows, np.full(30, 0.6, np.float32)), weights @ rows / weights.sum(axis=1)[:, None], atol=1e-6
    )


def test_a_step_in_pose_peaks_at_its_own_second_over_every_span():
    described = np.zeros((40, len(NAMES)), np.float32)
    described[17:, 0] = 1
    table = contrasts(described, np.zeros((40, 2), np.float32))
    assert table.shape == (40, CONTRASTS)
    assert table[:, : len(SPANS_S)].argmax(axis=0).tolist() == [17] * len(SPANS_S)
    assert table[17, : len(SPANS_S)].tolist() == list(SPANS_S)


def test_forward_backward_equals_the_sum_over_every_path():
    random = np.random.default_rng(0)
    likelihood, change = random.random((5, 3), np.float32), random.random(5, np.float32)
    wanted = np.zeros((5, 3))
    for path in product(range(3), repeat=5):
        moves = change[1:] / 3 + (1 - change[1:]) * (np.diff(path) == 0)
        wanted[range(5), path] += likelihood[range(5), path].prod() * moves.prod()
    np.testing.assert_allclose(forward_backward(likelihood, change), wanted / wanted[0].sum(), atol=1e-6)
