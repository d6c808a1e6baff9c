"""The street network: segments that run from junction to junction, and how loose lines become one."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

from core.errors import Refusal
from core.kernels import kernel
from matching.geometry import Doubles, Indices, Plane, Polylines, metres_per_degree
from matching.meetings import FlatLines, find_meetings

Lines = NDArray[Any]  # of shapely LineStrings

DECIMALS = 7  # of a degree: a centimetre
SAME_PLACE_M = 0.5  # two cuts of one line that are nearer than this are one
MAX_SEGMENT_M = 250  # so that a long road costs no more than its part near a round
MAX_PIECE_LEGS = 200  # finding a place on a line takes as long as the line has points, so longer ones are divided
MAX_SEGMENTS = 500_000


@dataclass(frozen=True)
class Network(Polylines):
    """Its lines are segments, in longitude and latitude. A place on one is given in metres from its first point."""

    junctions: Indices  # (segments, 2): the junction at each end. Segments meet where these are equal
    pavement_m: Doubles  # (segments): how far from the centre line a mapped pavement lies, or 0

    @cached_property
    def along_m(self) -> Doubles:
        """For each point, its place on its segment."""
        return _measure(self.points, metres_per_degree(self.points[:, 1]), self.first_point)

    @cached_property
    def length_m(self) -> Doubles:
        return self.along_m[self.first_point[1:] - 1]

    @cached_property
    def lines(self) -> Lines:
        return as_shapes(self)

    @cached_property
    def tree(self) -> shapely.STRtree:
        return shapely.STRtree(self.lines)

    def parts(self, segments: Indices, from_m: Doubles, to_m: Doubles) -> list[Doubles]:
        """The points of a part of each of some segments."""
        columns = (segments.astype(np.int64), from_m.astype(float), to_m.astype(float))  # one type, compiled once
        points, first_point = _cut(self.points, self.along_m, self.first_point, *columns)
        points = points.round(DECIMALS)
        return [points[first:after] for first, after in pairwise(first_point.tolist())]


def as_shapes(lines: Polylines) -> Lines:
    owners = np.repeat(np.arange(len(lines)), np.diff(lines.first_point))
    return np.asarray(shapely.linestrings(lines.points, indices=owners))


def join_lines(lines: Polylines, levels: Indices) -> tuple[Network, Indices]:
    """Cut lines into segments wherever they meet. Returns the network and, for each segment, the line it came from.

    Lines meet where one ends on or just beside another, and where two cross on the same level: a bridge does not meet
    the road below. No point is moved, so every segment lies on its line.
    """
    lines, sources = _pieces(lines)
    points, first_point = lines.points, lines.first_point
    flat_points = Plane.around(points).to_metres(points)
    along = _measure(flat_points, np.ones_like(flat_points), first_point)
    lengths = along[first_point[1:] - 1]

    # Each mark is a place at which a line is cut. Those of a meeting come in pairs, and become one junction.
    meetings = find_meetings(FlatLines(flat_points, first_point, along, levels[sources]))
    meeting_lines, meeting_places = meetings["line"].ravel(), meetings["place_m"].ravel()
    if _count_segments(meeting_lines, meeting_places, lengths) > MAX_SEGMENTS:
        raise Refusal(f"The streets pass the limit of {MAX_SEGMENTS:,} segments. Cut the file to your town.")
    order = _order_along_lines(meeting_lines, meeting_places)
    extra_lines, extra_places = _shortening_marks(meeting_lines[order], meeting_places[order])
    mark_lines = np.concatenate([meeting_lines, extra_lines])
    mark_places = np.concatenate([meeting_places, extra_places])
    if len(extra_lines):
        order = _order_along_lines(mark_lines, mark_places)
    mark_lines, mark_places = mark_lines[order], mark_places[order]
    is_new_cut = np.concatenate([[True], (np.diff(mark_lines) != 0) | (np.diff(mark_places) >= SAME_PLACE_M)])
    cut_of_mark = np.empty(len(order), np.int64)
    cut_of_mark[order] = np.cumsum(is_new_cut) - 1
    cut_lines = mark_lines[is_new_cut]
    cut_places = mark_places[is_new_cut]
    is_last_cut = np.append(np.diff(cut_lines) != 0, True)
    cut_places[is_last_cut] = lengths[cut_lines[is_last_cut]]

    starts = np.flatnonzero(~is_last_cut)
    junction_of_cut = components(len(cut_lines), cut_of_mark[: meeting_lines.size].reshape(-1, 2))
    segment_points, segment_first_point = _cut(
        points, along, first_point, cut_lines[starts], cut_places[starts], cut_places[starts + 1]
    )
    network = Network(
        points=segment_points.round(DECIMALS),
        first_point=segment_first_point,
        junctions=np.column_stack([junction_of_cut[starts], junction_of_cut[starts + 1]]),
        pavement_m=np.zeros(len(starts)),
    )
    return network, sources[cut_lines[starts]]


def components(count: int, links: Indices) -> Indices:
    """For each of `count` things, a number that it shares with all that `links`, of shape (links, 2), join it to."""
    from scipy.sparse import coo_array, csgraph  # here, to keep it out of every process's start

    graph = coo_array((np.ones(len(links), bool), tuple(links.T)), shape=(count, count))
    return np.asarray(csgraph.connected_components(graph, directed=False)[1], np.int64)


def _pieces(lines: Polylines) -> tuple[Polylines, Indices]:
    """The lines in pieces of at most MAX_PIECE_LEGS, and the line that each piece came from."""
    legs = np.diff(lines.first_point) - 1
    sources = np.repeat(np.arange(len(lines)), np.ceil(legs / MAX_PIECE_LEGS).astype(np.int64))
    pieces_before = np.arange(len(sources)) - np.searchsorted(sources, sources)  # on the same line
    legs_before = pieces_before * MAX_PIECE_LEGS
    piece_legs = np.minimum(legs[sources] - legs_before, MAX_PIECE_LEGS)
    return lines.runs(lines.first_point[sources] + legs_before, piece_legs + 1), sources


def _count_segments(lines: Indices, places: Doubles, lengths: Doubles) -> int:
    """How many segments lie between the marks where lines meet or end.

    With the lines laid end to end, a mark is one number. Those sort far faster than the marks' order is found.
    """
    starts = lengths.cumsum() - lengths
    gaps = np.diff(np.sort(starts[lines] + places))
    return int(np.ceil(gaps[gaps >= SAME_PLACE_M] / MAX_SEGMENT_M).sum())


def _order_along_lines(lines: Indices, places: Doubles) -> Indices:
    """The order by line and then by place. As whole numbers, they sort several times as fast as with `lexsort`."""
    by_place = np.argsort(places)
    keys = lines[by_place] * len(places) + np.arange(len(places))
    order: Indices = by_place[np.sort(keys) % len(places)]
    return order


def _shortening_marks(lines: Indices, places: Doubles) -> tuple[Indices, Doubles]:
    """The lines and places of the cuts that keep segments short, given in order those where lines meet or end."""
    marks = []
    for before in np.flatnonzero((np.diff(lines) == 0) & (np.diff(places) > MAX_SEGMENT_M)):
        pieces = int(np.ceil((places[before + 1] - places[before]) / MAX_SEGMENT_M))
        marks += [(lines[before], place) for place in np.linspace(places[before], places[before + 1], pieces + 1)[1:-1]]
    marked_lines, marked_places = np.reshape(marks, (-1, 2)).T
    return marked_lines.astype(np.int64), marked_places


@kernel
def _cut(
    points: Doubles, along: Doubles, first_point: Indices, lines: Indices, starts: Doubles, ends: Doubles
) -> tuple[Doubles, Indices]:
    """The part of each of `lines` between two places: all their points, and where each part begins among them."""
    firsts = np.empty(len(lines), np.int64)
    first_of_part = np.zeros(len(lines) + 1, np.int64)
    for part, line in enumerate(lines):
        own = along[first_point[line] : first_point[line + 1]]
        first_inner = np.searchsorted(own, starts[part] + 0.02)
        inner_points = max(np.searchsorted(own, ends[part] - 0.02) - first_inner, 0)
        firsts[part] = first_point[line] + first_inner
        first_of_part[part + 1] = first_of_part[part] + inner_points + 2

    cut = np.empty((first_of_part[-1], 2))
    for part, line in enumerate(lines):
        first, last = first_of_part[part], first_of_part[part + 1] - 1
        for inner in range(last - first - 1):
            for axis in range(2):  # to copy a whole row takes over a second to compile
                cut[first + 1 + inner, axis] = points[firsts[part] + inner, axis]
        own = along[first_point[line] : first_point[line + 1]]
        for index, place in ((first, starts[part]), (last, ends[part])):
            after = first_point[line] + min(max(np.searchsorted(own, place), 1), len(own) - 1)
            share = (place - along[after - 1]) / max(along[after] - along[after - 1], 1e-9)
            for axis in range(2):
                cut[index, axis] = points[after - 1, axis] + share * (points[after, axis] - points[after - 1, axis])
    return cut, first_of_part


def _measure(points: Doubles, scale: Doubles, first_point: Indices) -> Doubles:
    """Each point's distance along its line, where `scale` gives the metres in a unit at each point.

    It is no kernel, since a process that needs only lengths would load 60 MB of compiler to run one.
    """
    legs = np.hypot(*(np.diff(points, axis=0, prepend=points[:1]) * scale).T)
    starts = first_point[:-1]
    legs[starts] = 0
    running: Doubles = legs.cumsum()
    return running - running[starts].repeat(np.diff(first_point))
