"""The default recipe's description of each second: the pose, and the strength and shape of the movement.

Nearly every feature is the mean over a second of a product of channels, divided by their strengths. A longer
subwindow then only has to average its seconds. In a feature's name, `.x` marks a factor that changes sign with x.
"""

from itertools import permutations, product

import numpy as np
from numpy.typing import NDArray

from core.kernels import Floats, kernel
from recognition.default.channels import BANDS, CHANNELS, JERKS, MOVING, PAD_S, channels
from recognition.signal.preprocessing import RATE

LAGS = (2, 4, 6, 8, 11, 14, 17, 20, 24, 28, 33, 40, 50)  # samples
TILTS = np.array([0.25, 0.6, 0.85], np.float32)
NOISE_G = 0.002
SQUARES, PAIRS = [(axis, axis) for axis in "xyzm"], [("x", "y"), ("y", "z"), ("z", "x")]


def _products() -> list[str]:
    names = [f"pose.{a}" for a in "xyzm"] + [f"pose.{a} pose.{b}" for a, b in SQUARES + PAIRS]
    names += [f"jerk{n}" for n in range(len(JERKS))]
    names += [f"turn.{a}" for a in "xyz"] + [f"turn.{a} turn.{b}" for a, b in SQUARES[:3] + PAIRS]
    names += [f"swing.{a} swing.{b} swing.{b}" for a, b in (*permutations("xyz", 2), *SQUARES)]
    for number in BANDS:
        band, slope = f"band{number}.", f"slope{number}."
        names += [f"{band}size", f"{band}along {band}along"]
        names += [f"{band}{a} {band}{b}" for a, b in SQUARES + PAIRS]
        names += [f"{band}{a} {slope}{b}" for a, b in (*PAIRS, *product("xyz", "m"))]
        if 0 < number < 4:
            names += [" ".join([group + a] * 3) for group in (band, slope) for a in "xyzm"]
    return names


def _plan(products: list[str], lags: list[int] | int = 0) -> NDArray[np.intp]:
    """For each product, its three channels and the lag between the first two."""
    factors = [[CHANNELS.index(name) for name in [*each.split(), "one", "one"][:3]] for each in products]
    return np.column_stack([factors, np.broadcast_to(lags, len(products))])


PRODUCTS = _products()
MOMENTS = _plan(PRODUCTS)
POWERS = _plan([f"{group}.{axis} {group}.{axis}" for group in MOVING for axis in "xyz"])
REPEATS = _plan([f"swing.{axis} swing.{axis}" for axis in "xyzm" for _ in (0, *LAGS)], [0, *LAGS] * 4)
FLOORS = np.array([NOISE_G if group[:4] in ("band", "swin") else NOISE_G / 4 for group in MOVING], np.float32)
_GROUP = [name.split(".")[0] for name in CHANNELS]
DIVISORS = np.array([MOVING.index(group) if group in MOVING else -1 for group in _GROUP])[MOMENTS[:, :3].T]

NAMES = (
    *PRODUCTS,
    *(f"level of {group}" for group in MOVING[:7]),
    *(f"level of {axis}" for axis in "xyzm"),
    *(f"root of {group}" for group in MOVING[:7]),
    *(f"{kind} of band{band}" for kind in ("share", "pitch") for band in BANDS),
    *(f"repeat of {axes} after {lag}" for axes in ("xyz", "m") for lag in LAGS),
    *(f"lean of {axis} over {tilt:.2f}" for tilt in TILTS for axis in "xyz"),
    *(f"lean.{axis} over {tilt:.2f}" for tilt in TILTS for axis in "xyz"),
)


def describe(xyz: Floats) -> Floats:
    """A row for each second, and a column for each of NAMES."""
    signals = channels(xyz)
    power = _means(signals, POWERS).reshape(len(MOVING), 3, -1).sum(axis=1)
    strength = np.sqrt(np.vstack([power + FLOORS[:, None] ** 2, np.ones_like(power[0])]))
    moments = _means(signals, MOMENTS)
    for groups in DIVISORS:
        moments /= strength[groups]
    pose, levels = moments[:4], np.log(strength[:-1])
    axis_levels = np.log(np.abs(moments[4:8] - pose**2) + 4 * NOISE_G**2) / 2
    shares, pitches = levels[2:7] - levels[1], levels[7:] - levels[2:7]
    lean = np.clip((np.abs(pose[:3]) - TILTS[:, None, None]) * 5 + 0.5, 0, 1)
    rows = [moments, levels[:7], axis_levels, np.sqrt(strength[:7]), shares, pitches, *_repeats(signals), *lean]
    return np.ascontiguousarray(np.concatenate([*rows, *(lean * np.sign(pose[:3]))]).T)


def _repeats(signals: Floats) -> Floats:
    """The autocorrelation of the three axes together, and of the magnitude."""
    by_axis = _means(signals, REPEATS).reshape(4, len(LAGS) + 1, -1)
    repeats = np.stack([by_axis[:3].sum(axis=0), by_axis[3]])
    power = repeats[:, :1].take(np.arange(-1, repeats.shape[2] + 1), axis=2, mode="clip")
    around = (power[..., :-2] + power[..., 1:-1] + power[..., 2:]) / 3
    return np.asarray(np.clip(repeats[:, 1:] / (around + NOISE_G**2), -2, 2))


@kernel
def _means(signals: Floats, plan: NDArray[np.intp]) -> Floats:
    seconds = signals.shape[2] - 2 * PAD_S
    means, total = np.empty((len(plan), seconds), np.float32), np.empty(seconds, np.float32)
    for row in range(len(plan)):
        for second in range(seconds):
            total[second] = 0
        for sample in range(RATE):
            early = PAD_S * RATE + sample - plan[row, 3] // 2
            late = early + plan[row, 3]
            a, b = (
                signals[plan[row, 0], early % RATE, early // RATE :],
                signals[plan[row, 1], late % RATE, late // RATE :],
            )
            c = signals[plan[row, 2], sample, PAD_S:]
            for second in range(seconds):
                total[second] += a[second] * b[second] * c[second]
        for second in range(seconds):
            means[row, second] = total[second] * np.float32(1 / RATE)
    return means
