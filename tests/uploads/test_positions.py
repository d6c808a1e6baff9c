import random
from datetime import timedelta
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from django.utils import timezone

from core import files, personal_data
from core.clock import EPOCH
from core.models import Loss
from core.personal_data import Expiry, Subject, WatchTime
from fleet import changes
from fleet.models import Assignment, Device, Hours, Worker
from tests.factories import LONG_AGO, MONDAY, at, change, make_week, record, work_off
from tests.operations.test_packing import own_folder  # noqa: F401
from tests.uploads.test_gpx import GPX
from timelines.models import Day
from timelines.trails import last_positions, listeners, worker_positions
from timelines.trails.tasks import pack_trails
from uploads import clocks, feeds, fixes, positions
from uploads import files as upload_files
from uploads.feeds import Delivery
from uploads.imports.tasks import read_waiting_files
from uploads.models import LastRefusal, MisdatedPositions, Trail, TrailDay, Upload, WatchSession
from uploads.signals import positions_stored

POSITIONS = "/api/v1/positions/"
SAMPLES = {"session": "s", "rate_hz": 25, "unit": "g", "samples": [[0, 0, 1]] * 25}


def point(time, lat=12.97161, **more):
    return {"time": time.isoformat(), "lat": lat, "lon": 77.59462, **more}


def send(watch, *times):
    return watch.post({"positions": [point(time) for time in times]}, path=POSITIONS)


def shown(watch):
    return [at(0, 0, time - at(0).timestamp()) for time in worker_positions(watch.worker, at(0), at(24))["time"]]


def held(device):
    return [fixes.from_ms(ms) for ms in positions.device_fixes(device.pk, at(0), at(24))["time_ms"]]


def two_days_later():
    TrailDay.objects.update(due=timezone.now())
    pack_trails()
    files.clear_discarded()


def trail_files(device):
    return default_storage.listdir(f"positions/{device.pk}")[1]


def table_of_trails():
    return next(table for table in personal_data.tables() if table.model is Trail)


def test_a_site_collects_none_until_it_is_turned_on(watch):
    answer = send(watch, at(7))
    assert (answer.status_code, answer.json()["code"], answer.json()["retry"]) == (403, "positions_off", False)
    assert LastRefusal.objects.get().cause == "positions_off"
    inside = watch.post(SAMPLES | {"start": timezone.now().isoformat(), "positions": [point(timezone.now())]})
    assert (inside.status_code, "does not collect" in inside.json()["warning"]) == (201, True)
    assert not Trail.objects.exists()
    assert table_of_trails().description == "This site does not collect positions."


@pytest.mark.parametrize("seed", range(3))
def test_any_order_chunking_and_repeats_give_the_same_track(tracked, seed):
    points = [point(at(6, 9, 7 * n), 12.9 + n / 1e5, accuracy_m=8) for n in range(200)]
    worse = [each | {"lat": 13, "accuracy_m": 30} for each in points[::10]]
    chance = random.Random(seed)
    sent = points + worse + chance.sample(points, 50)
    chance.shuffle(sent)
    while sent:
        size = chance.randint(1, 60)
        assert tracked.post({"positions": sent[:size]}, path=POSITIONS).status_code == 201
        sent = sent[size:]
        if chance.random() < 0.3:
            two_days_later()
    track = worker_positions(tracked.worker, at(0), at(24))
    assert track["lat"] == pytest.approx([each["lat"] for each in points], abs=1e-7)
    assert set(np.diff(track["time"])) == {7}
    assert set(track["accuracy_m"]) == {8}
    two_days_later()
    assert np.array_equal(worker_positions(tracked.worker, at(0), at(24)), track)
    assert (Trail.objects.count(), len(trail_files(tracked.device)), TrailDay.objects.count()) == (1, 1, 0)


def test_listeners_hear_of_new_positions_and_not_of_repeats(tracked):
    heard = []

    def listen(device_id, start, end, **_):
        heard.append((device_id, start))

    positions_stored.connect(listen)
    assert send(tracked, at(7)).json() == send(tracked, at(7)).json() == {"positions": 1}
    assert heard == [(tracked.device.pk, at(7))]


def test_what_lies_off_shift_or_in_the_break_is_shown_to_nobody_and_goes_after_two_days(tracked):
    on_shift = [at(6), at(9, 59, 59), at(10, 30), at(13, 59, 59)]
    send(tracked, at(5, 59, 59), at(10), at(10, 29, 59), at(14), *on_shift)
    assert shown(tracked) == on_shift
    subject = Subject(tracked.worker.pk, "", "", None, None, "", [WatchTime(tracked.device.pk, LONG_AGO, at(24))])
    [(_, sheet)] = table_of_trails().sheets(subject)
    assert [row[0] for row in sheet] == ["time", *on_shift]

    pack_trails()
    assert len(held(tracked.device)) == 8
    assert TrailDay.objects.get().due - timezone.now() > timedelta(hours=47)
    two_days_later()
    assert held(tracked.device) == on_shift

    Hours.objects.update(end=at(12).time())
    Day.objects.mark_stale()
    work_off()
    assert shown(tracked) == on_shift[:3]
    two_days_later()
    assert held(tracked.device) == on_shift[:3]


def test_without_a_roster_a_shift_is_the_time_that_the_watch_was_worn(watch, active_model):
    positions.set_collected(True)
    send(watch, at(5), at(6, 0, 30), at(7))
    record(watch.device, at(6), ("walk", 60))
    two_days_later()
    assert len(held(watch.device)) == 3  # nothing goes before the shifts are known
    work_off()
    assert shown(watch) == [at(6, 0, 30)]


def test_without_a_roster_positions_are_hidden_while_the_watch_is_off(watch, active_model):
    positions.set_collected(True)
    send(watch, at(6, 0, 30), at(6, 30), at(7, 0, 30), at(7, 20), at(7, 41, 30))
    record(watch.device, at(6), ("walk", 60))
    record(watch.device, at(7), ("walk", 60), ("table", 2400), ("walk", 60))
    work_off()
    assert shown(watch) == [at(6, 0, 30), at(7, 0, 30), at(7, 41, 30)]


@pytest.mark.parametrize("roster_comes_first", [True, False])
def test_a_track_from_before_the_enrolment_is_kept_once_it_lies_in_a_shift(watch, admin_client, roster_comes_first):
    def add_roster():
        change(changes.set_roster, watch.worker, MONDAY, MONDAY, make_week(("06:00", "14:00")))

    positions.set_collected(True)
    if roster_comes_first:
        add_roster()
    address = reverse("device-import", args=[watch.device.pk])
    admin_client.post(address, {"file": SimpleUploadedFile("track.gpx", GPX.encode())})
    read_waiting_files()
    work_off()
    if not roster_comes_first:
        assert "None of them lies in a shift" in admin_client.get(address).text
        add_roster()
        work_off()
    assert "shown to nobody" not in admin_client.get(address).text
    two_days_later()
    assert shown(watch) == [at(6), at(6, 0, 5)]


def test_a_device_that_nobody_wore_leaves_no_trail(tracked):
    Assignment.objects.update(end=at(7))
    send(tracked, at(8))
    assert shown(tracked) == []
    two_days_later()
    assert not Trail.objects.exists()


@pytest.mark.parametrize("hours_after_the_day", [1, 100])  # east of Greenwich, a day's first hours are packed early
def test_a_packed_trail_goes_when_its_assignment_turns_out_to_be_a_mistake(tracked, monkeypatch, hours_after_the_day):
    monkeypatch.setattr(listeners, "timezone", Mock(now=lambda: at(24 + hours_after_the_day)))
    send(tracked, at(7))
    two_days_later()
    change(changes.unassign, Assignment.objects.get())
    work_off()
    assert held(tracked.device) == [at(7)]  # there is time to say who really had it
    two_days_later()
    assert not Trail.objects.exists()


def test_the_last_position_is_never_one_of_a_break_or_of_a_shift_that_is_over(tracked):
    send(tracked, at(9, 40), at(10, 15))
    workers = Worker.objects.all()
    assert last_positions(workers, at(10, 20))[tracked.worker.pk]["time"] == at(9, 40).timestamp()
    send(tracked, at(10, 31))
    assert last_positions(workers, at(11))[tracked.worker.pk]["time"] == at(10, 31).timestamp()
    assert last_positions(workers, at(14)) == {}


def test_a_tracker_beside_the_watch_leads_and_the_watch_fills_its_silences(tracked):
    tracker = Device.objects.create(serial="tracker", is_tracker=True)
    Assignment.objects.create(worker=tracked.worker, device=tracker, start=LONG_AGO)
    delivery = Delivery()
    for second in (0, 10, 300):
        delivery.add_position(at(7, 0, second).isoformat(), 13, 77)
    positions.store(tracker.pk, delivery.as_fixes())
    send(tracked, at(7, 0, 5), at(7, 2))
    assert shown(tracked) == [at(7), at(7, 0, 10), at(7, 2), at(7, 5)]


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (point(at(8), lat=91), "latitude"),
        (point(at(8), lat=None), "latitude"),
        (point(at(8), lat="NaN"), "latitude"),
        (point(at(8)) | {"lon": True}, "longitude"),
        (point(at(8), lat=0) | {"lon": 0}, "before it has a fix"),
        (point(at(8)) | {"time": "2026-06-01T08:00:00"}, "offset"),
        (point(at(8)) | {"time": 1e300}, "ISO 8601"),
        (point(EPOCH), "before 2010"),
        (point(timezone.now() + timedelta(days=1)), "future"),
        ("north", "latitude"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_point_costs_no_other_and_the_admin_can_read_why(tracked, bad, cause):
    answer = tracked.post({"positions": [bad, point(at(7))]}, path=POSITIONS)
    assert (answer.status_code, answer.json()["positions"]) == (201, 1)
    assert cause in answer.json()["warning"]
    assert cause in LastRefusal.objects.get().reason
    assert shown(tracked) == [at(7)]
    alone = tracked.post({"positions": [bad]}, path=POSITIONS)
    assert (alone.status_code, cause in alone.json()["error"]) == (400, True)


def test_past_its_limits_a_request_is_refused_whole(tracked):
    assert tracked.post({"positions": [0] * (feeds.MOST_POSITIONS + 1)}, path=POSITIONS).status_code == 413
    assert send(tracked, *(at(7 - 24 * day) for day in range(feeds.MOST_DAYS + 1))).status_code == 413
    assert tracked.post({"points": []}, path=POSITIONS).status_code == 400
    assert not Trail.objects.exists()


def test_positions_inside_an_upload_follow_the_correction_of_its_clock(tracked):
    def upload(second):
        start = EPOCH + timedelta(seconds=second)
        return tracked.post(SAMPLES | {"start": start.isoformat(), "positions": [point(start)]})

    assert upload(0).json()["bad_clock"]
    upload(0)
    send(tracked, at(7, 0, 30))
    assert (shown(tracked), MisdatedPositions.objects.count()) == ([at(7, 0, 30)], 1)
    clocks.correct(WatchSession.objects.get(), at(7).timestamp())
    upload(60)
    assert shown(tracked) == [at(7), at(7, 0, 30), at(7, 1)]
    clocks.correct(WatchSession.objects.get(), at(8).timestamp())
    assert shown(tracked) == [at(7, 0, 30), at(8), at(8, 1)]

    MisdatedPositions.objects.update(received=timezone.now() - timedelta(hours=49))
    pack_trails()
    assert not MisdatedPositions.objects.exists()


def test_a_bad_position_never_costs_the_samples_beside_it(tracked):
    answer = tracked.post(SAMPLES | {"start": timezone.now().isoformat(), "positions": [{"lat": 5}]})
    assert (answer.status_code, Upload.objects.count()) == (201, 1)
    assert "Position 1" in answer.json()["warning"]


@pytest.mark.parametrize("packed", [False, True])
def test_erasing_a_time_leaves_the_next_wearers_positions_and_none_of_the_bytes(tracked, packed):
    send(tracked, at(7), at(7, 5), at(7, 6), at(9))
    if packed:
        two_days_later()
    table_of_trails().erase_time(WatchTime(tracked.device.pk, LONG_AGO, at(7, 5, 30)))
    assert files.clear_discarded()
    assert held(tracked.device) == [at(7, 6), at(9)]
    if packed:
        [name] = trail_files(tracked.device)
        assert len(files.read(f"positions/{tracked.device.pk}/{name}", fixes.decode)) == 2


def test_trails_expire_by_their_own_period(tracked):
    send(tracked, at(7))
    list(table_of_trails().expire(Expiry({})))
    assert (shown(tracked), positions.whole_since()) == ([at(7)], None)  # it has only just arrived
    two_days_later()
    list(table_of_trails().expire(Expiry({"trails": None, "samples": 1})))
    assert shown(tracked) == [at(7)]
    list(table_of_trails().expire(Expiry({})))
    files.clear_discarded()
    assert (Trail.objects.count(), trail_files(tracked.device)) == (0, [])
    assert positions.whole_since() > at(7)


def test_a_lost_trail_is_listed_and_can_be_put_back(tracked):
    send(tracked, at(7))
    two_days_later()
    path = Path(default_storage.path(Trail.objects.get().file.name))
    data = path.read_bytes()
    path.write_bytes(data[:-3])
    send(tracked, at(8))
    two_days_later()
    assert shown(tracked) == [at(8)]
    assert Loss.objects.get().contents == "Positions: watch-001, 2026-06-01"
    path.write_bytes(data)
    assert shown(tracked) == [at(7), at(8)]


def test_the_sweep_clears_only_trail_files_without_a_row(tracked, monkeypatch):
    send(tracked, at(7))
    two_days_later()
    Path(default_storage.path(f"positions/{tracked.device.pk}/orphan")).touch()
    monkeypatch.setattr(upload_files, "ORPHANED_AFTER", -timedelta(hours=1))
    upload_files.clear_orphans(0, 1)
    assert (len(trail_files(tracked.device)), shown(tracked)) == (1, [at(7)])
