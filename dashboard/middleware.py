"""What holds for every request and answer: limits, and headers that protect the pages."""

from urllib.parse import urlsplit

from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseBadRequest, JsonResponse
from django.utils import timezone

from core.middleware import Handler
from dashboard.access import permissions
from dashboard.submissions import log_in_again, page_behind
from fleet.access import Permission
from recognition.formats.limits import MAX_BYTES

LARGEST_FORM_BYTES = 2**20  # from those who have no page that takes a file


def safe_defaults(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        if "%00" in request.get_full_path():  # PostgreSQL cannot even compare such text
            cause = "The address holds a null character."
            if request.path.startswith("/api/"):
                return JsonResponse({"code": "invalid", "error": cause, "retry": False}, status=400)
            return HttpResponseBadRequest(cause)
        with timezone.override(None):  # a view's time zone must not reach the thread's next request
            response = get_response(request)
        response.headers.setdefault("Content-Security-Policy", content_security_policy())
        response.headers.setdefault("Cache-Control", "private, no-store")  # phones and depot computers are shared
        return response

    return middleware


def limit_forms(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        if request.path.startswith("/api/") or not _too_large(request):  # the API has limits of its own
            return get_response(request)
        if request.user.is_authenticated or page_behind(request) == "/":
            return HttpResponse("The request is too large.", status=413)
        return log_in_again(request)  # a page of this site took the file, so its login may have been allowed to

    return middleware


def content_security_policy() -> str:
    """Scripts come only from the site's own files, and nothing comes from another host but the operator's map tiles."""
    images = "'self' data: blob:"
    tiles = urlsplit(settings.MAP_TILES)
    if tiles.netloc:
        images += f" {tiles.scheme}://{tiles.netloc.replace('{s}', '*')}"
    return (
        f"default-src 'self'; img-src {images}; "
        "style-src 'self' 'unsafe-inline'; "  # Plotly styles its charts inline
        "object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    )


def _too_large(request: HttpRequest) -> bool:
    """Whether to refuse the body unread. Django would write any upload to disk before a view could refuse it."""
    size = int(request.META.get("CONTENT_LENGTH") or 0)
    if size <= LARGEST_FORM_BYTES:
        return False
    return size > MAX_BYTES or Permission.MANAGE not in permissions(request)
