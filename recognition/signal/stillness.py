"""Which seconds a watch lay still in. `wear` says what a long run of them means."""

import numpy as np
from numpy.typing import NDArray

from core.kernels import Floats, kernel
from recognition.signal.wear import STILL_G, STILL_S

SWAY_G = 0.0065  # a noisy sensor on a table stays under 5 mg; the stillest people in the training sets pass 7


@kernel
def stillness(by_second: Floats) -> NDArray[np.bool_]:
    """Which seconds lie in a window of ten whose standard deviation is under 13 mg on every axis.

    `by_second` is (3, seconds, samples), in g. The rule is that of Doherty et al. (2017). Someone who sits with their
    hands still passes it too, so we add one: their pose sways between the halves of a window, and a table's does not.
    """
    _, seconds, rate = by_second.shape
    # Running totals of each second's mean and mean square, from which a window's are differences.
    means = np.zeros((3, seconds + 1))
    squares = np.zeros((3, seconds + 1))
    for axis in range(3):
        for second in range(seconds):
            total = total_square = 0.0
            for sample in range(rate):
                value = by_second[axis, second, sample]
                total += value
                total_square += value * value
            means[axis, second + 1] = means[axis, second] + total / rate
            squares[axis, second + 1] = squares[axis, second] + total_square / rate

    in_quiet_window = np.zeros(seconds, np.bool_)
    in_middle_of_sway = np.zeros(seconds, np.bool_)
    for start in range(seconds - STILL_S + 1):
        middle = start + STILL_S // 2
        end = start + STILL_S
        quiet = True
        sways = False
        for axis in range(3):
            mean = (means[axis, end] - means[axis, start]) / STILL_S
            mean_square = (squares[axis, end] - squares[axis, start]) / STILL_S
            later_half_mean = (means[axis, end] - means[axis, middle]) / (end - middle)
            quiet &= mean_square - mean**2 < STILL_G**2
            sways |= 2 * abs(later_half_mean - mean) > SWAY_G
        if quiet:
            in_quiet_window[start:end] = True
            in_middle_of_sway[middle] = sways
    return in_quiet_window & ~in_middle_of_sway
