"""gunicorn's settings."""

from typing import Any

STALLED_AFTER_S = 60

wsgi_app = "sanitation_site.wsgi"
preload_app = True
workers = 2
threads = 8
keepalive = 75  # longer than the proxy's, or it would send an upload down a connection that is closing
loglevel = "warning"
control_socket_disable = True


def pre_request(worker: Any, request: Any) -> None:
    """gunicorn would wait for ever on a watch that lost its link in mid-upload, and sixteen would stop the site."""
    request.unreader.sock.settimeout(STALLED_AFTER_S)
