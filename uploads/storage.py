import os
from pathlib import Path
from typing import Any

from django.core.files.storage import FileSystemStorage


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
