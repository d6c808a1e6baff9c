import signal
import socket
import sys
import threading
from contextlib import ExitStack
from io import BytesIO

import pytest
import requests
from django.http import StreamingHttpResponse
from django.utils import translation

from sanitation_site.web.buffering import Buffered
from tests.operations.servers import Server
from tests.sites import free_port

IMPATIENT = """
from sanitation_site.web import server
from sanitation_site.web.server import *
server.STALLED_AFTER_S = server.LINGER_S = 1
workers = 1
threads = 2
wsgi_app = "impatient:echo"
graceful_timeout = 1

def echo(environ, respond):
    body = environ["wsgi.input"].read()
    respond("200 OK", [])
    return [body]
"""


@pytest.mark.parametrize(
    "sent", [b"POST / HTTP/1.1\r\nHo", b"POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 9\r\n\r\nhalf"]
)
def test_watches_that_lose_their_link_in_mid_request_do_not_stop_the_site(tmp_path, sent):
    (tmp_path / "impatient.py").write_text(IMPATIENT)
    port = free_port()
    command = [sys.executable, "-m", "gunicorn", "--config=impatient.py", f"--bind=127.0.0.1:{port}"]
    server = Server(tmp_path, port, command)
    server.ending = signal.SIGQUIT
    with server, ExitStack() as stalled:
        url = f"http://127.0.0.1:{port}/"
        requests.get(url, timeout=60)
        for _ in range(2):
            stalled.enter_context(socket.create_connection(("127.0.0.1", port))).sendall(sent)
        assert requests.post(url, b"whole", timeout=60).text == "whole"
    assert "Traceback" not in server.log.read_text()


@pytest.mark.django_db
def test_a_download_is_made_in_its_requests_language_on_one_thread():
    def pieces():
        for _ in range(3):
            yield f"{translation.get_language()} {threading.get_ident()}"

    def django(environ, start_response):
        translation.activate("zh-hans")
        return StreamingHttpResponse(pieces())

    [piece] = set(Buffered(django)({"wsgi.input": BytesIO()}, None))
    assert piece.startswith(b"zh-hans ")
