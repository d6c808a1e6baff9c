import signal
import socket
import sys
from contextlib import ExitStack

import pytest
import requests

from tests.operations.servers import Server
from tests.sites import free_port

IMPATIENT = """
from sanitation_site import web_server
from sanitation_site.web_server import *
web_server.STALLED_AFTER_S, workers, threads, wsgi_app = 1, 1, 2, "impatient:echo"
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
