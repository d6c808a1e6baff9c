"""The stored form of samples: a header, then zlib over the differences from sample to sample. Lossless."""

import struct
import zlib

import numpy as np

from recognition.signal.recording import Recording

MAGIC, FORMAT_VERSION = b"BLSM", 1
HEADER = struct.Struct("<4sHI")  # magic, format version, samples


def encode(recording: Recording) -> bytes:
    steps = np.diff(recording.times, prepend=0).astype("<i8")
    changes = np.diff(recording.mg, axis=0, prepend=np.zeros((1, 3), np.int16)).astype("<i2", order="C")
    # Bytes of like weight side by side compress better: most high bytes are 0 or 255.
    planes = np.hstack([part.view(np.uint8).reshape(len(recording), -1) for part in (steps, changes)]).T
    packer = zlib.compressobj(strategy=zlib.Z_RLE)
    return HEADER.pack(MAGIC, FORMAT_VERSION, len(recording)) + packer.compress(planes.tobytes()) + packer.flush()


def decode(data: bytes) -> Recording:
    magic, version, count = HEADER.unpack_from(data)
    if (magic, version) != (MAGIC, FORMAT_VERSION):
        raise ValueError(f"Not a sample file of format version {FORMAT_VERSION}.")
    planes = np.frombuffer(zlib.decompress(data[HEADER.size :]), np.uint8).reshape(-1, count)
    steps, changes = planes[:8].T.copy().view("<i8"), planes[8:].T.copy().view("<i2")
    return Recording(steps.cumsum(), changes.cumsum(axis=0, dtype=np.int16))
