"""Axivity's .cwa: a header, then blocks of samples that each carry one time."""

from collections.abc import Iterator

import numpy as np

from recognition.formats.actfast_parts import read_parts
from recognition.formats.limits import Source
from recognition.formats.signal import G, Piece, Signal, Times

HEADER_BYTES, BLOCK_BYTES = 1024, 512
RATE_BYTE = 36


def is_cwa(head: bytes) -> bool:
    return head.startswith(b"MD\xfc\x03") and len(head) >= HEADER_BYTES


def read_cwa(source: Source) -> Signal:
    rate_hz = 3200 / 2 ** (15 - (source.head[RATE_BYTE] & 15))
    return Signal("axivity-cwa", pieces(source), "wall", (G,), rate_hz)


def pieces(source: Source) -> Iterator[Piece]:
    for series in read_parts(source.head[:HEADER_BYTES], sound_blocks(source)):
        samples = series["high_frequency"]
        times = respaced(samples["datetime"] // 1000, blocks=len(series["low_frequency"]["datetime"]))
        yield Piece(times, samples["acceleration"].astype(np.float64))


def sound_blocks(source: Source) -> Iterator[bytes]:
    """A block that fails its checksum is left out, and leaves a gap."""
    rest = b""
    for chunk in source.chunks(HEADER_BYTES):
        data = rest + chunk
        end = len(data) - len(data) % BLOCK_BYTES
        blocks, rest = np.frombuffer(data[:end], "<u2").reshape(-1, BLOCK_BYTES // 2), data[end:]
        is_data = blocks[:, 0] == int.from_bytes(b"AX", "little")
        yield blocks[is_data & (blocks.sum(axis=1, dtype=np.uint16) == 0)].tobytes()


def respaced(times: Times, blocks: int) -> Times:
    """actfast spaces a block at the nominal rate, which is 1% off. Stretch it to the next block, unless over a gap."""
    if blocks < 2 or len(times) % blocks or len(times) < 2 * blocks:
        return times
    by_block = times.reshape(blocks, -1)
    starts, size = by_block[:, 0], by_block.shape[1]
    nominal = float(by_block[0, 1] - starts[0])
    steps = np.diff(starts, append=starts[-1]) / size
    joined = abs(steps - nominal) < 0.1 * nominal
    if not joined.any():
        return times
    steps[~joined] = min(nominal, np.median(steps[joined]))
    spaced: Times = starts[:, None] + (steps[:, None] * np.arange(size)).astype(np.int64)
    return spaced.ravel()
