"""The default recipe's description of each second: the pose, and the strength and shape of the movement.

Nearly every feature is the mean over a second of a product of channels, divided by their strengths. A longer
subwindow then only has to average its seconds. In a feature's name, `.x` marks a factor that changes sign with x.
"""

from itertools import permutations, product

import numpy as np
from numpy.typing import NDArray

from core.kernels import Floats, kernel
from recognition.default.channels import BAND_GROUPS, BANDS, CHANNELS, JERKS, MOVING, PAD_S, SLOPE_GROUPS, channels
from recognition.signal.preprocessing import RATE

LAGS = (2, 4, 6, 8, 11, 14, 17, 20, 24, 28, 33, 40, 50)  # of the autocorrelation, in samples
TILTS = np.array([0.25, 0.6, 0.85], np.float32)  # g. A "lean" is a soft step at each
NOISE_G = 0.002
SQUARES = [(axis, axis) for axis in "xyzm"]
PAIRS = [("x", "y"), ("y", "z"), ("z", "x")]


def _products() -> list[str]:
    """The products whose means are features, each named by its channels."""
    names = [f"pose.{a}" for a in "xyzm"] + [f"pose.{a} pose.{b}" for a, b in SQUARES + PAIRS]
    names += [f"jerk{number}" for number in range(len(JERKS))]
    names += [f"turn.{a}" for a in "xyz"] + [f"turn.{a} turn.{a}" for a in "xyz"]
    names += [f"turn.{a} turn.{b}" for a, b in PAIRS]
    names += [f"swing.{a} swing.{b} swing.{b}" for a, b in (*permutations("xyz", 2), *SQUARES)]  # skewness
    for band, slope in zip(BAND_GROUPS, SLOPE_GROUPS, strict=True):
        names += [f"{band}.size", f"{band}.along {band}.along"]
        names += [f"{band}.{a} {band}.{b}" for a, b in SQUARES + PAIRS]  # the direction of the movement
        names += [f"{band}.{a} {slope}.{b}" for a, b in (*PAIRS, *product("xyz", "m"))]  # its rotation
        if band in BAND_GROUPS[1:-1]:
            names += [f"{group}.{a} {group}.{a} {group}.{a}" for group in (band, slope) for a in "xyzm"]
    return names


def _factors(name: str) -> list[str]:
    """The three channels of a product."""
    return [*name.split(), "one", "one"][:3]


def _plan(products: list[str], lags: list[int] | int = 0) -> NDArray[np.intp]:
    """What `_means` needs: (products, 4), with the places of three channels and the lag between the first two."""
    places = [[CHANNELS.index(channel) for channel in _factors(name)] for name in products]
    return np.column_stack([places, np.broadcast_to(lags, len(products))])


def _strength_row(channel: str) -> int:
    """The row of strengths that a channel is divided by: that of its group, or -1 for none."""
    group = channel.split(".")[0]
    return MOVING.index(group) if group in MOVING else -1


PRODUCTS = _products()
MOMENTS_PLAN = _plan(PRODUCTS)
POWERS_PLAN = _plan([f"{group}.{axis} {group}.{axis}" for group in MOVING for axis in "xyz"])
REPEATS_PLAN = _plan([f"swing.{axis} swing.{axis}" for axis in "xyzm" for _ in (0, *LAGS)], [0, *LAGS] * 4)
DIVISORS = np.array([[_strength_row(channel) for channel in _factors(name)] for name in PRODUCTS])  # (products, 3)
NOISE_FLOORS = np.array([NOISE_G if group in ("swing", *BAND_GROUPS) else NOISE_G / 4 for group in MOVING], np.float32)

# Rows of PRODUCTS.
POSE_MEANS = slice(0, 4)
POSE_SQUARES = slice(4, 8)
# Rows of MOVING.
SWING_ROW = MOVING.index("swing")
BAND_ROWS = slice(MOVING.index(BAND_GROUPS[0]), MOVING.index(SLOPE_GROUPS[0]))
SLOPE_ROWS = slice(BAND_ROWS.stop, len(MOVING))
NO_SLOPE_ROWS = slice(0, SLOPE_ROWS.start)

NAMES = (
    *PRODUCTS,
    *(f"level of {group}" for group in MOVING[NO_SLOPE_ROWS]),  # the logarithm of a strength
    *(f"level of {axis}" for axis in "xyzm"),
    *(f"root of {group}" for group in MOVING[NO_SLOPE_ROWS]),
    *(f"share of band{band}" for band in BANDS),
    *(f"pitch of band{band}" for band in BANDS),
    *(f"repeat of {axes} after {lag}" for axes in ("xyz", "m") for lag in LAGS),
    *(f"lean of {axis} over {tilt:.2f}" for tilt in TILTS for axis in "xyz"),
    *(f"lean.{axis} over {tilt:.2f}" for tilt in TILTS for axis in "xyz"),
)


def describe(xyz: Floats) -> Floats:
    """The features of each second: (seconds, len(NAMES))."""
    signals = channels(xyz)
    # A group's strength is its root mean square. Until the last line, arrays have a column for each second.
    power = _means(signals, POWERS_PLAN).reshape(len(MOVING), 3, -1).sum(axis=1)
    strength = np.sqrt(power + NOISE_FLOORS[:, None] ** 2)
    moments = _means(signals, MOMENTS_PLAN)
    _divide(moments, strength, DIVISORS)

    level = np.log(strength)
    pose = moments[POSE_MEANS]
    axis_variance = np.abs(moments[POSE_SQUARES] - pose**2)
    gravity = pose[:3]
    lean = np.clip((np.abs(gravity) - TILTS[:, None, None]) * 5 + 0.5, 0, 1)
    in_order_of_names = [
        moments,
        level[NO_SLOPE_ROWS],
        np.log(axis_variance + 4 * NOISE_G**2) / 2,
        np.sqrt(strength[NO_SLOPE_ROWS]),
        level[BAND_ROWS] - level[SWING_ROW],
        level[SLOPE_ROWS] - level[BAND_ROWS],
        *_autocorrelations(signals),
        *lean,
        *(lean * np.sign(gravity)),
    ]
    return np.ascontiguousarray(np.concatenate(in_order_of_names).T)


def _autocorrelations(signals: Floats) -> Floats:
    """Of the swing's three axes together, and of its magnitude: (2, len(LAGS), seconds)."""
    x, y, z, magnitude = _means(signals, REPEATS_PLAN).reshape(4, 1 + len(LAGS), -1)
    covariances = np.stack([x + y + z, magnitude])
    at_lag_zero = covariances[:, :1]
    # A lag reaches into the seconds on each side, so the power that it is measured against includes them.
    padded = at_lag_zero.take(np.arange(-1, covariances.shape[2] + 1), axis=2, mode="clip")
    power = (padded[..., :-2] + padded[..., 1:-1] + padded[..., 2:]) / 3
    return np.asarray(np.clip(covariances[:, 1:] / (power + NOISE_G**2), -2, 2))


@kernel
def _divide(moments: Floats, strength: Floats, divisors: NDArray[np.intp]) -> None:
    """Divide each product's mean by the strengths of its three channels, in place."""
    for row in range(len(moments)):
        for factor in divisors[row]:
            if factor >= 0:
                for t in range(moments.shape[1]):
                    moments[row, t] /= strength[factor, t]


@kernel
def _means(signals: Floats, plan: NDArray[np.intp]) -> Floats:
    """The mean over each second of each product in a plan: (products, seconds)."""
    seconds = signals.shape[2] - 2 * PAD_S
    means = np.empty((len(plan), seconds), np.float32)
    total = np.empty(seconds, np.float32)
    for row in range(len(plan)):
        first, second, third, lag = plan[row]
        for t in range(seconds):
            total[t] = 0
        for sample in range(RATE):
            early = PAD_S * RATE + sample - lag // 2
            late = early + lag
            a = signals[first, early % RATE, early // RATE :]
            b = signals[second, late % RATE, late // RATE :]
            c = signals[third, sample, PAD_S:]
            for t in range(seconds):
                total[t] += a[t] * b[t] * c[t]
        for t in range(seconds):
            means[row, t] = total[t] * np.float32(1 / RATE)
    return means
