import json
import os
import subprocess
from contextlib import ExitStack, contextmanager

import pytest

from tests import databases
from tests.conftest import needed
from tests.operations import servers, stacks
from tests.operations.watches import Watch

QUOTA = "200m"
ENROL = """
import json, pathlib
from django.test import Client
from fleet.models import ApiToken
from registry import versions
from tests.factories import make_login, make_worker
versions.activate(versions.register("Test model", pathlib.Path({model!r}).read_bytes()))
watches = {{str(number): make_worker(str(number)).watch for number in range(14)}}
admin = make_login("admin", admin=True)
browser = Client()
browser.force_login(admin)
keys = [(number, watch.pk, watch.issue_key()) for number, watch in watches.items()]
print(json.dumps([ApiToken.issue(admin), browser.session.session_key, keys]))
"""


def need(*programs):
    for name in programs:
        needed(servers.program(name), f"{name} is not installed; .ci/install installs it")


@pytest.fixture(scope="session")
def postgres():
    need("initdb", "postgres", "pg_dump")
    with servers.postgres() as server:
        yield server


@pytest.fixture(scope="session")
def s3(tmp_path_factory):
    need("weed")
    with servers.Bucket(tmp_path_factory.mktemp("s3")) as server:
        yield server


@pytest.fixture(scope="session", autouse=True)
def s3_warming_up(request):
    """It needs 15 s after its start, which the other tests can use."""
    if servers.program("weed") and any("s3" in item.fixturenames for item in request.session.items):
        request.getfixturevalue("s3")


@contextmanager
def small_disk(folder):
    """A disk of its own, in memory, that a test may fill. Only root can make one."""
    folder.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", f"size={QUOTA}", "tmpfs", folder]
    mounted = os.geteuid() == 0 and subprocess.run(mount, capture_output=True).returncode == 0
    try:
        yield
    finally:
        if mounted:
            subprocess.run(["umount", "--lazy", folder], check=True)


@pytest.fixture(scope="module", params=["serve", "compose"])
def stack(request, tmp_path_factory, model_file):
    """One running site for each way to run, with a model and some watches."""
    folder = tmp_path_factory.mktemp(request.param)
    (folder / "model").write_bytes(model_file)
    if request.param == "compose":
        need("redis-server", "caddy")
    database = [request.getfixturevalue("postgres")] if request.param == "compose" else []
    with ExitStack() as cleanup:
        cleanup.enter_context(small_disk(folder / "data"))
        if request.param == "serve":
            databases.copy_sqlite(folder / "data/broomline.sqlite3")
        stack = cleanup.enter_context(getattr(stacks, request.param)(folder, *database, BROOMLINE_LEASE_S="3"))
        stack.token, stack.session, watches = json.loads(stack.python(ENROL.format(model=str(folder / "model"))))
        stack.watches = [Watch(stack, *watch) for watch in watches]
        undisturbed = stack.watches.pop()
        undisturbed.send_all()
        stack.expected = undisturbed.finished_timeline()
        yield stack


@pytest.fixture
def watch(stack):
    """One that has sent nothing yet."""
    logged = stack.log.stat().st_size
    yield stack.watches.pop()
    print(stack.log.read_bytes()[logged:].decode())  # pytest shows it if the test failed
