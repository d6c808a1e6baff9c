"""Other people's trackers. The messages are built to each sender's source or documentation, and were not captured."""

import json
import os
import random
from base64 import b64encode
from datetime import timedelta
from urllib.parse import parse_qsl, urlencode

import pytest
from django.utils import timezone

from fleet import changes
from fleet.keys import hash_key
from fleet.models import Device
from tests.factories import at, change
from timelines.trails import worker_positions
from uploads import positions
from uploads.models import Event, Forwarder, LastRefusal, Trail

JSON = "application/json"
FORM = "application/x-www-form-urlencoded"
CLIENT = "/api/v1/traccar-client/"
SERVER = "/api/v1/traccar-server/"
SERVER_KEY = "a-servers-key"
TRACK = [(at(6, 0, 5 * n), round(12.97161 + n / 1e5, 5), 77.59462) for n in range(8)]


def osmand(key, time, lat, lon, alarm):
    values = {"id": key, "timestamp": int(time.timestamp()), "lat": lat, "lon": lon, "speed": 1.9, "accuracy": 8.0}
    return urlencode(values | {"batt": 76.0} | ({"alarm": "sos"} if alarm else {}))


def traccar_8(key, *fix):
    return f"{CLIENT}?{osmand(key, *fix)}", "", FORM, {}


def traccar_10(key, *fix):
    return CLIENT, osmand(key, *fix), FORM, {}


def traccar_9(key, time, lat, lon, alarm):
    location = {
        "timestamp": f"{time:%Y-%m-%dT%H:%M:%S}.000Z",
        "coords": {"latitude": lat, "longitude": lon, "accuracy": 8, "speed": 0.98, "heading": -1},
        "battery": {"level": 0.76, "is_charging": False},
        "extras": {"alarm": "sos"} if alarm else {},
        "_": "&id=48151623&lat=1&lon=2&",
    }
    return f"{CLIENT}?token={key}", json.dumps({"device_id": "48151623", "location": location}), JSON, {}


def forwarded(time, lat, lon, alarm):
    stamp = time.isoformat(timespec="milliseconds")
    attributes = {"batteryLevel": 76} | ({"alarm": "lowBattery,sos"} if alarm else {})
    position = {"deviceTime": stamp, "fixTime": stamp, "valid": True, "latitude": lat, "longitude": lon, "accuracy": 8}
    return {"position": position | {"attributes": attributes}, "device": {"id": 7, "uniqueId": "watch-001"}}


def traccar_server(key, *fix):
    return SERVER, json.dumps(forwarded(*fix)), JSON, {"Authorization": f"Bearer {SERVER_KEY}"}


def owntracks(key, time, lat, lon, alarm):
    body = {
        "_type": "location",
        "tid": "15",
        "tst": int(time.timestamp()),
        "lat": lat,
        "lon": lon,
        "acc": 8,
        "batt": 76,
    }
    login = b64encode(f"ward12:{key}".encode()).decode()
    return "/api/v1/owntracks/", json.dumps(body), JSON, {"Authorization": f"Basic {login}"}


def sensor_logger(key, time, lat, lon, alarm):
    values = {"latitude": lat, "longitude": lon, "horizontalAccuracy": 8.0, "speed": -1}
    payload = [
        {"name": "location", "time": int(time.timestamp() - 1) * 10**9, "values": values | {"latitude": 50}},
        {"name": "watch location", "time": int(time.timestamp()) * 10**9, "values": values},
        {
            "name": "WatchLocation",
            "time": int(time.timestamp() + 1) * 10**9,
            "values": values | {"horizontalAccuracy": -1},
        },
    ]
    return f"/api/v1/sensor-logger/?token={key}", json.dumps({"sessionId": "a", "payload": payload}), JSON, {}


WITH_ALARMS = [traccar_8, traccar_9, traccar_10, traccar_server]
FEEDS = [*WITH_ALARMS, owntracks, sensor_logger]


@pytest.fixture(autouse=True)
def forwarder(db):
    return Forwarder.objects.create(name="The city's", key_hash=hash_key(SERVER_KEY))


def post(watch, path, body, content_type, headers):
    return watch.client.post(path, body, content_type, headers=headers)


def forward(watch, message):
    return watch.post(message, path=SERVER, Authorization=f"Bearer {SERVER_KEY}")


@pytest.mark.parametrize("feed", FEEDS)
def test_each_feed_repeated_and_shuffled_gives_the_same_track(tracked, feed):
    for fix in random.Random(feed.__name__).sample(TRACK * 2, 2 * len(TRACK)):
        assert post(tracked, *feed(tracked.key, *fix, fix == TRACK[3])).status_code == 200
    track = worker_positions(tracked.worker, at(0), at(24)).tolist()
    assert track == [(time.timestamp(), lat, lon, 8) for time, lat, lon in TRACK]
    events = list(Event.objects.values_list("kind", "stated", "lat"))
    assert events == ([("sos", *TRACK[3][:2])] if feed in WITH_ALARMS else [])
    assert Device.objects.get().battery == (None if feed is sensor_logger else 76)
    assert not LastRefusal.objects.exists()


@pytest.mark.parametrize("feed", FEEDS)
def test_what_can_never_be_kept_blocks_no_queue_and_the_admin_can_read_why(tracked, feed):
    assert post(tracked, *feed(tracked.key, at(7), 123, 77, True)).status_code == 200
    assert "latitude" in LastRefusal.objects.get().reason
    positions.set_collected(False)
    assert post(tracked, *feed(tracked.key, at(8), 12, 77, True)).status_code == 200
    assert "does not collect" in LastRefusal.objects.get().reason
    assert not Trail.objects.exists()
    assert list(Event.objects.order_by("pk").values_list("lat", flat=True)) == (
        [None, 12] if feed in WITH_ALARMS else []
    )


@pytest.mark.parametrize("feed", FEEDS)
def test_a_wrong_key_is_refused_so_that_the_sender_keeps_its_positions(tracked, feed):
    Forwarder.objects.update(key_hash="another")
    assert post(tracked, *feed("wrong", *TRACK[0], True)).status_code == 401
    assert not Event.objects.exists()


def test_a_servers_key_and_a_devices_key_open_only_their_own_doors(tracked):
    assert tracked.post(forwarded(*TRACK[0], False), path=SERVER).status_code == 401
    assert post(tracked, *traccar_10(SERVER_KEY, *TRACK[0], False)).status_code == 401


@pytest.mark.parametrize("stamp", ["1780293600", "1780293600000", "2026-06-01T11:30:00+05:30", "2026-06-01 06:00:00"])
def test_the_osmand_protocols_other_spellings(tracked, stamp):
    tracked.client.get(f"{CLIENT}?deviceid={tracked.key}&location=12.9,77.5&timestamp={stamp}")
    assert worker_positions(tracked.worker, at(0), at(24))[["time", "lat"]].tolist() == [(at(6).timestamp(), 12.9)]


def test_heartbeats_and_other_messages_count_as_contact_and_nothing_more(tracked):
    assert post(tracked, CLIENT, f"id={tracked.key}&timestamp=1780293600&batt=50", FORM, {}).status_code == 200
    path, _, _, login = owntracks(tracked.key, *TRACK[0], False)
    for body in ("", '{"_type": "lwt"}'):
        assert post(tracked, path, body, JSON, login).json() == []
    assert (Device.objects.get().battery, Trail.objects.count(), LastRefusal.objects.count()) == (50, 0, 0)


def test_a_forwarded_alarm_with_an_old_fix_is_new_and_its_event_is_the_same_alarm(tracked):
    first = forwarded(*TRACK[0], True)
    later = forwarded(*TRACK[0], False)
    pressed = (at(6) + timedelta(minutes=20)).isoformat()
    later["position"] |= {"deviceTime": pressed, "attributes": {"alarm": "sos,fallDown"}}
    event = {"type": "alarm", "eventTime": pressed, "attributes": {"alarm": "fallDown"}}
    no_position = {"event": {"type": "deviceOnline"}, "device": later["device"]}
    for message in (first, later, later | {"event": event}, no_position):
        assert forward(tracked, message).status_code == 200
    assert sorted(Event.objects.values_list("kind", "stated")) == [
        ("fall", at(6, 20)),
        ("sos", at(6)),
        ("sos", at(6, 20)),
    ]


@pytest.mark.parametrize(("minutes", "lat"), [(2, TRACK[0][1]), (180, None)])
def test_a_forwarded_alarm_does_not_pass_an_old_fix_off_as_its_place(tracked, minutes, lat):
    message = forwarded(*TRACK[0], True)
    message["position"]["deviceTime"] = at(6, minutes).isoformat()
    forward(tracked, message)
    assert Event.objects.values_list("stated", "lat").get() == (at(6, minutes), lat)


def test_a_forwarded_device_that_is_not_enrolled_is_named_to_the_admin(tracked):
    assert forward(tracked, forwarded(*TRACK[0], False) | {"device": {"uniqueId": "88\0"}}).status_code == 200
    assert Forwarder.objects.get().refusal == "No watch or tracker is enrolled with the serial number 88."


def test_a_server_cannot_forward_for_a_device_whose_key_is_revoked(tracked):
    change(changes.revoke_key, tracked.device)
    assert forward(tracked, forwarded(*TRACK[0], True)).status_code == 200
    assert "revoked" in Forwarder.objects.get().refusal
    assert not Trail.objects.exists()
    assert not Event.objects.exists()


@pytest.mark.parametrize("feed", FEEDS)
def test_the_board_learns_that_a_sender_was_told_to_wait(tracked, feed):
    Device.objects.update(allowance_used_until=timezone.now() + timedelta(days=1))
    assert post(tracked, *feed(tracked.key, *TRACK[0], False)).status_code == 429
    assert LastRefusal.objects.get().cause == "too_often"


def test_the_board_learns_that_a_message_was_too_large(tracked):
    assert post(tracked, f"{CLIENT}?id={tracked.key}", "a" * 70_000, FORM, {}).status_code == 413
    assert LastRefusal.objects.get().cause == "too_large"
    assert post(tracked, CLIENT, "a" * 70_000, FORM, {}).status_code == 413
    assert forward(tracked, {"padding": "a" * 70_000}).status_code == 200
    assert "64 KiB" in Forwarder.objects.get().refusal


def own_positions(key, time, lat, lon, alarm):
    body = {"positions": [{"time": time.isoformat(), "lat": lat, "lon": lon, "accuracy_m": 8}] * 2}
    return "/api/v1/positions/", json.dumps(body), JSON, {"Authorization": key}


def own_event(key, time, lat, lon, alarm):
    body = {"kind": "sos", "time": time.isoformat(), "lat": lat, "lon": lon, "accuracy_m": 8}
    return "/api/v1/events/", json.dumps(body), JSON, {"Authorization": key}


def pairing(key, time, lat, lon, alarm):
    return "/api/v1/pair/", json.dumps({"code": "ABCD-EFGH-JKLM", "for_movement": True}), JSON, {}


ODD_VALUES = [None, True, -1, 1e308, 10**19, 1e-9, "", "nan", "\0", "9999-12-31T23:59:59-23:00", [], [[]], {}, {"": 1}]


def with_an_odd_value(value, chance):
    if not isinstance(value, dict | list) or chance.random() < 0.1:
        return chance.choice(ODD_VALUES)
    key = chance.choice(list(value) if isinstance(value, dict) else range(len(value))) if value else None
    if key is not None:
        value[key] = with_an_odd_value(value[key], chance)
    return value


@pytest.mark.parametrize(
    "feed", [traccar_9, traccar_10, traccar_server, owntracks, sensor_logger, own_positions, own_event, pairing]
)
def test_a_damaged_message_gives_a_result_or_a_refusal(tracked, feed):
    chance = random.Random(feed.__name__)
    for _ in range(int(os.environ.get("BROOMLINE_FUZZ_ROUNDS", 25))):
        path, body, content_type, headers = feed(tracked.key, *TRACK[0], True)
        if content_type == FORM:
            values = dict(parse_qsl(body))
            body = urlencode(values | {chance.choice(list(values)): chance.choice(ODD_VALUES)})
        elif chance.random() < 0.8:
            body = json.dumps(with_an_odd_value(json.loads(body), chance))
        else:
            body = body[: chance.randrange(len(body))]
        assert post(tracked, path, body, content_type, headers).status_code in (200, 201, 400, 401, 499), body
