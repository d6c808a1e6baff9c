import os
import signal
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack
from io import BytesIO

import pytest
import requests
from django.http import HttpResponse, StreamingHttpResponse
from django.utils import translation

from core import scheduling
from core.scheduling import least_taken_core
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

    [piece] = set(Buffered(django)({"REQUEST_METHOD": "GET", "wsgi.input": BytesIO()}, None))
    assert piece.startswith(b"zh-hans ")


@pytest.mark.django_db
def test_a_call_for_help_does_not_queue_behind_uploads():
    called = threading.Event()
    uploading = threading.Event()

    def django(environ, start_response):
        if "events" in environ["PATH_INFO"]:
            called.set()
        uploading.set()
        return HttpResponse(str(called.wait(20)))

    site = Buffered(django)

    def post(path):
        return b"".join(site({"REQUEST_METHOD": "POST", "wsgi.input": BytesIO(), "PATH_INFO": path}, None))

    with ThreadPoolExecutor(60) as watches:
        uploads = watches.map(post, ["/api/v1/uploads/"] * 60)
        uploading.wait()
        post("/api/v1/events/")
        assert set(uploads) == {b"True"}


@pytest.mark.django_db
def test_an_upload_waits_while_a_call_for_help_is_stored_but_not_for_ever(monkeypatch):
    answered = []

    def django(environ, start_response):
        answered.append(environ["PATH_INFO"])
        return HttpResponse()

    site = Buffered(django)

    def post(path):
        return b"".join(site({"REQUEST_METHOD": "POST", "wsgi.input": BytesIO(), "PATH_INFO": path}, None))

    with scheduling.right_of_way():
        post("/api/v1/uploads/")

    monkeypatch.setattr(scheduling, "LONGEST_GIVING_WAY_S", 60)
    answered.clear()
    with ThreadPoolExecutor() as watch, scheduling.right_of_way():
        upload = watch.submit(post, "/api/v1/uploads/")
        assert wait([upload], timeout=0.2).not_done
        post("/")
    assert answered == ["/", "/api/v1/uploads/"]


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux takes these hints")
def test_web_workers_share_a_core_only_when_all_are_taken():
    cores = os.sched_getaffinity(0)
    taken = []
    for _ in range(2 * len(cores)):
        taken.append(least_taken_core(taken))
    assert set(taken[: len(cores)]) == set(taken[len(cores) :]) == cores


def test_no_process_loads_a_heavy_library_before_it_has_work_for_it():
    code = """
import sys
from sanitation_site.start import start_django
start_django()
from core.discovery import import_all
import_all("tasks")
print({"numba", "pyarrow", "scipy", "shapely"} & sys.modules.keys())
import sanitation_site.urls
print({"numba", "pyarrow", "scipy"} & sys.modules.keys())
"""
    environment = os.environ | {"DJANGO_SETTINGS_MODULE": "tests.settings"}
    assert subprocess.check_output([sys.executable, "-c", code], env=environment, text=True) == "set()\nset()\n"


def test_the_listener_is_set_up_on_a_python_that_lacks_a_socket_options_name():
    code = """
import socket
from unittest.mock import Mock
vars(socket).pop("TCP_NOTSENT_LOWAT", None)
from sanitation_site.web import server
listener = socket.create_server(("127.0.0.1", 0))
server.when_ready(Mock(LISTENERS=[listener]))
assert listener.getsockopt(socket.IPPROTO_TCP, server.TCP_NOTSENT_LOWAT) == server.UNSENT_BYTES
"""
    subprocess.run([sys.executable, "-c", code], check=True)
