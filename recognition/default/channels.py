"""The signals that the default recipe derives from x, y and z."""

import numpy as np

from core.kernels import Floats, kernel
from recognition.signal.preprocessing import RATE

BANDS = range(5)  # octaves, from the fastest movement down to about 0.7 Hz
JERKS = np.array([0.004, 0.01, 0.025, 0.06, 0.15], np.float32)  # g per sample
PAD_S = 1  # added at each end
BLUR, SLOPE = np.array([(0.25, 0.5, 0.25), (-0.5, 0, 0.5)], np.float32)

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
    """Indexed by channel, sample within its second, and second, so that loops run along many seconds at once."""
    seconds = xyz.shape[1] // RATE
    out = np.empty((len(CHANNELS), RATE, seconds + 2 * PAD_S), np.float32)
    groups = out[: 4 * len(GROUPS)].reshape(len(GROUPS), 4, RATE, -1)
    (pose, turn, swing), bands, slopes = groups[:3], groups[3:8], groups[8:]
    sizes, along, jerks = out[4 * len(GROUPS) : -1].reshape(3, len(BANDS), RATE, -1)
    pose[:3, :, PAD_S:-PAD_S] = xyz.reshape(3, seconds, RATE).transpose(0, 2, 1)
    pose[:3, :, :PAD_S], pose[:3, :, -PAD_S:], out[-1] = xyz[:, None, :1], xyz[:, None, -1:], 1
    _dot(pose, pose, pose[3], True)
    smooth, smoother, spare = np.empty((3, *pose.shape), np.float32)
    _filter(pose, 1, SLOPE, spare)
    _dot(spare, spare, spare[3], True)
    np.greater(spare[3], JERKS[:, None, None], out=jerks)
    _filter(pose, 1, BLUR, smooth)
    np.subtract(pose, smooth, out=bands[0])
    swing[:] = smooth
    for band in BANDS[1:]:
        _filter(smooth, 2 ** (band - 1), BLUR, spare)
        _filter(spare, 2 ** (band - 1), BLUR, smoother)
        np.subtract(smooth, smoother, out=bands[band])
        smooth, smoother = smoother, smooth
    swing -= smooth
    gravity = smoother  # all that is slower than the fourth band
    _dot(gravity, gravity, spare[0], True)
    gravity /= spare[0] + np.float32(0.001)
    _filter(gravity, 1, SLOPE, turn)
    for band in BANDS:
        _filter(bands[band], 1, SLOPE, slopes[band])
        _dot(bands[band], bands[band], sizes[band], True)
        _dot(bands[band], gravity, along[band], False)
    return out


@kernel
def _filter(group: Floats, step: int, weights: Floats, out: Floats) -> None:
    """A weighted sum of each sample and those `step` before and after it."""
    back, middle, ahead = weights[0], weights[1], weights[2]
    for row in range(len(group)):
        for sample in range(RATE):
            first, last = int(sample < step), group.shape[2] - int(sample + step >= RATE)
            before = group[row, (sample - step) % RATE]
            after = group[row, (sample + step) % RATE, first + int(sample + step >= RATE) :]
            here, into = group[row, sample, first:], out[row, sample, first:]
            for end in (0, group.shape[2] - 1):
                out[row, sample, end] = (back + middle + ahead) * group[row, sample, end]
            for i in range(last - first):
                into[i] = back * before[i] + middle * here[i] + ahead * after[i]


@kernel
def _dot(a: Floats, b: Floats, out: Floats, root: bool) -> None:
    for sample in range(RATE):
        for i in range(out.shape[1]):
            dot = (
                a[0, sample, i] * b[0, sample, i]
                + a[1, sample, i] * b[1, sample, i]
                + a[2, sample, i] * b[2, sample, i]
            )
            out[sample, i] = np.sqrt(dot) if root else dot
