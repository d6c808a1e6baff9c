"""Turning a file that someone saved into text."""

import codecs
from math import inf
from typing import NamedTuple

from charset_normalizer import from_bytes

from core.errors import Refusal

UNICODE = ["ascii", "utf_8", "utf_16"]
# How Excel saves CSV in Chinese and in western European languages. With every code page to choose from, a short list of
# Chinese names passes for Korean, and a Spanish one for Polish.
CODE_PAGES = {"gb18030": "GBK", "cp1252": "Windows-1252"}
MOST_CHAOS = 0.2  # the library's own limit; it must not reject valid UTF-8 that is full of accents

UNKNOWN_ENCODING = "The file is not text in a known encoding: save it as CSV UTF-8."


class DecodedText(NamedTuple):
    text: str  # without a byte order mark
    code_page: str  # empty for Unicode; any other is a guess, which the user must be told of


def decode_text(data: bytes) -> DecodedText:
    readings = from_bytes(data, cp_isolation=[*UNICODE, *CODE_PAGES], threshold=inf)
    best = min(readings, key=lambda reading: reading.encoding in CODE_PAGES, default=None)
    if best is None or (best.encoding in CODE_PAGES and best.chaos > MOST_CHAOS):
        raise Refusal(UNKNOWN_ENCODING)
    return DecodedText(str(best), CODE_PAGES.get(best.encoding, ""))


def is_utf8(data: bytes) -> bool:
    """It goes piece by piece, since the whole as text can take four times the memory."""
    pieces = (data[first : first + 2**16] for first in range(0, len(data), 2**16))
    try:
        for _text in codecs.iterdecode(pieces, "utf-8"):
            pass
    except UnicodeDecodeError:
        return False
    return True
