"""A short way for the requests that watches send all day. They have no session, login, form or language."""

import threading
from time import monotonic

from django.db import connection
from django.http import HttpRequest, HttpResponse
from django.template.response import SimpleTemplateResponse
from django.urls import resolve
from django.utils import translation

from core.middleware import Handler

ROUTINE_PATHS = ("/api/v1/uploads/", "/api/v1/sensor-logger/", "/api/v1/positions/")
# Django tests the connection to the database before each request. No server restarts within so short a time.
CONNECTION_TRUSTED_S = 0.2


def straight_to_view(get_response: Handler) -> Handler:
    """The middleware. Those after it serve pages, and would add a quarter to the cost of a streamed message."""
    this_thread = threading.local()
    views = {path: resolve(path).func for path in ROUTINE_PATHS}

    def middleware(request: HttpRequest) -> HttpResponse:
        if not (view := views.get(request.path_info)):
            return get_response(request)
        translation.deactivate()  # the thread's last request may have chosen a language
        if monotonic() < getattr(this_thread, "trusts_connection_until", 0):
            connection.health_check_done = True  # type: ignore[attr-defined]
        response: HttpResponse = view(request)
        this_thread.trusts_connection_until = monotonic() + CONNECTION_TRUSTED_S
        return response.render() if isinstance(response, SimpleTemplateResponse) else response

    return middleware
