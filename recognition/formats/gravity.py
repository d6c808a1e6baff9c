"""Gravity is the yardstick: it gives a signal's unit, and shows when a signal is not raw acceleration."""

import math

import numpy as np
from numpy.typing import NDArray

from core.errors import Refusal

JUDGED_SECONDS = 3  # anything shorter may be all one swing or fall
NO_GRAVITY = "The signal has no gravity in it"
NEEDED = "Raw acceleration, with gravity, is needed"


def magnitudes(values: NDArray[np.int16] | NDArray[np.float64], most: int = 250_000) -> NDArray[np.float64]:
    some = values[:: 1 + len(values) // most].astype(np.float64)
    lengths: NDArray[np.float64] = np.sqrt(np.einsum("ij,ij->i", some, some))
    return lengths


def median_g(mg: NDArray[np.int16]) -> float:
    return float(np.median(magnitudes(mg))) / 1000


def likeliest_unit(values: NDArray[np.float64], units: tuple[float, ...]) -> float:
    """Movement adds to the median magnitude more often than it takes away, so aim above 1 g."""
    median = float(np.median(magnitudes(values, 5000))) or 1
    return min(units, key=lambda unit: abs(math.log(median * unit / 1500)))


def check_gravity(mg: NDArray[np.int16], seconds: float) -> None:
    """Refuse samples, lasting `seconds`, that cannot be raw acceleration in thousandths of g.

    A short piece is refused only if its unit is plainly wrong. Rows of zeros mean no data, and are not judged.
    """
    lengths = magnitudes(mg, 20_000) / 1000
    lengths = lengths[lengths > 0]
    if len(lengths) < 5:
        return
    median = float(np.median(lengths))
    lowest, highest = (0.5, 4) if seconds >= JUDGED_SECONDS else (0.02, 7)
    if median < lowest:
        raise Refusal(f"{NO_GRAVITY}, or its unit is wrong: the median magnitude is {median:.2g} g. {NEEDED}.")
    if median > highest:
        raise Refusal(
            f"The median magnitude is {median:.3g} g, not near 1 g: if this is acceleration, give its --unit."
        )


def check_steady_gravity(mg: NDArray[np.int16], rate_hz: float) -> None:
    """A gyroscope or a brisk linear acceleration can have a magnitude near 1, but it averages out. Gravity stays."""
    if len(mg) < max(JUDGED_SECONDS * rate_hz, 10):
        return
    size = math.ceil(2 * rate_hz)
    windows = mg[: len(mg) // size * size].reshape(-1, size, 3)
    steady = float(np.median(magnitudes(windows[:: 1 + len(windows) // 2000].mean(axis=1)))) / 1000
    median = float(np.median(magnitudes(mg, 20_000))) / 1000
    # A waving arm turns gravity so fast that much of it averages out too. Nobody keeps that up for long.
    may_be_waving = len(mg) < 120 * rate_hz and 0.9 < median < 1.9
    if steady < (0.2 if may_be_waving else max(0.55, median / 3)):
        raise Refusal(f"{NO_GRAVITY}: it looks like linear acceleration or a gyroscope. {NEEDED}.")
    if steady > 1.9:
        raise Refusal(f"Gravity reads {steady:.2g} g, not near 1 g: if this is acceleration, give its --unit.")


def check_not_gravity_alone(mg: NDArray[np.int16]) -> None:
    """Phone apps export their estimate of gravity under the same column names. It turns, but keeps its length."""
    some = mg[:: 1 + len(mg) // 10_000]
    if np.ptp(magnitudes(some)) < 4 and some.std(axis=0).max() > 70:
        raise Refusal(f"The signal is gravity alone, with the movement taken out. {NEEDED}.")
