import shutil

import pytest

from tests.conftest import needed
from tests.factories import make_worker
from tests.wearables.bangle import SITE, Bangle


@pytest.fixture
def worker(db):
    return make_worker()


@pytest.fixture
def bangle(client, settings):
    """A watch without the app, and its wearer's phone."""
    settings.SITE_URL = SITE
    with Bangle([needed(shutil.which("node"), "Node is not on PATH")], client) as watch:
        yield watch
