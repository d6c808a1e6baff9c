"""The signals that the default recipe derives from x, y and z.

A channel is laid out as (RATE, seconds): by sample within its second, and then by second, so that loops run along many
seconds at once. A group is four channels: x, y, z and the magnitude, m.
"""

import numpy as np

from core.kernels import Floats, kernel
from recognition.signal.preprocessing import RATE

BANDS = range(5)  # octaves, from the fastest movement down to about 0.7 Hz
JERKS = np.array([0.004, 0.01, 0.025, 0.06, 0.15], np.float32)  # g per sample
PAD_S = 1  # added at each end
BLUR = np.array([0.25, 0.5, 0.25], np.float32)
SLOPE = np.array([-0.5, 0, 0.5], np.float32)  # a central difference
MAGNITUDE = 3  # its place in a group

BAND_GROUPS = tuple(f"band{band}" for band in BANDS)
SLOPE_GROUPS = tuple(f"slope{band}" for band in BANDS)  # how fast each band changes
MOVING = (
    "turn",  # how fast the direction of gravity moves
    "swing",  # all the bands but the fastest
    *BAND_GROUPS,
    *SLOPE_GROUPS,
)
GROUPS = ("pose", *MOVING)  # the pose is the signal itself
CHANNELS = (
    *(f"{group}.{axis}" for group in GROUPS for axis in "xyzm"),
    *(f"{group}.size" for group in BAND_GROUPS),  # the length of a band's vector
    *(f"{group}.along" for group in BAND_GROUPS),  # its part along gravity
    *(f"jerk{number}" for number in range(len(JERKS))),  # 1 where the signal changes faster than each of JERKS
    "one",
)


def channels(xyz: Floats) -> Floats:
    """Every one of CHANNELS: (channels, RATE, seconds + 2 * PAD_S).

    The bands are an à trous wavelet transform: each is what one more blur, twice as wide, removes.
    """
    seconds = xyz.shape[1] // RATE
    out = np.empty((len(CHANNELS), RATE, seconds + 2 * PAD_S), np.float32)
    # Views of `out`, in the order of CHANNELS.
    groups = out[: 4 * len(GROUPS)].reshape(len(GROUPS), 4, RATE, -1)
    pose, turn, swing, *bands_and_slopes = groups
    bands = bands_and_slopes[: len(BANDS)]
    slopes = bands_and_slopes[len(BANDS) :]
    sizes, along, jerks = out[4 * len(GROUPS) : -1].reshape(3, len(BANDS), RATE, -1)
    out[CHANNELS.index("one")] = 1
    smooth, smoother, scratch = np.empty((3, *pose.shape), np.float32)

    axes = pose[:MAGNITUDE]
    axes[:, :, PAD_S:-PAD_S] = xyz.reshape(3, seconds, RATE).transpose(0, 2, 1)
    axes[:, :, :PAD_S] = xyz[:, None, :1]
    axes[:, :, -PAD_S:] = xyz[:, None, -1:]
    _length(pose, pose[MAGNITUDE])

    _filter(pose, 1, SLOPE, scratch)
    _length(scratch, scratch[MAGNITUDE])
    np.greater(scratch[MAGNITUDE], JERKS[:, None, None], out=jerks)

    _filter(pose, 1, BLUR, smooth)
    np.subtract(pose, smooth, out=bands[0])
    swing[:] = smooth
    for band in BANDS[1:]:
        spacing = 2 ** (band - 1)
        _filter(smooth, spacing, BLUR, scratch)
        _filter(scratch, spacing, BLUR, smoother)
        np.subtract(smooth, smoother, out=bands[band])
        smooth, smoother = smoother, smooth
    swing -= smooth

    gravity = smoother  # after the last swap, this holds the slowest band and all that is slower
    _length(gravity, scratch[0])
    gravity /= scratch[0] + np.float32(0.001)
    _filter(gravity, 1, SLOPE, turn)
    for band in BANDS:
        _filter(bands[band], 1, SLOPE, slopes[band])
        _length(bands[band], sizes[band])
        _dot(bands[band], gravity, along[band], False)
    return out


def _length(group: Floats, out: Floats) -> None:
    _dot(group, group, out, True)


@kernel
def _filter(group: Floats, step: int, weights: Floats, out: Floats) -> None:
    """Write to `out` a weighted sum of each sample and those `step` before and after it."""
    back, middle, ahead = weights[0], weights[1], weights[2]
    seconds = group.shape[2]
    for channel in range(len(group)):
        for sample in range(RATE):
            # Near the edge of its second, a sample's neighbour lies in the second before or after.
            reaches_back = int(sample < step)
            reaches_ahead = int(sample + step >= RATE)
            before = group[channel, (sample - step) % RATE]
            here = group[channel, sample, reaches_back:]
            after = group[channel, (sample + step) % RATE, reaches_back + reaches_ahead :]
            into = out[channel, sample, reaches_back:]
            for end in (0, seconds - 1):  # where there is no such second, the signal counts as constant
                out[channel, sample, end] = (back + middle + ahead) * group[channel, sample, end]
            for i in range(seconds - reaches_back - reaches_ahead):
                into[i] = back * before[i] + middle * here[i] + ahead * after[i]


@kernel
def _dot(a: Floats, b: Floats, out: Floats, root: bool) -> None:
    """Write to the channel `out` the dot product of two groups' x, y and z, or its square root."""
    for sample in range(RATE):
        for i in range(out.shape[1]):
            dot = (
                a[0, sample, i] * b[0, sample, i]
                + a[1, sample, i] * b[1, sample, i]
                + a[2, sample, i] * b[2, sample, i]
            )
            out[sample, i] = np.sqrt(dot) if root else dot
