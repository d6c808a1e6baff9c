"""Street, position and bout files, and the command that reads them."""

import json
import tracemalloc
import unicodedata
from datetime import UTC, datetime
from unittest.mock import Mock

import numpy as np
import osmium
import pyproj
import pytest
import shapely
from click.testing import CliRunner

from core.errors import Refusal
from matching import csv_rows, meetings, network, pbf, street_files, tables
from matching.geometry import Plane, _gcj02_shift, from_gcj02, metres_per_degree
from matching.street_files import read_streets
from sanitation_site.cli import main

PLANE = Plane(np.array([24.9, 60.2]), metres_per_degree(60.2))


def degrees(line):
    return PLANE.to_degrees(np.array(line, float))


def geojson(*features, convert=degrees, **members):
    """Each feature is a line in metres, or a line and its properties."""
    pairs = [feature if isinstance(feature, tuple) else (feature, None) for feature in features]
    features = [
        {
            "type": "Feature",
            "properties": about,
            "geometry": {"type": "LineString", "coordinates": convert(line).tolist()},
        }
        for line, about in pairs
    ]
    return json.dumps({"type": "FeatureCollection", "features": features, **members}).encode()


def most_ways_at_a_junction(data):
    return np.bincount(read_streets(data).network.junctions.ravel()).max()


MAIN = [[0, 0], [200, 0]]


@pytest.mark.parametrize(
    ("other", "ways"),
    [
        ([[100, 0], [100, 80]], 3),
        ([[100, 1], [100, 80]], 3),  # stops short
        ([[100, 5], [100, 80]], 1),
        ([[100, -80], [100, 80]], 4),
        (([[100, -80], [100, 80]], {"bridge": "yes"}), 1),
        ([[50, 80], [100, 0], [150, 80]], 4),  # touches
        ([[50, 80], [50, 0], [150, 0], [150, 80]], 4),  # runs along it for a while
        ([[201, 0], [300, 0]], 2),
        (MAIN[::-1], 1),  # the same street again
    ],
)
def test_lines_meet_without_sharing_a_vertex(other, ways):
    assert most_ways_at_a_junction(geojson(MAIN, other)) == ways


def test_segments_are_short_and_lie_on_their_lines():
    line = [[0, 0], [400, 30], [400, 30], [900, -200]]
    network = read_streets(geojson(line, [[0, 50], [50, 50], [50, 90], [0, 50]])).network
    assert network.length_m.max() <= 250
    assert network.length_m[:-1].sum() == pytest.approx(shapely.LineString(line).length, abs=0.5)
    assert shapely.distance(shapely.points(PLANE.to_metres(network.points[:-4])), shapely.LineString(line)).max() < 0.02
    assert network.junctions[-1, 0] == network.junctions[-1, 1], "a ring is closed"


def test_a_line_of_many_points_stays_whole_and_meets_others_anywhere():
    long_line = [[east, 0] for east in range(501)]
    town = read_streets(geojson((long_line, {"name": "Long"}), ([[450, -9], [450, 9]], {"name": "Short"})))
    assert [town.name(segment) for segment in range(len(town.network))] == ["Long"] * 4 + ["Short"] * 2
    assert town.network.length_m == pytest.approx([200, 200, 50, 50, 9, 9], abs=0.1)
    assert not network.components(7, town.network.junctions).any()


def test_only_a_line_with_the_same_points_is_a_twin():
    ring = [[0, 50], [50, 50], [50, 90], [0, 50]]
    same_ring = [[50, 90], [50, 50], [0, 50], [50, 90]]
    same_box = [[0, 50], [0, 90], [50, 90]]
    town = read_streets(geojson(ring, MAIN, same_ring, same_box, MAIN[::-1]))
    assert town.left_out == 2
    assert town.network.length_m.sum() == pytest.approx(154 + 200 + 90, abs=0.5)


@pytest.mark.parametrize("width_m", [5, 60, 3000])
def test_segments_are_counted_exactly_before_they_are_put_in_order(monkeypatch, width_m):
    data = geojson(*np.random.default_rng(0).uniform(0, width_m, (30, 3, 2)).tolist())
    count = len(read_streets(data).network)
    monkeypatch.setattr(network, "MAX_SEGMENTS", count)
    assert len(read_streets(data).network) == count
    monkeypatch.setattr(network, "MAX_SEGMENTS", count - 1)
    monkeypatch.delattr(network, "_order_along_lines")
    with pytest.raises(Refusal, match="segments"):
        read_streets(data)


def test_lines_meet_alike_in_batches_of_any_size(monkeypatch):
    data = geojson(*np.random.default_rng(0).uniform(0, 400, (30, 3, 2)).tolist())
    at_once = read_streets(data).network
    monkeypatch.setattr(meetings, "BATCH_NEIGHBOURS", 1)
    one_by_one = read_streets(data).network
    assert np.array_equal(one_by_one.points, at_once.points)
    assert np.array_equal(one_by_one.junctions, at_once.junctions)


def test_as_many_segments_as_the_limit_are_taken(monkeypatch):
    data = geojson([[0, 0], [600, 0]], [[50, -9], [50, 9]], [[0, 50], [0.1, 50]])
    monkeypatch.setattr(network, "MAX_SEGMENTS", 6)
    assert len(read_streets(data).network) == 6
    monkeypatch.setattr(network, "MAX_SEGMENTS", 5)
    with pytest.raises(Refusal, match="limit of 5 segments"):
        read_streets(data)


def test_pavements_count_for_their_street():
    town = read_streets(
        geojson(
            (MAIN, {"NAME": "High  Street"}),
            ([[0, 14], [200, 14]], {"highway": "footway", "footway": "sidewalk"}),
            ([[0, -12], [200, -12]], {"highway": "footway"}),
            ([[50, -12], [50, 14]], {"highway": "footway", "footway": "crossing"}),
            ([[90, 14], [90, 200]], {"highway": "path"}),
        )
    )
    assert (town.name(0), len(town.network), town.pavements, town.left_out) == ("High Street", 1, 2, 2)
    assert town.network.pavement_m == pytest.approx([13], abs=0.1)


@pytest.mark.parametrize("suffix", ["osm", "osm.pbf"])
def test_an_extract_gives_its_streets(tmp_path, suffix):
    path = tmp_path / f"town.{suffix}"
    with osmium.SimpleWriter(path) as writer:
        for number, place in enumerate(degrees([[0, 0], [100, 0], [200, 0], [100, 90]]), 1):
            writer.add_node(osmium.osm.mutable.Node(id=number, location=tuple(place)))
        for number, nodes, tags in (
            (1, [99, 1, 2, 3], {"highway": "residential", "name": "Äyriäiskatu"}),  # one node is beyond the edge
            (2, [2, 4], {"highway": "service"}),
            (3, [1, 4], {"highway": "steps"}),
            (4, [1, 3, 4, 1], {"building": "yes"}),
        ):
            writer.add_way(osmium.osm.mutable.Way(id=number, nodes=nodes, tags=tags))
    town = read_streets(path.read_bytes())
    assert [town.name(segment) for segment in range(len(town.network))] == ["Äyriäiskatu", "Äyriäiskatu", ""]
    assert town.network.length_m == pytest.approx([100, 100, 90], abs=0.1)
    with pytest.raises(Refusal, match="cut short"):
        read_streets(path.read_bytes()[:-20])


NODES = '<node id="2" lat="60.201" lon="24.9"/><node id="1" lat="60.2" lon="24.9"/>'
WAY = '<way id="5"><nd ref="1"/><nd ref="2"/><tag k="highway" v="service"/></way>'


def osm(content):
    return f'<osm version="0.6">{content}</osm>'.encode()


def test_an_extract_may_give_its_ways_first_as_overpass_does():
    assert read_streets(osm(WAY + NODES)).network.length_m == pytest.approx([111.4], abs=0.1)


def test_a_way_that_leaves_the_extract_and_returns_is_two_lines():
    far_nodes = '<node id="4" lat="60.203" lon="24.9"/><node id="5" lat="60.205" lon="24.9"/>'
    way = WAY.replace("<tag", '<nd ref="3"/><nd ref="4"/><nd ref="5"/><tag')
    assert read_streets(osm(NODES + far_nodes + way)).network.length_m == pytest.approx([111.4, 222.8], abs=0.1)


def test_heights_are_dropped_even_if_only_some_points_have_one():
    assert read_streets(one_line(b"[0.001,1,35],")).network.points.tolist() == [[0.001, 1], [0, 1]]


def test_a_small_extract_that_unpacks_past_the_limit_is_refused(tmp_path, monkeypatch):
    for name, compression in (("packed", "zlib"), ("plain", "none")):
        with osmium.SimpleWriter(osmium.io.File(tmp_path / name, f"pbf,pbf_compression={compression}")) as writer:
            for number in range(1, 10_000):
                writer.add_node(osmium.osm.mutable.Node(id=number, location=(24.9, 60.2)))
    packed = (tmp_path / "packed").read_bytes()
    assert pbf.unpacked_bytes(packed) == pytest.approx((tmp_path / "plain").stat().st_size, rel=0.01)
    monkeypatch.setattr(street_files, "MAX_UNPACKED_BYTES", 10 * len(packed))
    with pytest.raises(Refusal, match="unpacks to over"):
        read_streets(packed)


def finnish_grid(line):
    return np.column_stack(pyproj.Transformer.from_crs(4326, 3067, always_xy=True).transform(*degrees(line).T))


def named(crs):
    return {"type": "name", "properties": {"name": crs}}


@pytest.mark.parametrize(
    ("data", "crs"),
    [
        (geojson(MAIN, convert=finnish_grid, crs=named("urn:ogc:def:crs:EPSG::3067")), ""),
        (geojson(MAIN, convert=finnish_grid), "EPSG:3067"),
        (geojson(MAIN, convert=finnish_grid), "3067"),
        (geojson(MAIN, crs=named("urn:ogc:def:crs:OGC:1.3:CRS84")), ""),
        (geojson(MAIN, crs=named("http://www.opengis.net/def/crs/EPSG/0/4326")), ""),
        (b"\xef\xbb\xbf" + geojson(MAIN), ""),
    ],
    ids=range(6),
)
def test_projections_are_converted(data, crs):
    assert PLANE.to_metres(read_streets(data, crs).network.points) == pytest.approx(np.array(MAIN), abs=0.05)


def test_gcj02_is_undone():
    # The pair that the coordtransform libraries give as their example.
    assert from_gcj02(np.array([[116.41024449916938, 39.91640428150164]]))[0] == pytest.approx(
        [116.404, 39.915], abs=1e-7
    )
    true = np.array([[116.404, 39.915], [116.405, 39.915]])
    data = geojson(true.tolist(), convert=lambda line: line + _gcj02_shift(true))
    assert read_streets(data, "GCJ-02").network.points == pytest.approx(true, abs=2e-7)


def one_line(points):
    return b'{"type":"Feature","geometry":{"type":"LineString","coordinates":[%s[0,1]]}}' % points


NESTED = b'{"type":"Feature","geometry":' + b'{"type":"GeometryCollection","geometries":[' * 505 + b"]}" * 505 + b"}"


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (geojson(MAIN, convert=finnish_grid), "names no projection"),
        (geojson(MAIN, crs=named("BD-09")), "'BD-09' is not known"),
        (geojson(MAIN, crs=named("EPSG:99999")), "'EPSG:99999' is not known"),
        (geojson(MAIN, crs=named("EPSG:3067")), "are degrees, but EPSG:3067"),
        (geojson([[39.9, 116.4], [39.91, 116.4]], convert=np.array), "latitude before longitude"),
        (geojson([[24.9, 60.2], [0, 0]], convert=np.array), "stray point"),
        (geojson([["a", "b"], [0, 0]], convert=np.array), "Feature 1"),
        (geojson([[0, 0], [0.1, 0]]), "a metre long"),
        (geojson(*([[0, n / 99], [99, 99 - n / 99]] for n in range(2500))), "over one another"),
        (geojson(*([[n / 3000, 0], [n / 3000, 0.5]] for n in range(3000))), "over one another"),
        (geojson((MAIN, dict.fromkeys(range(501), "x"))), "limit of 500 columns"),
        (b"[" + b"[]," * 5_000_000, "limit of 300,000 lines.* Cut it"),
        (one_line(b"[0,0]," * 500_010), "limit of 500,000 points"),
        (one_line(b"[1e999,0],"), "Feature 1"),
        (NESTED, "valid GeoJSON|no streets"),  # which one depends on how deep this Python can recurse
        (osm(NODES + WAY).replace(b'"2"', b'"-2"'), "never uploaded"),
        (geojson((MAIN, {"name": "?"})).replace(b"?", "ä".encode("cp1252")), "GeoJSON in UTF-8"),
        (geojson([[5, 5], [5, 5], [5, 5]]), "no streets"),
        (geojson(), "no streets"),
        (geojson(MAIN)[:-9], "valid GeoJSON"),
        (b"[]", "FeatureCollection"),
        (b"PK\3\4", "zip archive"),
        (b"", "GeoJSON"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_street_file_is_refused_by_cause(data, cause):
    with pytest.raises(Refusal, match=cause):
        read_streets(data)


@pytest.mark.parametrize(
    ("module", "limit", "cause"),
    [
        (street_files, "MAX_LINES", "limit of 1 lines"),
        (street_files, "MAX_POINTS", "or 1 points"),
        (street_files, "MAX_CELLS", "over 1 cells.* only the columns"),
        (meetings, "MAX_NEIGHBOURS", "over one another.* 1 pairs of neighbouring lines"),
        (meetings, "MAX_COMPARISONS", "over one another.* 1 pairs of neighbouring pieces"),
        (meetings, "MAX_MEETINGS", "over one another.* 1 places"),
        (network, "MAX_SEGMENTS", "limit of 1 segments"),
    ],
)
def test_a_street_file_past_a_limit_is_refused(monkeypatch, module, limit, cause):
    monkeypatch.setattr(module, limit, 1)
    with pytest.raises(Refusal, match=cause):
        read_streets(geojson((MAIN, {"name": "A"}), ([[50, -9], [60, 9], [70, -9]], {"name": "B"})))


def test_too_many_neighbours_are_refused_before_any_are_compared(monkeypatch):
    monkeypatch.setattr(meetings, "BATCH_NEIGHBOURS", 1)
    monkeypatch.setattr(meetings, "MAX_NEIGHBOURS", 3)
    monkeypatch.delattr(meetings, "_meet")
    with pytest.raises(Refusal, match="3 pairs of neighbouring lines"):
        read_streets(geojson(MAIN, [[50, -9], [50, 9]]))


@pytest.mark.parametrize(("limit", "pairs"), [("MAX_PATH_NEIGHBOURS", 6), ("MAX_PATH_COMPARISONS", 12)])
def test_paths_among_too_many_streets_are_refused(monkeypatch, limit, pairs):
    """Each of the path's three points lies near two streets of two pieces each, and far from a third."""
    streets = [[[0, north], [40, north + 1], [90, north]] for north in (0, 15, 90)]
    data = geojson(*streets, ([[0, 5], [90, 5]], {"highway": "footway"}))
    monkeypatch.setattr(street_files, "CROWDING_SAMPLE", 1)
    monkeypatch.setattr(street_files, limit, pairs)
    assert read_streets(data).pavements == 1
    monkeypatch.setattr(street_files, limit, pairs - 1)
    with pytest.raises(Refusal, match=f"limit is {pairs - 1} pairs of a point on a path"):
        read_streets(data)


NUMBERS = b"1.5," * 500_000


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b'{"type":"FeatureCollection","features":[%s1]}' % NUMBERS, "not a GeoJSON FeatureCollection"),
        (b'{"type":"Feature","properties":{"a":[%s1]}}' % NUMBERS, "limit of 100 KB"),
        (b'{"type":"Feature","crs":[%s1]}' % NUMBERS, "names no projection"),
        (b'{"type":"Feature","bbox":[%s1]}' % NUMBERS, "no streets"),
        (b'{"type":"Feature","title":"%s","bbox":[%s1]}' % ("🧹".encode(), NUMBERS), "no streets"),
        (one_line(NUMBERS), "Feature 1"),
    ],
    ids=["features", "properties", "crs", "another member", "a four-byte letter", "coordinates"],
)
def test_bare_numbers_are_refused_without_being_parsed(data, cause):
    tracemalloc.start()
    try:
        with pytest.raises(Refusal, match=cause):
            read_streets(data)
        _now, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 3 * len(data)


def stamp(second):
    return datetime.fromtimestamp(1_780_290_000 + second, UTC).isoformat()


PLACES = degrees([[0.3 * second if second < 300 else second - 210, 3] for second in range(0, 400, 10)])
POSITIONS = "time,lat,lon\n" + "".join(f"{stamp(10 * n)},{lat:.6f},{lon:.6f}\n" for n, (lon, lat) in enumerate(PLACES))
BOUTS = f"start,end,activity\n{stamp(0)},{stamp(300)},sweep\n{stamp(300)},{stamp(400)},walk\n"


@pytest.fixture
def run(tmp_path):
    def run(*options, positions=POSITIONS, bouts=BOUTS):
        (tmp_path / "s").write_bytes(geojson((MAIN, {"name": "High Street"})))
        (tmp_path / "p").write_text(positions)
        (tmp_path / "b").write_text(bouts)
        return CliRunner().invoke(
            main, ["match", f"{tmp_path}/s", f"{tmp_path}/p", "--bouts", f"{tmp_path}/b", *options]
        )

    return run


def found(result):
    return [feature["properties"] for feature in json.loads(result.stdout)["features"]]


def test_the_command_writes_what_was_swept_and_passed(run):
    swept, walked = (one for one in found(run()) if one["metres"] > 10)
    assert (swept["activity"], swept["swept"], swept["street"]) == ("sweep", True, "High Street")
    assert (walked["activity"], walked["swept"]) == ("walk", False)
    assert stamp(0) <= swept["start"] < swept["end"] <= stamp(300) <= walked["start"]
    assert swept["metres"] == pytest.approx(90, abs=12)


def test_the_command_reads_what_classify_writes(run):
    bouts = f"file,start,end,activity,confidence\na.csv,{stamp(0)},{stamp(300)},Broom,0.700\n"
    assert found(run("--sweeping", "broom", bouts=bouts))[0]["activity"] == "broom"
    assert {one["activity"] for one in found(run("--sweeping", "broom", "--sure-from", "0.8", bouts=bouts))} == {
        "unsure"
    }


def test_positions_as_people_save_them_give_the_same(run):
    _header, *rows = POSITIONS.replace(",", ";").replace(".", ",").splitlines()
    untidy = ["\ufeffRound 7", "", " Time ;Latitude (°);Longitude", *rows[::-1], rows[3], ";;", f"{stamp(5)};0;0"]
    assert run(positions="\r\n".join(untidy)).stdout == run().stdout
    cells = (row.split(",") for row in POSITIONS.splitlines()[1:])
    points = "".join(f'<trkpt lat="{lat}" lon="{lon}"><time>{time}</time></trkpt>' for time, lat, lon in cells)
    assert run(positions=f'<gpx version="1.1"><trk><trkseg>{points}</trkseg></trk></gpx>').stdout == run().stdout
    local = POSITIONS.replace("T05", " 08").replace("+00:00", "")
    in_helsinki = run().stdout.replace("T05", "T08").replace("+00:00", "+03:00")
    assert run("--timezone", "Europe/Helsinki", positions=local).stdout == in_helsinki


FULL_WIDTH = {code: code + 0xFEE0 for code in range(ord("!"), ord("~") + 1)}


def test_full_width_text_is_read_but_its_comma_splits_no_note_or_title(run):
    expected = run().stdout
    assert run(positions=POSITIONS.translate(FULL_WIDTH), bouts=BOUTS.translate(FULL_WIDTH)).stdout == expected
    with_notes = "".join(f"早班，东区,{line}\n" for line in POSITIONS.splitlines()[1:])
    assert run(positions=f"备注,时间,纬度,经度\n{with_notes}").stdout == expected
    assert run(positions=f"备注（班次，片区）,时间,纬度,经度\n{with_notes.replace('，', '')}").stdout == expected


def test_commas_in_quotes_do_not_hide_full_width_separators(run):
    rows = "".join(f'{line.replace(",", "，")}，"wet, windy, dark, cold"\n' for line in POSITIONS.splitlines()[1:])
    assert run(positions=f"时间，纬度，经度，备注\n{rows}").stdout == run().stdout


def test_notes_are_not_normalised_and_each_activity_only_once(run, monkeypatch):
    normalise = Mock(wraps=unicodedata.normalize)
    monkeypatch.setattr(csv_rows, "unicodedata", Mock(normalize=normalise))
    accents = "a" + "\u0301\u0323" * 100
    bouts = f"{BOUTS}{stamp(400)},{stamp(410)},walk\n{stamp(410)},{stamp(420)},{accents}\n"
    assert found(run(positions=POSITIONS + "备注\n", bouts=bouts))
    texts = [call.args[1] for call in normalise.call_args_list]
    assert [texts.count(text) for text in ("备注", accents, "walk")] == [0, 0, 1]


def test_too_many_activities_are_refused(run, monkeypatch):
    monkeypatch.setattr(tables, "MAX_ACTIVITIES", 1)
    assert "Line 3: the activity 'walk' passes the limit of 1 different" in run().stderr


@pytest.mark.parametrize("finer", ["", "000", "000000", "000000000", ".0", "000,0"])
@pytest.mark.parametrize("seconds", ["1780290000", "0999999999", "0000000000"])
def test_a_time_since_1970_is_read_in_any_unit_and_with_leading_zeros(seconds, finer):
    assert tables.Clock().read(seconds + finer) == pytest.approx(int(seconds), abs=1e-3)


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"positions": POSITIONS.replace("+00:00", "")}, "give --timezone"),
        ({"positions": POSITIONS.replace("2026-06-01", "01/06/2026")}, "Line 2: the time '01/06/2026"),
        ({"positions": POSITIONS.replace("2026", "2025")}, "no time in common"),
        ({"positions": POSITIONS.replace(",60.", ",160.")}, "not between -90 and 90"),
        ({"positions": POSITIONS + f"{stamp(500)},60,east"}, "Line 42: the lon 'east' is not a number"),
        ({"positions": '<gpx><trkpt lat="60" lon="24"/></gpx>'}, "Track point 1: the time '' is not a time"),
        ({"bouts": BOUTS + f"{stamp(500)},{stamp(450)},walk\n"}, "ends before it starts"),
        ({"positions": "a,b\n"}, "time, lat, lon"),
        ({"positions": POSITIONS.replace("2026", "0001")}, "Line 2: the time '0001"),
        ({"positions": POSITIONS + "\n" * csv_rows.MAX_LINES}, "limit of 500,000 lines"),
        ({"positions": POSITIONS + ("，" * 1000 + "\n") * 2001}, "limit of 2,000,000 full-width separators"),
        ({"bouts": "," * 6000}, "limit of 5,000 characters"),
        ({"bouts": BOUTS + f"{stamp(10)},{stamp(20)},walk\n"}, "overlap"),
    ],
)
def test_the_command_names_the_cause_of_a_refusal(run, files, cause):
    result = run(**files)
    assert result.exit_code == 1
    assert cause in result.stderr


TIME = "2026-06-01T06:00:00Z"
SECOND = 1_780_293_600


def read_fixes(tmp_path, text):
    (tmp_path / "p").write_text(text.replace("@", TIME))
    fixes = tables.read_fixes(tmp_path / "p", tables.Clock())
    return [tuple(value for value in fix if not np.isnan(value)) for fix in fixes.tolist()]


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("time,lat,lon", "@,60.1，24.9,"),
        ("time,lat,lon", "@，60.1,24.9,,"),
        ("time,lat,lon", "@,60.1,24.9，"),
        ("time;lat;lon", "@;60,1；24,9;"),
        ("time,lat,lon", '@,\u3000"60.1",\xa0 "24.9"'),
        ("time\tlat\tlon\tnote", '@\t\u3000"60.1"\t24.9\t早班，东区'),
        ("time,lat,lon", "＂@＂，“60.1”，\u3000“24.9”"),
        ("time,lat,lon,note", '@,60.1,24.9,\u3000"wet, windy"'),
        ("time,lat,lon,note", '@,60.1，24.9,"早班，\n东区, 3.5 km"'),
        ("time,lat,lon,note", "@，60.1，24.9，早班，东区"),
        ("time,lat,lon,note", "@,60.1,24.9,“早班"),
        ("time,lat,lon,note,accuracy", "@,60.1,24.9,早班，东区"),
        ("id,time,lat,lon,note", "7，@，60.1，24.9，早班，东区"),
        ("note,time,lat,lon", "早班，@,60.1,24.9,"),
        ("note,time,lat,lon", "早班，东区,@，60.1,24.9"),
        ("note,time,lat,lon", '"早班，东区"，@，60.1，24.9'),
        ("note,id,time,lat,lon,accuracy", "早班，东区,7,@,60.1,24.9,"),
        ("note,time,lat,lon", "早班，东区,@,,\n早班，东区,@,60.1,24.9\n完，谢谢"),
        ("time,note,lat,lon", "@,3，5,60.1,24.9"),
        ("time,note,lat,lon", "@，早班，东区，60.1，24.9,"),
        ("note,time,lat,lon", "早班，东区，@，60.1，24.9"),
        ("note,time,lat,lon", "早班，2026年,@,60.1,24.9"),
        ("time,note,lat,lon", "@,早班，60.1,24.9,"),
        ("time，lat,lon", "@,60.1,24.9"),
        ("time,lat,lon,班次，片区", "@,60.1,24.9,早班,东区"),
        ("班次，片区,time,lat,lon", "早班,东区,@,,\n早班,东区,@,60.1,24.9"),
        ("班次，片区,time,lat,lon", "早班,@,60.1,24.9"),
        ("备注（班次，片区），time，lat，lon", "早班，@，60.1，24.9"),
        ("【时间】，【纬度】（度），【经度】", "@，60.1，24.9"),
        ("time,lat,lon", "@,60.1,24.9\nExported on 1 June 2026\n# depot;60.2;24.8"),
    ],
)
def test_a_row_as_people_type_it_gives_its_fix(tmp_path, header, row):
    assert read_fixes(tmp_path, f"{header}\n{row}\n") == [(SECOND, 60.1, 24.9)]


@pytest.mark.parametrize(
    "text",
    [
        "time,lat,lon,accuracy\n@,60.1,24.9，5,",
        "time,lat,lon,note,accuracy\n@，60.1，24.9，早班，东区，5",
        "time,lat,lon (°)，accuracy\n@,60.1,24.9,5",
        "time,lat,lon,note，accuracy\n@,60.1,24.9,wet,5",
        "time,note,lat,lon,accuracy\n@,wet，60.1,24.9,5",
        "时间，纬度，经度，精度（米）\n@，60.1，24.9，5",
        "time,班次，片区,lat,lon,accuracy\n@,早班,60.1,24.9,5",
    ],
)
def test_a_full_width_comma_loses_no_accuracy(tmp_path, text):
    assert read_fixes(tmp_path, text) == [(SECOND, 60.1, 24.9, 5)]


@pytest.mark.parametrize("separator", [",", "，"])
@pytest.mark.parametrize(
    "form",
    [
        *("?（甲）", "?（甲，乙）（丙，丁）", "（甲）（乙）?", "?（甲）乙", "?（甲，lat）"),
        *("?（甲（乙），丙）", "?（甲（乙）（丙），丁）", "?(a [b]，c)", "?【甲，乙】", "?【甲】【乙】"),
    ],
)
def test_notes_in_a_title_move_no_column(tmp_path, form, separator):
    titles = ["time", "id", "lat", "lon", "accuracy"]
    for noted in titles:
        header = separator.join(form.replace("?", title) if title == noted else title for title in titles)
        assert read_fixes(tmp_path, f"{header}\n@，7，60.1，24.9，5") == [(SECOND, 60.1, 24.9, 5)]


@pytest.mark.parametrize("note", ["[raw] ", "（原始）", "\u3000【原始】"])
def test_a_title_that_begins_with_a_note_gives_way_to_the_plain_one(tmp_path, note):
    header = f"time,{note}lat,{note}lon,{note}accuracy,lat,lon,accuracy"
    assert read_fixes(tmp_path, f"{header}\n@,10.0,20.0,99,60.1,24.9,5") == [(SECOND, 60.1, 24.9, 5)]


@pytest.mark.parametrize("line", ["," * 4000, "a" * 4000])
def test_lines_that_quotes_join_are_no_header_past_the_limit_of_one(tmp_path, line):
    with pytest.raises(Refusal, match="No header row"):
        read_fixes(tmp_path, f'time,lat,lon,{line},"\n",{line}\n@,60.1,24.9')


@pytest.mark.parametrize("note", ["（甲,乙）", "（甲，乙", "（甲），（乙）", "（甲（乙（丙）），丁）"])
def test_a_title_that_may_be_cut_in_two_is_refused(tmp_path, note):
    with pytest.raises(Refusal, match=r"In the header, .*（.* only part of one"):
        read_fixes(tmp_path, f"time{note}，lat，lon，accuracy\n@，60.1，24.9，5")
    with pytest.raises(Refusal, match="only part of one"):
        read_fixes(tmp_path, f"time,lat,lon,accuracy，note{note}\n@，60.1，24.9，5，wet")


@pytest.mark.parametrize("note", ["（甲,乙）", " (WGS84, degrees)"])
def test_an_unquoted_separator_in_a_title_is_refused_only_where_it_would_move_a_column(tmp_path, note):
    row = "@,60.1,24.9,5"
    with pytest.raises(Refusal, match=r"In the header, 'lon.* only part of one"):
        read_fixes(tmp_path, f"time,lat,lon{note},accuracy\n{row}")
    for header in (f'time,lat,"lon{note}",accuracy', f"time,lat,lon,accuracy{note}"):
        assert read_fixes(tmp_path, f"{header}\n{row}") == [(SECOND, 60.1, 24.9, 5)]


@pytest.mark.parametrize(
    ("cells", "activity", "confidence"),
    [("sweep，0.9,", "sweep", 0.9), ("sweep，", "sweep", 1), ("“sweep”", "sweep", 1), ('"扫，拖",0.9', "扫,拖", 0.9)],
)
def test_a_bout_as_people_type_it_keeps_its_activity(tmp_path, cells, activity, confidence):
    (tmp_path / "b").write_text(f"start,end,activity,confidence\n{stamp(0)},{stamp(9)},{cells}\n")
    bouts, activities = tables.read_bouts(tmp_path / "b", tables.Clock(), ["sweep"], [], 0.5)
    assert activities == [activity]
    assert bouts.tolist()[0][-1] == pytest.approx(confidence)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("time,lat,lon\n@,60.1,", "Line 2: the lat is '60.1' and the lon '': give both or neither"),
        ("time,lat,lon\n@,n/a,24.9", "Line 2: the lat is 'n/a' and the lon '24.9'"),
        ("time;lat;lon\n@;60，24", "Line 2: the lat is '60，24' and the lon ''"),
        ('<gpx><trkpt lat="60.1"><time>@</time></trkpt></gpx>', "Track point 1: the lat is '60.1' and the lon ''"),
        ("time,lat,lon\n@,60,1,24,9", "Line 2: it has more cells"),
        ("note,time,lat,lon\n早班，东区,@,60.1,east", "Line 2: the lon 'east' is not a number"),
        ("time,note,lat,lon\n@，早班，60.1，east", "Line 2: the lon 'east' is not a number"),
        ("name,time,lat,lon\nLi;@;60.1;24.9", "Line 2: the time '' is not a time"),
        ("name,time,lat,lon\n李、@、60.1、24.9", "Line 2: the time '' is not a time"),
        ("time,lat,lon\n\u3000@ 60.1 24.9", "Line 2: the time '2026"),
        ('time,lat,lon,note\n@,60.1,24.9,"wet\n@,60.2,24.9,\n', "Line 2: a quotation mark is not closed"),
        ("time,note,lat,lon,accuracy\n@,3，5,60.1,24.9,", "Line 2: a '，' here or in the header may or may not"),
        ("time,a，b,lat,lon,accuracy\n@,3,5,60.1,24.9,", "Line 2: a '，' here or in the header may or may not"),
    ],
)
def test_a_row_that_cannot_be_read_is_never_skipped(tmp_path, text, cause):
    with pytest.raises(Refusal, match=cause):
        read_fixes(tmp_path, text)
