import os
from pathlib import Path

import pytest


def needed(found, reason):
    """What a developer's machine may lack, CI must have."""
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    return found


@pytest.fixture(scope="session")
def recordings():
    return Path(needed(os.environ.get("BROOMLINE_RECORDINGS"), "BROOMLINE_RECORDINGS names no folder of recordings"))


@pytest.fixture(scope="session")
def formats():
    return Path(needed(os.environ.get("BROOMLINE_FORMATS"), "BROOMLINE_FORMATS names no folder of device files"))
