import pytest

from recognition.formats import ReadOptions
from recognition.formats.files import read_file


@pytest.fixture
def read(tmp_path):
    """Save text or bytes under a name that says nothing of the format, and read it."""

    def read(content, **options):
        path = tmp_path / "RECORDING.DAT"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_file(path, ReadOptions(**options))

    return read
