from datetime import timedelta
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from django.conf import settings
from django.contrib.auth.models import User
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import connection
from django.utils import timezone

from core.clock import to_second
from core.errors import Refusal
from core.models import DiscardedFile
from fleet.models import Assignment, AuditEntry, Worker
from recognition.bouts import NO_DATA
from registry.models import Activity, ModelVersion
from rights import deleting, disputes, erased_time, erasure, mentions
from rights.models import Erasure
from sanitation_site.demo import simulator
from tests.factories import at, make_crew, make_login, make_worker, record, work_off
from timelines import corrections
from timelines.models import Shift
from timelines.seconds import device_timeline, worker_timeline
from training.models import Label, LabelledFile, Person
from uploads import codec, fragments, packing, samples
from uploads.files import stored_bytes
from uploads.imports import tasks as imports
from uploads.models import FileImport, Fragment, Upload
from uploads.packing import repack

HANDOVER = at(6, 11, 30)
MORNING = to_second(at(5)), to_second(at(7))


@pytest.fixture
def shared(active_model, on_disk):
    """One packed day of one watch, which changed hands in the middle of an upload and of a block."""
    going, staying = make_worker("ZQ-4711", name="Quux 王某"), make_worker("002")
    Assignment.objects.filter(worker=going).update(end=HANDOVER)
    Assignment.objects.filter(worker=staying).update(device=going.watch, start=HANDOVER)
    going.watch.serial = "shared"
    going.watch.save()
    for minute in (0, 11, 20):
        record(going.watch, at(6, minute), ("walk", 60))
    work_off()
    files = list(Upload.objects.values_list("file", flat=True))
    repack(Upload.objects.all())
    for file in files:
        default_storage.delete(file)
    admin = make_login("admin", admin=True)
    return SimpleNamespace(going=going, staying=staying, watch=going.watch, admin=admin, on_disk=on_disk)


def erase(shared):
    erasure.request(shared.admin, shared.going)
    erasure.carry_out()


def assert_erased(shared):
    assert samples.device_samples(shared.watch.pk, *MORNING).times[0] >= HANDOVER.timestamp() * 1e6
    assert sum(map(len, shared.on_disk())) == sum(Upload.objects.values_list("size", flat=True))
    assert (device_timeline(shared.watch.pk, MORNING[0], to_second(HANDOVER)).seconds["activity"] == NO_DATA).all()
    assert list(Worker.objects.all()) == [shared.staying]
    assert Erasure.objects.get().finished


def test_their_bytes_go_and_the_next_wearer_keeps_every_sample_and_result(shared):
    theirs = stored_bytes(Upload.objects.earliest("start"))
    before = samples.device_samples(shared.watch.pk, HANDOVER.timestamp(), MORNING[1])
    results = worker_timeline(shared.staying.pk, *MORNING).seconds
    assert (results["activity"] >= 0).sum() > 60
    erase(shared)
    work_off()
    assert_erased(shared)
    assert not any(theirs in file for file in shared.on_disk())
    after = samples.device_samples(shared.watch.pk, *MORNING)
    assert np.array_equal(after.times, before.times)
    assert np.array_equal(after.mg, before.mg)
    assert np.array_equal(worker_timeline(shared.staying.pk, *MORNING).seconds, results)


@pytest.mark.parametrize(
    ("module", "step"),
    [
        (mentions, "strike"),
        (packing, "_swap"),
        (erased_time, "_cut_blocks"),
        (packing, "rewrite"),
        (default_storage, "delete"),
        (deleting, "purge_database"),
    ],
)
def test_it_finishes_after_the_process_dies_at_any_step(shared, monkeypatch, module, step):
    def die(*args, **options):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr(module, step, die)
        erase(shared)
    assert not Erasure.objects.get().finished
    DiscardedFile.objects.update(due=timezone.now())  # its lease has run out
    erasure.carry_out()
    if step == "_swap":  # the other worker's part was written twice; the sweep for orphans takes one
        used = set(Upload.objects.values_list("file", flat=True))
        folder = f"samples/{shared.watch.pk}"
        [orphan] = {f"{folder}/{name}" for name in default_storage.listdir(folder)[1]} - used
        assert codec.decode(default_storage.open(orphan).read()).times[0] >= HANDOVER.timestamp() * 1e6
        default_storage.delete(orphan)
    assert_erased(shared)


def test_fragments_waiting_files_and_samples_that_arrive_later_go_too(shared):
    fragments.keep(shared.watch, "stream", simulator.perform([("walk", 4)], to_second(HANDOVER) - 2).recording)
    rows = "".join(f"{at(5, 30).timestamp() + n / 25:.2f},0,0,1\n" for n in range(250))
    imports.queue(shared.watch, ContentFile(f"time,x,y,z\n{rows}", "quux_王某.csv"), {})
    erase(shared)
    assert codec.decode(bytes(Fragment.objects.get().data)).times[0] >= HANDOVER.timestamp() * 1e6
    job = FileImport.objects.get()
    assert (job.state, "王某" in job.name) == ("done", False)
    assert_erased(shared)
    record(shared.watch, at(6, 11), ("walk", 60))
    record(shared.watch, at(5, 40), ("walk", 10))
    erasure.carry_out()
    assert_erased(shared)


def test_time_that_proves_to_be_somebody_elses_is_not_erased_again(shared):
    erase(shared)
    Assignment.objects.update(start=at(5))
    late = record(shared.watch, at(5, 40), ("walk", 10))
    erasure.carry_out()
    assert Upload.objects.filter(pk=late.pk).exists()


def test_samples_with_a_wrong_clock_go_with_whoever_had_the_watch_when_they_came(shared):
    recording = simulator.perform([("walk", 10)], 1000).recording
    theirs, others = (samples.store(shared.watch, "reset", recording.shifted(n)) for n in (0, 10**9))
    Upload.objects.filter(pk=theirs.pk).update(received=at(6))
    erase(shared)
    assert list(Upload.objects.filter(bad_clock=True)) == [others]


@pytest.mark.skipif(connection.vendor != "sqlite", reason="It reads SQLite's files")
@pytest.mark.django_db(transaction=True)
def test_no_name_number_or_free_text_lingers_in_the_database_file_and_the_log_keeps_its_entries(shared):
    going, admin, walk = shared.going, shared.admin, Activity.objects.get(name="walk")
    foreman = make_login("foreman-login", supervises=[make_crew()], worker=going)
    corrections.correct(admin, going, at(6), at(6, 1), walk, "Limped all morning")
    corrections.correct(foreman, shared.staying, at(6, 20), at(6, 21), walk, "Walked with QUUX 王某 (zq-4711).")
    disputes.open_dispute(foreman, going.days.earliest("date"), at(6), at(6, 1), walk, "My knee hurt")
    Label.objects.create(worker=going, start=at(6), end=at(6, 1), activity=walk)
    file = default_storage.save("labelled/x", ContentFile(b"samples"))
    LabelledFile.objects.create(person=Person.objects.create(name="zq-4711"), name="a.csv", samples=file, labels=[])
    ModelVersion.objects.update(people=["ZQ-4711", "002"])
    AuditEntry.record(admin, "view", "/workers/ZQ-4711/", worker=going)
    AuditEntry.record(admin, "view", "/?q=Quux+%E7%8E%8B%E6%9F%90", crews=[make_crew().pk])
    entries = list(AuditEntry.objects.order_by("pk").values_list("pk", "at", "action", "user", "worker", "crew"))
    erase(shared)
    assert_erased(shared)
    stored = b"".join(
        path.read_bytes() for path in settings.DATA.glob(Path(connection.settings_dict["NAME"]).name + "*")
    )
    assert b"Walked with [erased] ([erased])." in stored
    secrets = ["quux", "王某", "%e7%8e%8b", "zq-4711", "foreman-login", "limped", "my knee"]
    assert [secret for secret in secrets if secret.encode().lower() in stored.lower()] == []
    assert (
        list(AuditEntry.objects.order_by("pk").values_list("pk", "at", "action", "user", "worker", "crew"))[:-1]
        == entries
    )
    assert (Label.objects.count(), Person.objects.count(), list(User.objects.all())) == (0, 0, [admin])
    assert Shift.objects.get().day.worker == shared.staying


@pytest.mark.parametrize(
    ("number", "text", "struck"),
    [
        ("017", "/workers/017/ and 0170, 2017, 017-2", "/workers/X/ and 0170, 2017, 017-2"),
        (
            "12",
            "12 minutes with worker 12, /shifts/12/, /workers/12/",
            "12 minutes with worker X, /shifts/12/, /workers/X/",
        ),
        ("06", "2026-06-01 06:00:06", "2026-06-01 06:00:06"),
        ("A.1", "A.1 and AB1, li_na.csv, Li Nan", "X and AB1, X.csv, Li Nan"),
    ],
)
def test_only_whole_mentions_are_struck(number, text, struck):
    assert mentions.pattern_for(Worker(staff_number=number, name="Li Na")).sub("X", text) == struck


def test_a_watch_that_is_still_worn_loses_its_newest_samples_too(active_model):
    worker = make_worker()
    record(worker.watch, timezone.now() + timedelta(seconds=30), ("walk", 10))
    erasure.request(make_login("admin", admin=True), worker)
    erasure.carry_out()
    assert not Upload.objects.exists()


def test_an_admins_login_is_not_erased(shared):
    make_login("boss", admin=True, worker=shared.going)
    with pytest.raises(Refusal, match="admin"):
        erase(shared)
