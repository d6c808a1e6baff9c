"""The stored form of results: a format version byte, then zlib over little-endian records."""

import zlib

import numpy as np
from numpy.typing import NDArray

from recognition.bouts import SECOND, Bout, Seconds

FORMAT_VERSION = 1
BOUT = np.dtype([("length", "<u4"), ("activity", "<i2"), ("permille", "<u2")])


def pack_seconds(seconds: Seconds) -> bytes:
    return _pack(seconds)


def unpack_seconds(data: bytes | memoryview) -> Seconds:
    return _unpack(data, SECOND)


def pack_bouts(bouts: list[Bout]) -> bytes:
    """The bouts must follow each other without a gap."""
    return _pack(np.array([(b.end - b.start, b.activity, round(b.confidence * 1000)) for b in bouts], BOUT))


def unpack_records(data: bytes | memoryview) -> NDArray[np.void]:
    """A shift's bouts as BOUT records, for lists that cannot afford an object each."""
    return _unpack(data, BOUT)


def unpack_bouts(data: bytes | memoryview, start: int, until: int) -> list[Bout]:
    bouts = []
    for length, activity, permille in unpack_records(data).tolist():
        if start >= until:
            break
        bouts.append(Bout(start, min(start + length, until), activity, permille / 1000))
        start += length
    return bouts


def _pack(records: NDArray[np.void]) -> bytes:
    return bytes([FORMAT_VERSION]) + zlib.compress(records.tobytes(), 1)


def _unpack(data: bytes | memoryview, record: np.dtype[np.void]) -> NDArray[np.void]:
    if data[0] != FORMAT_VERSION:
        raise ValueError(f"Results of format version {data[0]} need a later Broomline.")
    return np.frombuffer(zlib.decompress(data[1:]), record)
