"""The default recipe's subwindows: tapered averages of the seconds around each second, alike on either wrist."""

import numpy as np
from numpy.typing import NDArray

from core.kernels import Floats, kernel
from recognition.default.movement import NAMES

# Pairs of features whose covariance over the subwindow is a feature too.
PAIRS = [
    *((name, name) for name in NAMES if name.startswith("level")),
    *((f"pose.{axis}", f"level of {group}") for axis in "xyz" for group in ("turn", "band1")),
]
FIRST, SECOND = (np.array([NAMES.index(name) for name in side]) for side in zip(*PAIRS, strict=True))
COLUMNS = (*NAMES, *(f"{first} with {second}" for first, second in PAIRS))
# For each of the eight ways to negate axes, the sign that each column takes.
SIGNS = np.array(
    [
        [(-1) ** sum(name.count(f".{axis}") for bit, axis in enumerate("xyz") if way >> bit & 1) for name in COLUMNS]
        for way in range(8)
    ],
    np.float32,
)


def subwindows(described: Floats, seconds: int) -> Floats:
    """A row for the subwindow around each second, whose weights fall off so as to add up to `seconds`."""
    rows = _with_products(described, FIRST, SECOND)
    if seconds > 1:
        rows = pool(rows, np.full(len(rows), (seconds - 1) / (seconds + 1), np.float32))
    _centre_and_turn(rows, FIRST, SECOND, SIGNS)
    return rows


@kernel
def _with_products(described: Floats, first: NDArray[np.intp], second: NDArray[np.intp]) -> Floats:
    count, width = described.shape
    rows = np.empty((count, width + len(first)), np.float32)
    for t in range(count):
        for column in range(width):
            rows[t, column] = described[t, column]
        for pair in range(len(first)):
            rows[t, width + pair] = described[t, first[pair]] * described[t, second[pair]]
    return rows


@kernel
def _centre_and_turn(rows: Floats, first: NDArray[np.intp], second: NDArray[np.intp], ways: Floats) -> None:
    """Means of products become covariances. A row begins with the pose's 4 means, 4 squares and 3 cross products."""
    width = rows.shape[1] - len(first)
    for t in range(len(rows)):
        row = rows[t]
        for pair in range(len(first)):
            covariance = row[width + pair] - row[first[pair]] * row[second[pair]]
            row[width + pair] = covariance / np.sqrt(abs(covariance) + np.float32(0.001))
        for axis in range(4):
            row[4 + axis] = np.sqrt(abs(row[4 + axis] - row[axis] * row[axis]) + np.float32(1e-4))
        for axis in range(3):
            other = (axis + 1) % 3
            row[8 + axis] = (row[8 + axis] - row[axis] * row[other]) / (row[4 + axis] * row[4 + other])
        for axis in range(4):
            row[4 + axis] = np.log(row[4 + axis])
        # Turn each axis so that gravity is positive along it. Negating an axis then changes nothing.
        signs = ways[(row[0] < 0) + 2 * (row[1] < 0) + 4 * (row[2] < 0)]
        for column in range(len(row)):
            row[column] *= signs[column]


@kernel
def pool(rows: Floats, keep: Floats) -> Floats:
    """The weighted mean around each row, where the step between rows t - 1 and t multiplies a weight by `keep[t]`."""
    count, width = rows.shape
    out, weights = rows.copy(), np.ones(count, np.float32)
    for t in range(1, count):
        weights[t] += keep[t] * weights[t - 1]
        earlier, here, kept = out[t - 1], out[t], keep[t]
        for column in range(width):
            here[column] += kept * earlier[column]
    later, weight = np.zeros(width, np.float32), np.float32(0)
    for t in range(count - 1, -1, -1):
        share, kept = np.float32(1) / (weights[t] + weight), keep[t]
        for column in range(width):
            out[t, column] = (out[t, column] + later[column]) * share
            later[column] = kept * (later[column] + rows[t, column])
        weight = kept * (weight + np.float32(1))
    return out
