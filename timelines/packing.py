"""The stored form of results: a format version byte, then zlib over little-endian records.

Version 1 lists the records one after another. Version 2 lists every record's first byte, then every second byte, and
so on, which is a third smaller.
"""

import numpy as np
from numpy.typing import NDArray
from zlib_ng import zlib_ng as zlib

from recognition.bouts import BOUT_ROW, SECOND, Bout, Seconds

FORMAT_VERSION = 2
BOUT = np.dtype([("length", "<u4"), ("activity", "<i2"), ("permille", "<u2")])


def pack_seconds(seconds: Seconds) -> bytes:
    return _pack(seconds)


def unpack_seconds(data: bytes | memoryview) -> Seconds:
    return _unpack(data, SECOND)


def pack_bouts(bouts: list[Bout] | NDArray[np.void]) -> bytes:
    """Pack bouts that follow each other without a gap. Their start is not kept."""
    rows = np.asarray(bouts, BOUT_ROW)
    records = np.empty(len(rows), BOUT)
    records["length"] = rows["end"] - rows["start"]
    records["activity"] = rows["activity"]
    records["permille"] = np.rint(rows["confidence"] * 1000)
    return _pack(records)


def unpack_bout_records(data: bytes | memoryview) -> NDArray[np.void]:
    """A shift's bouts as BOUT records, for lists that cannot afford an object each."""
    return _unpack(data, BOUT)


def unpack_bout_rows(data: bytes | memoryview, start: int, until: int) -> NDArray[np.void]:
    """The bouts of a shift that began at `start`, cut off at `until`, as an array of BOUT_ROW."""
    records = unpack_bout_records(data)
    ends = start + records["length"].cumsum(dtype=np.int64)
    rows = np.empty(len(records), BOUT_ROW)
    rows["start"] = ends - records["length"]
    rows["end"] = np.minimum(ends, until)
    rows["activity"] = records["activity"]
    rows["confidence"] = records["permille"] / 1000
    return rows[rows["start"] < until]


def _pack(records: NDArray[np.void]) -> bytes:
    by_byte = np.frombuffer(records.tobytes(), np.uint8).reshape(-1, records.itemsize).T  # (byte, record)
    compressor = zlib.compressobj(strategy=zlib.Z_RLE)
    return bytes([FORMAT_VERSION]) + compressor.compress(by_byte.tobytes()) + compressor.flush()


def _unpack(data: bytes | memoryview, record: np.dtype[np.void]) -> NDArray[np.void]:
    """Raises ValueError for damaged bytes."""
    try:
        content = zlib.decompress(data[1:])
    except zlib.error as error:  # type: ignore[misc]
        raise ValueError(f"The results are damaged: {error}.") from error
    version = data[0]
    if version > FORMAT_VERSION:
        raise ValueError(f"Results of format version {version} need a later Broomline.")
    if version == 2:
        by_byte = np.frombuffer(content, np.uint8).reshape(record.itemsize, -1)  # (byte, record)
        content = by_byte.T.copy().tobytes()  # `tobytes` alone takes twice as long to transpose
    return np.frombuffer(content, record)
