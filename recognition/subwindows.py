"""The default recipe's subwindows: tapered averages of the seconds around each second, alike on either wrist."""

import numpy as np

from recognition.kernels import Floats, kernel
from recognition.movement import NAMES

# Pairs of features whose covariance over the subwindow is a feature too.
PAIRS = [
    *((name, name) for name in NAMES if name.startswith("level")),
    *((f"pose.{axis}", f"level of {group}") for axis in "xyz" for group in ("turn", "band1")),
]
FIRST, SECOND = ([NAMES.index(name) for name in side] for side in zip(*PAIRS, strict=True))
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
    rows = np.hstack([described, described[:, FIRST] * described[:, SECOND]])
    rows = pool(rows, np.full(len(rows), (seconds - 1) / (seconds + 1), np.float32))
    covariance = rows[:, len(NAMES) :] - rows[:, FIRST] * rows[:, SECOND]
    rows[:, len(NAMES) :] = covariance / np.sqrt(np.abs(covariance) + np.float32(0.001))
    pose, following = rows[:, :4], [1, 2, 0]
    spread = np.sqrt(np.abs(rows[:, 4:8] - pose**2) + np.float32(1e-4))
    rows[:, 8:11] = (rows[:, 8:11] - pose[:, :3] * pose[:, following]) / (spread[:, :3] * spread[:, following])
    rows[:, 4:8] = np.log(spread)
    # Turn each axis so that gravity is positive along it. Negating an axis then changes nothing.
    rows *= SIGNS[(pose[:, :3] < 0) @ [1, 2, 4]]
    return rows


@kernel
def pool(rows: Floats, keep: Floats) -> Floats:
    """The weighted mean around each row, where the step between rows t - 1 and t multiplies a weight by `keep[t]`."""
    count, width = rows.shape
    out, weights = rows.copy(), np.ones(count, np.float32)
    for t in range(1, count):
        weights[t] += keep[t] * weights[t - 1]
        earlier, here = out[t - 1], out[t]
        for column in range(width):
            here[column] += keep[t] * earlier[column]
    later, weight = np.zeros(width, np.float32), np.float32(0)
    for t in range(count - 1, -1, -1):
        share = np.float32(1) / (weights[t] + weight)
        for column in range(width):
            out[t, column] = (out[t, column] + later[column]) * share
            later[column] = keep[t] * (later[column] + rows[t, column])
        weight = keep[t] * (weight + np.float32(1))
    return out
