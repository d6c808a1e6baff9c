"""Longitudes and latitudes as metres, and GCJ-02 as WGS 84. Points are arrays of shape (count, 2), longitude first."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Doubles = NDArray[np.float64]
Indices = NDArray[np.int64]
Records = NDArray[Any]  # a structured array
Record = Any  # one element of it

WGS84_RADIUS_M = 6_378_137.0
WGS84_ECCENTRICITY_SQUARED = 0.006_694_379_99
KRASOVSKY_RADIUS_M = 6_378_245.0
KRASOVSKY_ECCENTRICITY_SQUARED = 0.006_693_421_622_965_943


def metres_per_degree(
    latitude: Doubles | float,
    radius_m: float = WGS84_RADIUS_M,
    eccentricity_squared: float = WGS84_ECCENTRICITY_SQUARED,
) -> Doubles:
    """The length of a degree eastwards and northwards, along the last axis."""
    angle = np.radians(latitude)
    flattening = 1 - eccentricity_squared * np.sin(angle) ** 2
    east = radius_m * np.cos(angle) / np.sqrt(flattening)
    north = radius_m * (1 - eccentricity_squared) / flattening**1.5
    lengths: Doubles = np.radians(np.stack([east, north], axis=-1))
    return lengths


class Plane(NamedTuple):
    """A flat map in metres. Within 30 km of its origin, short distances are right to 1% even at 60° north."""

    origin: Doubles
    scale: Doubles

    @classmethod
    def around(cls, points: Doubles) -> "Plane":
        some = points[:: len(points) // 100 + 1]
        origin = np.sort(some, axis=0)[len(some) // 2]  # a median, so that stray points do not move it
        return cls(origin, metres_per_degree(origin[1]))

    def to_metres(self, points: Doubles) -> Doubles:
        return (points - self.origin) * self.scale

    def to_degrees(self, points: Doubles) -> Doubles:
        return points / self.scale + self.origin


@dataclass(frozen=True)
class Polylines:
    """Lines as two arrays. As an object each, a large file's would take seconds and hundreds of megabytes."""

    points: Doubles  # (points, 2), line after line
    first_point: Indices  # (lines + 1): where each line begins in `points`

    def __len__(self) -> int:
        return len(self.first_point) - 1

    def boxes(self) -> Doubles:
        """West, south, east and north of each line."""
        firsts = self.first_point[:-1]
        return np.hstack([np.minimum.reduceat(self.points, firsts), np.maximum.reduceat(self.points, firsts)])

    def select(self, lines: Indices) -> "Polylines":
        return self.runs(self.first_point[lines], np.diff(self.first_point)[lines])

    def runs(self, firsts: Indices, counts: Indices) -> "Polylines":
        """New lines, each of a number of consecutive points."""
        first_point = np.append(0, counts.cumsum())
        if np.array_equal(first_point, self.first_point) and np.array_equal(firsts, first_point[:-1]):
            return self
        taken = np.arange(first_point[-1]) + (firsts - first_point[:-1]).repeat(counts)
        return Polylines(self.points.take(taken, axis=0), first_point)


def from_gcj02(points: Doubles) -> Doubles:
    """Undo the shift of China's public maps. It has no closed inverse, but three rounds come within a centimetre."""
    true = points
    for _round in range(3):
        true = points - _gcj02_shift(true)
    return true


def _gcj02_shift(points: Doubles) -> Doubles:
    """The degrees that GCJ-02 adds to WGS 84: a polynomial and sine waves, in metres on the Krasovsky ellipsoid."""
    x = points[:, 0] - 105
    y = points[:, 1] - 35

    def waves(degrees: Doubles, amplitude_by_half_period: dict[float, int]) -> Doubles:
        terms = [size * np.sin(np.pi * degrees / half) for half, size in amplitude_by_half_period.items()]
        total: Doubles = np.sum(terms, axis=0) * 2 / 3
        return total

    ripple = waves(x, {1 / 6: 20, 1 / 2: 20})
    east = 300 + x + 2 * y + 0.1 * x**2 + 0.1 * x * y + 0.1 * np.sqrt(abs(x))
    east += ripple + waves(x, {1: 20, 3: 40, 12: 150, 30: 300})
    north = -100 + 2 * x + 3 * y + 0.2 * y**2 + 0.1 * x * y + 0.2 * np.sqrt(abs(x))
    north += ripple + waves(y, {1: 20, 3: 40, 12: 160, 30: 320})
    scale = metres_per_degree(points[:, 1], KRASOVSKY_RADIUS_M, KRASOVSKY_ECCENTRICITY_SQUARED)
    return np.column_stack([east, north]) / scale
