"""The file storage on a disk. `core.s3` has the one in a bucket."""

import os
import shutil
from itertools import takewhile
from pathlib import Path
from typing import Any

from django.core.files.storage import FileSystemStorage

from core.errors import Outage

SITE_MARK = "site-mark"  # a stored file that says which database this storage belongs to
PROBE = "write-probe"  # begins the names of the files that only show that the storage takes files
RESERVE_BYTES = 32 * 2**20  # left to the database, so that logins, pages and calls for help outlast the room for files


class DurableStorage(FileSystemStorage):
    """A saved file survives a power cut, and a failed save leaves nothing behind."""

    needs_mark = False  # set by the processes of a running site

    def path(self, name: str) -> str:
        """Every use of the storage passes here, so an unmounted one is neither made anew nor taken for lost files."""
        if self.needs_mark and not os.access(f"{self.location}/{SITE_MARK}", os.F_OK):
            raise Outage(f"The site's files are not in {self.location}. Is it unmounted, or was it moved?")
        return super().path(name)

    def _save(self, name: str, content: Any) -> str:
        path = Path(self.path(name))
        new_folders = list(takewhile(lambda folder: not folder.exists(), path.parents))
        if shutil.disk_usage(path.parents[len(new_folders)]).free < content.size + RESERVE_BYTES:
            raise Outage("The disk is full.")
        try:
            saved: str = super()._save(name, content)  # type: ignore[misc]
        except OSError:
            path.unlink(missing_ok=True)
            raise
        # A name is on disk only when the folder that holds it has been flushed too.
        for written in (Path(self.path(saved)), path.parent, *(folder.parent for folder in new_folders)):
            _flush(written)
        return saved


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
