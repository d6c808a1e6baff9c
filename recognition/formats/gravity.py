"""Gravity is the yardstick: it gives a signal's unit, and shows when a signal is not raw acceleration.

Every `mg` and `values` here has the shape (samples, 3).
"""

import math

import numpy as np
from numpy.typing import NDArray

from core.errors import Refusal
from recognition.formats.options import OptionNeeded

JUDGED_SECONDS = 3  # anything shorter may be all one swing or fall
TYPICAL_MG = 1500  # movement adds to the median magnitude more often than it takes away
NO_GRAVITY = "The signal has no gravity in it"
NEEDED = "Raw acceleration, with gravity, is needed"
GIVE_UNIT = "if this is acceleration, give its unit"


def magnitudes(values: NDArray[np.int16] | NDArray[np.float64], most: int = 250_000) -> NDArray[np.float64]:
    """The lengths of at most `most` samples, taken evenly."""
    some = values[:: 1 + len(values) // most].astype(np.float64)
    lengths: NDArray[np.float64] = np.sqrt(np.einsum("ij,ij->i", some, some))
    return lengths


def median(values: NDArray[np.int64] | NDArray[np.float64]) -> float:
    """For a streamed second of samples, `np.median` takes ten times as long."""
    middle = [(len(values) - 1) // 2, len(values) // 2]
    lower, upper = np.partition(values, middle)[middle].tolist()
    return float(lower + upper) / 2


def median_g(mg: NDArray[np.int16] | NDArray[np.float64], most: int = 250_000) -> float:
    return median(magnitudes(mg, most)) / 1000


def likeliest_unit(values: NDArray[np.float64], units: tuple[float, ...]) -> float:
    """The one of `units` that brings the median magnitude closest to a typical one, by ratio."""
    magnitude = median(magnitudes(values, 5000)) or 1
    return min(units, key=lambda unit: abs(math.log(magnitude * unit / TYPICAL_MG)))


def check_gravity(mg: NDArray[np.int16], seconds: float) -> None:
    """Refuse samples, lasting `seconds`, that cannot be raw acceleration in thousandths of g.

    A short piece is refused only if its unit is plainly wrong. Rows of zeros mean no data, and are not judged.
    """
    lengths = magnitudes(mg, 20_000) / 1000
    lengths = lengths[lengths > 0]
    if len(lengths) < 5:
        return
    typical_g = median(lengths)
    lowest, highest = (0.5, 4) if seconds >= JUDGED_SECONDS else (0.02, 7)
    if typical_g < lowest:
        raise Refusal(f"{NO_GRAVITY}, or its unit is wrong: the median magnitude is {typical_g:.2g} g. {NEEDED}.")
    if typical_g > highest:
        raise OptionNeeded(f"The median magnitude is {typical_g:.3g} g, not near 1 g: {GIVE_UNIT}.", "unit")


def check_steady_gravity(mg: NDArray[np.int16], rate_hz: float) -> None:
    """Refuse a signal that averages out over two seconds, as gravity does not.

    A gyroscope or a brisk linear acceleration can have a magnitude near 1, and so pass `check_gravity`.
    """
    if len(mg) < max(JUDGED_SECONDS * rate_hz, 10):
        return
    window_size = math.ceil(2 * rate_hz)
    windows = mg[: len(mg) // window_size * window_size].reshape(-1, window_size, 3)
    steady_g = median_g(windows[:: 1 + len(windows) // 2000].mean(axis=1))
    whole_g = median_g(mg, 20_000)
    # A waving arm turns gravity so fast that much of it averages out too. Nobody keeps that up for two minutes.
    may_be_waving = len(mg) < 120 * rate_hz and 0.9 < whole_g < 1.9
    least_g = 0.2 if may_be_waving else max(0.55, whole_g / 3)
    if steady_g < least_g:
        raise Refusal(f"{NO_GRAVITY}: it looks like linear acceleration or a gyroscope. {NEEDED}.")
    if steady_g > 1.9:
        raise OptionNeeded(f"Gravity reads {steady_g:.2g} g, not near 1 g: {GIVE_UNIT}.", "unit")


def check_not_gravity_alone(mg: NDArray[np.int16]) -> None:
    """Refuse a phone app's estimate of gravity, which it exports under the same column names as acceleration."""
    some = mg[:: 1 + len(mg) // 10_000]
    keeps_its_length = np.ptp(magnitudes(some)) < 4
    turns = some.std(axis=0).max() > 70
    if keeps_its_length and turns:
        raise Refusal(f"The signal is gravity alone, with the movement taken out. {NEEDED}.")
