"""From samples at any rate to unbroken stretches of whole seconds at 25 Hz, in g, filtered.

Throughout recognition, `xyz` is such a signal: (3, seconds * RATE), with a row for each axis.
"""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from core.kernels import Floats, kernel
from recognition.bouts import LONGEST_HOLE_S
from recognition.signal.recording import MICROS, Recording, first_second_from

RATE = 25
FEWEST_SAMPLES = 5  # a second with fewer shows nothing of the movement
CUT_OFF_HZ = min(15, 0.45 * RATE)  # the paper's 15 Hz is above the Nyquist limit

# The Lanczos window as a table, by distance from its centre in 1/LANCZOS_STEPS of a lobe.
LANCZOS_LOBES = 4
LANCZOS_STEPS = 256
_DISTANCES = np.arange((LANCZOS_LOBES + 1) * LANCZOS_STEPS + 1) / LANCZOS_STEPS
LANCZOS = (np.sinc(_DISTANCES) * np.sinc(_DISTANCES / LANCZOS_LOBES) * (_DISTANCES < LANCZOS_LOBES)).astype(np.float32)
RATE_NEIGHBOURS = 8  # the source's rate is measured over this many samples on each side
WIDEST_LOBE = 128.0  # samples

Offset = tuple[int, int, int]  # the sensor's zero offset on each axis, in mg
_FilterState = tuple[float, float, float]


class Stretch(NamedTuple):
    """Signal without a long hole."""

    start: int  # seconds since 1970
    xyz: Floats
    measured: NDArray[np.bool_]  # per second: false where it only bridges a hole


def prepared_stretches(recording: Recording, offset_mg: Offset) -> Iterator[Stretch]:
    """The whole signal path: split at long holes, resample, remove the drift and filter."""
    offset_g = np.array(offset_mg, np.float32)[:, None] / np.float32(1000)
    for stretch in stretches(recording):
        yield stretch._replace(xyz=low_pass(stretch.xyz - offset_g))


def stretches(recording: Recording) -> Iterator[Stretch]:
    """Split at long holes, and resample each part over the seconds whose middle it covers."""
    holes = np.flatnonzero(np.diff(recording.times) >= LONGEST_HOLE_S * MICROS) + 1
    for first, last in pairwise([0, *holes.tolist(), len(recording)]):
        if last - first < 2:
            continue
        times = recording.times[first:last]
        spacing = min(int(times[-1] - times[0]) // (len(times) - 1), MICROS // FEWEST_SAMPLES)
        start = first_second_from(int(times[0]))
        seconds = first_second_from(int(times[-1]) + spacing) - start
        if seconds > 0:
            times = times - start * MICROS
            samples_each_second = np.diff(np.searchsorted(times, np.arange(seconds + 1) * MICROS))
            mg = np.require(recording.mg[first:last], np.int16, ["C", "W"])  # one layout, so one compiled kernel
            yield Stretch(start, resample(times, mg, seconds * RATE), samples_each_second >= FEWEST_SAMPLES)


@kernel
def resample(times: NDArray[np.int64], mg: NDArray[np.int16], count: int) -> Floats:
    """The first `count` samples at 25 Hz from time zero, as (3, count) in g. `times` is in microseconds.

    This is Lanczos interpolation between sample numbers, widened for fast sources so that nothing aliases.
    """
    xyz = np.empty((3, count), np.float32)
    step = MICROS // RATE
    last = len(times) - 1
    before = 0  # the last source sample at or before `time`
    for column in range(count):
        time = column * step
        while before < last - 1 and times[before + 1] <= time:
            before += 1
        low = max(before - RATE_NEIGHBOURS, 0)
        high = min(before + RATE_NEIGHBOURS, last)
        if times[before] == time and times[high] - times[low] == step * (high - low):  # already on the grid
            for axis in range(3):
                xyz[axis, column] = np.float32(0.001) * mg[before, axis]
            continue
        fraction = (time - times[before]) / max(times[before + 1] - times[before], 1)
        centre = before + min(max(fraction, 0.0), 1.0)
        samples_per_step = step * (high - low) / max(times[high] - times[low], 1)
        lobe = min(max(samples_per_step, 1.0), WIDEST_LOBE)
        table_stride = LANCZOS_STEPS / lobe
        reach = LANCZOS_LOBES * lobe
        x = y = z = total_weight = np.float32(0)
        for sample in range(max(int(centre - reach + 1), 0), min(int(centre + reach), last) + 1):
            row = np.uint64(sample)  # an unsigned index spares numba's test for a negative one
            weight = LANCZOS[np.uint64(abs(sample - centre) * table_stride + 0.5)]
            x += weight * mg[row, 0]
            y += weight * mg[row, 1]
            z += weight * mg[row, 2]
            total_weight += weight
        scale = np.float32(0.001) / total_weight
        xyz[0, column] = x * scale
        xyz[1, column] = y * scale
        xyz[2, column] = z * scale
    return xyz


@kernel
def low_pass(xyz: Floats) -> Floats:
    """A third-order Butterworth filter, run forwards and backwards so that it delays nothing.

    It equals `scipy.signal.sosfiltfilt`, which takes 0.36 ms for a block where this takes 0.05 ms. That is a sixth of
    all recognition, and importing it would add 0.4 s to the start of each process.
    """
    # The bilinear transform gives the numerator gain * (1, 3, 3, 1) and the denominator (1, a1, a2, a3).
    k = math.tan(math.pi * CUT_OFF_HZ / RATE)
    a0 = k**3 + 2 * k**2 + 2 * k + 1
    a1 = (3 * k**3 + 2 * k**2 - 2 * k - 3) / a0
    a2 = (3 * k**3 - 2 * k**2 - 2 * k + 3) / a0
    a3 = (k**3 - 2 * k**2 + 2 * k - 1) / a0
    gain = k**3 / a0
    out = xyz.copy()

    # Transposed direct form II. Each axis has its state in a tuple, which stays in registers as an array would not.
    def at_rest(x: float) -> _FilterState:
        """As if the signal had always had this value."""
        return (1 - gain) * x, (4 * gain - a2 - a3) * x, (gain - a3) * x

    def advance(state: _FilterState, axis: int, column: np.uint64) -> _FilterState:
        scaled = gain * out[axis, column]
        y = scaled + state[0]
        out[axis, column] = y
        return 3 * scaled + state[1] - a1 * y, 3 * scaled + state[2] - a2 * y, scaled - a3 * y

    count = xyz.shape[1]
    for first, step in ((0, 1), (count - 1, -1)):
        x_state = at_rest(out[0, first])
        y_state = at_rest(out[1, first])
        z_state = at_rest(out[2, first])
        for done in range(count):
            column = np.uint64(first + step * done)
            x_state = advance(x_state, 0, column)
            y_state = advance(y_state, 1, column)
            z_state = advance(z_state, 2, column)
    return out
