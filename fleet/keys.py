"""Secrets: long keys for watches and scripts, and short codes that people type. Only their hashes are stored."""

import hashlib
import secrets
import unicodedata

from django.utils.crypto import salted_hmac

CODE_LETTERS = "23456789ABCDEFGHJKLMNPQRSTUVWXYZ"  # no 0, O, 1 or I


def new_key() -> str:
    # A key that began with a dash would be a formula in a spreadsheet, and an option in a command.
    return "k" + secrets.token_urlsafe(32)


def hash_key(key: str) -> str:
    """A key is long and random, so a fast hash is enough."""
    return hashlib.sha256(key.encode()).hexdigest()


def new_code() -> str:
    """Twelve letters and digits in groups of four, which is 60 bits."""
    letters = "".join(CODE_LETTERS[byte % len(CODE_LETTERS)] for byte in secrets.token_bytes(12))
    return f"{letters[:4]}-{letters[4:8]}-{letters[8:]}"


def hash_code(purpose: str, code: str) -> str:
    """The same however the code was typed. Keyed with the site's secret, because a code is short."""
    letters = "".join(filter(str.isalnum, unicodedata.normalize("NFKC", code))).upper()
    return salted_hmac(purpose, letters, algorithm="sha256").hexdigest()
