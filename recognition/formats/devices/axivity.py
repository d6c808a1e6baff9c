"""Axivity's CSV export, and its .cwa: a header, then blocks of samples that each carry one time."""

from collections.abc import Iterator

import numpy as np

from recognition.formats.devices.actfast_parts import read_parts
from recognition.formats.limits import Source
from recognition.formats.signal import ANY_UNIT, G, Piece, Signal, Times
from recognition.formats.tables.cells import number
from recognition.formats.tables.layout import Layout
from recognition.formats.tables.times import TimeColumn

HEADER_BYTES = 1024
BLOCK_BYTES = 512
BLOCK_HEADER = np.dtype(
    {"names": ["packing", "samples"], "formats": ["u1", "<u2"], "offsets": [25, 28], "itemsize": BLOCK_BYTES}
)
BYTES_FOR_SAMPLES = 480  # of a block
PACKED_SAMPLE_BYTES = 4  # where a block states no bytes per axis
RATE_BYTE = 36  # of the header; its low four bits give the rate
DATA_BLOCK = int.from_bytes(b"AX", "little")
COUNTS_PER_G = 256


def csv_layout(first_time: str, time: TimeColumn) -> Layout | None:
    """The layout of a headerless `time,x,y,z`, if its time is Axivity's: a wall clock, as text or as seconds."""
    in_seconds_since_1970 = ":" not in first_time and 1e9 < number(first_time) < 1e10
    if time.clock != "wall" and not in_seconds_since_1970:
        return None
    return Layout("axivity-csv", (1, 2, 3), (*ANY_UNIT, G / COUNTS_PER_G), time._replace(clock="wall"))


def is_cwa(head: bytes) -> bool:
    return head.startswith(b"MD\xfc\x03") and len(head) >= HEADER_BYTES


def read_cwa(source: Source) -> Signal:
    rate_hz = 3200 / 2 ** (15 - (source.head[RATE_BYTE] & 15))
    return Signal("axivity-cwa", _pieces(source), "wall", (G,), rate_hz)


def _pieces(source: Source) -> Iterator[Piece]:
    source.count_ahead(map(_count_samples, _sound_blocks(source)))
    for series in read_parts(source.head[:HEADER_BYTES], _sound_blocks(source)):
        samples = series["high_frequency"]
        times = _respaced(samples["datetime"] // 1000, blocks=len(series["low_frequency"]["datetime"]))
        yield Piece(times, samples["acceleration"].astype(np.float64))


def _sound_blocks(source: Source) -> Iterator[bytes]:
    """The data blocks of each chunk. One that fails its checksum is left out, and leaves a gap."""
    rest = b""
    for chunk in source.chunks(HEADER_BYTES):
        data = rest + chunk
        end = len(data) - len(data) % BLOCK_BYTES
        rest = data[end:]
        blocks = np.frombuffer(data[:end], "<u2").reshape(-1, BLOCK_BYTES // 2)  # (blocks, 16-bit words)
        is_data = blocks[:, 0] == DATA_BLOCK
        is_sound = blocks.sum(axis=1, dtype=np.uint16) == 0
        yield blocks[is_data & is_sound].tobytes()


def _count_samples(blocks: bytes) -> int:
    """As many as each block states, or else as it has room for."""
    headers = np.frombuffer(blocks, BLOCK_HEADER)
    axes, bytes_per_axis = np.divmod(headers["packing"], 16)
    sample_bytes = np.maximum(axes * bytes_per_axis, PACKED_SAMPLE_BYTES).astype(np.int64)
    return int(np.minimum(headers["samples"], BYTES_FOR_SAMPLES // sample_bytes).sum())


def _respaced(times: Times, blocks: int) -> Times:
    """Stretch each block's samples up to the next block, unless a gap lies between.

    actfast spaces them at the nominal rate, which is about 1% off.
    """
    if blocks < 2 or len(times) % blocks or len(times) < 2 * blocks:
        return times
    size = len(times) // blocks
    starts = times[::size]
    nominal_step = float(times[1] - times[0])
    steps = np.diff(starts, append=starts[-1]) / size
    joined = abs(steps - nominal_step) < 0.1 * nominal_step
    if not joined.any():
        return times
    steps[~joined] = min(nominal_step, np.median(steps[joined]))
    spaced: Times = starts[:, None] + (steps[:, None] * np.arange(size)).astype(np.int64)
    return spaced.ravel()
