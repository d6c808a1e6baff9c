"""Made-up towns, sweepers and fixes, for the demo, the tests and the benchmark. The matcher imports none of it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely
from scipy.signal import lfilter

from matching.geometry import Doubles, Plane, Polylines, Records, metres_per_degree
from matching.network import Lines, Network, join_lines
from matching.steps import BOUT, FIX, STANDING, SWEEPING, WALKING

START = 1_780_290_000
# What a simulated sweeper does next, and how likely that is.
DOINGS = {"sweep": 0.52, "walk": 0.16, "pause": 0.2, "turn": 0.04, "spot": 0.03, "yard": 0.04, "ride": 0.01}


def grid_town(columns: int, rows: int, origin: tuple[float, float], block_m: float = 100, seed: int = 0) -> Lines:
    """The lines of a town whose blocks are a little uneven: `rows` that run east, then `columns` that run north."""
    corners = np.stack(np.meshgrid(np.arange(columns), np.arange(rows)), axis=-1).astype(np.float64) * block_m
    corners += np.random.default_rng(seed).normal(0, block_m / 12, corners.shape)
    degrees = Plane(np.array(origin), metres_per_degree(origin[1])).to_degrees(corners).round(7)
    return np.concatenate([shapely.linestrings(degrees), shapely.linestrings(degrees.transpose(1, 0, 2))])


def joined(lines: Lines) -> Network:
    """The network of some lines that all lie on one level."""
    first_point = np.append(0, shapely.get_num_coordinates(lines).cumsum())
    return join_lines(Polylines(shapely.get_coordinates(lines), first_point), np.zeros(len(lines), np.int64))[0]


def gps_error(seconds: int, rng: np.random.Generator, typical_m: float = 7, lasting_s: float = 60) -> Doubles:
    """Metres east and north for each second: a drift with calm and rough spells, a slower one, and some jitter."""

    def drift(lasting_s: float, axes: int) -> Doubles:
        kept = np.exp(-1 / lasting_s)
        start = rng.normal(size=(1, axes))
        drifted: Doubles = lfilter([np.sqrt(1 - kept**2)], [1, -kept], rng.normal(size=(seconds, axes)), 0, start)[0]
        return drifted

    roughness = np.exp(0.5 * drift(400, 1))
    return typical_m * (roughness * drift(lasting_s, 2) + 0.4 * drift(1500, 2) + 0.2 * rng.normal(size=(seconds, 2)))


class Walker:
    """Someone who follows the streets, and at each junction prefers the way that they have used least."""

    def __init__(self, network: Network, segment: int, rng: np.random.Generator, kerb_m: float = 3) -> None:
        self.network = network
        self.rng = rng
        self.kerb_m = kerb_m
        self.plane = Plane.around(network.points[network.first_point[segment], None])
        self.segment = segment
        self.backwards = False
        self.gone_m = 0.0
        self.uses: dict[int, int] = defaultdict(int, {segment: 1})

    @property
    def left_m(self) -> float:
        """To the end of the segment."""
        return float(self.network.length_m[self.segment] - self.gone_m)

    def turn_round(self) -> None:
        self.gone_m = self.left_m
        self.backwards = not self.backwards

    def go(self, seconds: int, pace: float) -> tuple[Doubles, list[tuple[int, float, float]]]:
        """Move on. Returns the place after each second, in metres on `plane`, and the stretches that were covered."""
        remaining: Doubles = np.arange(1, seconds + 1, dtype=np.float64) * pace
        places = []
        stretches = []
        while len(remaining):
            here = remaining[remaining <= self.left_m]
            covered_m = min(remaining[-1], self.left_m)
            places.append(self._places(self.gone_m + here))
            from_m, to_m = sorted(self._along(np.array([self.gone_m, self.gone_m + covered_m])))
            stretches.append((self.segment, from_m, to_m))
            remaining = remaining[len(here) :] - covered_m
            self.gone_m += covered_m
            if len(remaining):
                self._take_next_segment()
        return np.concatenate(places), stretches

    def _along(self, gone_m: Doubles) -> Doubles:
        return self.network.length_m[self.segment] - gone_m if self.backwards else gone_m

    def _places(self, gone_m: Doubles) -> Doubles:
        own = slice(*self.network.first_point[self.segment : self.segment + 2])
        points = self.plane.to_metres(self.network.points[own]) @ [1, 1j]
        heading = (points[-1] - points[0] or 1) * (-1 if self.backwards else 1)
        places = np.interp(self._along(gone_m), self.network.along_m[own], points)
        places = places - 1j * self.kerb_m * heading / abs(heading)
        return np.column_stack([places.real, places.imag])

    def _take_next_segment(self) -> None:
        junction = self.network.junctions[self.segment, int(not self.backwards)]
        segments, ends = np.nonzero(self.network.junctions == junction)
        reluctance = [self.uses[segment] + 100 * (segment == self.segment) for segment in segments.tolist()]
        way = np.argmin(reluctance + self.rng.random(len(segments)))
        self.segment = int(segments[way])
        self.backwards = bool(ends[way])
        self.gone_m = 0.0
        self.uses[self.segment] += 1


@dataclass
class SimulatedRound:
    fixes: Records
    bouts: Records
    swept: list[tuple[int, float, float]]  # the truth: segment, from and to


def simulate_round(
    network: Network,
    seed: int,
    *,
    pace: float = 0.3,
    fix_every_s: int = 15,
    error_m: float = 7,
    seconds: int = 3 * 3600,
    start: int = START,
) -> SimulatedRound:
    """A round with all that should earn no street: walks, pauses, sweeping on one spot or in a yard, and rides."""
    rng = np.random.default_rng(seed)
    walker = Walker(network, int(rng.integers(len(network))), rng, kerb_m=rng.uniform(-7, 7))
    walking_pace = rng.uniform(0.9, 1.6)
    places = [walker.go(1, 0)[0]]
    gaits = [WALKING]
    swept = []

    def add(gait: int, new_places: Doubles) -> None:
        places.append(new_places)
        gaits.append(gait)

    while sum(map(len, places)) < seconds:
        doing = rng.choice(list(DOINGS), p=list(DOINGS.values()))
        if doing in ("sweep", "walk"):
            # Half the time to the next junction, and otherwise to anywhere.
            metres = walker.left_m if rng.random() < 0.5 and walker.left_m > 10 else rng.uniform(20, 150)
            sweeps = doing == "sweep"
            speed = pace * rng.lognormal(0, 0.25) if sweeps else walking_pace * rng.lognormal(0, 0.1)
            new_places, stretches = walker.go(int(metres / speed) + 1, speed)
            add(SWEEPING if sweeps else WALKING, new_places)
            if sweeps:
                swept += stretches
        elif doing == "turn":
            walker.turn_round()
        elif doing == "ride":
            add(rng.choice([STANDING, SWEEPING]), walker.go(int(rng.integers(60, 200)), rng.uniform(4, 10))[0])
        elif doing == "yard":
            for gait, new_places in _yard_visit(walker, places[-1][-1], pace, walking_pace):
                add(gait, new_places)
        else:
            add(STANDING if doing == "pause" else SWEEPING, walker.go(int(rng.integers(20, 400)), 0)[0])

    ends = start + np.cumsum([len(part) for part in places])
    bouts = np.zeros(len(gaits), BOUT)
    bouts["start"] = np.append(start, ends[:-1])
    bouts["end"] = ends
    bouts["gait"] = gaits
    bouts["confidence"] = 1
    path = np.concatenate(places)
    path += gps_error(len(path), rng, error_m, lasting_s=rng.uniform(25, 120))
    return SimulatedRound(fixes_of(walker.plane.to_degrees(path), start, fix_every_s), bouts, swept)


def fixes_of(path: Doubles, start: float, every_s: int) -> Records:
    """The fixes along a path that has a longitude and latitude for each second."""
    fixes = np.zeros(len(path[::every_s]), FIX)
    fixes["time"] = start + every_s * np.arange(len(fixes))
    fixes["lon"], fixes["lat"] = path[::every_s].T
    fixes["accuracy_m"] = np.nan
    return fixes


def straight_legs(
    plane: Plane,
    place: tuple[float, float],
    legs: Sequence[tuple[int, int, float, float]],
    rng: np.random.Generator,
    fix_every_s: int = 15,
) -> tuple[Records, Records]:
    """The fixes and bouts of someone who goes straight to the end of each leg: a gait, seconds, east and north."""
    parts = [np.array([place], float)]
    for _gait, seconds, *end in legs:
        parts.append(np.linspace(parts[-1][-1], end, seconds))
    path = np.concatenate(parts)
    path += gps_error(len(path), rng)
    ends = START + np.cumsum([leg[1] for leg in legs])
    bouts = np.array([(end - leg[1], end, leg[0], 0.9) for leg, end in zip(legs, ends, strict=True)], BOUT)
    return fixes_of(plane.to_degrees(path), START, fix_every_s), bouts


def _yard_visit(walker: Walker, here: Doubles, pace: float, walking_pace: float) -> list[tuple[int, Doubles]]:
    """Walk to open ground nearby, sweep it to and fro, and walk back. Nothing, if streets are all around."""
    for yard in here + walker.rng.uniform(-100, 100, (10, 2)):
        around = shapely.transform(shapely.Point(yard).buffer(55), walker.plane.to_degrees)
        if not len(walker.network.tree.query(around, "intersects")):
            way = np.linspace(here, yard, int(np.hypot(*(yard - here)) / walking_pace) + 1)
            swept_m = np.arange(walker.rng.integers(200, 900))[:, None] * pace
            return [(WALKING, way), (SWEEPING, yard + 12 * np.sin(swept_m / [9, 40])), (WALKING, way[::-1])]
    return []
