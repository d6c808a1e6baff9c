"""The paper's 57 features of a subwindow: 18 for each axis, and the 3 correlations between axes."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from core.kernels import Floats, kernel
from recognition.signal.preprocessing import RATE

PER_AXIS = (
    *("sum", "mean", "deviation", "variation", "peak_to_peak", "p10", "p25", "p50", "p75", "p90", "interquartile"),
    *("autocorrelation", "skewness", "kurtosis", "power", "log_energy", "peaks", "median_crossings"),
)
NAMES = (*(f"{axis}_{name}" for axis in "xyz" for name in PER_AXIS), "xy", "yz", "zx")
FLAT = 1e-10  # a variance that keeps the ratios of a constant signal at zero


def paper_features(xyz: Floats, seconds: int) -> Floats:
    """A row per feature, and a column for the subwindow that starts at each second."""
    ordered = np.sort(sliding_window_view(xyz, seconds * RATE, axis=1)[:, ::RATE])
    return _describe(np.ascontiguousarray(xyz), np.log(xyz * xyz + np.float32(1e-6)), np.ascontiguousarray(ordered))


@kernel
def _describe(xyz: Floats, log_energy: Floats, ordered: Floats) -> Floats:
    _, count, size = ordered.shape
    table = np.empty((3 * len(PER_AXIS) + 3, count), np.float32)
    centred, deviation = np.empty((3, size)), np.empty(3)
    for window in range(count):
        first = window * RATE
        for axis in range(3):
            x, rank, c = xyz[axis, first : first + size], ordered[axis, window], centred[axis]
            logs, out = log_energy[axis, first : first + size], table[axis * len(PER_AXIS) :, window]
            total = power = logged = m2 = m3 = m4 = lagged = 0.0
            for i in range(size):
                total, power, logged = total + x[i], power + x[i] * x[i], logged + logs[i]
            mean = total / size
            for i in range(size):
                c[i] = x[i] - mean
                m2, m3, m4 = m2 + c[i] ** 2, m3 + c[i] ** 3, m4 + c[i] ** 4
            variance = m2 / size + FLAT
            deviation[axis] = np.sqrt(variance)
            for i, share in enumerate((0.1, 0.25, 0.5, 0.75, 0.9)):
                below = int(share * (size - 1))
                out[5 + i] = rank[below] + (share * (size - 1) - below) * (rank[below + 1] - rank[below])
            median, peaks, crossings = out[7], 0, 0
            for i in range(size - 1):
                lagged += c[i] * c[i + 1]
                crossings += (x[i] > median) != (x[i + 1] > median)
            for i in range(size - 2):
                peaks += (x[i + 1] > x[i]) & (x[i + 1] > x[i + 2])
            out[0], out[1], out[2] = total, mean, np.sqrt(m2 / size)
            out[3], out[4], out[10] = out[2] / (abs(mean) + 1e-3), rank[size - 1] - rank[0], out[8] - out[6]
            out[11], out[12], out[13] = lagged / size / variance, m3 / size / variance**1.5, m4 / size / variance**2
            out[14], out[15], out[16], out[17] = power / size, logged, peaks, crossings
        for axis in range(3):
            other, product = (axis + 1) % 3, 0.0
            for i in range(size):
                product += centred[axis, i] * centred[other, i]
            table[3 * len(PER_AXIS) + axis, window] = product / size / deviation[axis] / deviation[other]
    return table
