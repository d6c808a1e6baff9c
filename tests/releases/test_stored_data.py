import json
import os
import shutil
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest

HERE = Path(__file__).parent
RELEASES = {version("broomline")} | {path.parent.name for path in HERE.glob("*/contents.json")}


def within(found, stored):
    """What was found, less the keys that later releases add."""
    if isinstance(found, dict) and isinstance(stored, dict):
        return {key: within(value, stored[key]) for key, value in found.items() if key in stored}
    if isinstance(found, list) and isinstance(stored, list) and len(found) == len(stored):
        return list(map(within, found, stored))
    return found


@pytest.mark.parametrize("release", sorted(RELEASES))
def test_what_a_release_stored_opens_whole(release, tmp_path):
    folder = shutil.copytree(HERE / release, tmp_path / "data")
    environment = os.environ | {"BROOMLINE_DATA": str(folder), "DJANGO_SETTINGS_MODULE": "sanitation_site.settings"}
    found = json.loads(subprocess.check_output([sys.executable, "-m", "tests.releases", "read"], env=environment))
    stored = json.loads((folder / "contents.json").read_text())
    assert within(found, stored) == stored
    assert set(found["pages"].values()) == {200}
