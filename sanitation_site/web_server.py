"""gunicorn's settings."""

import socket
import struct
from typing import Any

STALLED_AFTER_S = 60

wsgi_app = "sanitation_site.wsgi"
preload_app = True
workers = 2
threads = 8
keepalive = 75  # longer than the proxy's, or it would send an upload down a connection that is closing
loglevel = "warning"
control_socket_disable = True


def when_ready(server: Any) -> None:
    """gunicorn would wait for ever on a watch that lost its link in mid-request, and sixteen would stop the site.

    Each connection inherits these time-outs from its listener.
    """
    for listener in server.LISTENERS:
        for direction in (socket.SO_RCVTIMEO, socket.SO_SNDTIMEO):
            listener.setsockopt(socket.SOL_SOCKET, direction, struct.pack("ll", STALLED_AFTER_S, 0))
