"""How much a file may hold. Every reader takes its bytes through a `Source`, which enforces this."""

from collections.abc import Iterator
from io import BufferedIOBase
from typing import IO

from core.errors import Refusal

MAX_SAMPLES = 70_000_000  # eight days at 100 Hz
MAX_BYTES = 20 * 10**9  # a week of the widest rows, Sensor Logger's, is 18 GB
MAX_JSON_BYTES = 64 * 10**6  # JSON is parsed whole
MAX_EXPANSION = 200
ALWAYS_UNPACKED_BYTES = 32 * 10**6
CHUNK_BYTES = 1 << 20


def check_samples(count: int) -> None:
    if count > MAX_SAMPLES:
        raise Refusal(f"The file holds more than the limit of {MAX_SAMPLES:,} samples: split it.")


def check_size(size: int, packed_size: int) -> None:
    if size > MAX_BYTES:
        raise Refusal(f"The file holds more than the limit of {MAX_BYTES / 1e9:g} GB: split it.")
    if size > max(ALWAYS_UNPACKED_BYTES, MAX_EXPANSION * packed_size):
        raise Refusal(f"The file unpacks to more than the limit of {MAX_EXPANSION} times its size: unpack it first.")


class Source:
    """A stream that is read once. Its `head` is enough to recognise the format."""

    def __init__(self, stream: IO[bytes] | BufferedIOBase, packed_size: int) -> None:
        self.stream, self.packed_size = stream, packed_size
        self.head = stream.read(1 << 16).removeprefix(b"\xef\xbb\xbf")

    def chunks(self, skip: int = 0) -> Iterator[bytes]:
        chunk = self.head[skip:] + self.stream.read(CHUNK_BYTES)
        size = skip
        while chunk:
            size += len(chunk)
            check_size(size, self.packed_size)
            yield chunk
            chunk = self.stream.read(CHUNK_BYTES)
