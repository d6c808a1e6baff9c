"""An OpenStreetMap extract or a GeoJSON file as a street network."""

import codecs
import re
import struct
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import groupby, starmap
from typing import Any

import msgspec
import numpy as np
import shapely
from numpy.typing import NDArray

from core.errors import Refusal
from core.text import is_utf8
from matching import pbf
from matching.geometry import Doubles, Indices, Plane, Polylines, from_gcj02
from matching.meetings import tangled
from matching.network import Network, as_shapes, join_lines

MAX_BYTES = 100_000_000
MAX_UNPACKED_BYTES = 300_000_000  # of an .osm.pbf
MAX_LINES = 300_000
MAX_POINTS = 3_000_000
MAX_FEATURE_POINTS = 500_000
MAX_COLUMNS = 500  # that one feature fills
MAX_CELLS = 4_000_000  # that all features fill together
MAX_PROPERTIES_BYTES = 100_000  # of one feature, and of the file's `crs`
BRACKETS_A_FEATURE = 6  # besides those of its points
COMMAS_A_BRACKET = 4  # a point has up to four numbers
SMALL_GEOMETRY_BYTES = 10_000  # parsed, it takes little memory whatever it holds
MAX_WIDTH_KM = 300
MAX_LENGTH_KM = 30_000

GCJ02 = "GCJ-02"
# The values of OpenStreetMap's `highway` tag.
STREET_KINDS = {
    *("trunk", "primary", "secondary", "tertiary"),
    *("trunk_link", "primary_link", "secondary_link", "tertiary_link"),
    *("unclassified", "residential", "living_street", "pedestrian", "service", "busway", "road"),
}
PATH_KINDS = {"footway", "path", "cycleway"}
READ_KINDS = STREET_KINDS | PATH_KINDS
NO_STREET_KINDS = {
    *("motorway", "motorway_link", "steps", "track", "bridleway", "corridor", "elevator", "platform", "raceway"),
    *("construction", "proposed", "abandoned", "bus_stop", "rest_area", "services"),
}
KEPT_TAGS = ("name", "ref", "highway", "footway", "service", "area", "bridge", "tunnel", "layer")
PAVEMENT_WITHIN_M = 25
# Of a point on a path and a segment, or its straight pieces, whose bounding box lies within PAVEMENT_WITHIN_M.
MAX_PATH_NEIGHBOURS = 30_000_000
MAX_PATH_COMPARISONS = 300_000_000
CROWDING_SAMPLE = 300  # points
WKB_HEADER_BYTES = 9  # of a line: its byte order, its type and its number of points
POINT = struct.Struct("2d")
OTHER_FORMATS = {
    b"PK\3\4": "a zip archive",
    b"\0\0\x27\x0a": "a shapefile",
    b"SQLite format": "a GeoPackage",
    b"\x1f\x8b": "a gzip archive",
    b"BZh": "a bzip2 archive",
}

Properties = dict[str, str]
NULL = msgspec.Raw(b"null")


class Feature(msgspec.Struct, gc=False):
    """Its members stay text until their size is checked, since parsed JSON takes up to 50 times the memory."""

    properties: msgspec.Raw = NULL
    geometry: msgspec.Raw = NULL


class GeoJSON(Feature):
    """A FeatureCollection, or a single Feature."""

    type: str = ""
    features: list[Feature] | None = None
    crs: msgspec.Raw = NULL


class Line(msgspec.Struct, gc=False):
    points: bytes  # each a POINT: an array for each line would take longer to make than the line takes to parse
    properties: Properties


@dataclass
class StreetFile:
    network: Network
    properties: list[Properties]  # for each segment, those of the line that it came from
    pavements: int  # lines that count for the street beside them
    left_out: int  # lines that are neither, such as paths in parks, and shapes that are not lines
    from_openstreetmap: bool

    def name(self, segment: int) -> str:
        return street_name(self.properties[segment])


def street_name(properties: Properties) -> str:
    """From the first of the usual columns that is filled."""
    by_title = {re.sub(r"[\W_]", "", title).lower(): value for title, value in properties.items()}
    usual = ("name", "streetname", "street", "roadname", "fullname", "stname", "道路名称", "路名", "名称", "ref")
    return next((by_title[title] for title in usual if title in by_title), "")


def read_streets(data: bytes, crs: str = "") -> StreetFile:
    """`crs` is GCJ-02 or a code such as EPSG:3067, and overrides what the file says. The default is WGS 84."""
    if len(data) > MAX_BYTES:
        raise Refusal(f"The file is larger than the limit of {MAX_BYTES // 10**6} MB. Cut it to your town.")
    for signature, what in OTHER_FORMATS.items():
        if data.startswith(signature):
            raise Refusal(f"The file is {what}. Give GeoJSON, which QGIS can export, or an .osm or .osm.pbf extract.")
    osm_format = "pbf" if b"OSMHeader" in data[:40] else "osm" if b"<osm" in data[:1000] else None
    if osm_format:
        shapes = _osm_lines(data, osm_format)
    else:
        collection = _parse_json(data)
        shapes = _geojson_lines(collection)
        crs = crs or _stated_crs(collection)
        del collection  # so that its features are freed once they are read

    streets, paths, left_out = _sort_out(shapes)
    if not streets:
        raise Refusal("The file has no streets. They must be lines, such as centre lines, and not points or areas.")
    lines = _as_wgs84(streets, crs)
    properties = [street.properties for street in streets]
    del streets  # `lines` has their points now
    _check_size(lines)
    distinct = _without_twins(lines)
    levels = np.array([_level(properties[index]) for index in distinct.tolist()])
    network, sources = join_lines(lines.select(distinct), levels)
    if not len(network):
        raise Refusal("No line of the file is as much as a metre long.")
    pavement_m, pavements = _pavements(network, _as_wgs84(paths, crs)) if paths else (network.pavement_m, 0)
    return StreetFile(
        network=replace(network, pavement_m=pavement_m),
        properties=[properties[index] for index in distinct[sources]],
        pavements=pavements,
        left_out=left_out + len(paths) - pavements + len(lines) - len(distinct),
        from_openstreetmap=bool(osm_format),
    )


def _too_many_lines() -> Refusal:
    return Refusal(
        f"The file passes the limit of {MAX_LINES:,} lines or {MAX_POINTS:,} points, and its paths count too. "
        "Cut it to the districts that you sweep."
    )


def _osm_lines(data: bytes, osm_format: str) -> Iterator[Line | None]:
    """None stands for a way that is neither a street nor a path, or that lies wholly beyond the extract's edge."""
    import osmium  # here, to keep it out of every process's start

    if osm_format == "pbf" and pbf.unpacked_bytes(data) > MAX_UNPACKED_BYTES:
        raise Refusal(f"The extract unpacks to over {MAX_UNPACKED_BYTES // 10**6} MB. Cut it to your town.")
    file = osmium.io.FileBuffer(data, osm_format)
    locations = osmium.NodeLocationsForWays(osmium.index.create_map("flex_mem"))
    locations.ignore_errors()
    ways = osmium.FileProcessor(file, osmium.osm.WAY).with_filter(osmium.filter.KeyFilter("highway"))
    wkb_factory = osmium.geom.WKBFactory()
    node_count = 0
    way: Any
    try:
        # The nodes get a pass of their own, since Overpass writes them after the ways.
        with osmium.io.Reader(file, osmium.osm.NODE) as nodes:
            osmium.apply(nodes, locations)
        for way in ways.with_filter(locations):
            tags = {key: way.tags[key] for key in KEPT_TAGS if key in way.tags}
            if tags["highway"] not in READ_KINDS:
                yield None
                continue
            node_count += len(way.nodes)
            if node_count > MAX_POINTS:
                raise _too_many_lines()
            parts = _way_parts(way, wkb_factory)
            for points in parts:
                yield Line(points, tags)
            if not parts:
                yield None
    except (RuntimeError, ValueError, osmium.InvalidLocationError) as error:
        raise Refusal(f"The OpenStreetMap extract is damaged or cut short: {error}") from None


def _way_parts(way: Any, wkb_factory: Any) -> list[bytes]:
    """The points of a way. An extract lacks the nodes beyond its edge, so a way that leaves and returns has several."""
    import osmium

    # osmium gives a whole way as hexadecimal WKB, ten times as fast as node by node.
    with suppress(osmium.InvalidLocationError, RuntimeError):
        wkb = wkb_factory.create_linestring(way.nodes, osmium.geom.ALL)
        return [bytes.fromhex(wkb)[WKB_HEADER_BYTES:]]
    places = [_place_of(node) for node in way.nodes]
    return [_points(list(run)) for is_inside, run in groupby(places, bool) if is_inside]


def _place_of(node: Any) -> tuple[float, float] | None:
    if node.ref < 0:  # osmium keeps no place for it, so a street that was drawn in would be silently left out
        raise Refusal("The extract has edits that were never uploaded. Save it as GeoJSON, as JOSM can.")
    return (node.lon, node.lat) if node.location.valid() else None


def _count_brackets(text: bytes) -> int:
    """How many lists and objects some JSON has at most, without parsing it. Each point is a list."""
    return text.count(b"[") + text.count(b"{")


def _parse_json(data: bytes) -> GeoJSON:
    if _count_brackets(data) > MAX_POINTS + BRACKETS_A_FEATURE * MAX_LINES:
        raise _too_many_lines()
    if not is_utf8(data):
        raise Refusal("The file is neither an OpenStreetMap extract nor GeoJSON in UTF-8.")
    try:
        parsed = msgspec.json.decode(data.removeprefix(codecs.BOM_UTF8), type=GeoJSON)
    except msgspec.ValidationError as error:
        raise Refusal(f"The file is JSON, but not a GeoJSON FeatureCollection: {error}") from None
    except (msgspec.DecodeError, RecursionError) as error:
        raise Refusal(f"The file is neither an OpenStreetMap extract nor valid GeoJSON: {error}") from None
    if parsed.type not in ("FeatureCollection", "Feature"):
        raise Refusal("The file is JSON, but not a GeoJSON FeatureCollection.")
    return parsed


def _geojson_lines(collection: GeoJSON) -> Iterator[Line | None]:
    """None stands for a feature that is no line."""
    features = [collection] if collection.type == "Feature" else collection.features
    if features is None:
        raise Refusal("The FeatureCollection has no list of features.")
    if len(features) > MAX_LINES:
        raise _too_many_lines()
    cells = 0
    for number, feature in enumerate(features, 1):
        try:
            properties = _properties(feature, number)
            parts = _line_parts(_geometry(feature, number))
            for part in parts:
                yield Line(_points(part), properties)
        except (AttributeError, KeyError, OverflowError, RecursionError, TypeError, ValueError, msgspec.DecodeError):
            raise Refusal(f"Feature {number} is not valid GeoJSON: its line must be a list of [x, y] points.") from None
        if not parts:
            yield None
        cells += len(properties)
        if cells > MAX_CELLS:
            raise Refusal(f"The features fill over {MAX_CELLS:,} cells. Export only the columns that you need.")


def _properties(feature: Feature, number: int) -> Properties:
    """The filled columns of a feature, as text."""
    if len(feature.properties) > MAX_PROPERTIES_BYTES:
        raise Refusal(f"The columns of feature {number} pass the limit of {MAX_PROPERTIES_BYTES // 1000} KB.")
    properties = {
        title: text
        for title, value in (msgspec.json.decode(feature.properties) or {}).items()
        if isinstance(value, str | int | float) and (text := " ".join(str(value).replace("\0", "").split()))
    }
    if len(properties) > MAX_COLUMNS:
        raise Refusal(f"Feature {number} passes the limit of {MAX_COLUMNS} columns.")
    return properties


def _geometry(feature: Feature, number: int) -> Any:
    """Raises ValueError, without parsing, if it has more values than points could hold."""
    if len(feature.geometry) <= SMALL_GEOMETRY_BYTES:
        return msgspec.json.decode(feature.geometry)
    text = bytes(feature.geometry)
    brackets = _count_brackets(text)
    if brackets > MAX_FEATURE_POINTS + BRACKETS_A_FEATURE:
        raise Refusal(f"Feature {number} passes the limit of {MAX_FEATURE_POINTS:,} points. Split it into its lines.")
    if text.count(b",") > COMMAS_A_BRACKET * (brackets + BRACKETS_A_FEATURE):
        raise ValueError
    return msgspec.json.decode(text)


def _points(coordinates: list[Any]) -> bytes:
    """Raises ValueError unless each point begins with two numbers. Heights are dropped."""
    try:
        return b"".join(starmap(POINT.pack, coordinates))
    except struct.error:  # there are heights, numbers in quotes or faults
        pass
    if max(map(len, coordinates)) > 2:
        coordinates = [point[:2] for point in coordinates]
    points = np.array(coordinates, float)
    if points.shape[1:] != (2,) or not np.isfinite(points).all():
        raise ValueError
    return points.tobytes()


def _line_parts(geometry: Any) -> list[Any]:
    match geometry and geometry["type"]:
        case "LineString":
            parts = [geometry["coordinates"]]
        case "MultiLineString":
            parts = geometry["coordinates"]
        case "GeometryCollection":
            parts = [part for member in geometry["geometries"] for part in _line_parts(member)]
        case _:
            parts = []
    return [part for part in parts if part]


def _stated_crs(collection: GeoJSON) -> str:
    """The standard has dropped this member, but GIS programs write it whenever a file is not in WGS 84."""
    unknown = Refusal("The file's `crs` names no projection. Give its EPSG code, or export it in WGS 84.")
    if len(collection.crs) > MAX_PROPERTIES_BYTES:
        raise unknown
    try:
        stated = msgspec.json.decode(collection.crs)
    except (msgspec.DecodeError, RecursionError):
        raise unknown from None
    match stated:
        case None:
            return ""
        case {"properties": {"name": str(name)}} | str(name):
            return name
        case {"properties": {"code": code}}:
            return f"EPSG:{code}"
    raise unknown


def _sort_out(shapes: Iterator[Line | None]) -> tuple[list[Line], list[Line], int]:
    """The streets, the paths that may be their pavements, and the number of other shapes."""
    streets, paths = [], []
    shape_count = point_count = 0
    for line in shapes:
        shape_count += 1
        point_count += len(line.points) // POINT.size if line else 0
        if shape_count > MAX_LINES or point_count > MAX_POINTS:
            raise _too_many_lines()
        if not line or _is_one_spot(line.points):
            continue
        tags = line.properties
        if tags.get("highway") in NO_STREET_KINDS or tags.get("area") == "yes" or tags.get("footway") == "crossing":
            continue
        if tags.get("highway") in PATH_KINDS or tags.get("footway") == "sidewalk":
            paths.append(line)
        else:
            streets.append(line)
    return streets, paths, shape_count - len(streets) - len(paths)


def _is_one_spot(points: bytes) -> bool:
    # Most lines end elsewhere than they begin, which is quicker to see.
    ends_at_start = POINT.unpack_from(points) == POINT.unpack_from(points, -POINT.size)
    return ends_at_start and len(set(POINT.iter_unpack(points))) == 1


def _without_twins(lines: Polylines) -> Indices:
    """The lines that repeat no earlier one. A street that is drawn twice would share each pass with its twin."""
    # Twins have the same bounding box, so only lines that share theirs need to be compared.
    boxes = lines.boxes()
    _boxes, box_of_line, sharers = np.unique(boxes.view(f"V{boxes[0].nbytes}"), return_inverse=True, return_counts=True)
    is_kept = sharers[box_of_line.ravel()] == 1
    suspects = np.flatnonzero(~is_kept)
    shapes = shapely.normalize(as_shapes(lines.select(suspects)))
    is_kept[suspects[np.unique(shapely.to_wkb(shapes), return_index=True)[1]]] = True
    return np.flatnonzero(is_kept)


def _level(tags: Properties) -> int:
    """Lines on different levels cross without meeting."""
    if tags.keys().isdisjoint(("layer", "bridge", "tunnel")):
        return 0
    if re.fullmatch(r"-?[0-9]", tags.get("layer", "")):
        return int(tags["layer"])
    is_bridge, is_tunnel = (
        tags.get(key, "no").lower() not in ("no", "f", "false", "0") for key in ("bridge", "tunnel")
    )
    return is_bridge - is_tunnel


def _as_wgs84(lines: list[Line], crs: str) -> Polylines:
    points = np.frombuffer(bytearray().join(line.points for line in lines)).reshape(-1, 2)
    is_gcj02 = re.fullmatch(r"gcj-?02", crs.strip(), re.IGNORECASE)
    if crs and not is_gcj02:
        points = _converted(points, crs)
    if not (abs(points) <= (180, 85)).all():
        if crs and not is_gcj02:
            raise Refusal(f"The file's coordinates do not fit {crs[:60]}.")
        if (abs(points) <= (85, 180)).all():
            raise Refusal("The file gives latitude before longitude. GeoJSON must give longitude first.")
        raise Refusal(
            f"The file's coordinates, such as {points[0, 0]:.0f}, {points[0, 1]:.0f}, are not degrees, and it names no "
            "projection. Give its EPSG code."
        )
    first_point = np.cumsum([0, *(len(line.points) for line in lines)]) // POINT.size
    return Polylines(from_gcj02(points) if is_gcj02 else points, first_point)


def _converted(points: Doubles, crs: str) -> Doubles:
    """Only codes are taken, since PROJ's other ways to name a projection can name files."""
    import pyproj  # here, to keep it out of every process's start

    unknown = Refusal(f"The projection {crs[:60]!r} is not known. Give its EPSG code, or export the file in WGS 84.")
    code = re.search(r"(EPSG|ESRI|OGC)(?:[:/ ]+[\d.]*[:/])?[:/ ]*(\d+|CRS84)$|^(\d+|CRS84)$", crs.strip().upper())
    if not code:
        raise unknown
    try:
        number = code[2] or code[3]
        source = pyproj.CRS.from_authority("OGC" if number == "CRS84" else code[1] or "EPSG", number)
        transformer = pyproj.Transformer.from_crs(source, "OGC:CRS84", always_xy=True)
    except pyproj.exceptions.ProjError:
        raise unknown from None
    if source.is_projected and (abs(points) <= 180).all():
        raise Refusal(f"The file's coordinates are degrees, but {crs[:60]} ({source.name}) is not in degrees.")
    return np.column_stack(transformer.transform(*points.T))


def _check_size(lines: Polylines) -> None:
    east, north = Plane.around(lines.points).to_metres(lines.points).T
    if (width_km := max(np.ptp(east), np.ptp(north)) / 1000) > MAX_WIDTH_KM:
        raise Refusal(
            f"The streets spread over {width_km:,.0f} km, and the limit is {MAX_WIDTH_KM} km. "
            "Cut the file to your town, and look for a stray point, such as 0, 0."
        )
    steps_m = np.hypot(np.diff(east), np.diff(north))
    steps_m[lines.first_point[1:-1] - 1] = 0  # from one line to the next
    if steps_m.sum() > MAX_LENGTH_KM * 1000:
        raise Refusal(f"The streets are longer than the limit of {MAX_LENGTH_KM:,} km.")


def _pavements(network: Network, path_lines: Polylines) -> tuple[Doubles, int]:
    """How far each segment's pavements lie from it, and how many of the paths run beside a street."""
    plane = Plane.around(network.points)
    streets = shapely.transform(network.lines, plane.to_metres)
    paths = shapely.transform(as_shapes(path_lines), plane.to_metres)
    # Each path is judged at three points. It runs beside a street where its distance stays the same over a few metres.
    path_of_point: Indices = np.repeat(np.arange(len(paths)), 3)
    places = shapely.length(paths)[path_of_point] * np.tile([0.2, 0.5, 0.8], len(paths))
    points = shapely.line_interpolate_point(paths[path_of_point], places)
    tree = shapely.STRtree(streets)
    _check_crowding(tree, np.diff(network.first_point) - 1, points)
    (point, segment), distance = tree.query_nearest(points, PAVEMENT_WITHIN_M, return_distance=True, all_matches=False)
    ahead = shapely.line_interpolate_point(paths[path_of_point[point]], places[point] + 3)
    advance = shapely.distance(points[point], ahead)
    beside = abs(shapely.distance(ahead, streets[segment]) - distance) < 0.3 * advance
    is_pavement = np.bincount(path_of_point[point[beside]], minlength=len(paths)) >= 2
    counted = beside & is_pavement[path_of_point[point]]
    total_m = np.bincount(segment[counted], distance[counted], len(network))
    mean_m = total_m / np.maximum(np.bincount(segment[counted], minlength=len(network)), 1)
    return mean_m.round(1), int(is_pavement.sum())


def _check_crowding(streets: shapely.STRtree, legs: Indices, points: NDArray[Any]) -> None:
    """Refuse if finding each point's nearest street would take minutes, as judged from a sample of the points."""
    sample = np.random.default_rng(0).choice(points, min(CROWDING_SAMPLE, len(points)), replace=False)
    points_for_each = len(points) / len(sample)
    neighbours = comparisons = 0
    for surroundings in shapely.buffer(sample, PAVEMENT_WITHIN_M, cap_style="square"):
        near = streets.query(surroundings)
        neighbours += len(near)
        comparisons += int(legs[near].sum())
        if neighbours * points_for_each > MAX_PATH_NEIGHBOURS:
            raise tangled(f"{MAX_PATH_NEIGHBOURS:,} pairs of a point on a path and a street near it")
        if comparisons * points_for_each > MAX_PATH_COMPARISONS:
            raise tangled(f"{MAX_PATH_COMPARISONS:,} pairs of a point on a path and a piece of street near it")
