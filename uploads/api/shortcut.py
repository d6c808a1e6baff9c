"""A short way for the requests that watches send all day. They have no session, login, form or language."""

from django.http import HttpRequest, HttpResponse
from django.template.response import SimpleTemplateResponse
from django.urls import resolve
from django.utils import translation

from core.middleware import Handler

STREAM_PATH = "/api/v1/sensor-logger/"
ROUTINE_PATHS = ("/api/v1/uploads/", "/api/v1/positions/", STREAM_PATH)


def straight_to_view(get_response: Handler) -> Handler:
    """The middleware. Those after it serve pages."""
    views = {path: resolve(path).func for path in ROUTINE_PATHS}

    def middleware(request: HttpRequest) -> HttpResponse:
        if not (view := views.get(request.path_info)):
            return get_response(request)
        translation.deactivate()  # the thread's last request may have chosen a language
        response: HttpResponse = view(request)
        return response.render() if isinstance(response, SimpleTemplateResponse) else response

    return middleware
