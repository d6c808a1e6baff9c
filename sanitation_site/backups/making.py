"""Copies a running site, so that the database in the backup points only at files that are in it too."""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

from django.apps import apps
from django.conf import settings
from django.core.files.storage import default_storage
from django.db import connection, models
from django.db.migrations.recorder import MigrationRecorder
from django.utils import timezone

from core.errors import Refusal
from sanitation_site.backups import databases
from sanitation_site.backups.manifest import MANIFEST, SITE_FILES, STORED, Manifest, checksum
from uploads.files import database_made
from uploads.models import Upload

COPY_BYTES = 8 * 2**20


def back_up(folder: Path, *, update: bool) -> tuple[Manifest, set[str]]:
    """Gives the manifest, and the files that the site itself has lost."""
    if not MigrationRecorder(connection).has_table():
        raise Refusal("There is no site here. Give this command the site's BROOMLINE_DATA and DATABASE_URL.")
    site, database = database_made().isoformat(), f"database-{uuid4().hex[:8]}.{connection.vendor}"
    copied = _kept_from_last_time(folder, site, update=update)
    _copy(stored_files(), folder, copied)  # the long part, done before the database is asked to hold a moment
    lost: set[str] = set()
    while True:
        with databases.snapshot():
            taken, needed = timezone.now(), set(_needed_files())
            wanted = needed.union(stored_files())
            _copy(wanted, folder, copied)
            missing = needed - copied.keys()
            if missing <= lost:
                databases.dump(folder / database)
                break
        lost = missing  # unless they were packed or erased just now, which a newer moment will show
    checksums = {STORED + name: copied[name] for name in sorted(wanted & copied.keys())}
    checksums[database] = checksum(folder / database)
    for name in SITE_FILES:
        with suppress(FileNotFoundError):
            checksums[name] = checksum(Path(shutil.copy(settings.DATA / name, folder / name)))
    manifest = Manifest(site, taken.isoformat(), connection.vendor, database, checksums)
    manifest.write(folder)
    for path in [*folder.glob("database-*"), *folder.glob(f"{STORED}**/*")]:
        if path.is_file() and path.relative_to(folder).as_posix() not in checksums:
            path.unlink()  # what the site has erased leaves the backup too
    return manifest, missing


def stored_files(folder: str = "") -> Iterator[str]:
    with suppress(FileNotFoundError):
        folders, files = default_storage.listdir(folder)
        yield from (folder + name for name in files)
        for name in folders:
            yield from stored_files(f"{folder}{name}/")


def _kept_from_last_time(folder: Path, site: str, *, update: bool) -> dict[str, str]:
    if folder.resolve().is_relative_to(settings.MEDIA_ROOT):
        raise Refusal("A backup cannot lie among the files that it copies. Name a folder on another disk.")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not any(folder.iterdir()):
        folder.chmod(0o700)
        return {}
    if not (update and (folder / MANIFEST).exists()):
        raise Refusal(f"{folder} is not empty. Name a new folder, or add --update if it holds a finished backup.")
    last = Manifest.read(folder)
    if last.site != site:
        raise Refusal(f"{folder} holds the backup of another site.")
    samples = (path for path in last.checksums if path.startswith(f"{STORED}samples/"))  # these never change
    return {path.removeprefix(STORED): last.checksums[path] for path in samples if (folder / path).exists()}


def _needed_files() -> Iterator[str]:
    yield from Upload.objects.values_list("file", flat=True).distinct()
    for model in apps.get_models():
        for field in model._meta.fields:
            if isinstance(field, models.FileField):
                yield from filter(None, model._base_manager.values_list(field.name, flat=True))


def _copy(names: Iterable[str], folder: Path, copied: dict[str, str]) -> None:
    draft = folder / "file.draft"
    for name in names:
        if name not in copied:
            target = folder / STORED / name
            target.parent.mkdir(parents=True, exist_ok=True)
            with suppress(FileNotFoundError):
                with default_storage.open(name) as source, draft.open("wb") as copy:
                    shutil.copyfileobj(source, copy, COPY_BYTES)
                copied[name] = checksum(draft.replace(target))
    draft.unlink(missing_ok=True)
