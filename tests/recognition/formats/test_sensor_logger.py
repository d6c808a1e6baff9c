import json

import pytest

from core.errors import Refusal
from recognition.formats.devices.sensor_logger import read_push
from tests.recognition.formats.writers import START

PHONE = {"name": "accelerometer", "time": START * 1000, "values": {"x": 1, "y": 2, "z": 3}}


def wrist(number, movement=0.25, scale=1):
    values = {"gravityX": 0, "gravityY": 0, "gravityZ": -1, "accelerationX": movement, "accelerationY": number / 100}
    values = {key: value * scale for key, value in values.items()} | {"accelerationZ": 0}
    return {"name": "wrist motion", "time": (START + number * 10_000) * 1000, "values": values}


@pytest.mark.parametrize("scale", [1, 9.80665])
@pytest.mark.parametrize("movement", [0.25, 5])
def test_a_push_is_gravity_plus_movement_in_the_unit_of_its_gravity(scale, movement):
    recording = read_push({"payload": [PHONE, *(wrist(number, movement, scale) for number in range(99, -1, -1))]})
    assert recording.times[:2].tolist() == [START, START + 10_000]
    assert recording.mg[1].tolist() == [movement * 1000, 10, -1000]


def test_a_wear_os_push_is_in_metres_per_second_squared():
    entry = {"name": "watch total acceleration", "time": START * 1000, "values": {"z": 9.80665, "y": 0, "x": 0}}
    assert read_push({"payload": [entry]}).mg.tolist() == [[0, 0, 1000]]


def test_a_push_without_watch_data_gives_nothing():
    assert read_push({"payload": [PHONE, PHONE | {"name": "heart rate"}]}) is None
    assert read_push({"payload": [PHONE | {"name": "location"}]}) is None
    assert read_push({"payload": []}) is None


def test_a_push_with_only_the_phones_sensors_is_refused_with_what_to_switch_on():
    with pytest.raises(Refusal, match=r"Only the phone's sensors.*Wrist Motion"):
        read_push({"payload": [PHONE, PHONE | {"name": "location"}]})


def test_a_push_whose_samples_share_one_timestamp_keeps_them_all():
    assert len(read_push({"payload": [wrist(0), wrist(0, movement=0.5)]})) == 2


@pytest.mark.parametrize("payload", [None, [1], [{"name": "wrist motion"}], [wrist(0) | {"time": 1e300}]])
def test_a_malformed_push_is_refused(payload):
    with pytest.raises(Refusal, match="Not a Sensor Logger message"):
        read_push({"payload": payload})


def test_saved_messages_are_placed_by_sample_time(read):
    late, early = ({"payload": [wrist(number) for number in numbers]} for numbers in (range(50, 99), range(60)))
    reading = read(json.dumps([late, early]))
    assert (reading.format, len(reading.in_utc())) == ("sensorlogger-push", 99)
