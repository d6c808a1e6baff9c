"""The streets near one round, cut into cells of a few metres: the places where the matcher can put a person.

Cell `c` has two lanes, one for each direction: lane `2 * c` runs with its segment, and lane `2 * c + 1` against it.
"""

from typing import NamedTuple

import numpy as np
import shapely

from core.kernels import kernel
from matching.geometry import Doubles, Indices, Plane, Records
from matching.network import Network

CELL_M = 7.0
TILE_M = 50.0  # the side of the squares by which cells are found
TILES_IN_COLUMN = 2**24
NEAR_M = 60.0  # streets further than this from every fix are left out

# How a person picks a way at a segment's end. A right-angled turn has the weight 1.
STRAIGHT_ON = 0.5  # the logarithm of its weight
BACK_AT_CORNER = 0.1
BACK_ELSEWHERE = 0.01

CELL = np.dtype(
    [
        ("x", "f8"),  # the middle, in metres on the round's plane
        ("y", "f8"),
        ("east", "f8"),  # the direction of the segment, as a unit vector
        ("north", "f8"),
        ("length_m", "f8"),
        ("pavement_m", "f8"),
        ("from_m", "f8"),  # where on the segment it begins
        ("segment", "i4"),
        ("at_corner", "i4"),  # 1 beside a junction or a dead end
    ],
    align=True,
)


class Cells(NamedTuple):
    cell: Records  # of CELL, segment after segment
    first_exit: Indices  # (lanes + 1): where each lane's ways on begin in the next two
    exit_lane: Indices
    exit_chance: Doubles
    by_tile: Indices  # the cells, tile after tile
    around_fix: Indices  # (fixes, 3, 2): the three ranges of `by_tile` that cover the nine tiles round each fix


def cells_near(network: Network, plane: Plane, fixes: Doubles) -> Cells:
    """`fixes` are in metres on `plane`."""
    fix_tiles = tile_of(fixes[:, 0], fixes[:, 1])
    _tiles, one_fix_a_tile = np.unique(fix_tiles, return_index=True)
    middles = (np.floor(fixes[one_fix_a_tile] / TILE_M) + 0.5) * TILE_M
    reach = NEAR_M + TILE_M / 2
    boxes = shapely.box(*plane.to_degrees(middles - reach).T, *plane.to_degrees(middles + reach).T)
    segments = np.unique(network.tree.query(boxes)[1])

    counts = np.maximum(np.rint(network.length_m[segments] / CELL_M), 1).astype(np.int64)
    first_cell = np.concatenate([[0], np.cumsum(counts)])
    cell = np.zeros(first_cell[-1], CELL)
    _place(cell, segments, first_cell, network.points, network.along_m, network.first_point, plane)
    cell["pavement_m"] = np.repeat(network.pavement_m[segments], counts)

    # The lanes that lead away from a junction: the first of each segment, and its last one backwards.
    leaving = np.column_stack([2 * first_cell[:-1], 2 * first_cell[1:] - 1]).ravel()
    junctions = network.junctions[segments].ravel()
    order = np.argsort(junctions, kind="stable")
    exits = _connect(cell, leaving[order], junctions[order])

    tiles = tile_of(cell["x"], cell["y"])
    by_tile = np.argsort(tiles, kind="stable")
    neighbours = np.array([-1, 0, 1])[:, None] * TILES_IN_COLUMN + [-1, 2]
    return Cells(cell, *exits, by_tile, np.searchsorted(tiles[by_tile], fix_tiles[:, None, None] + neighbours))


def tile_of(x: Doubles, y: Doubles) -> Indices:
    """A number for each square of the plane. Squares above each other have consecutive numbers."""
    return (np.floor(x / TILE_M) * TILES_IN_COLUMN + np.floor(y / TILE_M)).astype(np.int64)


@kernel
def _place(
    cells: Records,
    segments: Indices,
    first_cell: Indices,
    points: Doubles,
    along: Doubles,
    first_point: Indices,
    plane: Plane,
) -> None:
    """Fill in where each cell lies."""
    for number, segment in enumerate(segments):
        count = first_cell[number + 1] - first_cell[number]
        length = along[first_point[segment + 1] - 1] / count
        after = first_point[segment] + 1
        for step in range(count):
            middle = (step + 0.5) * length
            while along[after] < middle:
                after += 1
            leg = max(along[after] - along[after - 1], 1e-9)
            cell = cells[first_cell[number] + step]
            cell.east = (points[after, 0] - points[after - 1, 0]) * plane.scale[0] / leg
            cell.north = (points[after, 1] - points[after - 1, 1]) * plane.scale[1] / leg
            cell.x = (points[after, 0] - plane.origin[0]) * plane.scale[0] - cell.east * (along[after] - middle)
            cell.y = (points[after, 1] - plane.origin[1]) * plane.scale[1] - cell.north * (along[after] - middle)
            cell.length_m = length
            cell.from_m = step * length
            cell.segment = segment


@kernel
def _connect(cells: Records, leaving: Indices, junctions: Indices) -> tuple[Indices, Indices, Doubles]:
    """Each lane's ways on, and their chances. `leaving` holds the lanes that leave `junctions`, which is sorted."""
    lanes = 2 * len(cells)
    first_leaving = np.searchsorted(junctions, junctions)
    last_leaving = np.searchsorted(junctions, junctions, side="right")
    counts = np.ones(lanes, np.int64)
    for end, lane in enumerate(leaving):
        counts[lane ^ 1] = last_leaving[end] - first_leaving[end]
    first_exit = np.zeros(lanes + 1, np.int64)
    first_exit[1:] = np.cumsum(counts)

    exit_lane = np.empty(first_exit[-1], np.int64)
    exit_chance = np.ones(first_exit[-1])
    for lane in range(lanes):
        exit_lane[first_exit[lane]] = lane - 2 if lane & 1 else lane + 2
    for end, back in enumerate(leaving):
        arriving = back ^ 1
        here = cells[arriving >> 1]
        here.at_corner |= counts[arriving] != 2
        total = 0.0
        for way in range(counts[arriving]):
            onward = leaving[first_leaving[end] + way]
            there = cells[onward >> 1]
            cosine = here.east * there.east + here.north * there.north
            if (arriving ^ onward) & 1:
                cosine = -cosine
            chance = np.exp(STRAIGHT_ON * cosine)
            if onward == back:
                chance = BACK_AT_CORNER if counts[arriving] > 2 else BACK_ELSEWHERE
            exit_lane[first_exit[arriving] + way] = onward
            exit_chance[first_exit[arriving] + way] = chance
            total += chance
        for way in range(first_exit[arriving], first_exit[arriving + 1]):
            exit_chance[way] /= total
    return first_exit, exit_lane, exit_chance
