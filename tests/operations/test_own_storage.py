"""A site starts only with the storage and the secret that belong to its database."""

import shutil

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from core.errors import Outage, Refusal
from core.storage import SITE_MARK
from sanitation_site.stored_files import mark_storage, require_own_storage
from tests import databases
from tests.factories import at, make_worker, record
from tests.operations.stacks import Site
from uploads.models import Upload


@pytest.fixture
def files(db, settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path / "files"
    record(make_worker().watch, at(6), ("walk", 20))
    return settings.MEDIA_ROOT


def test_a_storage_without_a_mark_is_known_by_its_files(files):
    require_own_storage()
    files.rename(files.with_name("moved"))
    with pytest.raises(Refusal, match="files of this site's database are not in"):
        require_own_storage()
    assert not files.exists()


def test_a_marked_storage_stays_the_sites_own_whatever_it_loses(files):
    mark_storage()
    shutil.rmtree(files / "samples")
    require_own_storage()


def test_a_new_database_does_not_take_another_sites_files(files):
    (files / SITE_MARK).write_text("another site")
    Upload.objects.all().delete()
    with pytest.raises(Refusal, match="belong to another database"):
        require_own_storage()


def test_without_its_mark_a_running_storage_is_away_and_has_lost_nothing(files, monkeypatch):
    name = Upload.objects.get().file
    monkeypatch.setattr(default_storage, "needs_mark", True)
    for use in (default_storage.open, default_storage.exists, default_storage.delete):
        with pytest.raises(Outage):
            use(name)
    with pytest.raises(Outage):
        default_storage.save("new", ContentFile(b"samples"))


def test_a_storage_that_takes_no_files_is_unhealthy(files, client, settings):
    assert client.get("/health/").status_code == 200
    assert [path.name for path in files.iterdir()] == ["samples"]
    settings.MEDIA_ROOT = files / Upload.objects.get().file  # root may write in any folder, but not in a file
    answer = client.get("/health/")
    assert (answer.status_code, answer.json()["disk"]) == (503, False)


@pytest.mark.parametrize(
    "command",
    [["process", "web"], ["process", "chores"], ["backup", "anywhere"], ["recover", "ana", "--admin"], ["adopt"]],
)
def test_no_process_makes_a_data_folder_anew(tmp_path, command):
    assert "There is no site in" in Site(tmp_path / "moved").broomline(*command).stderr
    assert not any(tmp_path.iterdir())


def test_postgresql_refuses_a_data_folder_that_is_not_there_until_it_is_adopted(postgres, tmp_path):
    site = Site(tmp_path / "volume/data", **databases.new_postgresql(postgres, "unmounted"))
    prepare = "from sanitation_site.start import prepare_site; prepare_site()"
    site.python(f"{prepare}; from tests.factories import make_login; make_login('admin')")
    shutil.rmtree(tmp_path / "volume")

    assert "This site's secret is not in" in site.broomline("process", "prepare").stderr
    assert not any(tmp_path.iterdir())
    assert site.broomline("adopt").returncode == 0
    assert site.broomline("process", "prepare").returncode == 0
