"""Small timelines, drawn as SVG on the server so that a page of them needs no script."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from html import escape

import numpy as np
from django.utils.safestring import SafeString
from numpy.typing import NDArray

from core.clock import to_second
from registry.activities import State, work_first
from timelines.models import Shift
from timelines.sequences import BoutArrays

HEIGHT = 40
THINNEST = 3  # of a non-activity, however brief
SHORTEST_AXIS = timedelta(minutes=10)


@dataclass
class Strip:
    cells: int
    shifts: list[tuple[str, str]]  # the outline of each shift: its left edge and width, in cells
    paths: list[tuple[State, str]]
    height: int = HEIGHT

    @property
    def markup(self) -> SafeString:
        """The strip in HTML. A template's loops would be the slowest part of a roll call."""
        frame = f"viewBox='0 0 {self.cells} {self.height}' preserveAspectRatio='none'"
        shapes = [f'<rect x="{left}" width="{width}" height="100%"/>' for left, width in self.shifts]
        masks = []
        for state, path in self.paths:
            if state.pattern:
                image = f"data:image/svg+xml,<svg xmlns='http://www.w3.org/2000/svg' {frame}><path d='{path}'/></svg>"
                masks.append(f'<i class="swatch-{state.name}" style="mask-image:url(&quot;{image}&quot;)"></i>')
            else:
                shapes.append(f'<path class="kind-{state.kind}" fill="{escape(state.colour)}" d="{path}"/>')
        drawing = f'<svg {frame} aria-hidden="true">{"".join(shapes)}</svg>'
        return SafeString(f'<span class="strip">{drawing}{"".join(masks)}</span>')


def drawn_until(shift: Shift, now: datetime) -> datetime:
    """Where a picture of the shift ends. A running shift spends no width on the future."""
    return min(shift.end, max(now, shift.so_far(now), shift.start + SHORTEST_AXIS))


def strip(shifts: list[Shift], start: int, end: int, cells: int, states: dict[int, State], now: datetime) -> Strip:
    """Each cell stacks the shares of its states, with work at the bottom and unknown time on top."""
    stacked = work_first(states.values())
    codes = [state.code for state in stacked]
    edges = np.linspace(start, end, cells + 1)
    seconds = np.zeros((len(codes), cells))
    for shift in shifts:
        seconds += seconds_between(BoutArrays.of(shift, now), edges, codes)

    tops = HEIGHT - np.rint(_heights(seconds, np.array(codes) < 0).cumsum(axis=0)).astype(int)
    bottoms = np.vstack([np.full(cells, HEIGHT), tops[:-1]])
    paths = [(stacked[row], path) for row, path in _boxes(tops, bottoms).items()]

    cell_s = (end - start) / cells
    outlines = [
        (
            f"{(to_second(shift.start) - start) / cell_s:.2f}",
            f"{(shift.end - shift.start).total_seconds() / cell_s:.2f}",
        )
        for shift in shifts
    ]
    return Strip(cells, outlines, paths)


def seconds_between(bouts: BoutArrays, edges: NDArray[np.float64], codes: list[int]) -> NDArray[np.float64]:
    """The seconds of each state from one edge to the next, of shape (codes, edges - 1)."""
    bout_edges = bouts.edges
    # Cut at both kinds of edge, so that each piece has one state and lies in one slice.
    cuts = np.sort(np.concatenate([bout_edges, edges]))
    cuts = cuts[(cuts >= max(bout_edges[0], edges[0])) & (cuts <= min(bout_edges[-1], edges[-1]))]
    lengths = cuts[1:] - cuts[:-1]
    starts = cuts[:-1][lengths > 0]
    piece_codes = bouts.codes[bout_edges.searchsorted(starts, "right") - 1]
    slices = edges.searchsorted(starts, "right") - 1

    rows, pieces = np.nonzero(np.array(codes)[:, None] == piece_codes)
    seconds = np.zeros((len(codes), len(edges) - 1))
    np.add.at(seconds, (rows, slices[pieces]), lengths[lengths > 0][pieces])
    return seconds


def _heights(seconds: NDArray[np.float64], is_unknown: NDArray[np.bool_]) -> NDArray[np.float64]:
    """Each state's part of each cell's height. Unknown time never rounds to nothing."""
    shares = seconds / np.maximum(seconds.sum(axis=0), 1e-9)
    too_thin = is_unknown[:, None] & (shares > 0) & (shares * HEIGHT < THINNEST)
    others = np.where(too_thin, 0, shares)
    room = HEIGHT - THINNEST * too_thin.sum(axis=0)
    heights: NDArray[np.float64] = THINNEST * too_thin + room * others / np.maximum(others.sum(axis=0), 1e-9)
    return heights


def _boxes(tops: NDArray[np.int64], bottoms: NDArray[np.int64]) -> dict[int, str]:
    """An SVG path for each row that shows, with a box for each run of equal cells. Shapes are (rows, cells)."""
    differs = np.ones((len(tops), tops.shape[1] + 1), np.bool_)  # at each edge of a cell, whether a run ends there
    differs[:, 1:-1] = (tops[:, 1:] != tops[:, :-1]) | (bottoms[:, 1:] != bottoms[:, :-1])
    shows = bottoms > tops
    rows, lefts = np.nonzero(differs[:, :-1] & shows)
    rights = np.nonzero(differs[:, 1:] & shows)[1] + 1
    boxes = np.column_stack([lefts, tops[rows, lefts], rights, bottoms[rows, lefts], lefts])
    shown_rows: list[int] = np.flatnonzero(shows.any(axis=1)).tolist()
    return {row: svg_path("M%d %dH%dV%dH%dz", boxes[rows == row]) for row in shown_rows}


def svg_path(shape: str, numbers: NDArray[np.int64]) -> str:
    """The shape once for each row of numbers. One formatting of them all takes half as long as one for each."""
    return shape * len(numbers) % tuple(numbers.ravel().tolist())
