"""More to learn from: a person's bouts, each varied a little, and joined again in a new order."""

from collections.abc import Iterator

import numpy as np

from core.kernels import Floats
from recognition.bouts import runs
from recognition.learning.examples import UNLABELLED, Example
from recognition.signal.preprocessing import RATE, resample
from recognition.signal.recording import LARGEST_MG, even_times

LONGEST_BOUT_S = 24
BOUTS_IN_A_ROW = 30
TURN_RAD, PACE, VIGOUR = 0.2, 0.15, 0.2  # how much the fit of the strap, the tempo and the force vary
SLOW_SHARE = 0.25  # of copies, which pass for a watch that samples at half the rate


def spliced(examples: list[Example], random: np.random.Generator) -> Iterator[Example]:
    for person in dict.fromkeys(example.person for example in examples):
        bouts = [bout for example in examples if example.person == person for bout in _bouts(example, random)]
        order = random.permutation(len(bouts))
        for first in range(0, len(bouts), BOUTS_IN_A_ROW):
            yield _join([bouts[number] for number in order[first : first + BOUTS_IN_A_ROW]], random)


def _bouts(example: Example, random: np.random.Generator) -> Iterator[Example]:
    for start, end in zip(*runs(example.truth), strict=True):
        while start < end and example.truth[start] != UNLABELLED:
            cut = end if end - start <= LONGEST_BOUT_S else start + random.integers(5, LONGEST_BOUT_S - 4)
            yield example.cut(start, cut)
            start = cut


def _join(bouts: list[Example], random: np.random.Generator) -> Example:
    """Neighbours overlap in a cross-fade, and the activity changes half-way through it."""
    pieces = [_vary(bout.xyz, random) for bout in bouts]
    xyz, changes, end = np.empty((3, sum(piece.shape[1] for piece in pieces)), np.float32), [], 0
    for piece in pieces:
        fade = min(random.integers(10, 42), piece.shape[1] // 2, end)
        share = (1 - np.cos(np.pi * (np.arange(fade) + 0.5) / max(fade, 1))) / 2
        xyz[:, end - fade : end] += (piece[:, :fade] - xyz[:, end - fade : end]) * share
        xyz[:, end : end + piece.shape[1] - fade] = piece[:, fade:]
        changes.append(end - fade // 2)
        end += piece.shape[1] - fade
    xyz, count = xyz[:, :end], max(end // RATE, 1)
    if random.random() < SLOW_SHARE:
        slow = xyz[:, ::2] if random.random() < 0.5 else _replay(xyz, RATE * 2, end // 2)
        xyz = _replay(slow, RATE / 2, count * RATE)
    else:
        xyz = _replay(xyz, RATE, count * RATE)
    truth = np.array([bout.truth[0] for bout in bouts])
    return Example(bouts[0].person, xyz, truth[np.searchsorted(changes, np.arange(count) * RATE + RATE // 2) - 1])


def _vary(xyz: Floats, random: np.random.Generator) -> Floats:
    from scipy.ndimage import uniform_filter1d
    from scipy.spatial.transform import Rotation

    pace = np.exp(random.uniform(-PACE, PACE))
    xyz = _replay(xyz, RATE * pace, int(xyz.shape[1] / pace))
    pose = uniform_filter1d(xyz, RATE, axis=1)
    turn = Rotation.from_rotvec(random.normal(0, TURN_RAD, 3)).as_matrix()
    return np.asarray(turn @ (pose + (xyz - pose) * np.exp(random.normal(0, VIGOUR))), np.float32)


def _replay(xyz: Floats, rate_hz: float, count: int) -> Floats:
    """The signal at 25 Hz, had it been recorded at `rate_hz`."""
    mg = np.rint(xyz.T * 1000).clip(-LARGEST_MG, LARGEST_MG).astype(np.int16, order="C")
    return resample(even_times(0, rate_hz, len(mg)), mg, count)
