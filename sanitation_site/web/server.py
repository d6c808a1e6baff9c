"""gunicorn's settings. Its threads only wait on the network; `buffering` has the few that run Django."""

import logging
import resource
import socket
import struct
from contextlib import suppress
from typing import Any

from gunicorn.workers.gthread import ThreadWorker

from core.scheduling import least_taken_core, take_turns_on

STALLED_AFTER_S = 60
LINGER_S = 10
MOST_DISCARDED = 2**30
UNSENT_BYTES = 2**16
TCP_NOTSENT_LOWAT = getattr(socket, "TCP_NOTSENT_LOWAT", 25)  # conda's Python for Linux does not name it
OPEN_FILES = 10_240  # the most that macOS allows

wsgi_app = "sanitation_site.wsgi"
worker_class = f"{__name__}.WebWorker"
preload_app = True
workers = 2
threads = 2500  # for each worker, and started only as needed: one for each request under way
worker_connections = 5000  # those, and the idle ones
backlog = 4096
keepalive = 75  # longer than the proxy's, or it would send an upload down a connection that is closing
loglevel = "warning"
control_socket_disable = True


class WebWorker(ThreadWorker):  # type: ignore[misc]
    core: int | None = None

    def handle(self, connection: Any) -> Any:
        stays_open = super().handle(connection)
        if not stays_open:
            _linger(connection.sock)
        return stays_open


def _linger(link: socket.socket) -> None:
    """End a connection, reading whatever the client still sends.

    A client that sends a refused body whole before it listens would otherwise see a broken pipe, and not the answer.
    gunicorn lingers too, but briefly, and on the one thread that accepts connections: this leaves it nothing to do.
    """
    with suppress(OSError):
        link.shutdown(socket.SHUT_WR)
        link.settimeout(LINGER_S)
        discarded = 0
        while discarded < MOST_DISCARDED and (piece := link.recv(2**16)):
            discarded += len(piece)
    with suppress(OSError):
        link.shutdown(socket.SHUT_RD)


def on_starting(server: Any) -> None:
    """Allow a socket and a temporary file for each connection. Most systems start a program with 1,024."""
    allowed, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = OPEN_FILES if most == resource.RLIM_INFINITY else min(OPEN_FILES, most)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(allowed, wanted), most))


def when_ready(server: Any) -> None:
    """Give up on a client that has lost its link, and queue little for a slow one. Connections inherit both."""
    timeval = struct.pack("ll", STALLED_AFTER_S, 0)
    for listener in server.LISTENERS:
        for direction in (socket.SO_RCVTIMEO, socket.SO_SNDTIMEO):
            listener.setsockopt(socket.SOL_SOCKET, direction, timeval)
        # Left to itself, the kernel takes megabytes for each slow reader, until it has no memory for anyone.
        listener.setsockopt(socket.IPPROTO_TCP, TCP_NOTSENT_LOWAT, UNSENT_BYTES)
    server.log.error_log.addFilter(_is_no_time_out)


def pre_fork(server: Any, worker: WebWorker) -> None:
    worker.core = least_taken_core([other.core for other in server.WORKERS.values()])


def post_fork(server: Any, worker: WebWorker) -> None:
    take_turns_on(worker.core)


def _is_no_time_out(record: logging.LogRecord) -> bool:
    """Watches lose their links all day, and each would leave a traceback."""
    return not (record.exc_info and isinstance(record.exc_info[1], BlockingIOError))
