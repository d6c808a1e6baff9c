"""A site's streets as one import left them.

A segment keeps its number for ever. A new import keeps the segments that it draws the same, retires the others and
numbers its new ones after them, so the newest town can draw any pass or beat of the past.
"""

import gzip
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import orjson
import shapely
from numpy.typing import NDArray

from core.search import plain
from matching.geometry import Doubles, Indices, Plane
from matching.network import Network
from matching.street_files import StreetFile, street_name
from streets import packing

Flags = NDArray[np.bool_]

SAME_STREET_WITHIN_M = 12  # a redrawn segment takes the place of an old one that is this near its middle
MOST_COLUMNS = 30
MOST_VALUES = 5000  # in a column that beats can be made from
LONGEST_NAME = 100


@dataclass(frozen=True)
class Town(Network):
    """Each array has a value for each segment."""

    in_use: Flags
    predecessor: Indices  # the segment of the import before whose place it takes, which may be itself; or -1
    street: Indices  # an index into `names`
    column_codes: Indices  # (columns, segments): indices into each column's values
    names: list[str]  # the first is empty, for streets without a name
    columns: dict[str, list[str]]  # the file's columns with their values, of which the first is empty

    @cached_property
    def tree(self) -> shapely.STRtree:
        """Of the segments in use, so that nobody is matched to a retired one."""
        return shapely.STRtree(np.where(self.in_use, self.lines, None))  # type: ignore[call-overload]

    @cached_property
    def plane(self) -> Plane:
        return Plane.around(self.points)

    @cached_property
    def middles(self) -> Doubles:
        """The middle of each segment, in metres on `plane`."""
        halfway = shapely.line_interpolate_point(self.lines, 0.5, normalized=True)
        return self.plane.to_metres(shapely.get_coordinates(halfway))

    @cached_property
    def plain_names(self) -> dict[int, str]:
        """The names in use, for searching, by their index."""
        return {index: plain(self.names[index]) for index in np.unique(self.street[self.in_use]).tolist() if index}

    @cached_property
    def drawing(self) -> bytes:
        """What a browser draws, as gzipped JSON. Points are steps from the one before, in millionths of a degree."""
        content = {
            "pointCounts": np.diff(self.first_point),
            "steps": np.diff(np.rint(self.points * 1e6).astype(np.int32), axis=0, prepend=np.int32(0)).ravel(),
            "metres": np.rint(self.length_m).astype(np.int32),
            "inUse": self.in_use.astype(np.uint8),
            "street": self.street,
            "names": self.names,
        }
        return gzip.compress(orjson.dumps(content, option=orjson.OPT_SERIALIZE_NUMPY), 4)

    def whole(self, segments: Indices) -> list[Doubles]:
        """The points of each of these segments."""
        return self.parts(segments, np.zeros(len(segments)), self.length_m[segments])

    def names_of(self, segments: Indices) -> list[str]:
        """The names of the streets that these segments belong to, in order."""
        return sorted((self.names[street] for street in np.unique(self.street[segments]) if street), key=plain)

    def successors_by_segment(self) -> dict[int, list[int]]:
        """For the segments of the import before, those that stand in their place."""
        successors = defaultdict(list)
        for segment, predecessor in enumerate(self.predecessor.tolist()):
            successors[predecessor].append(segment)
        return dict(successors)

    def groups(self, column: str) -> dict[str, Indices]:
        """The segments that have each value of a column."""
        codes = self.column_codes[list(self.columns).index(column)]
        order = np.argsort(codes, kind="stable")
        bounds = np.searchsorted(codes[order], np.arange(len(self.columns[column]) + 1))
        return {
            value: order[first:after]
            for value, (first, after) in zip(self.columns[column], pairwise(bounds), strict=True)
            if value and after > first
        }

    def pack(self) -> bytes:
        texts = np.frombuffer(orjson.dumps([self.names, self.columns]), np.uint8)
        network = (self.points, self.first_point, self.junctions, self.pavement_m)
        return packing.pack(*network, self.in_use, self.predecessor, self.street, self.column_codes, texts)

    @classmethod
    def unpack(cls, data: packing.PackedBytes) -> "Town":
        points, first_point, junctions, pavement_m, in_use, predecessor, street, codes, texts = packing.unpack(data)
        names, columns = orjson.loads(texts.tobytes())
        return cls(points, first_point, junctions, pavement_m, in_use, predecessor, street, codes, names, columns)


def town_from(file: StreetFile, former: Town | None) -> Town:
    """The town that a street file makes of the one before it."""
    shapes = _shapes(former) if former else []
    former_count = len(shapes)
    number_of_shape = {shape: number for number, shape in enumerate(shapes)}
    numbers = np.array([number_of_shape.setdefault(shape, len(number_of_shape)) for shape in _shapes(file.network)])
    shapes = list(number_of_shape)
    count = len(shapes)

    def for_all_segments(of_file: NDArray[Any], of_retired: int) -> NDArray[Any]:
        values = np.full((count, *of_file.shape[1:]), of_retired, of_file.dtype)
        values[numbers] = of_file
        return values

    street_names = [street_name(properties)[:LONGEST_NAME] for properties in file.properties]
    names, codes = _encoded(street_names, former.names if former else [""])
    street = for_all_segments(codes, 0)
    in_use = np.isin(np.arange(count), numbers)
    if former:
        street[:former_count] = np.where(in_use[:former_count], street[:former_count], former.street)
    columns = _columns(file)
    town = Town(
        points=np.frombuffer(b"".join(shapes)).reshape(-1, 2).copy(),
        first_point=np.cumsum([0, *(len(shape) // 16 for shape in shapes)]),
        junctions=for_all_segments(file.network.junctions, -1),
        pavement_m=for_all_segments(file.network.pavement_m, 0),
        in_use=in_use,
        predecessor=np.full(count, -1),
        street=street,
        column_codes=np.array([for_all_segments(codes, 0) for _values, codes in columns.values()], np.int64),
        names=names,
        columns={title: values for title, (values, _codes) in columns.items()},
    )
    if former:
        _find_predecessors(town, former)
    return town


def _shapes(network: Network) -> list[bytes]:
    """Each segment's points as bytes, by which it is known again."""
    return [network.points[first:after].tobytes() for first, after in pairwise(network.first_point.tolist())]


def _encoded(texts: list[str], known: list[str]) -> tuple[list[str], Indices]:
    """The distinct texts, with the known ones first, and each text's index among them."""
    index_of = {text: index for index, text in enumerate(known)}
    codes = np.array([index_of.setdefault(text, len(index_of)) for text in texts])
    return list(index_of), codes


def _columns(file: StreetFile) -> dict[str, tuple[list[str], Indices]]:
    """The columns that could name beats or crews. OpenStreetMap has none."""
    titles = {} if file.from_openstreetmap else dict.fromkeys(title for row in file.properties for title in row)
    columns = {
        title: _encoded([row.get(title, "")[:LONGEST_NAME] for row in file.properties], [""])
        for title in list(titles)[: 5 * MOST_COLUMNS]
    }
    usable = [(title, column) for title, column in columns.items() if len(column[0]) <= MOST_VALUES]
    return dict(usable[:MOST_COLUMNS])


def _find_predecessors(town: Town, former: Town) -> None:
    kept = np.flatnonzero(town.in_use[: len(former)] & former.in_use)
    town.predecessor[kept] = kept
    # Only a segment that has gone can be succeeded: a new side street does not join the beat of the road beside it.
    gone = np.flatnonzero(~town.in_use[: len(former)] & former.in_use)
    drawn_anew = np.flatnonzero(town.in_use & (town.predecessor < 0))
    old_lines = shapely.transform(town.lines[gone], town.plane.to_metres)
    new, old = shapely.STRtree(old_lines).query_nearest(
        shapely.points(town.middles[drawn_anew]), SAME_STREET_WITHIN_M, all_matches=False
    )
    town.predecessor[drawn_anew[new]] = gone[old]
