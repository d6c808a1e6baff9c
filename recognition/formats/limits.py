"""How much a file may hold. Every reader takes its bytes through a `Source`, which enforces this."""

import codecs
from collections.abc import Iterator
from typing import IO

from core.errors import Refusal

MAX_SAMPLES = 70_000_000  # eight days at 100 Hz
MAX_BYTES = 20 * 10**9  # a week of the widest rows, Sensor Logger's, is 18 GB
MAX_JSON_BYTES = 64 * 10**6  # JSON is parsed whole
MAX_EXPANSION = 200
ALWAYS_UNPACKED_BYTES = 32 * 10**6
HEAD_BYTES = 1 << 16
CHUNK_BYTES = 1 << 20


def check_samples(count: int) -> None:
    if count > MAX_SAMPLES:
        raise Refusal(f"The file holds more than the limit of {MAX_SAMPLES:,} samples: split it.")


def check_size(size: int, packed_size: int) -> None:
    """Refuse `size` bytes that come out of a file of `packed_size`, if they are too many or a compression bomb."""
    if size > MAX_BYTES:
        raise Refusal(f"The file holds more than the limit of {MAX_BYTES / 1e9:g} GB: split it.")
    if size > max(ALWAYS_UNPACKED_BYTES, MAX_EXPANSION * packed_size):
        raise Refusal(f"The file unpacks to more than the limit of {MAX_EXPANSION} times its size: unpack it first.")


class Source:
    """A stream that is read once. Its `head` is enough to recognise the format.

    A byte order mark is dropped, and text that it marks as UTF-16 is handed on as UTF-8.
    """

    def __init__(self, stream: IO[bytes], packed_size: int) -> None:
        self.stream = stream
        self.packed_size = packed_size
        head = stream.read(HEAD_BYTES)
        is_utf16 = head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        self.utf16 = codecs.getincrementaldecoder("utf-16")() if is_utf16 else None
        self.head = self._recoded(head).removeprefix(codecs.BOM_UTF8)

    def chunks(self, skip: int = 0) -> Iterator[bytes]:
        """All the bytes after the first `skip`, which must lie within the head."""
        chunk = self.head[skip:] + self._recoded(self.stream.read(CHUNK_BYTES))
        size = skip
        while chunk:
            size += len(chunk)
            check_size(size, self.packed_size)
            yield chunk
            chunk = self._recoded(self.stream.read(CHUNK_BYTES))

    def _recoded(self, data: bytes) -> bytes:
        return self.utf16.decode(data).encode() if self.utf16 else data
