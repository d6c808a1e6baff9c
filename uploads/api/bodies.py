"""Reading a request's body within limits. Django's own limit covers neither chunked nor gzipped bodies."""

import codecs
import gc
import traceback
import zlib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import msgspec
from rest_framework.request import Request

from core.errors import Outage
from core.gzipped import unpack_gzip
from core.text import is_utf8
from uploads.api.errors import CutShort
from uploads.errors import Malformed, TooMuch

Parsed = TypeVar("Parsed")

MIB = 2**20
LARGEST_BODY = 32 * MIB  # both as sent and decompressed
SMALL_BODY = MIB
SHORT_MESSAGE = 64 * 1024
MOST_SAMPLES = 1_000_000
TOO_MANY_BYTES = f"The body is over {LARGEST_BODY // MIB} MiB: send the samples in several uploads."
TOO_MANY_SAMPLES = f"The body holds over {MOST_SAMPLES:,} samples: send them in several uploads."
MOST_VALUES = 2_000_000
MOST_CONTAINERS = 250_000
DEEPEST = 254
TOO_MANY_VALUES = "The body holds too many values: send at most 1,000,000 samples or 100,000 positions at a time."
TOO_DEEP = f"The body nests its values over {DEEPEST} deep."
NOT_TEXT = "The body is not JSON text in UTF-8. Check its Content-Type and Content-Encoding."

# Parsed, a body can take ten times its size, so large ones take turns. One thread for all of them
# also lets each reuse the memory of the last, which the allocator keeps apart for every thread.
_large_bodies = ThreadPoolExecutor(max_workers=1)


def parse_body(request: Request, parse: Callable[[bytes], Parsed]) -> Parsed:
    """What `parse` makes of the decompressed body. It may run on another thread, so it must not use the database."""
    if _stated_size(request) > LARGEST_BODY:
        raise TooMuch(TOO_MANY_BYTES)
    encoding = request.headers.get("Content-Encoding", "").lower() or "identity"
    if encoding not in ("gzip", "identity"):
        raise Malformed(f"Unknown Content-Encoding {encoding!r}: use gzip, or none.")

    head = _receive(request, SMALL_BODY + 1)
    if len(head) <= SMALL_BODY:
        _check_whole(request, head)
        body = _decompressed(head, encoding, SMALL_BODY + 1)
        if len(body) <= SMALL_BODY:
            return parse(body)
    return _large_bodies.submit(_parse_large, request, head, encoding, parse).result()


def short_message(request: Request) -> bytes:
    """The body of a sender whose messages are short, and never compressed."""
    body = _receive(request, SHORT_MESSAGE + 1)
    if len(body) > SHORT_MESSAGE:
        raise TooMuch(f"The body is over {SHORT_MESSAGE // 1024} KiB.")
    _check_whole(request, body)
    return body


def parse_json(body: bytes) -> dict[str, Any]:
    """The object that a body holds. msgspec reads the bytes in place, where orjson would first copy and index them."""
    # Each value costs tens of bytes once parsed, so count them first. An upload's arrays are not among them.
    containers = body.count(b"[") + body.count(b"{")
    if len(body) > SMALL_BODY:
        strings = body.count(b'"') // 2  # keys too
        if max(body.count(b","), strings) > MOST_VALUES or containers > MOST_CONTAINERS:
            raise TooMuch(TOO_MANY_VALUES)
    start = len(codecs.BOM_UTF8) if body.startswith(codecs.BOM_UTF8) else 0
    try:
        message = msgspec.json.decode(memoryview(body)[start:])
    except RecursionError:
        raise Malformed(TOO_DEEP) from None
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        if not is_utf8(body):
            raise Malformed(NOT_TEXT) from None
        raise Malformed(f"The body is not valid JSON: {error}.") from None
    if not isinstance(message, dict):
        raise Malformed("The body must be a JSON object.")
    if containers > DEEPEST:
        _check_depth(message)
    return message


def _check_depth(message: dict[str, Any]) -> None:
    """msgspec reads values too deep for Python to quote in a refusal."""
    level: list[Any] = [message]
    for _depth in range(DEEPEST):
        level = gc.get_referents(*level)  # the values in these objects and lists, without a loop in Python
    if any(isinstance(value, dict | list) for value in level):
        raise Malformed(TOO_DEEP)


def _stated_size(request: Request) -> int:
    return int(request.META.get("CONTENT_LENGTH") or 0)


def _receive(request: Request, size: int) -> bytes:
    """The next `size` bytes of the body, or fewer at its end."""
    # Django takes a body without a stated length for empty.
    chunked = not _stated_size(request) and request.META.get("wsgi.input_terminated")
    stream = request.META["wsgi.input"] if chunked else request._request
    try:
        data: bytes = stream.read(size)
    except OSError as error:
        if isinstance(error.__cause__ or error, Outage):  # Django wraps it
            raise
        raise CutShort from None
    return data


def _check_whole(request: Request, body: bytes) -> None:
    if len(body) < _stated_size(request):
        raise CutShort


def _parse_large(request: Request, head: bytes, encoding: str, parse: Callable[[bytes], Parsed]) -> Parsed:
    """The web server has the rest of the body on disk by now, so a slow link holds up no other."""
    body = head + _receive(request, LARGEST_BODY + 1 - len(head))
    _check_whole(request, body)
    if len(body) <= LARGEST_BODY:
        body = _decompressed(body, encoding, LARGEST_BODY + 1)
    if len(body) > LARGEST_BODY:
        raise TooMuch(TOO_MANY_BYTES)
    try:
        return parse(body)
    except Exception as error:
        # The traceback would keep all that was parsed alive until the garbage collector next runs.
        traceback.clear_frames(error.__traceback__)
        raise


def _decompressed(sent: bytes, encoding: str, limit: int) -> bytes:
    """At most `limit` bytes of what a gzipped body holds, or any other body as it is."""
    if encoding == "identity":
        return sent
    try:
        return unpack_gzip(sent, limit)
    except (EOFError, zlib.error) as error:
        raise Malformed(f"The body is not valid gzip: {error}.") from None
