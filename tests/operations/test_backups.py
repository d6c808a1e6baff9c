"""What can go wrong around a backup. test_running_site.py restores whole sites."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from django.core.files.storage import default_storage
from django.db import connection

from core.errors import Refusal
from fleet.models import Device
from sanitation_site.backups import making, restoring
from sanitation_site.backups.manifest import Manifest
from sanitation_site.start import prepare_site
from tests.factories import at, make_worker, record
from tests.operations.stacks import Site
from uploads.models import Upload
from uploads.packing import repack

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def folder(settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path / "files"
    device = make_worker().watch
    for hour in (6, 7):
        record(device, at(hour), ("walk", 20))
    return tmp_path / "backup"


def files_in(folder):
    return {path.relative_to(folder / "files").as_posix() for path in folder.glob("files/*/*/*")}


def files_pointed_at(folder):
    with closing(sqlite3.connect(folder / Manifest.read(folder).database)) as database:
        return {file for (file,) in database.execute("SELECT file FROM uploads_upload")}


def test_packing_in_mid_backup_leaves_no_row_without_its_file(folder, monkeypatch):
    def elsewhere(work):
        with ThreadPoolExecutor() as other_connection:
            other_connection.submit(lambda: (work(), connection.close())).result()

    after_each_copy = [lambda: record(Device.objects.get(), at(8), ("walk", 20))]
    before_each_copy = [None, lambda: repack(Upload.objects.all())]
    real = making._copy

    def copy(*arguments):
        if before_each_copy and (work := before_each_copy.pop(0)):
            elsewhere(work)
        real(*arguments)
        if after_each_copy:
            elsewhere(after_each_copy.pop())

    monkeypatch.setattr(making, "_copy", copy)
    assert making.back_up(folder, update=False)[1] == set()
    assert files_pointed_at(folder) == files_in(folder) == {Upload.objects.first().file}


def test_an_update_drops_what_the_site_has_erased(folder):
    making.back_up(folder, update=False)
    Upload.objects.earliest("start").delete()
    for file in files_in(folder) - {Upload.objects.get().file}:
        default_storage.delete(file)
    making.back_up(folder, update=True)
    assert files_pointed_at(folder) == files_in(folder) == {Upload.objects.get().file}
    assert len(list(folder.glob("database-*"))) == 1


def test_a_file_that_the_site_has_lost_is_named_and_the_rest_is_kept(folder):
    lost, kept = Upload.objects.values_list("file", flat=True)
    default_storage.delete(lost)
    assert making.back_up(folder, update=False)[1] == {lost}
    assert files_in(folder) == {kept}


def test_a_backup_overwrites_nothing_by_accident(folder, settings):
    manifest, _ = making.back_up(folder, update=False)
    for target, update, cause in [
        (folder, False, "not empty"),
        (folder / "files", True, "not empty"),
        (settings.MEDIA_ROOT / "backup", False, "among the files"),
    ]:
        with pytest.raises(Refusal, match=cause):
            making.back_up(target, update=update)
    manifest.site = "another"
    manifest.write(folder)
    with pytest.raises(Refusal, match="another site"):
        making.back_up(folder, update=True)


def test_a_restore_refuses_a_site_in_use_and_a_folder_that_is_no_backup(folder):
    making.back_up(folder, update=False)
    with pytest.raises(Refusal, match="database is in use"):
        restoring.restore(folder)
    with pytest.raises(Refusal, match="no finished backup"):
        restoring.restore(folder / "files")


def test_a_damaged_backup_restores_nothing(folder, tmp_path):
    making.back_up(folder, update=False)
    damaged = min(files_in(folder))
    Path(folder, "files", damaged).write_bytes(b"rot")
    done = Site(tmp_path / "new").broomline("restore", folder)
    assert (
        done.stderr
        == f"Error: The backup is damaged: files/{damaged} is missing or has changed. Nothing was restored.\n"
    )
    assert not any((tmp_path / "new/files").iterdir())


def test_a_restore_that_broke_off_keeps_the_site_from_starting_and_can_go_on(folder, settings, tmp_path, monkeypatch):
    making.back_up(folder, update=False)
    settings.DATA, settings.MEDIA_ROOT = tmp_path, tmp_path / "new files"
    with monkeypatch.context() as patch, pytest.raises(SystemExit):  # noqa: PT012
        patch.setattr(restoring, "_require_empty_site", lambda: None)
        patch.setattr(restoring.databases, "load", lambda path: exit())
        restoring.restore(folder)
    with pytest.raises(Refusal, match="did not finish"):
        prepare_site()
    restoring.restore(folder)
    prepare_site()
    assert set(making.stored_files()) == set(Upload.objects.values_list("file", flat=True))
