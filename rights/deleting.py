"""What erasure and retention share: deleting in short transactions, and making sure that the bytes go too."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

from django.core.files.storage import default_storage
from django.db import connection, transaction
from django.db.models import QuerySet

from rights.models import DoomedFile
from timelines import rollups
from timelines.models import Day
from uploads.models import Upload, WatchSession
from uploads.packing import repack

BATCH = 500
# Rewriting the database holds up all writers, so it is done only while that takes seconds.
LARGEST_REWRITE_BYTES = 256 * 2**20


def delete_batch(rows: QuerySet[Any]) -> int:
    """Delete some of these rows, and say how many."""
    if not (ids := list(rows.order_by().values_list("pk", flat=True)[:BATCH])):
        return 0
    batch = rows.filter(pk__in=ids)
    with transaction.atomic():
        if rows.model is Day:
            rollups.forget(batch)
        batch.delete()
    return len(ids)


def drop_uploads(device_id: int, uploads: Sequence[Upload]) -> None:
    """In a transaction that holds the device. Their bytes go with the next `clear_doomed_files`."""
    DoomedFile.objects.bulk_create(DoomedFile(device_id=device_id, name=name) for name in {row.file for row in uploads})
    Upload.objects.filter(pk__in=[row.pk for row in uploads]).delete()
    WatchSession.objects.filter(pk__in={row.session_id for row in uploads}, uploads=None).delete()


def clear_doomed_files(device_id: int | None) -> None:
    """Uploads that share a doomed file move to a new one first."""
    while doomed := list(DoomedFile.objects.filter(device=device_id)[:BATCH]):
        names = {file.name for file in doomed}
        survivors = list(Upload.objects.filter(device=device_id, file__in=names).order_by("file"))
        for _, sharing in groupby(survivors, key=lambda upload: upload.file):
            repack(sharing)
        for name in names:
            default_storage.delete(name)
        DoomedFile.objects.filter(pk__in=[file.pk for file in doomed]).delete()


def doomed_devices() -> set[int | None]:
    return set(DoomedFile.objects.values_list("device", flat=True))


def purge_database() -> bool:
    """SQLite keeps old pages in its log, and stray copies of moved rows in its file. Says whether they are gone."""
    if connection.vendor != "sqlite" or connection.in_atomic_block:
        return True
    with connection.cursor() as cursor:
        cursor.execute("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")
        if cursor.fetchone()[0] <= LARGEST_REWRITE_BYTES:
            cursor.execute("VACUUM")
        cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        return not cursor.fetchone()[0]  # 1 if a reader was in the way
