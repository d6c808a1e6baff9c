"""Small timelines, drawn as SVG on the server so that a page of them needs no script."""

from dataclasses import dataclass
from datetime import datetime
from itertools import groupby

import numpy as np

from core.clock import to_second
from registry.activities import State
from timelines.models import Shift
from timelines.sequences import BoutArrays

HEIGHT = 20
THINNEST = 2


@dataclass
class Strip:
    cells: int
    shifts: list[tuple[str, str]]  # the outline of each shift: its left edge and width, in cells
    paths: list[tuple[State, str]]


def strip(shifts: list[Shift], start: int, end: int, cells: int, states: dict[int, State], now: datetime) -> Strip:
    """A cell has the colour of its main activity, over a band for each non-activity in it, however brief."""
    cell_s, codes = (end - start) / cells, list(states)
    edges, seconds = np.linspace(start, end, cells + 1), np.zeros((len(codes), cells))
    for shift in shifts:
        sequence = BoutArrays.of(shift, now)
        times = np.append(0, sequence.lengths.cumsum()) + sequence.start
        for row, code in enumerate(codes):
            if (own := sequence.codes == code).any():
                seconds[row] += np.diff(np.interp(edges, times, np.append(0, (sequence.lengths * own).cumsum())))
    is_activity, present = np.array(codes) >= 0, seconds > 0.01
    shown = np.where(is_activity[:, None], 0, seconds)
    if is_activity.any():
        shown[seconds[is_activity].argmax(axis=0), np.arange(cells)] = seconds[is_activity].sum(axis=0)
    least = THINNEST * (present & (shown > 0))
    heights = least + (HEIGHT - least.sum(axis=0)) * shown * present / np.maximum(shown.sum(axis=0), 0.01)
    bottoms = np.rint(heights.cumsum(axis=0)).astype(int)
    tops = np.vstack([np.zeros(cells, int), bottoms[:-1]])
    paths = [
        (states[codes[row]], _path(tops[row].tolist(), bottoms[row].tolist()))
        for row in np.flatnonzero((bottoms > tops).any(axis=1))
    ]
    outlines = [((to_second(s.start) - start) / cell_s, (s.end - s.start).total_seconds() / cell_s) for s in shifts]
    return Strip(cells, [(f"{left:.2f}", f"{width:.2f}") for left, width in outlines], paths)


def _path(tops: list[int], bottoms: list[int]) -> str:
    boxes, left = [], 0
    for (top, bottom), same in groupby(zip(tops, bottoms, strict=True)):
        width = len(list(same))
        if bottom > top:
            boxes.append(f"M{left} {top}h{width}V{bottom}H{left}z")
        left += width
    return "".join(boxes)
