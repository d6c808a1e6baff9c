"""How well and how fast swept streets are found, beside a corridor round the track, Valhalla and fastmm.

Each TOWN is a folder with streets.geojson and, for each round, rounds/NAME.positions.csv, NAME.bouts.csv and
NAME.swept.geojson. Methods take turns on each round, so that load hits them alike. Each has its network ready, and is
timed from fixes and bouts in memory to lines in its own coordinates. Valhalla needs Python 3.12 or later, and is left
out without it.
"""

import json
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from importlib.util import find_spec
from itertools import cycle, islice, pairwise
from pathlib import Path

import click
import fastmm
import numpy as np
import shapely

from matching.geometry import Plane, metres_per_degree
from matching.passes import SWEPT, match
from matching.simulation import grid_town, joined, simulate_round, straight_legs
from matching.steps import STANDING, SWEEPING, WALKING
from matching.street_files import read_streets
from matching.tables import Clock, read_bouts, read_fixes

MARK_EVERY_M = 2
UNDER_M = 0.5
VALHALLA_FIELDS = [
    *("shape", "edge.begin_shape_index", "edge.end_shape_index", "edge.length"),
    *("matched.edge_index", "matched.distance_along_edge"),
]


class MarkedTown:
    """Marks a point every two metres of every street, so that a stretch claimed twice counts once."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        data = (folder / "streets.geojson").read_bytes()
        self.network = read_streets(data).network
        self.plane = Plane.around(self.network.points)
        self.segments = self.in_metres(self.network.lines)
        streets = self.in_metres(shapely.get_parts(shapely.from_geojson(data)))
        places = [np.arange(MARK_EVERY_M / 2, street.length, MARK_EVERY_M) for street in streets]
        self.marks = shapely.STRtree(np.concatenate(list(map(shapely.line_interpolate_point, streets, places))))
        self.streets = shapely.STRtree(self.segments)

    def in_metres(self, lines):
        return shapely.transform(np.array(lines, object), self.plane.to_metres)

    def marks_under(self, lines) -> set[int]:
        return set(self.marks.query(np.array(lines, object), "dwithin", UNDER_M)[1])

    def recorded_rounds(self) -> Iterator[tuple]:
        for truth in sorted(self.folder.glob("rounds/*.swept.geojson")):
            stem = str(truth).removesuffix(".swept.geojson")
            clock = Clock()
            fixes = read_fixes(Path(f"{stem}.positions.csv"), clock)
            bouts = read_bouts(Path(f"{stem}.bouts.csv"), clock, ["sweep"], ["walk"], 0).bouts
            yield fixes, bouts, self.in_metres(shapely.get_parts(shapely.from_geojson(truth.read_bytes())))

    def simulated_rounds(self, count: int, **habits) -> Iterator[tuple]:
        for seed in range(1000, 1000 + count):
            made = simulate_round(self.network, seed, **habits)
            parts = self.network.parts(*map(np.array, zip(*made.swept, strict=True)))
            yield made.fixes, made.bouts, self.in_metres([shapely.linestrings(part) for part in parts])

    def averaged(self, fixes, seconds: int):
        """Times and places in metres. The peers are made for cars, and need a slow walker's fixes averaged."""
        _bins, firsts, counts = np.unique(fixes["time"] // seconds, return_index=True, return_counts=True)
        xy = self.plane.to_metres(np.column_stack([fixes["lon"], fixes["lat"]]))
        return np.add.reduceat(fixes["time"], firsts) / counts, np.add.reduceat(xy, firsts) / counts[:, None]


def gait_at(bouts, times):
    return bouts["gait"][np.searchsorted(bouts["start"], times, "right") - 1]


def broomline(town: MarkedTown):
    def claim(fixes, bouts):
        found = match(town.network, fixes, bouts).passes
        swept = found[found["outcome"] == SWEPT]
        return town.network.parts(swept["segment"], swept["from_m"], swept["to_m"])

    claim.in_degrees = True
    return claim


def corridor(town: MarkedTown, width_m: float = 14, averaging_s: int = 60):
    """Every street within reach of the track, as fleet trackers draw it."""

    def claim(fixes, bouts):
        times, xy = town.averaged(fixes, averaging_s)
        legs = np.stack([xy[:-1], xy[1:]], axis=1)[gait_at(bouts, (times[1:] + times[:-1]) / 2) == SWEEPING]
        area = shapely.multilinestrings(shapely.linestrings(legs)).buffer(width_m, quad_segs=2)
        inside = shapely.get_parts(shapely.intersection(town.segments[town.streets.query(area, "intersects")], area))
        return [shapely.get_coordinates(line) for line in inside if line.length]

    return claim


def with_fastmm(
    town: MarkedTown, averaging_s: int = 60, error_m: float = 50, radius_m: float = 50, reverse_m: float = 20
):
    """With the best settings of a small search. It does better without the pauses."""
    network = fastmm.Network()
    for number, (line, (first, last)) in enumerate(zip(town.segments, town.network.junctions.tolist(), strict=True)):
        points = list(line.coords)
        network.add_edge(2 * number, first, last, points)
        network.add_edge(2 * number + 1, last, first, points[::-1])
    network.finalize()
    with tempfile.TemporaryDirectory() as cache:
        matcher = fastmm.FastMapMatch(network, fastmm.TransitionMode.SHORTEST, 400.0, cache_dir=Path(cache))

    def claim(fixes, bouts):
        moving = gait_at(bouts, fixes["time"]) != STANDING
        bouts = bouts[bouts["gait"] != STANDING]
        times, xy = town.averaged(fixes[moving], averaging_s)
        trajectory = fastmm.Trajectory.from_xyt_tuples(list(zip(*xy.T.tolist(), times.tolist(), strict=True)))
        result = matcher.match(
            trajectory, 8, candidate_search_radius=radius_m, gps_error=error_m, reverse_tolerance=reverse_m
        )
        edges = [edge for part in result.subtrajectories for leg in part.segments for edge in leg.edges]
        points = [[(point.x, point.y, point.t) for point in edge.points] for edge in edges]
        pairs = np.array([pair for line in points for pair in pairwise(line)]).reshape(-1, 2, 3)
        return list(pairs[gait_at(bouts, pairs[:, :, 2].mean(axis=1)) == SWEEPING, :, :2])

    claim.network = network  # the matcher points into it without keeping it alive
    return claim


def valhalla_actor(town: MarkedTown):
    """Valhalla, with tiles of the same centre lines that the other methods get."""
    import osmium
    import valhalla

    folder = tempfile.TemporaryDirectory()
    extract = f"{folder.name}/streets.osm.pbf"
    network = town.network
    # OpenStreetMap's ways meet where they share a node, so all points at one junction get the same id.
    node_ids = 1 + np.arange(len(network.points))
    ends = np.column_stack([network.first_point[:-1], network.first_point[1:] - 1])
    node_ids[ends] = 1 + len(network.points) + network.junctions
    with osmium.SimpleWriter(extract) as writer:
        for node_id, point in zip(*np.unique(node_ids, return_index=True), strict=True):
            writer.add_node(osmium.osm.mutable.Node(id=int(node_id), location=network.points[point].tolist()))
        for number, (first, last) in enumerate(ends, 1):
            nodes = node_ids[first : last + 1].tolist()
            writer.add_way(osmium.osm.mutable.Way(id=number, nodes=nodes, tags={"highway": "residential"}))

    config = valhalla.get_config(tile_extract="", tile_dir=folder.name)
    config_file = Path(folder.name, "config.json")
    config_file.write_text(json.dumps(config))
    build = [valhalla.PYVALHALLA_DIR / "bin/valhalla_build_tiles", "-c", config_file, "-j", "1", extract]
    subprocess.run(build, check=True, capture_output=True)
    actor = valhalla.Actor(config_file)
    actor.tiles = folder  # which is deleted with it
    return actor


def with_valhalla(
    town: MarkedTown, averaging_s: int = 60, error_m: float = 30, radius_m: float = 50, turn_cost: float = 50
):
    """Its matcher Meili, on foot, with the best settings of a small search."""
    from valhalla.midgard.utils import decode_polyline

    actor = valhalla_actor(town)
    request = {
        "costing": "pedestrian",
        "shape_match": "map_snap",
        "trace_options": {"gps_accuracy": error_m, "search_radius": radius_m, "turn_penalty_factor": turn_cost},
        "filters": {"action": "include", "attributes": VALHALLA_FIELDS},
    }

    def claim(fixes, bouts):
        moving = gait_at(bouts, fixes["time"]) != STANDING
        bouts = bouts[bouts["gait"] != STANDING]
        times, xy = town.averaged(fixes[moving], averaging_s)
        shape = [{"lon": lon, "lat": lat} for lon, lat in town.plane.to_degrees(xy).tolist()]
        result = actor.trace_attributes(request | {"shape": shape})
        way = town.plane.to_metres(np.array(decode_polyline(result["shape"])))
        along = np.append(0, np.cumsum(np.hypot(*np.diff(way, axis=0).T)))

        reached = []  # when each matched fix was taken, and how far along the way it lies
        for moment, point in zip(times, result["matched_points"], strict=True):
            if point.get("edge_index", np.inf) < len(result["edges"]):
                edge = result["edges"][point["edge_index"]]
                shares = [edge.get("source_percent_along", 0), edge.get("target_percent_along", 1)]
                ends = along[[edge["begin_shape_index"], edge["end_shape_index"]]]
                reached.append((moment, np.interp(point["distance_along_edge"], shares, ends)))
        moments, metres = np.transpose(reached)
        cuts = np.union1d(along, np.interp(bouts["start"], moments, metres))
        points = np.column_stack([np.interp(cuts, along, axis) for axis in way.T])
        is_swept = gait_at(bouts, np.interp((cuts[1:] + cuts[:-1]) / 2, metres, moments)) == SWEEPING
        return list(np.stack([points[:-1], points[1:]], axis=1)[is_swept])

    return claim


METHODS = {"Corridor": corridor, "Valhalla": with_valhalla, "fastmm": with_fastmm, "Broomline": broomline}
if not find_spec("valhalla"):
    del METHODS["Valhalla"]


def compare(title: str, rounds_by_town: dict, methods: dict) -> None:
    tallies = defaultdict(list)
    cpu_seconds = defaultdict(list)
    for town, rounds in rounds_by_town.items():
        for fixes, bouts, swept in rounds:
            true = town.marks_under(swept)
            for name, claim in methods[town].items():
                tries = []
                for _try in range(3):
                    began = time.process_time()
                    lines = claim(fixes, bouts)
                    tries.append(time.process_time() - began)
                cpu_seconds[name].append(min(tries))
                lines = [shapely.linestrings(line) for line in lines]
                said = town.marks_under(town.in_metres(lines) if hasattr(claim, "in_degrees") else lines)
                tallies[name].append((len(said & true), len(said), len(true)))
    for name, counts in tallies.items():
        both, said, true = np.sum(counts, axis=0)
        scores = f"{both / said:.3f} | {both / true:.3f} | {2 * both / (said + true):.3f}"
        click.echo(f"| {title} | {name} | {scores} | {1000 * np.mean(cpu_seconds[name]):.1f} |")


def scaling() -> None:
    click.echo("\n| Segments | Hours | CPU ms |\n|---|---|---|")
    for side, hours in ((30, 3), (30, 12), (160, 3), (160, 12)):
        lines = grid_town(side, side, (24.9, 60.2))
        network = joined(lines)
        rounds = [simulate_round(network, seed, seconds=hours * 3600) for seed in range(5)]
        match(network, rounds[0].fixes, rounds[0].bouts)
        began = time.process_time()
        for made in rounds:
            match(network, made.fixes, made.bouts)
        click.echo(f"| {len(network):,} | {hours} | {1000 * (time.process_time() - began) / len(rounds):.1f} |")


def false_claims(trials: int = 400) -> None:
    """How often sweeping that should earn no street earns some, beside one long straight street.

    The last cases are true sweeps, and show what that caution costs. Fixes come every 5, 15 or 60 s.
    """
    plane = Plane(np.array([24.9, 60.2]), metres_per_degree(60.2))
    street = shapely.linestrings(plane.to_degrees(np.array([[0.0, 0.0], [1000.0, 0.0]])))
    network = joined(np.array([street]))
    cases = {f"{minutes} minutes on one spot": [(SWEEPING, 60 * minutes, 300, 3)] for minutes in (3, 5, 10, 20)}
    for away_m in (20, 30, 40):
        to_and_fro = [(SWEEPING, 300, east, away_m) for east in (390, 300, 390, 300)]
        for minutes, sweeping in ((5, to_and_fro[:1]), (20, to_and_fro)):
            back = (WALKING, away_m, sweeping[-1][2], 3)
            cases[f"{minutes} minutes in a yard {away_m} m away"] = [(WALKING, away_m, 300, away_m), *sweeping, back]
    for length_m in (40, 60, 100):
        cases[f"A lone sweep of {length_m} m"] = [(SWEEPING, round(length_m / 0.3), 300 + length_m, 3)]

    click.echo(f"\n| Case | Of {trials} trials, these earn a street | Most metres |\n|---|---|---|")
    rng = np.random.default_rng(0)
    for title, legs in cases.items():
        walk = [(WALKING, 150, 300, 3), *legs, (WALKING, 150, legs[-1][2] + 200, 3)]
        earned_m = []
        for fix_every_s in islice(cycle((5, 15, 60)), trials):
            found = match(network, *straight_legs(plane, (100, 3), walk, rng, fix_every_s)).passes
            earned_m.append((found["to_m"] - found["from_m"])[found["outcome"] == SWEPT].sum())
        click.echo(f"| {title} | {np.count_nonzero(earned_m)} | {max(earned_m):.0f} |")


@click.command(help=__doc__)
@click.argument("folders", metavar="TOWN...", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option(
    "--simulated", default=8, show_default=True, help="Rounds a town for each other pace, fix rate and error."
)
def main(folders: tuple[Path, ...], simulated: int) -> None:
    towns = [MarkedTown(folder) for folder in folders]
    methods = {town: {name: prepare(town) for name, prepare in METHODS.items()} for town in towns}
    click.echo("| Rounds | Method | Precision | Recall | F1 | CPU ms a round |\n|---|---|---|---|---|---|")
    compare("All towns", {town: town.recorded_rounds() for town in towns}, methods)
    for town in towns:
        compare(town.folder.name, {town: town.recorded_rounds()}, methods)
    if simulated:
        variations = [
            ("pace", 0.12),
            ("pace", 0.3),
            ("pace", 0.8),
            ("fix_every_s", 1),
            ("fix_every_s", 120),
            ("error_m", 14),
        ]
        for habit, value in variations:
            rounds = {town: town.simulated_rounds(simulated, **{habit: value}) for town in towns}
            compare(f"{habit} {value}", rounds, methods)
        scaling()
        false_claims()


if __name__ == "__main__":
    main()
