"""Takes streamed messages in batches. One by one through Django, they would cost twice as much."""

import logging
from concurrent.futures import Executor
from wsgiref.types import WSGIEnvironment

from django.conf import settings
from django.core.exceptions import DisallowedHost
from django.core.handlers.wsgi import WSGIRequest
from django.db import close_old_connections
from django.http import HttpRequest
from rest_framework.request import Request

from core.batching import Batcher
from uploads.api import pushes
from uploads.api.shortcut import STREAM_PATH

log = logging.getLogger(__name__)

GATHER_S = 0.05


class Streams:
    """Answers Sensor Logger's messages ahead of Django. Each batch is read and stored on one of `threads`."""

    def __init__(self, threads: Executor) -> None:
        self.take_with_others = Batcher(_take, threads, GATHER_S)

    def receipt(self, environ: WSGIEnvironment) -> pushes.Receipt | None:
        """The answer to a sound message, once it is stored. Any other request gets None, and is Django's to answer.

        The request's body must have been received whole.
        """
        is_message = environ["REQUEST_METHOD"] == "POST" and environ.get("PATH_INFO") == STREAM_PATH
        if not is_message or "HTTP_CONTENT_ENCODING" in environ:  # unpacked, it might hold up the whole batch
            return None
        try:
            receipt = self.take_with_others(environ)
        except Exception as error:
            # The view then takes each message singly, so one fault fails no other. What is stored twice counts once.
            log.warning("A batch of streamed messages failed: %r", error)
            receipt = None
        environ["wsgi.input"].seek(0)
        return receipt


def _take(environs: list[WSGIEnvironment]) -> list[pushes.Receipt | None]:
    close_old_connections()  # as Django does before a request
    requests = [Request(WSGIRequest(environ)) for environ in environs]
    ordinary = [request for request in requests if _is_ordinary(request)]
    receipts = dict(zip(ordinary, pushes.take_together(ordinary), strict=True))
    return [receipts.get(request) for request in requests]


def _is_ordinary(request: HttpRequest) -> bool:
    """Whether the middleware would let it pass, and it asks for no special form of answer."""
    try:
        request.get_host()
    except DisallowedHost:
        return False
    needs_https = settings.SECURE_SSL_REDIRECT and not request.is_secure()
    return not needs_https and set(request.GET) <= {"token"}
