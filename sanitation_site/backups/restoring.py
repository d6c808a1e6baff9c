"""Fills an empty site from a backup. No option overwrites a site."""

import shutil
from pathlib import Path

from django.conf import settings
from django.contrib.auth.models import User
from django.core.files import File
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.db import connection

from core.errors import Refusal
from fleet.models import Device, Worker
from sanitation_site.backups import databases
from sanitation_site.backups.making import stored_files
from sanitation_site.backups.manifest import SITE_FILES, STORED, Manifest, checksum
from sanitation_site.data_folder import RESTORE_MARKER


def restore(folder: Path) -> Manifest:
    manifest, unfinished = Manifest.read(folder), settings.DATA / RESTORE_MARKER
    if manifest.vendor != connection.vendor:
        advice = "Unset DATABASE_URL" if manifest.vendor == "sqlite" else "Set DATABASE_URL to an empty database"
        raise Refusal(f"This backup is of a {manifest.vendor} database, and needs the same kind. {advice}.")
    # A restore that broke off may go on, but only into the same database and bucket.
    target = repr([manifest.site, *map(connection.settings_dict.get, ("HOST", "PORT", "NAME")), settings.STORAGES])
    if not (unfinished.exists() and unfinished.read_text() == target):
        _require_empty_site()
    _require_intact(folder, manifest)
    unfinished.write_text(target)
    for path in manifest.checksums:
        if path in SITE_FILES:
            shutil.copy(folder / path, settings.DATA / path)
        elif path.startswith(STORED):
            default_storage.delete(path.removeprefix(STORED))
            with (folder / path).open("rb") as file:
                default_storage.save(path.removeprefix(STORED), File(file))
    databases.load(folder / manifest.database)
    call_command("migrate", verbosity=0)
    unfinished.unlink()
    return manifest


def _require_empty_site() -> None:
    tables = set(connection.introspection.table_names())
    foreign = tables - {*connection.introspection.django_table_names(), "django_migrations"}
    if foreign or any(
        model._meta.db_table in tables and model._base_manager.exists() for model in (User, Worker, Device)
    ):
        raise Refusal("The database is in use. Restore into a new BROOMLINE_DATA, and a new database if you set one.")
    if any(stored_files()):
        raise Refusal("The file storage is in use. Restore into a new BROOMLINE_DATA, and a new bucket if you set one.")


def _require_intact(folder: Path, manifest: Manifest) -> None:
    for path, expected in manifest.checksums.items():
        if not (folder / path).is_file() or checksum(folder / path) != expected:
            raise Refusal(f"The backup is damaged: {path} is missing or has changed. Nothing was restored.")
