"""Data augmentation: copies of a recording as another person, or another fit of the strap, might have made it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from core.kernels import Floats
from recognition.bouts import runs
from recognition.learning.examples import UNLABELLED, Example
from recognition.learning.folds import Folds
from recognition.signal.preprocessing import RATE, resample
from recognition.signal.recording import even_times, to_mg

SHORTEST_CUT_S = 5
LONGEST_BOUT_S = 24
BOUTS_IN_A_ROW = 30
FADE_SAMPLES = (10, 42)  # from, to
PACE = 0.15  # the largest log ratio of tempo
SLOW_SHARE = 0.25  # of copies, which pass for a watch that samples at half the rate
# With few labelled people, and with many, who bring their own variety.
ROTATION_RAD = (0.3, 0.2)
FORCE = (0.3, 0.2)
SIDEWAYS_SHARE = (0.35, 0)


class Variety(NamedTuple):
    """How much copies differ from what was recorded, and the source of their chance."""

    rotation_rad: float  # the standard deviation about each axis
    force: float  # the standard deviation of the log ratio of amplitude
    sideways_share: float  # of bouts, which pass for a sensor that is mounted a quarter turn round in its case
    random: np.random.Generator

    @classmethod
    def suiting(cls, folds: Folds[Example]) -> "Variety":
        return cls(
            rotation_rad=folds.by_people(*ROTATION_RAD),
            force=folds.by_people(*FORCE),
            sideways_share=folds.by_people(*SIDEWAYS_SHARE),
            random=np.random.default_rng(0),
        )


def spliced(examples: list[Example], variety: Variety) -> Iterator[Example]:
    """One copy of the labelled time: each person's bouts, each varied, and joined again in a new order."""
    random = variety.random
    for person in dict.fromkeys(example.person for example in examples):
        bouts = [bout for example in examples if example.person == person for bout in _bouts(example, random)]
        order = random.permutation(len(bouts))
        for first in range(0, len(bouts), BOUTS_IN_A_ROW):
            yield _join([bouts[number] for number in order[first : first + BOUTS_IN_A_ROW]], variety)


def varied_in_order(xyz: Floats, variety: Variety) -> tuple[Floats, NDArray[np.intp]]:
    """One copy of a signal, varied piece by piece, and for each of its seconds the one that it was made from."""
    seconds = xyz.shape[1] // RATE
    pieces = []
    sources = []
    for source in np.array_split(np.arange(seconds), seconds // LONGEST_BOUT_S + 1):
        piece = _vary(xyz[:, source[0] * RATE : (source[-1] + 1) * RATE], variety)
        count = piece.shape[1] // RATE
        pieces.append(piece[:, : count * RATE])
        middles = (np.arange(count) + 0.5) * RATE / piece.shape[1]  # as fractions of the piece
        sources.append(source[(middles * len(source)).astype(np.intp)])
    return np.hstack(pieces), np.concatenate(sources)


def _bouts(example: Example, random: np.random.Generator) -> Iterator[Example]:
    """The labelled bouts, with long ones cut at random."""
    for start, end in zip(*runs(example.truth), strict=True):
        if example.truth[start] == UNLABELLED:
            continue
        while end - start > LONGEST_BOUT_S:
            cut = start + random.integers(SHORTEST_CUT_S, LONGEST_BOUT_S - SHORTEST_CUT_S, endpoint=True)
            yield example.cut(start, cut)
            start = cut
        yield example.cut(start, end)


def _join(bouts: list[Example], variety: Variety) -> Example:
    """Vary bouts and join them. Neighbours overlap in a cross-fade, and the activity changes half-way through it."""
    random = variety.random
    pieces = [_vary(bout.xyz, variety) for bout in bouts]
    xyz = np.empty((3, sum(piece.shape[1] for piece in pieces)), np.float32)
    changes = []  # the sample at which each bout takes over
    end = 0
    for piece in pieces:
        length = piece.shape[1]
        fade = min(random.integers(*FADE_SAMPLES), length // 2, end)
        rising = (1 - np.cos(np.pi * (np.arange(fade) + 0.5) / max(fade, 1))) / 2
        xyz[:, end - fade : end] += (piece[:, :fade] - xyz[:, end - fade : end]) * rising
        xyz[:, end : end + length - fade] = piece[:, fade:]
        changes.append(end - fade // 2)
        end += length - fade

    seconds = max(end // RATE, 1)
    bout_of_second = np.searchsorted(changes, np.arange(seconds) * RATE + RATE // 2) - 1
    activities = np.array([bout.truth[0] for bout in bouts])
    return Example(bouts[0].person, _as_sampled(xyz[:, :end], seconds, random), activities[bout_of_second])


def _as_sampled(xyz: Floats, seconds: int, random: np.random.Generator) -> Floats:
    """Whole seconds of the signal, sometimes as a watch at half the rate gives them, with or without aliasing."""
    if random.random() >= SLOW_SHARE:
        return _replay(xyz, RATE, seconds * RATE)
    slow = xyz[:, ::2] if random.random() < 0.5 else _replay(xyz, RATE * 2, xyz.shape[1] // 2)
    return _replay(slow, RATE / 2, seconds * RATE)


def _vary(xyz: Floats, variety: Variety) -> Floats:
    """Change the tempo, the force of the movement about its pose, and the way that the watch sits."""
    from scipy.ndimage import uniform_filter1d
    from scipy.spatial.transform import Rotation

    random = variety.random
    pace = np.exp(random.uniform(-PACE, PACE))
    xyz = _replay(xyz, RATE * pace, int(xyz.shape[1] / pace))
    pose = uniform_filter1d(xyz, RATE, axis=1)
    force = np.exp(random.normal(0, variety.force))
    rotation = Rotation.from_rotvec(random.normal(0, variety.rotation_rad, 3)).as_matrix()
    if random.random() < variety.sideways_share:
        rotation = rotation[[1, 0, 2]]  # swapping x and y is enough, since the features ignore an axis's sign
    return np.asarray(rotation @ (pose + (xyz - pose) * force), np.float32)


def _replay(xyz: Floats, rate_hz: float, count: int) -> Floats:
    """The first `count` samples at 25 Hz, had the signal been recorded at `rate_hz`."""
    mg = np.ascontiguousarray(to_mg(xyz.T, "g"))
    return resample(even_times(0, rate_hz, len(mg)), mg, count)
