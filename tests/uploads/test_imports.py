from datetime import datetime, timedelta

import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from core.errors import Refusal
from core.models.jobs import TRIES
from fleet.models import AuditEntry
from recognition.formats import ReadOptions
from recognition.formats.files import read_file
from tests.factories import at, make_crew, make_worker, stored_recording, timeline, work_off
from uploads import clocks, deleting, samples
from uploads.imports import tasks
from uploads.imports.importing import import_file
from uploads.models import FileImport, Upload, WatchSession

WALL_CLOCK = "time,x,y,z\n" + "".join(f"2026-06-01 11:29:{50 + n / 25:05.2f},0.0{n % 7},0,1\n" for n in range(250))
WALL_CLOCK += "".join(f"2026-06-01 11:30:{n / 25:05.2f},0.0{n % 7},0,1\n" for n in range(250))


@pytest.fixture
def device(db):
    return make_worker(crew=make_crew(time_zone="Asia/Kolkata")).watch


def test_a_wall_clock_is_read_in_the_sites_zone_and_stored_once(device, tmp_path):
    (path := tmp_path / "watch.csv").write_text(WALL_CLOCK)
    for _ in range(2):
        assert "500 samples" in import_file(device, path, ReadOptions(), lambda done: None).outcome
    assert [(upload.start, upload.samples) for upload in Upload.objects.order_by("start")] == [
        (at(5, 59, 50), 250),
        (at(6), 250),
    ]


@pytest.mark.parametrize(
    ("text", "state", "outcome"),
    [(WALL_CLOCK, "done", "500 samples"), ("a,b\n1,2\n", "failed", "x")],
    ids=["good", "bad"],
)
def test_an_uploaded_file_is_read_and_then_deleted(device, text, state, outcome, django_capture_on_commit_callbacks):
    name = tasks.queue(device, SimpleUploadedFile("watch.csv", text.encode()), {"timezone": "UTC"}).file.name
    with django_capture_on_commit_callbacks(execute=True):
        tasks.read_waiting_files()
    job = FileImport.objects.get()
    assert job.state == state
    assert outcome in job.outcome + job.problem
    assert not default_storage.exists(name)


def test_a_file_whose_reader_died_is_read_again_but_not_for_ever(device):
    for tries in (1, TRIES):
        job = tasks.queue(device, SimpleUploadedFile("watch.csv", WALL_CLOCK.encode()), {})
        FileImport.objects.filter(pk=job.pk).update(tries=tries, due=timezone.now() - timedelta(seconds=1))
    tasks.read_waiting_files()
    assert [job.state for job in FileImport.objects.order_by("pk")] == ["done", "failed"]
    assert not FileImport.objects.exclude(file="").exists()
    FileImport.objects.set_aside().mark_stale()  # as the System page's button does
    tasks.read_waiting_files()
    assert "no longer kept" in FileImport.objects.get(due=None, outcome="").error


def test_an_import_is_in_the_log_of_whoever_wore_the_watch(device, admin_client):
    admin_client.post(f"/devices/{device.pk}/import/", {"file": SimpleUploadedFile("watch.csv", WALL_CLOCK.encode())})
    tasks.read_waiting_files()
    entry = AuditEntry.objects.get(worker=device.assignments.get().worker)
    assert entry.note.username == "admin"
    assert entry.note.detail.startswith("Imported samples of watch-001: 2026-06-01 05:59 UTC")


def imported(device, tmp_path, text, **options):
    (path := tmp_path / "watch.csv").write_text(text)
    return import_file(device, path, ReadOptions(**options), lambda done: None).session


def test_two_files_from_a_logger_that_resets_its_clock_are_moved_apart(device, tmp_path):
    reset = WALL_CLOCK.replace("2026-06-01", "2000-01-01")
    first = imported(device, tmp_path, reset)
    second = imported(device, tmp_path, reset.replace(",0,1", ",1,0"))
    for session, hour in [(first, 6), (second, 30)]:
        assert clocks.correct(session, (at(hour) - clocks.stated_start(session)).total_seconds()) == 0
    assert [clocks.placement_now(session).start for session in (first, second)] == [at(6), at(30)]
    assert imported(device, tmp_path, reset) == first
    assert Upload.objects.count() == 4


def test_an_import_in_the_wrong_zone_can_be_moved_and_removed(device, tmp_path, active_model):
    worker = device.assignments.get().worker

    def hours_with_data():
        work_off()
        return [hour for hour in (6, 11) if len(timeline(worker, at(hour), at(hour, 31))) > 1]

    session = imported(device, tmp_path, WALL_CLOCK, timezone="UTC")
    assert hours_with_data() == [11]
    clocks.correct(session, -5.5 * 3600)
    assert hours_with_data() == [6]
    deleting.remove_session(session)
    assert hours_with_data() == []
    assert not WatchSession.objects.exists()


def test_a_typed_start_dates_a_reset_clock_and_never_overrules_a_possible_one(device, tmp_path):
    start = datetime.fromisoformat("2026-06-02T11:30")
    with pytest.raises(Refusal, match="dates of its own, from 2026-06-01 11:29 IST"):
        imported(device, tmp_path, WALL_CLOCK, start=start)
    imported(device, tmp_path, WALL_CLOCK.replace("2026-06-01", "2000-01-01"), start=start)
    assert samples.span(stored_recording(Upload.objects.get()))[0] == at(30)


def test_a_files_own_offset_beats_the_sites_zone(device, formats):
    path = formats / "samples/geneactiv.bin"
    own = read_file(path, ReadOptions()).in_utc()
    import_file(device, path, ReadOptions(), lambda done: None)
    assert Upload.objects.earliest("start").start == samples.span(own)[0]
