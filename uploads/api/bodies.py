"""A request's body as bytes or JSON, within limits. Django's own limit covers neither chunked nor gzipped bodies."""

import gzip
import io
import zlib
from typing import Any

import orjson
from rest_framework.exceptions import ParseError
from rest_framework.request import Request

from uploads.api.errors import CutShort, TooLarge

LARGEST_BODY = 32 * 2**20  # both as sent and decompressed
MOST_SAMPLES = 1_000_000
TOO_MANY_BYTES = f"The body is over {LARGEST_BODY // 2**20} MiB: send the samples in several uploads."
TOO_MANY_SAMPLES = f"The body holds over {MOST_SAMPLES:,} samples: send them in several uploads."


def read_body(request: Request) -> bytes:
    stated = int(request.META.get("CONTENT_LENGTH") or 0)
    if stated > LARGEST_BODY:
        raise TooLarge(TOO_MANY_BYTES)
    chunked = not stated and request.META.get("wsgi.input_terminated")
    try:
        body: bytes = (request.META["wsgi.input"] if chunked else request._request).read(LARGEST_BODY + 1)
    except OSError:
        raise CutShort from None
    if len(body) < stated:
        raise CutShort
    if len(body) <= LARGEST_BODY and (encoding := request.headers.get("Content-Encoding", "").lower()):
        body = _decoded(body, encoding)
    if len(body) > LARGEST_BODY:
        raise TooLarge(TOO_MANY_BYTES)
    return body


def parse_json(body: bytes) -> dict[str, Any]:
    # Each value costs tens of bytes once parsed, so count them first.
    if body.count(b",") > 4 * MOST_SAMPLES + 100 or body.count(b"[") + body.count(b"{") > MOST_SAMPLES + 100:
        raise TooLarge(TOO_MANY_SAMPLES)
    try:
        message = orjson.loads(body.decode("utf-8-sig"))
    except ValueError as error:
        raise ParseError(f"The body is not valid JSON: {error}.") from None
    if not isinstance(message, dict):
        raise ParseError("The body must be a JSON object.")
    return message


def _decoded(body: bytes, encoding: str) -> bytes:
    if encoding not in ("gzip", "identity"):
        raise ParseError(f"Unknown Content-Encoding {encoding!r}: use gzip, or none.")
    try:
        return gzip.GzipFile(fileobj=io.BytesIO(body)).read(LARGEST_BODY + 1) if encoding == "gzip" else body
    except (OSError, EOFError, zlib.error) as error:
        raise ParseError(f"The body is not valid gzip: {error}.") from None
