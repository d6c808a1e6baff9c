"""Keeps slow clients away from Django.

The web server gives each request a thread that only waits on the network, and costs little. That thread receives the
whole body, has one of a few Django threads answer, and sends the answer on. Only Django's threads hold connections to
the database and the storage.
"""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from io import RawIOBase
from tempfile import SpooledTemporaryFile
from typing import IO, Any, NoReturn
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from django.db import connections
from django.http import StreamingHttpResponse
from django.utils import translation

from core.errors import Outage
from uploads.api.bodies import LARGEST_BODY, SMALL_BODY

PIECE = 64 * 1024  # a body of up to this size stays in memory


class Buffered:
    """A WSGI application around Django's."""

    def __init__(self, django: WSGIApplication) -> None:
        self.django = django
        # Each kind of request has its own threads, so that large uploads cannot make pages wait.
        self.small_requests = ThreadPoolExecutor(8)
        self.large_requests = ThreadPoolExecutor(2)
        self.unbuffered_requests = ThreadPoolExecutor(8)

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterator[bytes]:
        with ExitStack() as cleanup:
            threads = self._receive(environ, cleanup)
            response, language = threads.submit(self._answer, environ, start_response).result()
        if response.streaming:
            yield from _streamed(response, language)
        else:
            with closing(response):
                yield from response

    def _answer(self, environ: WSGIEnvironment, start_response: StartResponse) -> tuple[Any, str]:
        """Django's response, and the language that it chose for the request."""
        response = self.django(environ, start_response)
        return response, translation.get_language()

    def _receive(self, environ: WSGIEnvironment, cleanup: ExitStack) -> ThreadPoolExecutor:
        """Replace the request's input by its whole body, and give the threads that should answer it."""
        stated_size = int(environ.get("CONTENT_LENGTH") or 0)
        if stated_size > LARGEST_BODY:
            # Only a file to import may be so large. Django checks who sends it before it reads any.
            return self.unbuffered_requests
        body = SpooledTemporaryFile(PIECE)  # noqa: SIM115
        cleanup.callback(_discard, body)
        try:
            size = _copy(environ["wsgi.input"], body, stated_size)
        except OSError as error:
            environ["wsgi.input"] = Unreadable(error)
            return self.small_requests
        environ["wsgi.input"] = body
        return self.small_requests if size <= SMALL_BODY else self.large_requests


class Unreadable(RawIOBase):
    """Stands for a body that did not arrive whole, so that Django answers as it would have if it had read it."""

    def __init__(self, error: OSError) -> None:
        self.error = error.with_traceback(None)

    def readinto(self, buffer: Any) -> NoReturn:
        raise self.error


def _copy(network: IO[bytes], body: IO[bytes], stated_size: int) -> int:
    """Fill `body` and rewind it, and give its size. A chunked one is cut off as soon as it is too large."""
    size = 0
    while size <= LARGEST_BODY and (piece := network.read(PIECE)):
        try:
            size += body.write(piece)
            body.flush()
        except OSError as error:
            raise Outage(f"There is no room for a request's body in the temporary folder: {error}") from None
    if size < stated_size:
        raise ConnectionError("The body ended before its stated length.")
    body.seek(0)
    return size


def _discard(body: IO[bytes]) -> None:
    with suppress(OSError):  # closing tries again to write what a full disk refused
        body.close()


def _streamed(response: StreamingHttpResponse, language: str) -> Iterator[bytes]:
    """The pieces of a download, made as the client takes them.

    A thread of its own makes them, and its connections end with it.
    """
    pieces = iter(response)
    with ThreadPoolExecutor(1, initializer=translation.activate, initargs=(language,)) as thread:
        try:
            while (piece := thread.submit(lambda: next(pieces, None)).result()) is not None:
                yield piece
        finally:
            thread.submit(response.close)
            thread.submit(connections.close_all)
