"""What can go wrong around a backup. test_running_site.py restores whole sites."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from django.core.files.storage import default_storage
from django.db import connection

from core.errors import Refusal
from core.models import Loss
from fleet.models import Device
from sanitation_site.backups import making, restoring
from sanitation_site.backups.manifest import Manifest
from sanitation_site.start import prepare_site
from sanitation_site.stored_files import stored_files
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
    real = making.Copies.add

    def add(*arguments):
        if before_each_copy and (work := before_each_copy.pop(0)):
            elsewhere(work)
        real(*arguments)
        if after_each_copy:
            elsewhere(after_each_copy.pop())

    monkeypatch.setattr(making.Copies, "add", add)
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


def damage(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)


def test_damaged_files_are_named_until_they_are_sound_again(folder, settings, active_model):
    repack(Upload.objects.all())
    names = {Upload.objects.first().file, active_model.file.name}
    sound = {name: (settings.MEDIA_ROOT / name).read_bytes() for name in names}
    for name in names:
        damage(settings.MEDIA_ROOT / name)
    assert making.back_up(folder, update=False)[1] == names
    assert set(Loss.objects.filter(problem="damaged").values_list("name", flat=True)) == names
    assert making.back_up(folder, update=True)[1] == names

    for name in names:
        (settings.MEDIA_ROOT / name).write_bytes(sound[name])
    assert making.back_up(folder, update=True)[1] == set()
    for name in names:
        damage(settings.MEDIA_ROOT / name)
    making.back_up(folder, update=True)
    assert {name: (folder / "files" / name).read_bytes() for name in names} == sound


def test_a_damaged_copy_that_an_earlier_release_never_checked_is_replaced(folder, settings):
    manifest, _ = making.back_up(folder, update=False)
    name = min(files_in(folder))
    damage(folder / "files" / name)
    manifest.checked = False
    manifest.write(folder)
    making.back_up(folder, update=True)
    assert (folder / "files" / name).read_bytes() == (settings.MEDIA_ROOT / name).read_bytes()


@pytest.mark.parametrize("update", [False, True])
def test_a_first_backup_that_was_killed_can_be_run_again(folder, monkeypatch, update):
    with monkeypatch.context() as patch, pytest.raises(SystemExit):  # noqa: PT012
        patch.setattr(Manifest, "write", lambda *_: exit())
        making.back_up(folder, update=False)
    making.back_up(folder, update=update)
    assert files_pointed_at(folder) == files_in(folder)
    assert len(list(folder.glob("database-*"))) == 1
    with pytest.raises(Refusal, match="not empty"):
        making.back_up(folder, update=False)


def test_two_backups_do_not_share_a_folder(folder):
    with making._held(folder), pytest.raises(Refusal, match="Another backup"):
        making.back_up(folder, update=True)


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
    assert not list(tmp_path.glob("new/files/*"))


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
    assert set(stored_files()) == set(Upload.objects.values_list("file", flat=True))
