"""Parses the long arrays of a JSON upload straight into NumPy.

As Python lists, a shift's samples would take thirty times their size in memory, and most of an upload's time.
"""

import re
import struct
from collections.abc import Iterator
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from uploads.api.bodies import MOST_SAMPLES, TOO_MANY_SAMPLES, parse_json
from uploads.errors import TooMuch

ARRAY_START = re.compile(rb'"(?:samples|times_ms)"\s*:\s*(?=\[)')
IN_NUMBERS = b"0123456789+-.eE \t\r\n"
BRACKETS_TO_SPACES = bytes.maketrans(b"[]", b"  ")
NUMBERS = msgspec.json.Decoder(list[float])
PART_BYTES = 2**18
MOST_ARRAYS = 10


def parse_upload(body: bytes) -> dict[str, Any]:
    """The message, with `samples` as an array of shape (n, 3) and `times_ms` of shape (n,), if they are valid."""
    arrays: list[tuple[int, int]] = []  # where each starts and ends: a copy would double the body's memory
    rest = []
    position = 0
    while len(arrays) < MOST_ARRAYS and (key := ARRAY_START.search(body, position)):
        start = key.end()
        rest.append(body[position:start])
        position = _end_of_array(body, start)
        if position > start:  # in its place stands an object with its number
            rest.append(b'{"array": %d}' % len(arrays))
        arrays.append((start, position))
    message = parse_json(b"".join([*rest, body[position:]]))
    for name in ("samples", "times_ms"):
        for number, (start, end) in enumerate(arrays):
            if message.get(name) == {"array": number}:
                message[name] = _numbers(body, start, end)
                break
    return message


def _end_of_array(body: bytes, start: int) -> int:
    """Where the array that begins here ends; or `start` again, if it holds text or objects."""
    end = len(body)
    for following in (b'"', b"}"):  # the next key, or the end of the object
        if (found := body.find(following, start, end)) >= 0:
            end = found
    end = max(body.rfind(b"]", start, end) + 1, start)
    return end if body.count(b"[", start, end) == body.count(b"]", start, end) else start


def _numbers(body: bytes, start: int, end: int) -> NDArray[np.float64] | bool:
    """A list of numbers, or a list of rows of three; or False for anything else."""
    punctuation = b",".join(part.translate(None, IN_NUMBERS) for part in _parts(body, start, end))
    rows = punctuation.count(b"[") - 1
    if (rows or len(punctuation) - 1) > MOST_SAMPLES:
        raise TooMuch(TOO_MANY_SAMPLES)
    expected = b"[" + b"[,,]," * (rows - 1) + b"[,,]]" if rows else b"[" + b"," * (len(punctuation) - 2) + b"]"
    if punctuation != expected:
        return False

    numbers = np.empty(punctuation.count(b",") + 1)
    filled = 0
    for part in _parts(body, start, end):
        try:
            values = NUMBERS.decode(b"[" + part.translate(BRACKETS_TO_SPACES) + b"]")
        except msgspec.DecodeError:
            return False
        struct.pack_into(f"{len(values)}d", numbers.data, filled * numbers.itemsize, *values)  # twice NumPy's speed
        filled += len(values)
    if filled < len(numbers):  # a value is left out
        return False
    return numbers.reshape(-1, 3) if rows else numbers


def _parts(body: bytes, start: int, end: int) -> Iterator[bytes]:
    """This stretch of the body, split at a few of its commas."""
    while (comma := body.find(b",", start + PART_BYTES, end)) >= 0:
        yield body[start:comma]
        start = comma + 1
    yield body[start:end]
