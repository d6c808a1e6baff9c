"""Turning a file that someone saved into text."""

from contextlib import suppress

from charset_normalizer import from_bytes

from core.errors import Refusal

# How Excel saves text in Chinese and in western European languages. With every encoding to choose from, a short list of
# Chinese names passes for Korean, and a Spanish one for Polish.
ENCODINGS = ["utf_8", "utf_16", "gb18030", "cp1252"]


def decode_text(data: bytes) -> str:
    """The text of `data`, without a byte order mark. Refused if it is in none of `ENCODINGS`."""
    # Valid UTF-8 is UTF-8. Left to guess, the library takes a short list of accented names for Chinese.
    with suppress(UnicodeDecodeError):
        return data.decode("utf-8-sig")
    match = from_bytes(data, cp_isolation=ENCODINGS).best()
    if match is None:
        raise Refusal("The file is not text in a known encoding: save it as CSV UTF-8.")
    return str(match)
