from collections.abc import Callable

from django.http import HttpRequest, HttpResponse, HttpResponseBadRequest
from django.utils import timezone

from dashboard.access import permissions
from fleet.access import Permission
from recognition.formats.limits import MAX_BYTES

Handler = Callable[[HttpRequest], HttpResponse]

# Plotly styles its charts inline. Scripts come only from the site's own files.
CONTENT_SECURITY_POLICY = (
    "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; "
    "object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)


def page_defaults(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        if "%00" in request.get_full_path():  # PostgreSQL cannot even compare such text
            return HttpResponseBadRequest("The address holds a null character.")
        if not request.path.startswith("/api/") and _too_large(request):  # the API has limits of its own
            return HttpResponse("The request is too large.", status=413)
        with timezone.override(None):  # a view's time zone must not reach the thread's next request
            response = get_response(request)
        response.headers.setdefault("Content-Security-Policy", CONTENT_SECURITY_POLICY)
        response.headers.setdefault("Cache-Control", "private, no-store")  # phones and depot computers are shared
        return response

    return middleware


def _too_large(request: HttpRequest) -> bool:
    """Django would write any upload to disk before a view could refuse it. Only admins and managers send files."""
    size = int(request.META.get("CONTENT_LENGTH") or 0)
    return size > 2**20 and (size > MAX_BYTES or Permission.MANAGE not in permissions(request))
