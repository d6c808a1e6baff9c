"""Keeps slow clients away from Django.

The web server gives each request a thread that only waits on the network, and costs little. That thread receives the
whole body, has one of a few Django threads answer, and sends the answer on. Only Django's threads hold connections to
the database and the storage.
"""

import logging
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from tempfile import SpooledTemporaryFile
from typing import IO, Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

import orjson
from django.core.files.storage import FileSystemStorage, default_storage
from django.db import connection, connections
from django.http import StreamingHttpResponse
from django.utils import translation
from rest_framework.exceptions import APIException

from core.scheduling import give_way, run_on_waking
from sanitation_site.web.streams import Streams
from uploads.api.bodies import LARGEST_BODY, SMALL_BODY
from uploads.api.errors import CutShort, Unavailable, as_json
from uploads.api.shortcut import ROUTINE_PATHS

log = logging.getLogger(__name__)

IN_MEMORY_BYTES = 64 * 1024  # a larger body waits in a temporary file
PIECE = 16 * 1024  # what each stalled client can hold in the server's own buffer


class Buffered:
    """A WSGI application around Django's."""

    def __init__(self, django: WSGIApplication) -> None:
        self.django = django
        # Each kind of request has its own threads, so that no queue of uploads makes a page or a call for help wait.
        self.routine_requests = ThreadPoolExecutor(_routine_threads())
        self.small_requests = ThreadPoolExecutor(8, initializer=run_on_waking)
        self.large_requests = ThreadPoolExecutor(2)
        self.unbuffered_requests = ThreadPoolExecutor(8)
        self.streams = Streams(self.routine_requests)

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterator[bytes]:
        environ.pop("wsgi.file_wrapper", None)  # so that Django always gives its own kind of response
        environ["CONTENT_TYPE"] = _without_charset(environ.get("CONTENT_TYPE", ""))
        try:
            with ExitStack() as cleanup:
                threads = self._receive(environ, cleanup)
                if threads is self.routine_requests and (receipt := self.streams.receipt(environ)):
                    yield _as_json("200 OK", {}, receipt, start_response)
                    return
                response, language = threads.submit(self._answer, environ, start_response).result()
        except (CutShort, Unavailable) as problem:
            # When a mast fails, thousands of these come at once. Django would make pages wait for them.
            yield _ask_to_send_again(problem, start_response)
            return
        if environ["REQUEST_METHOD"] == "HEAD":  # as QGIS sends; the server would drop the body, and log a warning
            response.close()
        elif response.streaming:
            yield from _streamed(response, language)
        else:
            with closing(response):
                yield from response

    def _receive(self, environ: WSGIEnvironment, cleanup: ExitStack) -> ThreadPoolExecutor:
        """Replace the request's input by its whole body, and give the threads that should answer it."""
        stated_size = int(environ.get("CONTENT_LENGTH") or 0)
        if stated_size > LARGEST_BODY:
            # Only a file to import may be so large. Django checks who sends it before it reads any.
            return self.unbuffered_requests
        body = SpooledTemporaryFile(IN_MEMORY_BYTES)  # noqa: SIM115
        cleanup.callback(_discard, body)
        try:
            if stated_size > IN_MEMORY_BYTES:
                body.rollover()
            # A chunked body is cut off once it is too large, which Django then sees.
            while body.tell() <= LARGEST_BODY and (piece := _next_piece(environ["wsgi.input"])):
                body.write(piece)
            size = body.tell()
            body.seek(0)
        except OSError as error:
            log.error("The temporary folder takes no request's body: %s", error)
            raise Unavailable("The site cannot store data now. Keep it and send it again later.") from None
        if size < stated_size:
            raise CutShort
        environ["wsgi.input"] = body
        if size > SMALL_BODY:
            return self.large_requests
        return self.routine_requests if environ.get("PATH_INFO") in ROUTINE_PATHS else self.small_requests

    def _answer(self, environ: WSGIEnvironment, start_response: StartResponse) -> tuple[Any, str]:
        """Django's response, and the language that it chose for the request."""
        if environ.get("PATH_INFO") in ROUTINE_PATHS:
            give_way()  # a call for help takes dozens of queries, and would wait behind uploads after each
        response = self.django(environ, start_response)
        return response, translation.get_language()


def _routine_threads() -> int:
    """On SQLite many wait for one shared commit. On PostgreSQL each costs a server process, but a bucket is slow."""
    if connection.vendor == "sqlite":
        return 24
    return 4 if isinstance(default_storage, FileSystemStorage) else 8


def _without_charset(content_type: str) -> str:
    """The site speaks UTF-8. Django would decode the address in any charset named here, and crash on some."""
    media_type, *parameters = content_type.split(";")
    boundaries = [parameter for parameter in parameters if parameter.strip().lower().startswith("boundary=")]
    return ";".join([media_type, *boundaries])


def _next_piece(network: IO[bytes]) -> bytes:
    try:
        return network.read(PIECE)
    except OSError:
        raise CutShort from None


def _discard(body: IO[bytes]) -> None:
    with suppress(OSError):  # closing tries again to write what a full disk refused
        body.close()


def _ask_to_send_again(problem: APIException, start_response: StartResponse) -> bytes:
    """The same answer as the API gives."""
    answer = as_json(problem, {})
    status = f"{answer.status_code} {answer.reason_phrase}"
    return _as_json(status, dict(answer.headers), answer.data, start_response)


def _as_json(status: str, headers: dict[str, str], data: object, start_response: StartResponse) -> bytes:
    """Begin an answer that Django did not make, and give its body."""
    content = orjson.dumps(data)
    usual = {
        "Content-Type": "application/json",
        "Content-Length": str(len(content)),
        "Cache-Control": "no-store",
        "X-Content-Type-Options": "nosniff",
    }
    start_response(status, list((headers | usual).items()))
    return content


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
