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


@pytest.mark.parametrize("release", sorted(RELEASES))
def test_what_a_release_stored_opens_whole(release, tmp_path):
    folder = shutil.copytree(HERE / release, tmp_path / "data")
    environment = os.environ | {"BROOMLINE_DATA": str(folder), "DJANGO_SETTINGS_MODULE": "sanitation_site.settings"}
    found = json.loads(subprocess.check_output([sys.executable, "-m", "tests.releases", "read"], env=environment))
    stored = json.loads((folder / "contents.json").read_text())
    assert found.pop("rows").items() >= stored.pop("rows").items()
    assert found == stored
    assert set(found["pages"].values()) == {200}
