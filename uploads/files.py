"""The files that uploads point at. None is ever changed: packing and erasure write a new one and discard the old."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime, timedelta
from uuid import uuid4

from django.core.files.base import File
from django.core.files.storage import default_storage
from django.db.migrations.recorder import MigrationRecorder
from django.utils import timezone

from core import files
from core.errors import LostFile
from core.models import Loss
from uploads.models import Trail, Upload

# A file is written before its row, so a young one without a row may be about to get it.
ORPHANED_AFTER = timedelta(hours=6)


def save(device_id: int, content: File[bytes]) -> str:
    """Write a new file of a device's samples, and give its name."""
    return default_storage.save(f"samples/{device_id}/{uuid4().hex}", content)


def stored_bytes(row: Upload, offset: int = 0, size: int | None = None) -> bytes:
    """A row's bytes, or `size` of them from `offset` on. They are fewer if the file is cut short.

    It follows a row that was moved after it was read. One that was erased, joined or split raises DoesNotExist.
    """
    while True:
        try:
            with default_storage.open(row.file) as file:
                file.seek(row.position + offset)
                data: bytes = file.read(row.size if size is None else size)
                return data
        except FileNotFoundError:
            current = Upload.objects.get(pk=row.pk, digest=row.digest)
            if current.file == row.file:
                raise lost(row, Loss.Fault.MISSING) from None
            row.file = current.file
            row.position = current.position


def lost(upload: Upload, problem: Loss.Fault) -> LostFile:
    return files.lost(upload.file, problem, about=f"{upload.device}, {upload.start:%Y-%m-%d}")


def discard_unused(names: Iterable[str]) -> None:
    """Of these files, discard those that no upload points at."""
    files.discard(_unused(names))


def clear_orphans(part: int, parts: int) -> None:
    """Delete the files that a crash left without a row, in one of so many parts of the fleet."""
    oldest = database_made()  # older files are another database's: a wrong DATABASE_URL must not cost the samples
    newest = timezone.now() - ORPHANED_AFTER
    for folder in _device_folders("samples", part, parts) + _device_folders("positions", part, parts):
        with suppress(FileNotFoundError):  # packed a moment ago
            names = [f"{folder}/{name}" for name in default_storage.listdir(folder)[1]]
            for name in _unused(names) - _trails_in(folder):
                if oldest < default_storage.get_modified_time(name) < newest:
                    default_storage.delete(name)


def database_made() -> datetime:
    made: datetime = MigrationRecorder.Migration.objects.earliest("applied").applied
    return made


def _device_folders(parent: str, part: int, parts: int) -> list[str]:
    try:
        folders = default_storage.listdir(parent)[0]
    except FileNotFoundError:
        return []
    return [f"{parent}/{folder}" for folder in folders if folder.isdecimal() and int(folder) % parts == part]


def _trails_in(folder: str) -> set[str]:
    device_id = int(folder.rpartition("/")[2])
    return set(Trail.objects.filter(device=device_id).values_list("file", flat=True))


def _unused(names: Iterable[str]) -> set[str]:
    named = set(names)
    return named - set(Upload.objects.filter(file__in=named).values_list("file", flat=True))
