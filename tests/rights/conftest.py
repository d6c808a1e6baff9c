import pytest


@pytest.fixture(autouse=True)
def on_disk(settings, tmp_path):
    """A storage of the test's own. Calling this gives the bytes of each file in it, models aside."""
    settings.MEDIA_ROOT = tmp_path
    return lambda: [
        path.read_bytes() for path in tmp_path.rglob("*") if path.is_file() and path.parent.name != "models"
    ]
