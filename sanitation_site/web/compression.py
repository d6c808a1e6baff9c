import io
import secrets

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.middleware.gzip import GZipMiddleware, re_accepts_gzip
from django.utils.cache import patch_vary_headers
from zlib_ng.gzip_ng import GzipNGFile

LEAST_BYTES = 2**10
LEVELS = {"html": 5, "json": 2}  # by the end of the media type. Pages go to phones, and the API's answers can be huge


class CompressionMiddleware(GZipMiddleware):
    """Packs pages and JSON with zlib-ng. Django's own packing can take longer than the rest of the request."""

    def process_response(self, request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
        wants_gzip = re_accepts_gzip.search(request.headers.get("Accept-Encoding", ""))
        if wants_gzip and isinstance(response, HttpResponse) and (level := _level_for(response)):
            response.content = self._packed(response.content, level)
            response["Content-Encoding"] = "gzip"
            response["Content-Length"] = len(response.content)
            patch_vary_headers(response, ["Accept-Encoding"])
        return super().process_response(request, response)

    def _packed(self, content: bytes, level: int) -> bytes:
        # As in Django, a file name of random length keeps the size from giving away a secret in the page (BREACH).
        padding = "a" * secrets.randbelow(self.max_random_bytes)
        packed = io.BytesIO()
        with GzipNGFile(padding, "wb", level, packed, mtime=0) as file:
            file.write(content)
        return packed.getvalue()


def _level_for(response: HttpResponse) -> int | None:
    """None for an answer that is left to Django."""
    if len(response.content) < LEAST_BYTES or "Content-Encoding" in response:
        return None
    media_type, _, _parameters = response.get("Content-Type", "").partition(";")
    return next((level for ending, level in LEVELS.items() if media_type.endswith(ending)), None)
