"""Serves scripts, styles and pictures from the installed packages: compressed, and cached for good by browsers.

`{% static %}` gives /assets/VERSION/FOLDER/FILE. The version is a checksum of the whole folder, so a script's relative
imports have it too, and an upgrade that leaves a library unchanged leaves it in the browsers' caches.
"""

import gzip
import mimetypes
import re
import zlib
from functools import cache
from pathlib import Path
from urllib.parse import quote

from django.contrib.staticfiles import finders
from django.contrib.staticfiles.storage import StaticFilesStorage
from django.http import HttpRequest, HttpResponse
from django.utils.cache import get_conditional_response

from core.middleware import Handler

ADDRESS = re.compile(r"/(?:assets/(?P<version>[0-9a-f]{8})|static)/(?P<name>.+)")
FOR_GOOD = "public, max-age=31536000, immutable"
ASK_EACH_TIME = "public, no-cache"
COMPRESSED_ALREADY = (".png", ".jpg", ".webp", ".woff2")


class VersionedStorage(StaticFilesStorage):
    def url(self, name: str | None) -> str:
        return f"/assets/{_version(_folder_of(name or ''))}/{quote(name or '')}"


def serve(get_response: Handler) -> Handler:
    """The middleware. It comes before any that would touch the session or the database."""

    def middleware(request: HttpRequest) -> HttpResponse:
        address = ADDRESS.fullmatch(request.path_info)
        if address and request.method in ("GET", "HEAD") and address["name"] in _paths():
            return _answer(request, address["name"], address["version"])
        return get_response(request)

    return middleware


def _answer(request: HttpRequest, name: str, asked_version: str | None) -> HttpResponse:
    version = _version(_folder_of(name))
    content_type = mimetypes.guess_type(name)[0] or "application/octet-stream"
    if content_type.startswith("text/") or name.endswith(".js"):
        content_type += "; charset=utf-8"
    compressed = "gzip" in request.headers.get("Accept-Encoding", "") and not name.endswith(COMPRESSED_ALREADY)
    content = _content(name, compressed)
    headers = {
        "Cache-Control": FOR_GOOD if asked_version == version else ASK_EACH_TIME,
        "Content-Length": str(len(content)),
        "ETag": f'W/"{version}"',
        "Vary": "Accept-Encoding",
    }
    if compressed:
        headers["Content-Encoding"] = "gzip"
    response = HttpResponse(content if request.method == "GET" else b"", content_type, headers=headers)
    return get_conditional_response(request, etag=headers["ETag"], response=response) or response


def _folder_of(name: str) -> str:
    return name.partition("/")[0]


@cache
def _paths() -> dict[str, Path]:
    """Every static file, by its name."""
    paths: dict[str, Path] = {}
    for finder in finders.get_finders():
        for name, storage in finder.list([]):
            prefix = getattr(storage, "prefix", None) or ""
            paths.setdefault(Path(prefix, name).as_posix(), Path(storage.path(name)))
    return paths


@cache
def _version(folder: str) -> str:
    checksum = 0
    for name, path in sorted(_paths().items()):
        if _folder_of(name) == folder:
            checksum = zlib.crc32(name.encode() + path.read_bytes(), checksum)
    return f"{checksum:08x}"


@cache
def _content(name: str, compressed: bool) -> bytes:
    """Kept once it has been asked for. All the files that pages use come to a few megabytes."""
    content = _paths()[name].read_bytes()
    return gzip.compress(content, compresslevel=6, mtime=0) if compressed else content
