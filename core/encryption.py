"""Encrypts the secrets that must be read again, and so cannot be hashed. The keys derive from the site's secret."""

from base64 import urlsafe_b64encode

from cryptography.fernet import Fernet
from django.utils.crypto import salted_hmac


def derived_key(purpose: str, further_secret: str = "") -> bytes:
    """32 bytes that only this site can know."""
    return salted_hmac(purpose, further_secret, algorithm="sha256").digest()


def cipher(purpose: str, further_secret: str = "") -> Fernet:
    return Fernet(urlsafe_b64encode(derived_key(purpose, further_secret)))
