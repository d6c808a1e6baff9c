"""Settings that run any tests on a PostgreSQL of their own: `./run test --ds tests.on_postgresql tests/dashboard`."""

import atexit
import os
from contextlib import ExitStack
from unittest.mock import patch

from sanitation_site import environment
from tests.operations import servers
from tests.settings import *  # noqa: F403
from tests.settings import DATA

_cleanup = ExitStack()
atexit.register(_cleanup.close)
_server = _cleanup.enter_context(servers.postgres("--fsync=off"))

# The variable must not reach the sites that tests start.
with patch.dict(os.environ, DATABASE_URL=_server.url("postgres")):
    DATABASES = {"default": environment.database(DATA) | {"PASSWORD": servers.PASSWORD, "CONN_MAX_AGE": 0}}
