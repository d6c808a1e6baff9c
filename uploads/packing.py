"""Many uploads into one file."""

from collections.abc import Iterable
from functools import partial
from tempfile import SpooledTemporaryFile

from django.core.files import File
from django.core.files.storage import default_storage
from django.db import transaction

from uploads.files import delete_unused, stored_bytes
from uploads.models import Upload
from uploads.samples import hold_device, save_file

IN_MEMORY_BYTES = 32 * 2**20


def repack(uploads: Iterable[Upload]) -> None:
    """Move these uploads of one device into one new file, and delete the files that this leaves unused.

    To erase part of a packed day: delete its rows, repack the rows that share their files, and give the deleted rows'
    files to `uploads.files.delete_unused`. Inside a transaction, the old files go when it commits.
    """
    ids = [upload.pk for upload in uploads]
    # Each further round means that another process moved or erased one of them meanwhile.
    while rows := list(Upload.objects.filter(pk__in=ids).order_by("start", "pk")):
        [device_id] = {row.device_id for row in rows}
        try:
            file = _write(device_id, rows)
        except Upload.DoesNotExist:
            continue
        if _point_at(file, device_id, rows):
            return
        default_storage.delete(file)


def _write(device_id: int, rows: list[Upload]) -> str:
    with SpooledTemporaryFile(IN_MEMORY_BYTES) as pack:
        for row in rows:
            pack.write(stored_bytes(row))
        return save_file(device_id, File(pack))


@transaction.atomic
def _point_at(file: str, device_id: int, rows: list[Upload]) -> bool:
    """All or nothing, so that the new file never holds bytes that were erased while it was written."""
    hold_device(device_id)
    current = Upload.objects.filter(pk__in=[row.pk for row in rows]).select_for_update()
    if set(current.values_list("pk", "file", "position")) != {(row.pk, row.file, row.position) for row in rows}:
        return False
    position = 0
    for row in rows:
        Upload.objects.filter(pk=row.pk).update(file=file, position=position, packed=True)
        position += row.size
    transaction.on_commit(partial(delete_unused, [row.file for row in rows]))
    return True
