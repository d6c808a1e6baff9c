"""How much a file may hold. Every reader takes its bytes through a `Source`, which enforces this."""

import codecs
from collections.abc import Callable, Iterator
from typing import IO

from core.errors import Refusal

MAX_SAMPLES = 70_000_000  # eight days at 100 Hz
MAX_BYTES = 20 * 10**9  # a week of the widest rows, Sensor Logger's, is 18 GB
MAX_JSON_BYTES = 64 * 10**6  # JSON is parsed whole
MAX_EXPANSION = 200
ALWAYS_UNPACKED_BYTES = 32 * 10**6
HEAD_BYTES = 1 << 16
CHUNK_BYTES = 1 << 20
SMALLEST_SAMPLE_BYTES = 4  # Axivity's
NEARLY_TOO_MANY = 0.99  # of the limit; a file of just eight days stays below it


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
    """A stream that is read from its start, a chunk at a time. Its `head` is enough to recognise the format.

    `from_start` gives the stream at its first byte, and ends any earlier reading. `stated_size` is how long the file
    says that the stream is, which may be wrong. A byte order mark is dropped, and text that it marks as UTF-16 is
    handed on as UTF-8.
    """

    def __init__(self, from_start: Callable[[], IO[bytes]], stated_size: int, packed_size: int) -> None:
        self.from_start = from_start
        self.stated_size = stated_size
        self.packed_size = packed_size
        self._begin()

    def chunks(self, skip: int = 0) -> Iterator[bytes]:
        """All the bytes after the first `skip`, which must lie within the head."""
        chunk = self.head[skip:] + self._next_chunk()
        size = skip
        while chunk:
            size += len(chunk)
            check_size(size, self.packed_size)
            yield chunk
            chunk = self._next_chunk()

    def count_ahead(self, sample_counts: Iterator[int]) -> None:
        """Refuse too many samples before any is decoded, which would take seconds and a gigabyte.

        `sample_counts` reads `chunks`, and says how many samples each has. Counting goes on only while the whole
        stream would nearly pass the limit at the density so far, so other files lose the time of one chunk at most.
        """
        if self.stated_size < MAX_SAMPLES * SMALLEST_SAMPLE_BYTES:
            return
        count = 0
        for samples in sample_counts:
            count += samples
            check_samples(count)
            expected_in_all = count * self.stated_size / self.bytes_read
            if expected_in_all < NEARLY_TOO_MANY * MAX_SAMPLES:
                break
        self._begin()

    def _begin(self) -> None:
        """Go to the start, and read the head."""
        self.stream = self.from_start()
        head = self.stream.read(HEAD_BYTES)
        self.bytes_read = len(head)
        is_utf16 = head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        self.utf16 = codecs.getincrementaldecoder("utf-16")() if is_utf16 else None
        self.head = self._recoded(head).removeprefix(codecs.BOM_UTF8)

    def _next_chunk(self) -> bytes:
        data = self.stream.read(CHUNK_BYTES)
        self.bytes_read += len(data)
        return self._recoded(data)

    def _recoded(self, data: bytes) -> bytes:
        return self.utf16.decode(data).encode() if self.utf16 else data
