"""What the file storage holds, what the database needs it to hold, and whether the two belong together.

The storage has a mark that names its database. Where the mark is missing, as on a site of release 0.1, the database's
own files show whether it is the right one: their names are random.
"""

from collections.abc import Container, Iterator
from contextlib import suppress

from django.apps import apps
from django.conf import settings
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import connection, models
from django.db.migrations.recorder import MigrationRecorder

from core.errors import Refusal
from core.storage import PROBE, SITE_MARK
from training.models import Run
from uploads.files import database_made
from uploads.models import Upload

FILES_LOOKED_FOR = 20  # of each table


def site_name() -> str | None:
    """What tells this site from any other: the moment at which its database was made. None before that."""
    recorder = MigrationRecorder(connection)
    return database_made().isoformat() if recorder.has_table() and recorder.migration_qs.exists() else None


def stored_files(folder: str = "", except_in: Container[str] = ()) -> Iterator[str]:
    """The names of the files with a site's data in them, less those in some of the top folders."""
    with suppress(FileNotFoundError):
        folders, files = default_storage.listdir(folder)
        yield from (folder + name for name in files if folder or not name.startswith((SITE_MARK, PROBE)))
        for name in folders:
            if name not in except_in:
                yield from stored_files(f"{folder}{name}/")


def needed_files(newest: int | None = None) -> Iterator[str]:
    """The names that rows point at, some more than once; or only those of each table's `newest` rows."""
    for model, column in _file_columns():
        names = model._base_manager.exclude(**{column: ""}).values_list(column, flat=True)
        if model is Run:
            names = names.exclude(Run.DONE_OR_REFUSED)  # release 0.1 deleted their files, and kept the names
        yield from filter(None, names.order_by("-pk")[:newest] if newest else names.order_by().distinct())


def require_own_storage() -> None:
    """Refuse a storage that is not this database's. It changes nothing, and works before the database is migrated."""
    mark = _read_mark()
    if mark and mark == site_name():
        return
    needed = list(needed_files(FILES_LOOKED_FOR))
    if any(map(default_storage.exists, needed)):
        return
    if needed:
        raise Refusal(
            f"The files of this site's database are not in {_place()}. Mount it or move it back, or correct "
            "BROOMLINE_DATA or BROOMLINE_S3_BUCKET. If they are lost for good, `broomline adopt` goes on without them."
        )
    if mark and any(stored_files()):
        raise Refusal(
            f"The files in {_place()} belong to another database. Correct DATABASE_URL, put broomline.sqlite3 back, "
            "or restore a backup into a new data folder."
        )


def mark_storage() -> None:
    """Tie the storage to the database, which must have been migrated."""
    name = site_name()
    if name and _read_mark() != name:
        default_storage.delete(SITE_MARK)
        default_storage.save(SITE_MARK, ContentFile(name.encode()))


def _read_mark() -> str:
    try:
        with default_storage.open(SITE_MARK) as file:
            return bytes(file.read()).decode(errors="replace")
    except FileNotFoundError:
        return ""


def _place() -> str:
    bucket = getattr(default_storage, "bucket_name", None)
    return f"the bucket {bucket}" if bucket else str(settings.MEDIA_ROOT)


def _file_columns() -> Iterator[tuple[type[models.Model], str]]:
    """The columns that hold names of files, less those that a database of an earlier release lacks."""
    tables = connection.introspection.table_names()
    for model in apps.get_models():
        columns = [field.name for field in model._meta.fields if isinstance(field, models.FileField)]
        if model is Upload:
            columns.append("file")  # not a FileField
        if columns and model._meta.db_table in tables:
            with connection.cursor() as cursor:
                present = connection.introspection.get_table_description(cursor, model._meta.db_table)
            yield from ((model, column.name) for column in present if column.name in columns)
