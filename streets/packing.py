"""The stored form of everything that has a value for each segment: a format version byte, then zlib over arrays.

A city has 50,000 segments and a month has 30 days, which as rows would be too many to add up while a page waits.
"""

import io
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from zlib_ng import zlib_ng as zlib

from matching.geometry import Indices

FORMAT_VERSION = 1
SEGMENT = np.dtype("<u4")
PARTS = 64
RUN = 64  # this many segments with consecutive numbers share a part, since a street's mostly do
PackedBytes = bytes | memoryview


def pack(*arrays: NDArray[Any]) -> bytes:
    """Each array keeps its type and shape, in NumPy's own .npy format."""
    file = io.BytesIO()
    for array in arrays:
        np.lib.format.write_array(file, array, allow_pickle=False)
    return _sealed(file.getvalue())


def unpack(data: PackedBytes) -> list[NDArray[Any]]:
    content = _opened(data)
    file = io.BytesIO(content)
    arrays = []
    while file.tell() < len(content):
        arrays.append(np.lib.format.read_array(file, allow_pickle=False))
    return arrays


def pack_plain(array: NDArray[Any], kind: np.dtype[Any]) -> bytes:
    """For small arrays that are read by the thousand, where reading a header would take longer than the values."""
    return _sealed(array.astype(kind).tobytes())


def unpack_plain(data: PackedBytes, kind: np.dtype[Any]) -> NDArray[Any]:
    return np.frombuffer(_opened(data) if data else b"", kind)


def pack_segments(segments: Iterable[int]) -> bytes:
    return pack_plain(np.unique(np.fromiter(segments, np.int64)), SEGMENT)


def unpack_segments(data: PackedBytes) -> Indices:
    return unpack_plain(data, SEGMENT).astype(np.int64)


def pack_by_segment(records: NDArray[Any]) -> bytes:
    """Records with a `segment`, in parts that are compressed apart, so that one street's are quick to read.

    The parts follow a table of where each begins, whose first entry is thus its own length.
    """
    part_of_record = records["segment"] // RUN % PARTS
    parts = [pack_plain(records.compress(part_of_record == part), records.dtype) for part in range(PARTS)]
    return np.cumsum([(PARTS + 1) * SEGMENT.itemsize, *map(len, parts)], dtype=SEGMENT).tobytes() + b"".join(parts)


def unpack_of_segments(data: PackedBytes, kind: np.dtype[Any], segments: Indices) -> NDArray[Any]:
    """Those records of `pack_by_segment` that are of these segments."""
    bounds = np.frombuffer(data, SEGMENT, PARTS + 1).tolist() if data else [0] * (PARTS + 1)
    parts = [unpack_plain(data[bounds[part] : bounds[part + 1]], kind) for part in np.unique(segments // RUN % PARTS)]
    records = np.concatenate(parts)
    return records.compress(np.isin(records["segment"], segments))


def _sealed(content: bytes) -> bytes:
    return bytes([FORMAT_VERSION]) + zlib.compress(content, 2)  # zlib-ng's level 1 packs much worse than zlib's


def _opened(data: PackedBytes) -> bytes:
    if data[0] != FORMAT_VERSION:
        raise ValueError(f"Streets of format version {data[0]} need a later Broomline.")
    return zlib.decompress(data[1:])
