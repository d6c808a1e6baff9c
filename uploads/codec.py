"""The stored form of samples: a header, then zlib over the differences from sample to sample. Lossless."""

import struct
import zlib

import numpy as np
from numpy.typing import NDArray

from recognition.signal.recording import Recording

MAGIC = b"BLSM"
FORMAT_VERSION = 1
HEADER = struct.Struct("<4sHI")  # magic, format version, number of samples
TIME_BYTES = 8
SAMPLE_BYTES = TIME_BYTES + 3 * 2


def encode(recording: Recording) -> bytes:
    time_steps = np.diff(recording.times, prepend=0).astype("<i8")
    mg_steps = np.diff(recording.mg, axis=0, prepend=np.zeros((1, 3), np.int16)).astype("<i2", order="C")
    rows = np.hstack([steps.view(np.uint8).reshape(len(recording), -1) for steps in (time_steps, mg_steps)])
    # Bytes of like weight side by side compress better: most high bytes are 0 or 255.
    planes = rows.T  # (SAMPLE_BYTES, samples)
    packer = zlib.compressobj(strategy=zlib.Z_RLE)
    return HEADER.pack(MAGIC, FORMAT_VERSION, len(recording)) + packer.compress(planes.tobytes()) + packer.flush()


def decode(data: bytes) -> Recording:
    """Raises ValueError for damaged bytes, which zlib's checksum finds."""
    try:
        magic, version, count = HEADER.unpack_from(data)
        if (magic, version) != (MAGIC, FORMAT_VERSION):
            raise ValueError(f"Not a sample file of format version {FORMAT_VERSION}.")
        planes = np.frombuffer(zlib.decompress(data[HEADER.size :]), np.uint8).reshape(SAMPLE_BYTES, count)
    except (struct.error, zlib.error) as error:
        raise ValueError(f"The samples are damaged: {error}.") from error
    time_steps = planes[:TIME_BYTES].T.copy().view("<i8")
    mg_steps = planes[TIME_BYTES:].T.copy().view("<i2")
    return Recording(time_steps.cumsum(), mg_steps.cumsum(axis=0, dtype=np.int16))


def encode_table(header: bytes, rows: NDArray[np.void]) -> bytes:
    """The same stored form for a structured array whose fields all have 64 bits. `header` holds its version."""
    columns = np.ascontiguousarray(rows).view("<i8").reshape(len(rows), -1)
    steps = np.diff(columns, axis=0, prepend=0).astype("<i8")
    return header + zlib.compress(steps.view(np.uint8).T.tobytes())


def decode_table(header: bytes, data: bytes, row: np.dtype[np.void]) -> NDArray[np.void]:
    """Raises ValueError for damaged bytes."""
    if not data.startswith(header):
        raise ValueError("Not a table of this format version.")
    try:
        planes = np.frombuffer(zlib.decompress(data[len(header) :]), np.uint8).reshape(row.itemsize, -1)
    except zlib.error as error:
        raise ValueError(f"The table is damaged: {error}.") from error
    return planes.T.copy().view("<i8").cumsum(axis=0).view(row).ravel()
