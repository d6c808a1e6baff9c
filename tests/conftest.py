import gc
import os
import shutil
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path
from unittest.mock import patch

import pytest
from django.db import connection

from core.call_stack import in_one_chunk
from tests import databases
from tests.kept import kept
from tests.warm_up import warm_up

os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "1"  # Playwright runs an event loop on the tests' thread
# Training sets this before it imports XGBoost, but a test module may import that first. Its threads would then spin.
os.environ["OMP_WAIT_POLICY"] = "passive"
gc.set_threshold(50_000)

# These start sites, train on real recordings or open every page. Begun last, one would leave the other cores idle.
# So would those that mostly wait for servers or a clock, if they ran side by side.
SLOWEST = (
    "tests/operations/test_running_site.py",
    "tests/site/",
    "tests/dashboard/versions/test_journey.py",
    "tests/releases/",
    "tests/recognition/",
    "tests/wearables/",
    "tests/dashboard/api/",
    "tests/operations/",
)


def pytest_xdist_setupnodes(config):
    if config.args_source == pytest.Config.ArgsSource.TESTPATHS:  # the whole suite
        warm_up(config.rootpath)


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    """In a parallel run, hand out the slowest files first."""

    def rank(item):
        return next((place for place, path in enumerate(SLOWEST) if item.nodeid.startswith(path)), len(SLOWEST))

    if hasattr(config, "workerinput"):
        items.sort(key=rank)


def pytest_collection_finish(session):
    """As the site's processes do, spare the garbage collector what is loaded by now, and give deep calls room."""
    gc.freeze()
    for item in session.items:
        item.setup = in_one_chunk(item.setup)
        item.runtest = in_one_chunk(item.runtest)


def needed(found, reason):
    """What a developer's machine may lack, CI must have."""
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    return found


@pytest.fixture(scope="session")
def django_db_modify_db_settings(django_db_modify_db_settings_parallel_suffix):
    """On SQLite, the tests begin with a copy of a migrated database."""
    if connection.vendor == "sqlite":
        databases.copy_sqlite(Path(connection.settings_dict["TEST"]["NAME"]))


@pytest.fixture(scope="session")
def django_db_keepdb():
    """Or else Django would delete that copy. It goes with the tests' data folder."""
    return True


@pytest.fixture(scope="session")
def recordings():
    return Path(needed(os.environ.get("BROOMLINE_RECORDINGS"), "BROOMLINE_RECORDINGS names no folder of recordings"))


@pytest.fixture(scope="session")
def formats():
    return Path(needed(os.environ.get("BROOMLINE_FORMATS"), "BROOMLINE_FORMATS names no folder of device files"))


@pytest.fixture(scope="session", autouse=True)
def celery_app():
    """Tasks go to the test folder's broker, where no worker takes them."""
    from sanitation_site.celery import app

    return app


@pytest.fixture(autouse=True)
def monday_stays_recent(monkeypatch):
    """What a watch sends is held back once it is a year old. That must never happen to the tests' MONDAY."""
    from uploads import events, samples

    since_written = max(datetime.now(UTC) - datetime(2027, 1, 1, tzinfo=UTC), timedelta())
    for module in events, samples:
        monkeypatch.setattr(module, "OLDEST_SENT", module.OLDEST_SENT + since_written)


@pytest.fixture(scope="session")
def model_file():
    """The bytes of a small model that knows the simulator's activities."""
    from recognition.learning.training import train
    from sanitation_site.demo import simulator

    def make(path):
        path.write_bytes(train(simulator.dataset(people=3, bouts_each=2), threads=1).to_bytes())

    sources = ["core/*.py", "recognition/**/*.py", "sanitation_site/demo/simulator.py", "tests/conftest.py"]
    return kept("model", sources, make).read_bytes()


@pytest.fixture(scope="session")
def parsed_model(model_file):
    from recognition.model import load_model

    return load_model(model_file)


@pytest.fixture
def active_model(db, model_file, parsed_model):
    from registry import versions

    with patch.object(versions, "_parse", return_value=parsed_model):  # or hundreds of tests would each parse it
        version = versions.register("Test model", model_file)
    versions.activate(version)
    return version


@pytest.fixture(scope="session")
def launch():
    """`launch(*programs)` gives the first of these Chromiums that is on PATH, and starts it only once."""
    from playwright.sync_api import sync_playwright

    @cache
    def first_of(*programs):
        program = needed(next(filter(None, map(shutil.which, programs)), None), "Chromium is not on PATH")
        return playwright.chromium.launch(executable_path=program, args=["--disable-gpu"])

    with sync_playwright() as playwright:
        yield first_of


@pytest.fixture
def browser(launch, request):
    """The headless shell is Chromium without its windows, and opens a page with a fraction of the work."""
    shell = [] if request.node.get_closest_marker("whole_chromium") else ["chromium-headless-shell"]
    return launch(*shell, "chromium", "chromium-browser")


@pytest.fixture
def visit(browser):
    """`visit(url, username)` gives a logged-in `Visitor`; the url is a `live_server`'s or a running site's."""
    from tests.browsing import Visitor
    from tests.factories import PASSWORD

    visitors = []

    def open_site(url, username=None, password=PASSWORD, width=1280):
        visitors.append(Visitor(browser, str(url), width))
        if username:
            visitors[-1].log_in(username, password)
        return visitors[-1]

    yield open_site
    for visitor in visitors:
        visitor.page.context.close()
    assert not [problem for visitor in visitors for problem in visitor.problems]
