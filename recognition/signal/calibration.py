"""The sensor's zero offset, fitted so that still moments read 1 g whichever way the watch lies."""

import numpy as np
from numpy.typing import NDArray

from core.clock import HOUR_S
from recognition.signal.recording import MICROS, Recording
from recognition.signal.wear import STILL_G, STILL_S

DAY_S = 86_400
POSE_G = 0.1  # still moments this close together are one pose, so a night on a table counts once
FEWEST_POSES = 6
REACH_G = 0.3  # each axis must have been seen this far up, and this far down
LEAST_SPREAD_G = 0.2  # of the poses, in the direction in which they vary least
LARGEST_OFFSET_G = 0.25
LARGEST_MISFIT_G = 0.02
FEWEST_STILL_SAMPLES = 5 * STILL_S


def fit_offset(recording: Recording) -> tuple[int, int, int] | None:
    """What to subtract from each axis, in mg. None where the poses do not pin it down."""
    poses = _poses(recording)
    if len(poses) < FEWEST_POSES or (poses.min(axis=0) > -REACH_G).any() or (poses.max(axis=0) < REACH_G).any():
        return None
    # A least-squares sphere: |pose|² = 2 pose · offset + constant. Its radius is free, so that an error of gain
    # cannot pass for drift.
    design = np.column_stack([2 * poses, np.ones(len(poses))])
    solution, *_ = np.linalg.lstsq(design, (poses**2).sum(axis=1))
    offset = solution[:3]
    misfit = np.linalg.norm(poses - offset, axis=1).std()
    least_variance = np.linalg.eigvalsh(np.cov(poses.T)).min()
    if least_variance < LEAST_SPREAD_G**2 or misfit > LARGEST_MISFIT_G or np.abs(offset).max() > LARGEST_OFFSET_G:
        return None
    x, y, z = np.rint(offset * 1000).astype(int).tolist()
    return x, y, z


def _poses(recording: Recording) -> NDArray[np.float64]:
    """One still mean for each way that the watch lay: (poses, 3), in g."""
    means = np.concatenate([np.empty((0, 3)), *map(_still_means, recording.by_hour())])  # by hour, to bound memory
    _, first_of_each = np.unique(np.rint(means / POSE_G), axis=0, return_index=True)
    return means[first_of_each]


def _still_means(hour: Recording) -> NDArray[np.float64]:
    """The mean of each still ten seconds of the clock that reads about 1 g: (windows, 3), in g."""
    start = int(hour.times[0]) // MICROS // HOUR_S * HOUR_S
    edges = np.unique(np.searchsorted(hour.times, (start + np.arange(0, HOUR_S + 1, STILL_S)) * MICROS))
    counts = np.diff(edges)[:, None]
    mean = np.add.reduceat(hour.mg, edges[:-1], dtype=np.int64) / counts / 1000
    mean_square = np.add.reduceat(np.square(hour.mg, dtype=np.int64), edges[:-1]) / counts / 1000**2
    still = (mean_square - mean**2 < STILL_G**2).all(axis=1) & (counts[:, 0] >= FEWEST_STILL_SAMPLES)
    reads_gravity = np.abs(np.linalg.norm(mean, axis=1) - 1) < 2 * LARGEST_OFFSET_G
    return np.asarray(mean[still & reads_gravity])
