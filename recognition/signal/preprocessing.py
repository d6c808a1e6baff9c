"""From samples at any rate to unbroken stretches of whole seconds at 25 Hz, in g, filtered."""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from core.kernels import Floats, kernel
from recognition.signal.recording import MICROS, Recording

RATE = 25
LONGEST_HOLE_S = 5
FEWEST_SAMPLES = 5  # a second with fewer shows nothing of the movement
CUT_OFF_HZ = min(15, 0.45 * RATE)  # the paper's 15 Hz is above the Nyquist limit
LOBES, STEPS = 4, 256
_REACH = np.arange((LOBES + 1) * STEPS + 1) / STEPS
LANCZOS = np.where(_REACH < LOBES, np.sinc(_REACH) * np.sinc(_REACH / LOBES), 0).astype(np.float32)

Offset = tuple[int, int, int]


class Stretch(NamedTuple):
    start: int  # seconds since 1970
    xyz: Floats  # a row per axis, RATE columns a second
    measured: NDArray[np.bool_]  # per second: false where it only bridges a hole


def stretches(recording: Recording) -> Iterator[Stretch]:
    """Split at long holes, and resample each part over the seconds whose middle it covers."""
    holes = np.flatnonzero(np.diff(recording.times) >= LONGEST_HOLE_S * MICROS) + 1
    for first, last in pairwise([0, *holes.tolist(), len(recording)]):
        if last - first < 2:
            continue
        times = recording.times[first:last]
        spacing = min(int(times[-1] - times[0]) // (len(times) - 1), MICROS // FEWEST_SAMPLES)
        start, end = (-((MICROS // 2 - int(time)) // MICROS) for time in (times[0], times[-1] + spacing))
        if end > start:
            times = times - start * MICROS
            counts = np.diff(np.searchsorted(times, np.arange(end - start + 1) * MICROS))
            mg = np.require(recording.mg[first:last], np.int16, ["C", "W"])
            yield Stretch(start, resample(times, mg, (end - start) * RATE), counts >= FEWEST_SAMPLES)


@kernel
def resample(times: NDArray[np.int64], mg: NDArray[np.int16], count: int) -> Floats:
    """Lanczos interpolation between sample numbers, widened for fast sources so that nothing aliases."""
    xyz = np.empty((3, count), np.float32)
    step, last, before = MICROS // RATE, len(times) - 1, 0
    for column in range(count):
        time = column * step
        while before < last - 1 and times[before + 1] <= time:
            before += 1
        low, high = max(before - 8, 0), min(before + 8, last)
        if times[before] == time and times[high] - times[low] == step * (high - low):  # already on the grid
            for axis in range(3):
                xyz[axis, column] = np.float32(0.001) * mg[before, axis]
            continue
        place = before + min(max((time - times[before]) / max(times[before + 1] - times[before], 1), 0.0), 1.0)
        width = min(max(step * (high - low) / max(times[high] - times[low], 1), 1.0), 128.0)
        stride = STEPS / width
        x = y = z = total = np.float32(0)
        for sample in range(max(int(place - LOBES * width + 1), 0), min(int(place + LOBES * width), last) + 1):
            row = np.uint64(sample)
            weight = LANCZOS[np.uint64(abs(sample - place) * stride + 0.5)]
            x, y, z = x + weight * mg[row, 0], y + weight * mg[row, 1], z + weight * mg[row, 2]
            total += weight
        scale = np.float32(0.001) / total
        xyz[0, column], xyz[1, column], xyz[2, column] = x * scale, y * scale, z * scale
    return xyz


def without_drift(xyz: Floats, offset_mg: Offset) -> Floats:
    return xyz - np.array(offset_mg, np.float32)[:, None] / np.float32(1000)


@kernel
def low_pass(xyz: Floats) -> Floats:
    """A third-order Butterworth filter, run forwards and backwards so that it delays nothing."""
    k = math.tan(math.pi * CUT_OFF_HZ / RATE)
    a0 = k**3 + 2 * k**2 + 2 * k + 1
    a1 = (3 * k**3 + 2 * k**2 - 2 * k - 3) / a0
    a2 = (3 * k**3 - 2 * k**2 - 2 * k + 3) / a0
    a3 = (k**3 - 2 * k**2 + 2 * k - 1) / a0
    gain, count = k**3 / a0, xyz.shape[1]
    out, state = xyz.copy(), np.empty((3, 3))
    for first, step in ((0, 1), (count - 1, -1)):
        for axis in range(3):  # as if the signal had always had its first value
            x = out[axis, first]
            state[0, axis], state[1, axis], state[2, axis] = (1 - gain) * x, (4 * gain - a2 - a3) * x, (gain - a3) * x
        for done in range(count):
            column = np.uint64(first + step * done)
            for axis in range(3):
                scaled = gain * out[axis, column]
                y = scaled + state[0, axis]
                state[0, axis] = 3 * scaled + state[1, axis] - a1 * y
                state[1, axis] = 3 * scaled + state[2, axis] - a2 * y
                state[2, axis] = scaled - a3 * y
                out[axis, column] = y
    return out
