"""The sensor's zero offset, fitted so that still moments read 1 g whichever way the watch lies."""

import numpy as np
from numpy.typing import NDArray

from recognition.signal.recording import MICROS, Recording
from recognition.signal.wear import STILL_G, STILL_S

DAY_S = 86_400
POSE_G = 0.1  # still moments this close together are one pose, so a night on a table counts once
FEWEST_POSES = 6
REACH_G = 0.3  # each axis must have been seen this far up, and this far down
LEAST_SPREAD = 0.2
LARGEST_OFFSET_G = 0.25
LARGEST_MISFIT_G = 0.02


def fit_offset(recording: Recording) -> tuple[int, int, int] | None:
    """What to subtract from each axis, in mg. None where the poses do not pin it down."""
    poses = _poses(recording)
    if len(poses) < FEWEST_POSES or (poses.min(axis=0) > -REACH_G).any() or (poses.max(axis=0) < REACH_G).any():
        return None
    # |pose - offset| = radius is linear in the offset. The radius is free, so a gain error cannot pass for drift.
    design = np.column_stack([2 * poses, np.ones(len(poses))])
    offset = np.linalg.lstsq(design, (poses**2).sum(axis=1))[0][:3]
    misfit = np.linalg.norm(poses - offset, axis=1).std()
    spread = np.sqrt(abs(np.linalg.eigvalsh(np.cov(poses.T))[0]))
    if spread < LEAST_SPREAD or misfit > LARGEST_MISFIT_G or np.abs(offset).max() > LARGEST_OFFSET_G:
        return None
    x, y, z = np.rint(offset * 1000).astype(int).tolist()
    return x, y, z


def _poses(recording: Recording) -> NDArray[np.float64]:
    """The mean of each still ten seconds, one for each way that the watch lay."""
    found = [np.empty((0, 3))]
    first = 0
    while first < len(recording):  # an hour at a time, to bound the memory
        hour = int(recording.times[first]) // MICROS // 3600 * 3600
        part = recording.between(hour, hour + 3600)
        first += len(part)
        edges = np.unique(np.searchsorted(part.times, (hour + np.arange(0, 3601, STILL_S)) * MICROS))
        counts = np.diff(edges)[:, None]
        mean = np.add.reduceat(part.mg, edges[:-1], dtype=np.int64) / counts / 1000
        power = np.add.reduceat(np.square(part.mg, dtype=np.int64), edges[:-1]) / counts / 1000**2
        still = (power - mean**2 < STILL_G**2).all(axis=1) & (counts[:, 0] >= 5 * STILL_S)
        found.append(mean[still & (np.abs(np.linalg.norm(mean, axis=1) - 1) < 2 * LARGEST_OFFSET_G)])
    means = np.concatenate(found)
    return means[np.unique(np.rint(means / POSE_G), axis=0, return_index=True)[1]]
