"""Reads the environment variables. An empty one is unset; a wrong one ends the program with a line of advice."""

import os
import re
from email.utils import parseaddr
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NoReturn
from urllib.parse import SplitResult, urlsplit

from environ import Env

SQLITE_FILE = "broomline.sqlite3"
DATABASE_EXAMPLE = "postgres://USER:PASSWORD@HOST:5432/NAME"
TILE_PLACEHOLDERS = {"z", "x", "y", "-y", "s", "r"}  # what Leaflet fills in


def text(name: str) -> str:
    return os.environ.get(name, "").strip()


def refuse(message: str) -> NoReturn:
    raise SystemExit(f"Error: {message}")


def seconds(name: str, default: int) -> int:
    value = text(name) or str(default)
    if not value.isdecimal() or not int(value):
        refuse(f"{name} must be a whole number of seconds, such as {default}.")
    return int(value)


def site_address() -> SplitResult:
    """The public address, written as browsers write an origin."""
    example = "https://broomline.example.org"
    url = _url("BROOMLINE_URL", "https http", example) or "http://127.0.0.1:8000"
    address = urlsplit(url.lower().rstrip("/"))
    if not address.hostname or address.path or address.query or address.fragment or address.username:
        refuse(f"BROOMLINE_URL must be a host's address with no path, such as {example}.")
    return address


def database(data: Path) -> dict[str, Any]:
    """Django's settings for the database: PostgreSQL if there is an address, or else SQLite in the data folder."""
    url = _url("DATABASE_URL", "postgres postgresql", DATABASE_EXAMPLE)
    kept_open = {"CONN_MAX_AGE": None, "CONN_HEALTH_CHECKS": True}
    return (_postgresql(url) if url else _sqlite(data)) | kept_open


def _postgresql(url: str) -> dict[str, Any]:
    _need_extra("DATABASE_URL", "psycopg", "postgres")
    server: dict[str, Any] = Env.db_url_config(url)
    if not server.get("NAME"):
        refuse(f"DATABASE_URL must end with the database's name, as in {DATABASE_EXAMPLE}.")
    # A server that vanishes without a word is noticed within a minute.
    options = {"connect_timeout": 5, "keepalives_idle": 30, "keepalives_interval": 10, "tcp_user_timeout": 60_000}
    options["prepare_threshold"] = 2  # it reaches only the queries of `core.prepared`
    return server | {"OPTIONS": options | server.get("OPTIONS", {})}


def _sqlite(data: Path) -> dict[str, Any]:
    return {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": data / SQLITE_FILE,
        "OPTIONS": {
            "transaction_mode": "IMMEDIATE",  # a deferred one fails, instead of waiting, when it starts to write
            "timeout": 30,
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
        },
    }


def redis_url() -> str:
    return _url("REDIS_URL", "redis rediss", "redis://HOST:6379/0")


def storage() -> dict[str, object]:
    """Django's settings for the file storage: a bucket if one is named, or else the disk."""
    if not (bucket := text("BROOMLINE_S3_BUCKET")):
        return {"BACKEND": "core.storage.DurableStorage"}
    _need_extra("BROOMLINE_S3_BUCKET", "storages", "s3")
    endpoint = _url("BROOMLINE_S3_URL", "https http", "https://s3.example.org") or None
    addressing = text("BROOMLINE_S3_ADDRESSING").lower() or None
    if addressing not in (None, "path", "virtual"):
        refuse("BROOMLINE_S3_ADDRESSING must be path or virtual.")
    options = {"bucket_name": bucket, "endpoint_url": endpoint, "addressing_style": addressing}
    return {"BACKEND": "core.s3.BucketStorage", "OPTIONS": options}


def email() -> dict[str, Any]:
    url = _url("EMAIL_URL", " ".join(Env.EMAIL_SCHEMES), "smtp+tls://USER:PASSWORD@HOST:587")
    # Everywhere but in django-environ, smtps means TLS from the first byte.
    return dict(Env.email_url_config(url.replace("smtps://", "smtp+ssl://", 1) or "dummymail://"))


def sender() -> str:
    """The address that email comes from, with or without a name."""
    value = text("BROOMLINE_FROM_EMAIL")
    if not value:
        return f"broomline@{site_address().hostname}"
    _name, address = parseaddr(value)
    if not re.fullmatch(r"\S+@\S+", address):
        refuse("BROOMLINE_FROM_EMAIL must look like broomline@example.org, or Name <broomline@example.org>.")
    return value


def map_tiles() -> str:
    """The address of a tile server, with the placeholders of a tile's position, or "" for none."""
    example = "https://HOST/{z}/{x}/{y}.png"
    url = _url("BROOMLINE_MAP_TILES", "https http", example)
    placeholders = set(re.findall(r"\{(.*?)\}", url))
    has_position = {"z", "x"} <= placeholders and bool({"y", "-y"} & placeholders)
    if url and not (has_position and placeholders <= TILE_PLACEHOLDERS):
        refuse(f"BROOMLINE_MAP_TILES must look like {example}, with any key or style written out.")
    return url


def _url(name: str, schemes: str, example: str) -> str:
    """The variable's address, which must have one of these schemes, or "" if it is unset.

    The message for a wrong one never repeats it, since it may hold a password.
    """
    if not (value := text(name)):
        return ""
    try:
        address = urlsplit(value)
        if address.scheme in schemes.split() and "://" in value and address.port != 0:
            return value
    except ValueError:
        refuse(f"{name} must look like {example}. In a password, write / ? # [ ] as %2F %3F %23 %5B %5D.")
    refuse(f"{name} must look like {example}.")


def _need_extra(name: str, module: str, extra: str) -> None:
    if not find_spec(module):
        refuse(f"{name} needs more packages: install Broomline with its extra [{extra}].")
