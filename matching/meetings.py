"""Where loose lines meet: where one ends on or beside another, and where two cross on the same level."""

from dataclasses import dataclass

import numpy as np
import shapely
from numpy.typing import NDArray

from core.errors import Refusal
from core.kernels import kernel
from matching.geometry import Doubles, Indices, Polylines, Record, Records

LinePairs = NDArray[np.int32]  # (pairs, 2)

JOIN_WITHIN_M = 1.5  # a line that ends this near another meets it
ROUNDING_M = 1e-6

# The work is counted as it is done, so that no file takes long to refuse.
MAX_NEIGHBOURS = 5_000_000  # pairs of lines whose bounding boxes nearly meet, in either order
MAX_COMPARISONS = 200_000_000  # of a leg with a neighbour's leg, end or bounding box
MAX_MEETINGS = 3_000_000

BATCH_NEIGHBOURS = 1_000_000
STRIP_M = 100  # lines are looked up strip by strip, which keeps their neighbours in the processor's cache

MEETING = np.dtype([("line", "i8", 2), ("place_m", "f8", 2)])
COUNTS = np.dtype([("meetings", "i8"), ("comparisons", "i8")])


@dataclass(frozen=True)
class FlatLines(Polylines):
    """Lines in metres. A leg runs from one point of a line to the next, and has the index of the first."""

    along_m: Doubles  # (points): each one's place on its line
    levels: Indices  # (lines)


def find_meetings(lines: FlatLines) -> Records:
    """Each MEETING. A line's end also meets the line itself, which closes a ring or a loop at the end of a close."""
    boxes = lines.boxes() + np.array([-1, -1, 1, 1]) * JOIN_WITHIN_M / 2
    meetings = np.empty(MAX_MEETINGS + 1, MEETING)
    counts = np.zeros(1, COUNTS)
    arrays = (lines.points, lines.along_m, lines.first_point, lines.levels)  # a kernel takes no dataclass
    for pairs in _neighbours(boxes):
        _meet(*arrays, boxes, pairs, meetings, counts, MAX_COMPARISONS)
        if counts["meetings"][0] > MAX_MEETINGS:
            raise tangled(f"{MAX_MEETINGS:,} places where lines meet or end")
        if counts["comparisons"][0] > MAX_COMPARISONS:
            raise tangled(f"{MAX_COMPARISONS:,} pairs of neighbouring pieces of line")
    return meetings[: counts["meetings"][0]]


def _neighbours(boxes: Doubles) -> list[LinePairs]:
    """The pairs of lines whose boxes meet, in batches. All are found first, so that too many are never compared."""
    shapes = np.asarray(shapely.linestrings(boxes.reshape(-1, 2, 2)))  # diagonals: the tree sees only their boxes
    tree = shapely.STRtree(shapes)
    found = []
    count = 0
    for batch in _batches(boxes):
        ones, others = tree.query(shapes[batch])
        count += len(ones)
        if count > MAX_NEIGHBOURS:
            raise tangled(f"{MAX_NEIGHBOURS:,} pairs of neighbouring lines")
        found.append(np.stack([batch[ones], others], axis=1, dtype=np.int32))
    return found


def _batches(boxes: Doubles) -> list[Indices]:
    """The lines in groups whose neighbours fit in memory, even if all lines overlap. Near lines come together."""
    order = np.lexsort((boxes[:, 0], boxes[:, 1] // STRIP_M))
    west, south, east, north = boxes[order].T  # in this order, their overlaps too are counted faster
    most_neighbours = np.minimum(_count_overlaps(west, east), _count_overlaps(south, north))
    batch_of_line = most_neighbours.cumsum() // BATCH_NEIGHBOURS
    return np.split(order, np.flatnonzero(np.diff(batch_of_line)) + 1)


def _count_overlaps(starts: Doubles, ends: Doubles) -> Indices:
    """For each interval, how many of them it meets."""
    return np.searchsorted(np.sort(starts), ends, side="right") - np.searchsorted(np.sort(ends), starts)


def tangled(limit: str) -> Refusal:
    return Refusal(f"Too many lines lie over one another for a map of streets: the limit is {limit}.")


@kernel
def _meet(
    points: Doubles,
    along_m: Doubles,
    first_point: Indices,
    levels: Indices,
    boxes: Doubles,
    pairs: LinePairs,
    meetings: Records,
    counts: Records,
    most_comparisons: int,
) -> None:
    """Add the meetings of these pairs of lines, until `meetings` is full or the comparisons are used up."""
    count = counts[0]
    for pair in range(len(pairs)):
        one, other = pairs[pair, 0], pairs[pair, 1]
        for end in (first_point[one], first_point[one + 1] - 1):
            place_m = _place_beside(points, along_m, first_point, other, end, count)
            if place_m >= 0:
                _add(meetings, count, one, other, along_m[end], place_m)
        if one < other and levels[one] == levels[other]:
            _add_crossings(points, along_m, first_point, one, other, boxes[other], meetings, count)
        if count.meetings == len(meetings) or count.comparisons > most_comparisons:
            return


@kernel
def _add(meetings: Records, count: Record, one: int, other: int, one_m: float, other_m: float) -> None:
    if count.meetings < len(meetings):
        meeting = meetings[count.meetings]
        meeting.line[0], meeting.line[1] = one, other
        meeting.place_m[0], meeting.place_m[1] = one_m, other_m
        count.meetings += 1


@kernel
def _place_beside(
    points: Doubles, along_m: Doubles, first_point: Indices, line: int, point: int, count: Record
) -> float:
    """The first place on a line that is nearest to a point, or -1 if that is not within JOIN_WITHIN_M."""
    x, y = points[point, 0], points[point, 1]
    nearest_m = JOIN_WITHIN_M + 2 * ROUNDING_M
    place_m = -1.0
    for leg in range(first_point[line], first_point[line + 1] - 1):
        east, north = points[leg + 1, 0] - points[leg, 0], points[leg + 1, 1] - points[leg, 1]
        off_east, off_north = x - points[leg, 0], y - points[leg, 1]
        share = (off_east * east + off_north * north) / max(east**2 + north**2, ROUNDING_M**2)
        share = min(max(share, 0.0), 1.0)
        distance_m = np.sqrt((off_east - share * east) ** 2 + (off_north - share * north) ** 2)
        if distance_m < nearest_m - ROUNDING_M:
            nearest_m = distance_m
            place_m = along_m[leg] + share * (along_m[leg + 1] - along_m[leg])
    count.comparisons += first_point[line + 1] - first_point[line] - 1
    return place_m


@kernel
def _add_crossings(
    points: Doubles,
    along_m: Doubles,
    first_point: Indices,
    one: int,
    other: int,
    other_box: Doubles,
    meetings: Records,
    count: Record,
) -> None:
    """Add the places where two lines cross or touch, but for their ends."""
    first, last = first_point[one], first_point[one + 1] - 1
    other_first, other_last = first_point[other], first_point[other + 1] - 1
    count.comparisons += last - first
    latest_m = -1.0  # a shared point is found with the legs on both sides of it
    for leg in range(first, last):
        if not _reaches_into(points, leg, other_box):
            continue
        count.comparisons += other_last - other_first
        east, north = points[leg + 1, 0] - points[leg, 0], points[leg + 1, 1] - points[leg, 1]
        length_m = along_m[leg + 1] - along_m[leg]
        for other_leg in range(other_first, other_last):
            # How far to the left of the leg the other's two points lie, times its length.
            left = east * (points[other_leg, 1] - points[leg, 1]) - north * (points[other_leg, 0] - points[leg, 0])
            next_left = east * (points[other_leg + 1, 1] - points[leg, 1])
            next_left -= north * (points[other_leg + 1, 0] - points[leg, 0])
            margin = ROUNDING_M * length_m
            if min(left, next_left) > margin or max(left, next_left) < -margin or abs(left - next_left) <= margin:
                continue
            share = min(max(left / (left - next_left), 0.0), 1.0)
            x = points[other_leg, 0] + share * (points[other_leg + 1, 0] - points[other_leg, 0])
            y = points[other_leg, 1] + share * (points[other_leg + 1, 1] - points[other_leg, 1])
            on_leg_m = ((x - points[leg, 0]) * east + (y - points[leg, 1]) * north) / length_m
            one_m = along_m[leg] + on_leg_m
            other_m = along_m[other_leg] + share * (along_m[other_leg + 1] - along_m[other_leg])
            from_ends_m = min(one_m, other_m, along_m[last] - one_m, along_m[other_last] - other_m)
            is_on_leg = -ROUNDING_M <= on_leg_m <= length_m + ROUNDING_M
            if is_on_leg and from_ends_m > ROUNDING_M and abs(one_m - latest_m) > ROUNDING_M:
                _add(meetings, count, one, other, one_m, other_m)
                latest_m = one_m


@kernel
def _reaches_into(points: Doubles, leg: int, box: Doubles) -> bool:
    """Whether a leg's bounding box meets `box`, which is west, south, east and north."""
    for axis in range(2):
        start, end = points[leg, axis], points[leg + 1, axis]
        if max(start, end) < box[axis] or min(start, end) > box[axis + 2]:
            return False
    return True
