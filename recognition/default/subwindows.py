"""The default recipe's subwindows: tapered averages of the seconds around each second, alike on either wrist."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from core.kernels import Floats, kernel
from recognition.default.movement import NAMES

# Pairs of features whose covariance over the subwindow is a feature too.
COVARYING = [
    *((name, name) for name in NAMES if name.startswith("level")),
    *((f"pose.{axis}", f"level of {group}") for axis in "xyz" for group in ("turn", "band1")),
]
# An unsigned index spares numba's test for a negative one.
FIRST = np.array([NAMES.index(first) for first, _ in COVARYING], np.uint32)
SECOND = np.array([NAMES.index(second) for _, second in COVARYING], np.uint32)
COLUMNS = (*NAMES, *(f"{first} with {second}" for first, second in COVARYING))

# Where the pose's means (x, y, z, m), mean squares (the same) and mean cross products (xy, yz, zx) begin.
MEANS = NAMES.index("pose.x")
SQUARES = NAMES.index("pose.x pose.x")
CROSS_PRODUCTS = NAMES.index("pose.x pose.y")


def _signs(negated: int) -> list[int]:
    """The sign that each column takes when axes are negated: x if bit 0 is set, y for bit 1, z for bit 2."""
    axes = [axis for bit, axis in enumerate("xyz") if negated >> bit & 1]
    return [(-1) ** sum(name.count(f".{axis}") for axis in axes) for name in COLUMNS]


SIGNS = np.array([_signs(negated) for negated in range(8)], np.float32)


def subwindows(described: Floats, seconds: int) -> Floats:
    """The features of the subwindow around each second: (seconds, len(COLUMNS)), from what `describe` gives.

    The weights of its neighbours fall off exponentially, so as to add up to `seconds`.
    """
    return subwindows_by_size(described, [seconds])[seconds]


def subwindows_by_size(described: Floats, sizes: Iterable[int]) -> dict[int, Floats]:
    """The same for several sizes, which share some of the work."""
    single = _with_products(described, FIRST, SECOND)
    by_size = {}
    for size in sizes:
        decay = (size - 1) / (size + 1)
        by_size[size] = pool(single, np.full(len(single), decay, np.float32)) if size > 1 else single
    for rows in by_size.values():
        _centre_and_turn(rows, FIRST, SECOND, SIGNS)
    return by_size


@kernel
def _with_products(described: Floats, first: NDArray[np.uint32], second: NDArray[np.uint32]) -> Floats:
    """A copy, with a column added for the product of each pair of columns."""
    count, width = described.shape
    rows = np.empty((count, width + len(first)), np.float32)
    for t in range(count):
        for column in range(width):
            rows[t, column] = described[t, column]
        for pair in range(len(first)):
            rows[t, width + pair] = described[t, first[pair]] * described[t, second[pair]]
    return rows


@kernel
def _centre_and_turn(rows: Floats, first: NDArray[np.uint32], second: NDArray[np.uint32], all_signs: Floats) -> None:
    """In place, make means of products into covariances, and turn each axis so that gravity is positive along it."""
    width = rows.shape[1] - len(first)
    for t in range(len(rows)):
        row = rows[t]
        covariances = row[width:]
        for pair in range(len(first)):
            covariances[pair] -= row[first[pair]] * row[second[pair]]
        for pair in range(len(first)):  # a signed square root, in a loop of its own so that it is vectorised
            covariances[pair] /= np.sqrt(abs(covariances[pair]) + np.float32(0.001))

        # The pose's squares become log standard deviations, and its cross products correlations.
        for axis in range(4):
            variance = abs(row[SQUARES + axis] - row[MEANS + axis] * row[MEANS + axis])
            row[SQUARES + axis] = np.sqrt(variance + np.float32(1e-4))
        for axis in range(3):
            other = (axis + 1) % 3
            covariance = row[CROSS_PRODUCTS + axis] - row[MEANS + axis] * row[MEANS + other]
            row[CROSS_PRODUCTS + axis] = covariance / (row[SQUARES + axis] * row[SQUARES + other])
        for axis in range(4):
            row[SQUARES + axis] = np.log(row[SQUARES + axis])

        # After this, a watch whose axis points the other way gives the same row.
        signs = all_signs[(row[MEANS] < 0) + 2 * (row[MEANS + 1] < 0) + 4 * (row[MEANS + 2] < 0)]
        for column in range(len(row)):
            row[column] *= signs[column]


@kernel
def pool(rows: Floats, decay: Floats) -> Floats:
    """The weighted mean of the rows around each row.

    A row's own weight is 1, and the step between rows t - 1 and t multiplies a weight by `decay[t]`.
    """
    count, width = rows.shape
    # Forwards: the weighted sum of each row and all before it.
    out = np.empty_like(rows)
    so_far = np.zeros(width, np.float32)
    weight_so_far = np.ones(count, np.float32)
    for t in range(count):
        factor = decay[t]
        if t:
            weight_so_far[t] += factor * weight_so_far[t - 1]
        for column in range(width):
            so_far[column] = rows[t, column] + factor * so_far[column]
            out[t, column] = so_far[column]
    # Backwards: add the weighted sum of all later rows, and divide.
    later = np.zeros(width, np.float32)
    later_weight = np.float32(0)
    for t in range(count - 1, -1, -1):
        factor = decay[t]
        share = np.float32(1) / (weight_so_far[t] + later_weight)
        for column in range(width):
            out[t, column] = (out[t, column] + later[column]) * share
        for column in range(width):  # joined to the loop above, neither would be vectorised
            later[column] = factor * (later[column] + rows[t, column])
        later_weight = factor * (later_weight + np.float32(1))
    return out
