"""Turning a file that someone saved into text."""

from json import detect_encoding

from core.errors import Refusal

NOT_UNICODE = "The text is not UTF-8, so its letters could be misread: save the file as CSV UTF-8."


def decode_text(data: bytes, errors: str = "strict") -> str:
    """The text of UTF-8 or UTF-16 bytes, without a byte order mark.

    Anything else is refused: nothing in a list of names tells GBK from Big5, or one Windows code page from another.
    """
    try:
        return data.decode(detect_encoding(data), errors)
    except UnicodeDecodeError:
        raise Refusal(NOT_UNICODE) from None
