import json
from collections import Counter
from datetime import timedelta
from functools import partial
from operator import add

import numpy as np
from django.utils import timezone

from fleet.models import Device
from sanitation_site.demo import simulator
from tests.factories import at, stored_recording
from timelines.models import Block
from uploads import feeds, fragments, positions
from uploads.api import contact
from uploads.models import Fragment, Gathering, LastRefusal, Trail, Upload

PUSH = "/api/v1/sensor-logger/"
START = int(at(6, day=timezone.now().date() - timedelta(days=1)).timestamp())
WALK = simulator.perform([("walk", 30)], START).recording


def message(second, scale=1000):
    piece, rows = WALK.between(START + second, START + second + 1), []
    for time, mg in zip(piece.times.tolist(), piece.mg / scale, strict=True):
        values = {f"gravity{axis}": g for axis, g in zip("XYZ", (0, 0, -1), strict=True)}
        values |= {
            f"acceleration{axis}": total - values[f"gravity{axis}"] for axis, total in zip("XYZ", mg, strict=True)
        }
        rows.append({"name": "wrist motion", "time": time * 1000, "values": values})
    return {"messageId": second, "sessionId": "one", "deviceId": "phone", "payload": rows}


def gather_a_minute_later():
    Fragment.objects.update(received=timezone.now() - timedelta(seconds=61))
    fragments.gather_due()


def test_messages_late_and_twice_become_one_upload(watch):
    for second in [*range(29, -1, -1), 7]:
        assert watch.post(message(second), path=PUSH).status_code == 200
    fragments.gather_due()
    assert not Upload.objects.exists()
    assert not Block.objects.exists()
    gather_a_minute_later()
    assert np.array_equal(stored_recording(Upload.objects.get()).mg, WALK.mg)
    assert not Fragment.objects.exists()


def test_a_stream_is_noted_every_ten_seconds_and_charged_for_every_message(watch, monkeypatch):
    monkeypatch.setattr(contact, "_uncharged", Counter())
    began = timezone.now()
    heard = []
    for second in range(11):
        monkeypatch.setattr(timezone, "now", partial(add, began, timedelta(seconds=second)))
        watch.post(message(second), path=PUSH)
        heard.append((Device.objects.get().last_useful - began).seconds)
    assert heard == [0] * 10 + [10]
    assert Device.objects.get().allowance_used_until == timezone.now() + 10 * contact.COST


def test_a_flood_is_charged_in_full_though_its_requests_overlap(watch, monkeypatch):
    monkeypatch.setattr(contact, "_uncharged", Counter())
    now = timezone.now()
    monkeypatch.setattr(timezone, "now", lambda: now)
    Device.objects.update(last_useful=now)
    for as_authenticated in [Device.objects.get() for _ in range(40)]:
        contact.note_streaming(as_authenticated)
    assert Device.objects.get().allowance_used_until == now + 40 * contact.COST


def test_an_answer_has_its_length_and_is_never_cached(watch):
    answer = watch.post(message(0), path=PUSH)
    assert answer.headers["Content-Length"] == str(len(answer.content))
    assert "no-store" in answer.headers["Cache-Control"]


def test_the_key_may_be_bare_or_in_the_address(watch, client):
    body = json.dumps(message(0))
    assert client.post(PUSH, body, "application/json", headers={"Authorization": watch.key}).status_code == 200
    assert client.post(f"{PUSH}?token={watch.key}", body, "application/json").status_code == 200
    assert client.post(f"{PUSH}?token=wrong", body, "application/json").status_code == 401


def test_a_message_without_watch_data_keeps_nothing(watch):
    location = {"name": "location", "time": START * 10**9, "values": {"latitude": 30.7}}
    assert watch.post({"sessionId": "one", "payload": [location]}, path=PUSH).json() == {"samples": 0}
    assert not Fragment.objects.exists()


def test_the_wearer_is_told_of_a_message_that_cannot_be_used(watch):
    answer = watch.post(
        {"sessionId": "one", "payload": [{"name": "wrist motion", "time": "soon", "values": {}}]}, path=PUSH
    )
    assert (answer.status_code, answer["Content-Type"]) == (499, "text/plain; charset=utf-8")


def test_the_outside_sample_is_stored_whole(watch, formats):
    assert watch.post((formats / "samples/sensorlogger-push.json").read_bytes(), path=PUSH).json() == {"samples": 100}
    gather_a_minute_later()
    assert Upload.objects.get().samples == 100


def test_a_message_that_is_scattered_over_days_is_refused(watch):
    scattered = message(0)
    for number, entry in enumerate(scattered["payload"]):
        entry["time"] += number * 7200 * 10**9
    assert watch.post(scattered, path=PUSH).status_code == 499
    assert not Fragment.objects.exists()


def test_locations_have_the_limits_of_other_positions(watch, monkeypatch):
    def push(count, every_s):
        place = {"latitude": 12.9, "longitude": 77.5}
        payload = [{"name": "location", "time": (START - n * every_s) * 10**9, "values": place} for n in range(count)]
        return watch.post({"payload": payload}, path=PUSH).status_code

    positions.set_collected(True)
    monkeypatch.setattr(feeds, "MOST_POSITIONS", 40)
    assert (push(32, 86400), push(41, 1), Trail.objects.count()) == (413, 413, 0)
    assert LastRefusal.objects.get().cause == "too_large"
    assert (push(31, 86400), Trail.objects.count()) == (200, 31)


def test_a_damaged_message_costs_only_itself(watch):
    for second in range(3):
        watch.post(message(second), path=PUSH)
    Fragment.objects.filter(pk=Fragment.objects.earliest("pk").pk).update(data=b"damaged")
    gather_a_minute_later()
    assert Upload.objects.get().samples == 50
    assert not Fragment.objects.exists()
    assert not Gathering.objects.exists()
