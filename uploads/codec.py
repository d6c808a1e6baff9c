"""The stored form of samples: a header, then zlib over the differences from sample to sample. Lossless."""

import struct

import numpy as np
from numpy.typing import NDArray
from zlib_ng import zlib_ng as zlib  # the same bytes as zlib gives, in half the time

from recognition.signal.recording import Recording

MAGIC = b"BLSM"
FORMAT_VERSION = 1
HEADER = struct.Struct("<4sHI")  # magic, format version, number of samples
TIME_BYTES = 8
SAMPLE_BYTES = TIME_BYTES + 3 * 2


def encode(recording: Recording) -> bytes:
    planes = _planes_of_steps(recording.times, "<i8") + _planes_of_steps(recording.mg, "<i2")
    packer = zlib.compressobj(strategy=zlib.Z_RLE)
    return HEADER.pack(MAGIC, FORMAT_VERSION, len(recording)) + packer.compress(planes) + packer.flush()


def decode(data: bytes) -> Recording:
    """Raises ValueError for damaged bytes, which zlib's checksum finds."""
    try:
        magic, version, count = HEADER.unpack_from(data)
        if (magic, version) != (MAGIC, FORMAT_VERSION):
            raise ValueError(f"Not a sample file of format version {FORMAT_VERSION}.")
        planes = np.frombuffer(zlib.decompress(data[HEADER.size :]), np.uint8).reshape(SAMPLE_BYTES, count)
    except (struct.error, zlib.error) as error:  # type: ignore[misc]
        raise ValueError(f"The samples are damaged: {error}.") from error
    time_steps = planes[:TIME_BYTES].T.copy().view("<i8")
    mg_steps = planes[TIME_BYTES:].T.copy().view("<i2")
    return Recording(time_steps.cumsum(), mg_steps.cumsum(axis=0, dtype=np.int16))


def encode_table(header: bytes, rows: NDArray[np.void]) -> bytes:
    """The same stored form for a structured array whose fields all have 64 bits. `header` holds its version."""
    columns = np.ascontiguousarray(rows).view("<i8").reshape(len(rows), -1)
    return header + zlib.compress(_planes_of_steps(columns, "<i8"))


def decode_table(header: bytes, data: bytes, row: np.dtype[np.void]) -> NDArray[np.void]:
    """Raises ValueError for damaged bytes."""
    if not data.startswith(header):
        raise ValueError("Not a table of this format version.")
    try:
        planes = np.frombuffer(zlib.decompress(data[len(header) :]), np.uint8).reshape(row.itemsize, -1)
    except zlib.error as error:  # type: ignore[misc]
        raise ValueError(f"The table is damaged: {error}.") from error
    return planes.T.copy().view("<i8").cumsum(axis=0).view(row).ravel()


def _planes_of_steps(rows: NDArray[np.integer], stored_as: str) -> bytes:
    """The differences from row to row: the first byte of each, then the second byte of each, and so on.

    Bytes of like weight side by side compress better, since most high bytes are 0 or 255.
    """
    steps = rows.astype(stored_as, order="C")
    steps[1:] -= rows[:-1]
    return steps.view(np.uint8).reshape(len(rows), -1).T.tobytes()
