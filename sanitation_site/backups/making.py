"""Copies a running site, so that the database in the backup points only at files that are in it too."""

import fcntl
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from django.conf import settings
from django.core.files.storage import default_storage
from django.db import connection
from django.utils import timezone

from core import files
from core.errors import Refusal
from core.models import Loss
from sanitation_site.backups import checking, databases
from sanitation_site.backups.manifest import MANIFEST, SITE_FILES, STORED, Manifest, checksum
from sanitation_site.stored_files import needed_files, site_name, stored_files
from sanitation_site.upgrading import is_upgraded

COPY_BYTES = 8 * 2**20
UNFINISHED = "backup.unfinished"  # shows that a folder without a manifest is a first backup that broke off


class Copies:
    """The stored files that the backup holds so far, by their names in the storage."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.checksums: dict[str, str] = {}
        self.damaged: set[str] = set()
        self.checked = is_upgraded()  # the checks read the database as this release knows it

    def keep_from(self, last: Manifest) -> None:
        """Count the last backup's sound copies, which the site's own may no longer be."""
        for path, digest in last.checksums.items():
            name = path.removeprefix(STORED)
            if not checking.never_changes(name) or name in last.damaged or not (self.folder / path).exists():
                continue
            needs_first_check = self.checked and not last.checked
            if not needs_first_check or checking.is_intact(name, self.folder / path):
                self.checksums[name] = digest

    def add(self, names: Iterable[str]) -> None:
        """Copy those that are not there yet, and that the storage has."""
        for name in names:
            if name not in self.checksums:
                with suppress(FileNotFoundError):
                    self._copy(name)

    def _copy(self, name: str) -> None:
        draft = self.folder / "file.draft"
        target = self.folder / STORED / name
        try:
            with default_storage.open(name) as source, draft.open("wb") as copy:
                shutil.copyfileobj(source, copy, COPY_BYTES)
            target.parent.mkdir(parents=True, exist_ok=True)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
        self.checksums[name] = checksum(target)
        if self.checked and not checking.is_intact(name, target):
            self.damaged.add(name)  # kept all the same: most of a packed day may be sound


def back_up(folder: Path, *, update: bool) -> tuple[Manifest, set[str]]:
    """Make or update a backup. Gives its manifest, and the files that the site itself has lost: missing or damaged."""
    site = site_name() or ""
    with _held(folder):
        copies = Copies(folder)
        if last := _last_backup(folder, site, update=update):
            copies.keep_from(last)
        copies.add(list(needed_files()))  # the long part, done before the database is asked to hold a moment

        database = f"database-{uuid4().hex[:8]}.{connection.vendor}"
        taken, needed = _dump_with_its_files(folder / database, copies)
        wanted = needed | set(stored_files(except_in=checking.CHECKS))  # in case a kind of file is named in another way
        copies.add(wanted - needed)
        checksums = {STORED + name: copies.checksums[name] for name in sorted(wanted & copies.checksums.keys())}
        checksums[database] = checksum(folder / database)
        for name in SITE_FILES:
            with suppress(FileNotFoundError):
                shutil.copy(settings.DATA / name, folder / name)
                checksums[name] = checksum(folder / name)

        damaged = copies.damaged & wanted
        manifest = Manifest(site, taken, connection.vendor, database, checksums, sorted(damaged), copies.checked)
        manifest.write(folder)
        _remove_unlisted(folder, manifest)

    missing = needed - copies.checksums.keys()
    for problem, names in ((Loss.Fault.MISSING, missing), (Loss.Fault.DAMAGED, damaged)):
        for name in names:
            files.lost(name, problem)
    return manifest, missing | damaged


def _dump_with_its_files(path: Path, copies: Copies) -> tuple[str, set[str]]:
    """Dump the database at a moment for which all its files are copied. Gives that moment, and the files."""
    missing_before: set[str] = set()
    while True:
        with databases.snapshot():
            taken = timezone.now().isoformat()
            needed = set(needed_files())
            copies.add(needed)
            # A file that is missing may have been packed or erased just now, which a newer moment will show.
            missing = needed - copies.checksums.keys()
            if missing <= missing_before:
                databases.dump(path)
                return taken, needed
        missing_before = missing


@contextmanager
def _held(folder: Path) -> Iterator[None]:
    """Make the folder, and keep other backups out of it."""
    if folder.resolve().is_relative_to(settings.MEDIA_ROOT):
        raise Refusal("A backup cannot lie among the files that it copies. Name a folder on another disk.")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        if _is_locked_by_another(descriptor):
            raise Refusal(f"Another backup is being written to {folder}.")
        yield
    finally:
        os.close(descriptor)


def _is_locked_by_another(descriptor: int) -> bool:
    """Takes the lock if it is free. Some network drives lock no folders, and count as free."""
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


def _last_backup(folder: Path, site: str, *, update: bool) -> Manifest | None:
    """The finished backup that is to be updated, if any. Refuses a folder that holds anything else."""
    if update and (folder / MANIFEST).exists():
        last = Manifest.read(folder)
        if last.site != site:
            raise Refusal(f"{folder} holds the backup of another site.")
        return last
    broke_off = (folder / UNFINISHED).exists() and not (folder / MANIFEST).exists()
    if any(folder.iterdir()) and not broke_off:
        raise Refusal(f"{folder} is not empty. Name a new folder, or add --update if it holds a finished backup.")
    folder.chmod(0o700)
    (folder / UNFINISHED).touch()
    return None


def _remove_unlisted(folder: Path, manifest: Manifest) -> None:
    """What the site has erased leaves the backup too."""
    for path in [folder / UNFINISHED, *folder.glob("database-*"), *folder.glob(f"{STORED}**/*")]:
        if path.is_file() and path.relative_to(folder).as_posix() not in manifest.checksums:
            path.unlink()
