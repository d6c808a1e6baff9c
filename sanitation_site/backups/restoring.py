"""Fills an empty site from a backup. No option overwrites a site."""

import shutil
from pathlib import Path

from django.conf import settings
from django.contrib.auth.models import User
from django.core.files import File
from django.core.files.storage import default_storage
from django.db import connection

from core import files
from core.errors import Refusal
from core.models import Loss
from fleet.models import Device, Worker
from sanitation_site.backups import databases
from sanitation_site.backups.manifest import SITE_FILES, STORED, Manifest, checksum
from sanitation_site.data_folder import RESTORE_MARKER
from sanitation_site.stored_files import mark_storage, stored_files
from sanitation_site.upgrading import upgrade


def restore(folder: Path) -> Manifest:
    """Put the backup's files and database in place, and upgrade them to this release."""
    manifest = Manifest.read(folder)
    if manifest.vendor != connection.vendor:
        advice = "Unset DATABASE_URL" if manifest.vendor == "sqlite" else "Set DATABASE_URL to an empty database"
        raise Refusal(f"This backup is of a {manifest.vendor} database, and needs the same kind. {advice}.")

    # A restore that broke off may go on, but only into the same database and bucket.
    marker = settings.DATA / RESTORE_MARKER
    database = [connection.settings_dict.get(key) for key in ("HOST", "PORT", "NAME")]
    target = repr([manifest.site, *database, settings.STORAGES["default"]])
    if not (marker.exists() and marker.read_text() == target):
        _require_empty_site()
    _require_intact(folder, manifest)

    marker.write_text(target)
    _restore_files(folder, manifest)
    databases.load(folder / manifest.database)
    upgrade()
    mark_storage()
    for name in manifest.damaged:
        files.lost(name, Loss.Fault.DAMAGED)
    marker.unlink()
    return manifest


def _restore_files(folder: Path, manifest: Manifest) -> None:
    for path in manifest.checksums:
        if path in SITE_FILES:
            shutil.copy(folder / path, settings.DATA / path)
        elif path.startswith(STORED):
            name = path.removeprefix(STORED)
            default_storage.delete(name)  # a restore that broke off may have left half of it
            with (folder / path).open("rb") as file:
                default_storage.save(name, File(file))


def _require_empty_site() -> None:
    """A site that was started, but never given a login, a worker or a watch, counts as empty."""
    tables = set(connection.introspection.table_names())
    foreign_tables = tables - {*connection.introspection.django_table_names(), "django_migrations"}
    present = [model for model in (User, Worker, Device) if model._meta.db_table in tables]
    if foreign_tables or any(model._base_manager.exists() for model in present):
        raise Refusal("The database is in use. Restore into a new BROOMLINE_DATA, and a new database if you set one.")
    if any(stored_files()):
        raise Refusal("The file storage is in use. Restore into a new BROOMLINE_DATA, and a new bucket if you set one.")


def _require_intact(folder: Path, manifest: Manifest) -> None:
    for path, expected in manifest.checksums.items():
        if not (folder / path).is_file() or checksum(folder / path) != expected:
            raise Refusal(f"The backup is damaged: {path} is missing or has changed. Nothing was restored.")
