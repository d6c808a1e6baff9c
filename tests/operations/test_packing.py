import os
from datetime import UTC, timedelta

import numpy as np
import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db.models import F
from django.utils import timezone

import core.files
from core.clock import DAY, midnight, to_second
from core.models import Loss
from recognition.signal.recording import MICROS, Recording, even_times
from tests.factories import at, make_worker, record
from timelines.models import Block
from uploads import files, packing, samples
from uploads.models import Calibration, PackingDay, Upload
from uploads.tasks import delete_discarded_files, pack_finished_days

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture(autouse=True)
def own_folder(settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path


@pytest.fixture
def device():
    device = make_worker().watch
    for hour in (6, 7, 8):
        record(device, at(hour), ("walk", 20))
    return device


def pack():
    """As if two hours had passed."""
    PackingDay.objects.update(due=F("due") - timedelta(hours=2))
    pack_finished_days()
    delete_discarded_files()


def stored(device):
    return {f"samples/{device.pk}/{name}" for name in default_storage.listdir(f"samples/{device.pk}")[1]}


def contents():
    return {upload.pk: files.stored_bytes(upload) for upload in Upload.objects.all()}


def test_each_finished_day_becomes_one_file_with_the_same_samples(device):
    record(device, at(30), ("sweep", 20))
    before = contents()
    pack()
    assert len(stored(device)) == 2
    assert contents() == before


def test_today_a_day_that_still_receives_and_a_bad_clock_stay_loose(device):
    pack_finished_days()
    assert len(stored(device)) == 3
    today = record(device, timezone.now(), ("walk", 20))
    PackingDay.objects.filter(date=today.start.date()).update(due=F("due") + timedelta(hours=2))  # even at 23:30
    bad_clock = record(device, at(0) - 9000 * DAY, ("walk", 20))
    pack()
    assert set(Upload.objects.filter(packed=False)) == {today, bad_clock}


def test_a_late_upload_joins_its_day(device):
    pack()
    record(device, at(5), ("sweep", 20))
    before = contents()
    pack()
    assert len(stored(device)) == 1
    assert contents() == before


def test_a_reader_follows_an_upload_that_was_packed_after_its_row_was_read(device):
    rows, before = list(Upload.objects.all()), contents()
    pack()
    assert {row.pk: files.stored_bytes(row) for row in rows} == before


@pytest.mark.parametrize("step", ["_write", "_swap"])
def test_an_erasure_during_packing_leaves_none_of_its_bytes(device, monkeypatch, step):
    erased, real = Upload.objects.earliest("start"), getattr(packing, step)
    kept = {pk: data for pk, data in contents().items() if pk != erased.pk}

    def erase_first(*arguments):
        Upload.objects.filter(pk=erased.pk).delete()
        default_storage.delete(erased.file)
        return real(*arguments)

    monkeypatch.setattr(packing, step, erase_first)
    pack()
    [file] = stored(device)
    assert contents() == kept
    assert default_storage.size(file) == sum(map(len, kept.values()))


def test_repacking_part_of_a_file_keeps_it_for_the_rest(device):
    pack()
    before = contents()
    packing.repack([Upload.objects.earliest("start")])
    assert len(stored(device)) == 2
    assert contents() == before


@pytest.mark.parametrize(("module", "step"), [(packing, "_swap"), (core.files, "_delete")])
def test_a_crash_loses_nothing_and_its_leftovers_are_cleared(device, monkeypatch, module, step):
    before = contents()
    with monkeypatch.context() as patch, pytest.raises(SystemExit):  # noqa: PT012
        patch.setattr(module, step, lambda *arguments: exit())
        pack()
    assert contents() == before
    pack()
    files.clear_orphans(0, 1)
    # A file without a row is too young to be sure of. Those that were discarded have gone by a job.
    assert len(stored(device)) == (2 if step == "_swap" else 1)
    monkeypatch.setattr(files, "ORPHANED_AFTER", timedelta(0))
    files.clear_orphans(0, 1)
    assert len(stored(device)) == 1
    assert contents() == before


def test_files_from_before_this_database_are_never_cleared(device):
    foreign = default_storage.save(f"samples/{device.pk}/older", ContentFile(b"samples"))
    os.utime(default_storage.path(foreign), (0, to_second(timezone.now() - DAY)))
    files.clear_orphans(0, 1)
    assert foreign in stored(device)


def test_a_damaged_file_holds_up_no_other_upload(device):
    damaged = Upload.objects.earliest("start")
    os.truncate(default_storage.path(damaged.file), 20)
    record(device, at(30), ("sweep", 20))
    pack()
    assert list(Upload.objects.filter(packed=False)) == [damaged]
    assert len(stored(device)) == 3
    assert list(Loss.objects.values_list("name", "problem")) == [(damaged.file, "damaged")]
    assert not PackingDay.objects.exists()


def lie_on_every_side(device, start, offset):
    sides = np.repeat(np.vstack([np.eye(3), -np.eye(3)]) * 1000 + offset, 30 * 25, axis=0).astype(np.int16)
    samples.store(device, "test", Recording(even_times(to_second(start) * MICROS, 25, len(sides)), sides))


def test_a_days_calibration_begins_after_every_block_that_exists():
    device = make_worker().watch
    lie_on_every_side(device, at(6), (30, -20, 10))
    newest = record(device, midnight(timezone.now().date(), UTC), ("walk", 20))
    PackingDay.objects.filter(date=newest.start.date()).delete()
    pack()
    [calibration] = Calibration.objects.all()
    assert (calibration.x, calibration.y, calibration.z, calibration.start) == (30, -20, 10, newest.end)
    assert not Block.objects.filter(start__gte=to_second(calibration.start)).exists()


def test_a_late_old_day_does_not_replace_a_newer_days_calibration():
    device = make_worker().watch
    for hour, offset in [(30, 40), (6, 5)]:
        lie_on_every_side(device, at(hour), (offset, 0, 0))
        pack()
    assert list(Calibration.objects.values_list("start", "x")) == [(at(48), 40)]
