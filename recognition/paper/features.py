"""The paper's 57 features of a subwindow: 18 for each axis, and the 3 correlations between axes."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from core.kernels import Floats, kernel
from recognition.signal.preprocessing import RATE

PER_AXIS = (
    *("sum", "mean", "deviation", "variation", "peak_to_peak", "p10", "p25", "p50", "p75", "p90", "interquartile"),
    *("autocorrelation", "skewness", "kurtosis", "power", "log_energy", "peaks", "median_crossings"),
)
NAMES = (*(f"{axis}_{name}" for axis in "xyz" for name in PER_AXIS), "xy", "yz", "zx")
FLAT = 1e-10  # added to a variance, to keep the ratios of a constant signal at zero


def paper_features(xyz: Floats, seconds: int) -> Floats:
    """The features of the subwindow of this length that starts at each second: (len(NAMES), subwindows)."""
    # NumPy's vectorised sort and logarithm are faster than a kernel's.
    ordered = np.sort(sliding_window_view(xyz, seconds * RATE, axis=1)[:, ::RATE])
    log_energy = np.log(xyz * xyz + np.float32(1e-6))
    return _features(np.ascontiguousarray(xyz), log_energy, np.ascontiguousarray(ordered))


@kernel
def _percentile(ordered: Floats, share: float) -> np.float32:
    """Interpolated linearly, as NumPy's is."""
    place = share * (len(ordered) - 1)
    below = int(place)
    return np.float32(ordered[below] + (place - below) * (ordered[below + 1] - ordered[below]))


@kernel
def _axis_features(x: Floats, log_energy: Floats, ordered: Floats, centred: NDArray[np.float64], out: Floats) -> float:
    """Write PER_AXIS of one axis of one subwindow to `out`, and `x` less its mean to `centred`. Gives the variance."""
    size = len(x)
    total = total_square = total_log_energy = 0.0
    for i in range(size):
        total += x[i]
        total_square += x[i] * x[i]
        total_log_energy += log_energy[i]
    mean = total / size

    second_moment = third_moment = fourth_moment = 0.0  # as sums
    for i in range(size):
        centred[i] = x[i] - mean
        second_moment += centred[i] ** 2
        third_moment += centred[i] ** 3
        fourth_moment += centred[i] ** 4
    variance = second_moment / size + FLAT
    deviation = np.float32(np.sqrt(second_moment / size))

    lower_quartile = _percentile(ordered, 0.25)
    median = _percentile(ordered, 0.5)
    upper_quartile = _percentile(ordered, 0.75)
    lag_product = 0.0
    median_crossings = peaks = 0
    for i in range(size - 1):
        lag_product += centred[i] * centred[i + 1]
        median_crossings += (x[i] > median) != (x[i + 1] > median)
    for i in range(size - 2):
        peaks += (x[i + 1] > x[i]) & (x[i + 1] > x[i + 2])

    out[0] = total
    out[1] = mean
    out[2] = deviation
    out[3] = deviation / (abs(mean) + 1e-3)  # the coefficient of variation
    out[4] = ordered[size - 1] - ordered[0]
    out[5] = _percentile(ordered, 0.1)
    out[6] = lower_quartile
    out[7] = median
    out[8] = upper_quartile
    out[9] = _percentile(ordered, 0.9)
    out[10] = upper_quartile - lower_quartile
    out[11] = lag_product / size / variance  # autocorrelation
    out[12] = third_moment / size / variance**1.5  # skewness
    out[13] = fourth_moment / size / variance**2  # kurtosis
    out[14] = total_square / size
    out[15] = total_log_energy
    out[16] = peaks
    out[17] = median_crossings
    return variance


@kernel
def _features(xyz: Floats, log_energy: Floats, ordered: Floats) -> Floats:
    """`log_energy` is shaped like `xyz`, and `ordered` holds each subwindow's sorted samples: (3, subwindows, size)."""
    _, count, size = ordered.shape
    table = np.empty((len(NAMES), count), np.float32)
    centred = np.empty((3, size))
    deviation = np.empty(3)
    for window in range(count):
        samples = slice(window * RATE, window * RATE + size)
        for axis in range(3):
            out = table[axis * len(PER_AXIS) :, window]
            variance = _axis_features(
                xyz[axis, samples], log_energy[axis, samples], ordered[axis, window], centred[axis], out
            )
            deviation[axis] = np.sqrt(variance)
        for axis in range(3):
            other = (axis + 1) % 3
            product = 0.0
            for i in range(size):
                product += centred[axis, i] * centred[other, i]
            table[3 * len(PER_AXIS) + axis, window] = product / size / deviation[axis] / deviation[other]
    return table
