"""Secrets for watches and scripts. They are long and random, so a fast hash is enough to store them."""

import hashlib
import secrets


def new_key() -> str:
    # A key that began with a dash would be a formula in a spreadsheet, and an option in a command.
    return "k" + secrets.token_urlsafe(32)


def hash_key(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()
