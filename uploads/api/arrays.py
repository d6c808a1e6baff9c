"""Parses the long arrays of a JSON upload straight into NumPy.

As Python lists, a shift's samples would take thirty times their size in memory, and most of an upload's time.
"""

import re
from typing import Any

import numpy as np
import orjson
from numpy.typing import NDArray

from uploads.api.bodies import MOST_SAMPLES, TOO_MANY_SAMPLES, parse_json
from uploads.errors import TooMuch

ARRAY_START = re.compile(rb'"(?:samples|times_ms)"\s*:\s*(?=\[)')
IN_NUMBERS = b"0123456789+-.eE \t\r\n"
BRACKETS_TO_SPACES = bytes.maketrans(b"[]", b"  ")
PART_BYTES = 2**18
MOST_ARRAYS = 10


def parse_upload(body: bytes) -> dict[str, Any]:
    """The message, with `samples` as an array of shape (n, 3) and `times_ms` of shape (n,), if they are valid."""
    arrays: list[bytes] = []
    rest = []
    position = 0
    while len(arrays) < MOST_ARRAYS and (key := ARRAY_START.search(body, position)):
        array = _array_at(body, key.end())
        rest.append(body[position : key.end()])
        position = key.end() + len(array)
        if array:  # in its place stands an object with its number
            rest.append(b'{"array": %d}' % len(arrays))
        arrays.append(array)
    message = parse_json(b"".join([*rest, body[position:]]))
    for name in ("samples", "times_ms"):
        for number, array in enumerate(arrays):
            if message.get(name) == {"array": number}:
                message[name] = _numbers(array)
                break
    return message


def _array_at(body: bytes, start: int) -> bytes:
    """The array that begins here, or nothing if it holds text or objects."""
    next_key = body.find(b'"', start)
    end = len(body) if next_key < 0 else next_key
    object_end = body.find(b"}", start, end)
    end = body.rfind(b"]", start, end if object_end < 0 else object_end) + 1
    array = body[start:end]
    return array if array.count(b"[") == array.count(b"]") else b""


def _numbers(array: bytes) -> NDArray[np.float64] | bool:
    """A list of numbers, or a list of rows of three; or False for anything else."""
    punctuation = array.translate(None, IN_NUMBERS)
    rows = punctuation.count(b"[") - 1
    if (rows or len(punctuation) - 1) > MOST_SAMPLES:
        raise TooMuch(TOO_MANY_SAMPLES)
    expected = b"[" + b"[,,]," * (rows - 1) + b"[,,]]" if rows else b"[" + b"," * (len(punctuation) - 2) + b"]"
    if punctuation != expected:
        return False

    numbers = np.empty(punctuation.count(b",") + 1)
    filled = 0
    start = 0
    while start < len(array):
        end = array.find(b",", start + PART_BYTES)
        end = len(array) if end < 0 else end
        try:
            part = orjson.loads(b"[" + array[start:end].translate(BRACKETS_TO_SPACES) + b"]")
        except orjson.JSONDecodeError:
            return False
        numbers[filled : filled + len(part)] = np.fromiter(part, np.float64, len(part))
        filled += len(part)
        start = end + 1
    if filled < len(numbers):  # a value is left out
        return False
    return numbers.reshape(-1, 3) if rows else numbers
