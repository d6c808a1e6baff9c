from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.middleware.gzip import GZipMiddleware, re_accepts_gzip
from django.utils.cache import patch_vary_headers
from zlib_ng import zlib_ng

from core.gzipped import GZIP_FORMAT

LARGE_BYTES = 2**16
QUICK_LEVEL = 2


class CompressionMiddleware(GZipMiddleware):
    """Packs the API's large answers quickly. Django's own level takes longer over them than the rest of the request.

    Pages are left to Django, which also disguises their length, since they hold a CSRF token.
    """

    def process_response(self, request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
        wants_gzip = re_accepts_gzip.search(request.headers.get("Accept-Encoding", ""))
        if wants_gzip and isinstance(response, HttpResponse) and _is_large_json(response):
            response.content = zlib_ng.compress(response.content, QUICK_LEVEL, GZIP_FORMAT)
            response["Content-Encoding"] = "gzip"
            response["Content-Length"] = len(response.content)
            patch_vary_headers(response, ["Accept-Encoding"])
        return super().process_response(request, response)


def _is_large_json(response: HttpResponse) -> bool:
    is_json = response.get("Content-Type", "").endswith("json")
    return is_json and len(response.content) > LARGE_BYTES and "Content-Encoding" not in response
