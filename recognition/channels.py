"""The signals that the default recipe derives from x, y and z."""

import numpy as np

from recognition.kernels import Floats, kernel
from recognition.preprocessing import RATE

BANDS = range(5)  # octaves, from the fastest movement down to about 0.7 Hz
JERKS = np.array([0.004, 0.01, 0.025, 0.06, 0.15], np.float32)  # g per sample
PAD = RATE  # samples added at each end

# A group has four channels: x, y, z and the magnitude, m.
#   turn    how fast the direction of gravity moves
#   swing   all the bands but the fastest
#   slope   how fast a band changes
MOVING = ("turn", "swing", *(f"{kind}{band}" for kind in ("band", "slope") for band in BANDS))
GROUPS = ("pose", *MOVING)
CHANNELS = (
    *(f"{group}.{axis}" for group in GROUPS for axis in "xyzm"),
    *(f"band{band}.{kind}" for kind in ("size", "along") for band in BANDS),  # its length, and its part along gravity
    *(f"jerk{number}" for number in range(len(JERKS))),  # 1 where the signal changes faster than each of JERKS
    "one",
)


def channels(xyz: Floats) -> Floats:
    """A row for each of CHANNELS."""
    out = np.empty((len(CHANNELS), xyz.shape[1] + 2 * PAD), np.float32)
    groups = out[: 4 * len(GROUPS)].reshape(len(GROUPS), 4, -1)
    (pose, turn, swing), bands, slopes = groups[:3], groups[3:8], groups[8:]
    sizes, along, jerks = out[4 * len(GROUPS) : -1].reshape(3, len(BANDS), -1)
    pose[:3, PAD:-PAD], pose[:3, :PAD], pose[:3, -PAD:] = xyz, xyz[:, :1], xyz[:, -1:]
    pose[3], out[-1] = _length(pose), 1
    smooth = [pose, _blur(pose, 1)]
    for step in (1, 2, 4, 8):
        smooth.append(_blur(_blur(smooth[-1], step), step))
    for band in BANDS:
        np.subtract(smooth[band], smooth[band + 1], out=bands[band])
        slopes[band], sizes[band] = _slope(bands[band]), _length(bands[band])
    gravity = smooth[4] / (_length(smooth[4]) + np.float32(0.001))
    turn[:], swing[:] = _slope(gravity), smooth[1] - smooth[5]
    np.einsum("bat,at->bt", bands[:, :3], gravity[:3], out=along)
    jerks[:] = _length(_slope(pose)) > JERKS[:, None]
    return out


@kernel
def _blur(rows: Floats, step: int) -> Floats:
    out = rows.copy()
    for row in range(len(rows)):
        before, here, after, into = rows[row], rows[row, step:], rows[row, 2 * step :], out[row, step:]
        for i in range(len(after)):
            into[i] = np.float32(0.25) * (before[i] + after[i]) + np.float32(0.5) * here[i]
    return out


@kernel
def _slope(rows: Floats) -> Floats:
    out = np.empty(rows.shape, np.float32)
    for row in range(len(rows)):
        out[row, 0] = out[row, -1] = 0
        for i in range(rows.shape[1] - 2):
            out[row, i + 1] = np.float32(0.5) * (rows[row, i + 2] - rows[row, i])
    return out


@kernel
def _length(rows: Floats) -> Floats:
    out = np.empty(rows.shape[1], np.float32)
    for i in range(len(out)):
        out[i] = np.sqrt(rows[0, i] * rows[0, i] + rows[1, i] * rows[1, i] + rows[2, i] * rows[2, i])
    return out
