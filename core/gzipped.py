"""Unpacking gzip that may come from anyone.

`gzip.GzipFile` reads each member's header, name and padding in Python, so megabytes of nothing take seconds.
"""

import io
import zlib
from typing import IO, Any

from core.errors import Refusal

MOST_MEMBERS = 100_000
CHUNK_BYTES = 1 << 15
GZIP_FORMAT = 16 + zlib.MAX_WBITS  # zlib then checks the header and the checksum itself


def open_gzip(packed: IO[bytes]) -> IO[bytes]:
    """The contents of all members, as one stream. Damage raises zlib.error, and a missing end EOFError."""
    return io.BufferedReader(_Members(packed))


def unpack_gzip(packed: bytes, limit: int) -> bytes:
    """The first `limit` bytes of what `open_gzip` would give."""
    return open_gzip(io.BytesIO(packed)).read(limit)


class _Members(io.RawIOBase):
    def __init__(self, packed: IO[bytes]) -> None:
        self.packed = packed
        self.unread = b""
        self.member = zlib.decompressobj(GZIP_FORMAT)
        self.count = 1

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not self.member.eof or self._begin_next_member():
            chunk = self.unread or self.packed.read(CHUNK_BYTES)
            content = self.member.decompress(chunk, len(buffer))
            self.unread = self.member.unused_data if self.member.eof else self.member.unconsumed_tail
            if content:
                buffer[: len(content)] = content
                return len(content)
            if not chunk:
                raise EOFError("it ends too early")
        return 0

    def _begin_next_member(self) -> bool:
        """Skip the zeros that may pad a member, and say whether another follows."""
        while not (rest := self.unread.lstrip(b"\0")):
            self.unread = self.packed.read(CHUNK_BYTES)
            if not self.unread:
                return False
        self.count += 1
        if self.count > MOST_MEMBERS:
            raise Refusal(f"The gzip data has more than the limit of {MOST_MEMBERS:,} members: pack it in one piece.")
        self.unread = rest
        self.member = zlib.decompressobj(GZIP_FORMAT)
        return True
