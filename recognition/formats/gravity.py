"""Gravity is the yardstick: it gives a signal's unit, and shows when a signal is not raw acceleration."""

import numpy as np
from numpy.typing import NDArray

from recognition.errors import Refusal


def median_g(mg: NDArray[np.int16]) -> float:
    return float(np.median(np.linalg.norm(mg[:: 1 + len(mg) // 1_000_000].astype(np.float32), axis=1))) / 1000


def check_gravity(mg: NDArray[np.int16], seconds: float) -> None:
    """Refuse samples, lasting `seconds`, that cannot be raw acceleration in thousandths of g."""
    if seconds >= 5 and not 0.5 <= median_g(mg) <= 4:
        raise Refusal(f"The median magnitude is {median_g(mg):.2f} g, not near 1 g: check the unit.")
