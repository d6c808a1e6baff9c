from datetime import timedelta

import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from recognition.formats import ReadOptions
from tests.factories import at, make_crew, make_worker
from uploads.imports import tasks
from uploads.imports.importing import import_file
from uploads.models import FileImport, Upload

WALL_CLOCK = "time,x,y,z\n" + "".join(f"2026-06-01 11:29:{50 + n / 25:05.2f},0.0{n % 7},0,1\n" for n in range(250))
WALL_CLOCK += "".join(f"2026-06-01 11:30:{n / 25:05.2f},0.0{n % 7},0,1\n" for n in range(250))


@pytest.fixture
def device(db):
    return make_worker(crew=make_crew(time_zone="Asia/Kolkata")).watch


def test_a_wall_clock_is_read_in_the_sites_zone_and_stored_once(device, tmp_path):
    (path := tmp_path / "watch.csv").write_text(WALL_CLOCK)
    for _ in range(2):
        assert "500 samples" in import_file(device, path, ReadOptions(), lambda done: None)
    assert [(upload.start, upload.samples) for upload in Upload.objects.order_by("start")] == [
        (at(5, 59, 50), 250),
        (at(6), 250),
    ]


@pytest.mark.parametrize(
    ("text", "state", "outcome"),
    [(WALL_CLOCK, "done", "500 samples"), ("a,b\n1,2\n", "failed", "x")],
    ids=["good", "bad"],
)
def test_an_uploaded_file_is_read_and_then_deleted(device, text, state, outcome):
    name = tasks.queue(device, SimpleUploadedFile("watch.csv", text.encode()), {"timezone": "UTC"}).file.name
    tasks.read_waiting_files()
    job = FileImport.objects.get()
    assert job.state == state
    assert outcome in job.outcome
    assert not default_storage.exists(name)


def test_a_file_whose_reader_died_is_read_again_but_not_for_ever(device):
    for tries in (1, tasks.TRIES):
        job = tasks.queue(device, SimpleUploadedFile("watch.csv", WALL_CLOCK.encode()), {})
        FileImport.objects.filter(pk=job.pk).update(tries=tries, claimed_until=timezone.now() - timedelta(seconds=1))
    tasks.read_waiting_files()
    assert [job.state for job in FileImport.objects.order_by("pk")] == ["done", "failed"]
