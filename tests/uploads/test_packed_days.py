"""A packed day's uploads share rows and a file. Nothing that a watch or a reader relies on may change with that."""

import os
import random
from datetime import timedelta
from pathlib import Path

import numpy as np
import pytest
from django.core.files.storage import default_storage

from core import files
from core.errors import LostFile
from core.models import DiscardedFile, Loss
from recognition.signal.recording import MICROS, Recording, even_times
from tests.factories import at
from tests.operations.test_packing import own_folder, pack, stored  # noqa: F401
from uploads import bundles, clocks, deleting, samples
from uploads.models import PackingDay, Upload, WatchSession

pytestmark = pytest.mark.django_db(transaction=True)

SIX = int(at(6).timestamp())
DAY = SIX - 6 * 3600, SIX + 18 * 3600


def minute(number, start=SIX):
    mg = np.random.default_rng(number).integers(-1000, 1000, (300, 3), np.int16)
    return Recording(even_times((start + 60 * number) * MICROS, 5, len(mg)), mg)


def send(device, numbers, start=SIX):
    return {number: samples.store(device, "s", minute(number, start)).pk for number in numbers}


def minutes_held(device):
    held = samples.device_samples(device.pk, *DAY)
    numbers = sorted(set((held.times // MICROS - SIX) // 60))
    assert np.array_equal(held.mg, Recording.join([minute(number) for number in numbers]).mg)
    return numbers


def test_unbroken_uploads_share_a_row_and_keep_their_ids_and_answers(watch):
    numbers = [*range(10), *range(20, 25)]
    ids = send(watch.device, random.Random(1).sample(numbers, len(numbers)))
    answers = [watch.get(f"/api/v1/uploads/{id}/").json() for id in ids.values()]
    pack()
    assert list(Upload.objects.order_by("start").values_list("start", "end")) == [
        (at(6), at(6, 10)),
        (at(6, 20), at(6, 25)),
    ]
    assert minutes_held(watch.device) == numbers
    assert [watch.get(f"/api/v1/uploads/{id}/").json() for id in ids.values()] == answers
    assert watch.get(f"/api/v1/uploads/{max(ids.values()) + 1}/").status_code == 404
    assert send(watch.device, numbers) == ids
    assert (Upload.objects.count(), len(stored(watch.device))) == (2, 1)

    send(watch.device, range(10, 20))
    pack()
    assert Upload.objects.get().samples == 25 * 300
    assert send(watch.device, numbers) == ids


def test_a_packed_session_can_be_moved_again_and_its_resends_are_still_known(watch):
    ids = send(watch.device, range(3), start=0)
    clocks.correct(WatchSession.objects.get(), SIX - 7200)
    pack()
    clocks.correct(WatchSession.objects.get(), SIX)
    assert minutes_held(watch.device) == [0, 1, 2]
    assert send(watch.device, range(3), start=0) == ids
    assert Upload.objects.count() == 1


def flip_a_middle_byte(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)


MISHAPS = {
    "missing": (Path.unlink, []),
    "damaged": (flip_a_middle_byte, [0, 2]),
    "cut short": (lambda path: os.truncate(path, path.stat().st_size // 2), [0]),
}


@pytest.mark.parametrize("mishap", MISHAPS)
@pytest.mark.parametrize("packed", [False, True])
def test_a_lost_file_is_listed_costs_only_its_own_samples_and_is_healed_by_a_resend(watch, mishap, packed):
    ids = send(watch.device, range(3))
    if packed:
        pack()
    name = bundles.find_id(Upload.objects.all(), ids[1]).file
    happen, left_of_a_pack = MISHAPS[mishap]
    happen(Path(default_storage.path(name)))

    left = left_of_a_pack if packed else [0, 2]
    assert minutes_held(watch.device) == left
    assert [start.minute for start, _ in samples.lost_during(watch.device.pk, at(6), at(7))] == sorted(
        {0, 1, 2} - set(left)
    )
    assert Loss.objects.get(name=name).contents == "Samples: watch-001, 2026-06-01"
    with pytest.raises(LostFile, match="missing" if mishap == "missing" else "damaged"):
        samples.device_samples(watch.device.pk, *DAY, whole=True)

    assert send(watch.device, range(3)) == ids
    assert minutes_held(watch.device) == [0, 1, 2]
    pack()
    assert (Upload.objects.count(), len(stored(watch.device)), Loss.objects.count()) == (1, 1, 0)


def test_a_file_that_is_put_back_leaves_the_list(watch):
    send(watch.device, [0])
    path = Path(default_storage.path(Upload.objects.get().file))
    data = path.read_bytes()
    path.unlink()
    pack()
    files.forget_restored()
    assert Loss.objects.get().problem == "missing"
    path.write_bytes(data)
    files.forget_restored()
    assert not Loss.objects.exists()
    assert minutes_held(watch.device) == [0]


def test_cutting_a_time_out_of_a_damaged_pack_deletes_it_and_keeps_what_can_be_read(watch):
    ids = send(watch.device, range(5))
    pack()
    old_file = Upload.objects.get().file
    flip_a_middle_byte(Path(default_storage.path(old_file)))
    deleting.cut(watch.device.pk, at(6), at(6, 1))
    assert minutes_held(watch.device) == [1, 3, 4]
    assert old_file not in stored(watch.device)
    assert not DiscardedFile.objects.exists()
    assert samples.lost_during(watch.device.pk, at(6), at(7)) == [(at(6, 2), at(6, 3))]
    assert send(watch.device, [2, 3]) == {2: ids[2], 3: ids[3]}


@pytest.mark.parametrize("seed", range(4))
def test_any_order_of_sending_packing_and_cutting_leaves_exactly_the_rest(watch, seed):
    chance = random.Random(seed)
    whole = Recording.join([minute(number) for number in range(6)])
    seconds = whole.times // MICROS - SIX
    expected = np.zeros(len(whole), np.bool_)
    for _ in range(14):
        step = chance.choice(["send", "send", "pack", "cut"])
        if step == "send":
            numbers = chance.sample(range(6), 3)
            send(watch.device, numbers)
            expected |= np.isin(seconds // 60, numbers)
        elif step == "pack":
            pack()
        else:
            start = chance.randrange(360)
            end = start + chance.randrange(1, 100)
            deleting.cut(watch.device.pk, at(6, 0, start), at(6, 0, end))
            expected &= (seconds < start) | (seconds >= end)
        assert np.array_equal(samples.device_samples(watch.device.pk, *DAY).mg, whole.mg[expected])
        if Upload.objects.exists():  # and no byte is on disk that no row accounts for
            assert sum(map(default_storage.size, stored(watch.device))) == sum(row.size for row in Upload.objects.all())


def test_retention_drops_whole_days_but_for_what_is_held(watch):
    send(watch.device, [0, 1, 30, 31, 24 * 60])
    pack()
    held = [(at(6, 30), at(6, 30, 10))]
    assert deleting.drop_some(watch.device.pk, at(31), lambda: held)
    assert not deleting.drop_some(watch.device.pk, at(31), lambda: held)
    assert minutes_held(watch.device) == [30, 31]
    assert sum(map(default_storage.size, stored(watch.device))) == sum(row.size for row in Upload.objects.all())
    assert Upload.objects.latest("start").start == at(6) + timedelta(days=1)
    assert not PackingDay.objects.exists()
