import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from django.core.files.storage import FileSystemStorage
from django.db.models.fields.files import FieldFile


class DurableStorage(FileSystemStorage):
    """A saved file survives a power cut, and a failed save leaves nothing behind."""

    def _save(self, name: str, content: Any) -> str:
        path = Path(self.path(name))
        new_folders = [folder for folder in path.parents if not folder.exists()]
        try:
            saved: str = super()._save(name, content)  # type: ignore[misc]
        except OSError:
            path.unlink(missing_ok=True)
            raise
        for written in (Path(self.path(saved)), path.parent, *(folder.parent for folder in new_folders)):
            descriptor = os.open(written, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)
        return saved


@contextmanager
def local_copy(stored: FieldFile) -> Iterator[Path]:
    """The readers need a path, and a file in S3 has none."""
    with TemporaryDirectory() as folder, stored.open() as source:
        path = Path(folder, "The file")  # as refusals call it; pages show its name beside them
        with path.open("wb") as copy:
            shutil.copyfileobj(source, copy)
        yield path
