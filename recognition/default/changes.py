"""What the change detector looks at."""

import numpy as np
from numpy.typing import NDArray

from core.kernels import Floats, kernel
from recognition.default.movement import NAMES, PAIRS

SPANS_S = (1, 2, 4, 8, 14)
REACH_S = max(SPANS_S) + 2
KINDS = (
    [f"pose.{axis}" for axis in "xyz"],
    [name for name in NAMES if name.startswith("level of band")],
    [f"band{band}.{axis} band{band}.{axis}" for band in range(1, 5) for axis in "xyz"],
    [f"band{band}.{a} band{band}.{b}" for band in range(1, 5) for a, b in PAIRS],
    [name for name in NAMES if name.startswith("repeat of xyz")],
    [name for name in NAMES if name.startswith("jerk")],
)
COMPARED = [NAMES.index(name) for kind in KINDS for name in kind]
KIND_OF = np.repeat(np.arange(len(KINDS)), list(map(len, KINDS)))
LEVELS = [NAMES.index(name) for name in ("pose.m", *(f"level of {g}" for g in ("turn", "band0", "band2", "band4")))]
CONTRASTS = 3 * len(SPANS_S) * (len(KINDS) + 3) + 4 * len(LEVELS)


def contrasts(described: Floats, evidence: Floats) -> Floats:
    """A row for the start of each second: how the signal, and the members' view of it, differ before and after."""
    count = len(described)
    padded = np.arange(-REACH_S, count + REACH_S).clip(0, count - 1)
    votes = np.ascontiguousarray(evidence.T)
    table = np.vstack([described[:, COMPARED].T, (votes - votes.max(axis=0)).clip(-12)]).take(padded, axis=1)
    kinds = np.concatenate([KIND_OF, np.full(len(votes), len(KINDS))])
    squares, best, steps = _compare_sides(table, kinds)
    gain = best[0] + best[1] - best[2]  # of two activities over one
    peaks = np.concatenate([*np.sqrt(squares), gain])
    here, levels = peaks[:, 1:-1], described[:, LEVELS].T.take(padded, axis=1)
    around = [levels[:, REACH_S + shift :][:, :count] for shift in (-2, -1, 0, 1)]
    return np.concatenate([here, here - peaks[:, :-2], here - peaks[:, 2:], *around, *steps[:, :, 1:-1]]).T


@kernel
def _compare_sides(table: Floats, kinds: NDArray[np.intp]) -> tuple[Floats, Floats, Floats]:
    """Sum each row over each span before and after each second, and one second more at each end.

    Gives the squared difference for each kind of row; the best vote before, after and over both; and the step in pose.
    """
    count, spans, votes = table.shape[1] - 2 * REACH_S + 2, len(SPANS_S), kinds[len(kinds) - 1]
    squares, best = np.zeros((votes + 1, spans, count), np.float32), np.full((3, spans, count), -1e9, np.float32)
    steps, before, after = (
        np.empty((3, spans, count), np.float32),
        np.empty(count, np.float32),
        np.empty(count, np.float32),
    )
    for row in range(len(table)):
        for t in range(count):
            before[t] = after[t] = 0
        for span in range(spans):
            for step in range(SPANS_S[span - 1] if span else 0, SPANS_S[span]):
                earlier, later = table[row, REACH_S - 2 - step :], table[row, REACH_S - 1 + step :]
                for t in range(count):
                    before[t], after[t] = before[t] + earlier[t], after[t] + later[t]
            square = squares[kinds[row], span]
            for t in range(count):
                square[t] += (after[t] - before[t]) * (after[t] - before[t])
            for t in range(count if row < 3 else 0):
                steps[row, span, t] = abs(after[t] - before[t])
            for t in range(count if kinds[row] == votes else 0):
                best[0, span, t], best[1, span, t] = max(best[0, span, t], before[t]), max(best[1, span, t], after[t])
                best[2, span, t] = max(best[2, span, t], before[t] + after[t])
    return squares, best, steps
