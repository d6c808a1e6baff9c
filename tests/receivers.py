"""A web server on loopback, for the messages that the site sends. Its path says how it answers."""

import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace


@contextmanager
def receiver():
    """`/204` answers with that status, and `/hang` not at all."""
    requests, ended = [], threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            requests.append(SimpleNamespace(path=self.path, headers=dict(self.headers), body=body, at=time.monotonic()))
            if self.path == "/hang":
                ended.wait(30)
                return
            self.send_response(int(self.path[1:]))
            self.send_header("Location", "/200")
            self.send_header("Content-Length", "0")
            self.end_headers()

        def log_message(self, *args):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    try:
        yield SimpleNamespace(host=f"127.0.0.1:{server.server_port}", requests=requests)
    finally:
        ended.set()
        server.shutdown()
        server.server_close()
