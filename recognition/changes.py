"""What the change detector looks at."""

from itertools import pairwise

import numpy as np

from recognition.kernels import Floats, kernel
from recognition.movement import NAMES, PAIRS

SPANS_S = (1, 2, 4, 8, 14)
REACH_S = max(SPANS_S) + 2
KINDS = (
    [f"pose.{axis}" for axis in "xyz"],
    [name for name in NAMES if name.startswith("level of band")],
    [f"band{band}.{axis} band{band}.{axis}" for band in range(1, 5) for axis in "xyz"],
    [f"band{band}.{pair[0]} band{band}.{pair[1]}" for band in range(1, 5) for pair in PAIRS],
    [name for name in NAMES if name.startswith("repeat of xyz")],
    [name for name in NAMES if name.startswith("jerk")],
)
COMPARED = [NAMES.index(name) for kind in KINDS for name in kind]
EDGES = [*np.cumsum([0, *map(len, KINDS)]).tolist(), None]
LEVELS = [NAMES.index(name) for name in ("pose.m", *(f"level of {g}" for g in ("turn", "band0", "band2", "band4")))]
CONTRASTS = 3 * len(SPANS_S) * (len(KINDS) + 3) + 4 * len(LEVELS)


def contrasts(described: Floats, evidence: Floats) -> Floats:
    """A row for the start of each second: how the signal, and the members' view of it, differ before and after."""
    count = len(described)
    padded = np.arange(-REACH_S, count + REACH_S).clip(0, count - 1)
    table = np.hstack([described[:, COMPARED], (evidence - evidence.max(axis=1, keepdims=True)).clip(-12)])
    before, after = _either_side(np.ascontiguousarray(table[padded].T))
    step = after - before
    distances = [np.sqrt(np.square(step[first:last]).sum(axis=0)) for first, last in pairwise(EDGES)]
    before, after = before[len(COMPARED) :], after[len(COMPARED) :]
    gain = before.max(axis=0) + after.max(axis=0) - (before + after).max(axis=0)  # of two activities over one
    peaks = np.concatenate([*distances, gain])
    here, levels = peaks[:, 1:-1], described[:, LEVELS][padded].T
    around = [levels[:, REACH_S + shift :][:, :count] for shift in (-2, -1, 0, 1)]
    return np.concatenate([here, here - peaks[:, :-2], here - peaks[:, 2:], *around, *np.abs(step[:3, :, 1:-1])]).T


@kernel
def _either_side(padded: Floats) -> Floats:
    """Each row's sums over each span before and after each second, and one second more at each end."""
    count = padded.shape[1] - 2 * REACH_S + 2
    sums, total = np.empty((2, len(padded), len(SPANS_S), count), np.float32), np.empty(count, np.float32)
    for side in range(2):
        for row in range(len(padded)):
            for span in range(len(SPANS_S)):
                for step in range(SPANS_S[span - 1] if span else 0, SPANS_S[span]):
                    values = padded[row, REACH_S - 1 + step if side else REACH_S - 2 - step :]
                    for t in range(count):
                        total[t] = total[t] + values[t] if step else values[t]
                for t in range(count):
                    sums[side, row, span, t] = total[t]
    return sums
