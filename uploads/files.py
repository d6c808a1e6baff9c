"""The files that uploads point at. None is ever changed: packing and erasure write a new one and delete the old."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime, timedelta

from django.core.files.storage import default_storage
from django.db.migrations.recorder import MigrationRecorder
from django.utils import timezone

from uploads.models import Upload

# A file is written before its row, so a young one without a row may be about to get it.
ORPHANED_AFTER = timedelta(hours=6)


def stored_bytes(upload: Upload) -> bytes:
    """Follows an upload that was repacked after its row was read. One that was erased raises DoesNotExist."""
    while True:
        try:
            with default_storage.open(upload.file) as file:
                file.seek(upload.position)
                data: bytes = file.read(upload.size)
        except FileNotFoundError:
            missing = upload.file
            upload.refresh_from_db(fields=["file", "position", "size", "packed"])
            if upload.file == missing:
                raise
        else:
            if len(data) != upload.size:
                raise ValueError(f"The file {upload.file} is cut short.")
            return data


def delete_unused(files: Iterable[str]) -> None:
    """Of these files, delete those that no upload points at. Call it after the commit."""
    for file in _unused(files):
        default_storage.delete(file)


def clear_orphans(part: int, parts: int) -> None:
    """Delete the files that a crash left without a row, in one of so many parts of the fleet."""
    oldest = database_made()  # older files are another database's: a wrong DATABASE_URL must not cost the samples
    with suppress(FileNotFoundError):
        for folder in default_storage.listdir("samples")[0]:
            if folder.isdecimal() and int(folder) % parts == part:
                files = [f"samples/{folder}/{name}" for name in default_storage.listdir(f"samples/{folder}")[1]]
                for file in _unused(files):
                    if oldest < default_storage.get_modified_time(file) < timezone.now() - ORPHANED_AFTER:
                        default_storage.delete(file)


def database_made() -> datetime:
    made: datetime = MigrationRecorder.Migration.objects.earliest("applied").applied
    return made


def _unused(files: Iterable[str]) -> set[str]:
    named = set(files)
    return named - set(Upload.objects.filter(file__in=named).values_list("file", flat=True))
