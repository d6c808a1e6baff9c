from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from fleet.models import Assignment, Device
from uploads.models import Event, Upload
from uploads.signals import event_stored

EVENTS = "/api/v1/events/"


def sos(**more):
    return {"kind": "sos", "time": (timezone.now() - timedelta(seconds=5)).isoformat(), **more}


@pytest.mark.django_db(transaction=True)
def test_a_call_keeps_its_place_with_positions_off_and_is_told_once_in_its_transaction(watch):
    heard = []

    def listen(event, **_):
        heard.append((event.kind, event.lat, event.lon, connection.in_atomic_block))

    event_stored.connect(listen)
    Assignment.objects.all().delete()
    call = sos(lat=12.9, lon=77.5)
    first, again = (watch.post(call, path=EVENTS) for _ in range(2))
    assert (
        (first.status_code, first.json()) == (again.status_code, again.json()) == (201, {"id": Event.objects.get().pk})
    )
    assert heard == [("sos", 12.9, 77.5, True)]


@pytest.mark.parametrize("time", ["1970-01-01T00:00:07Z", "2999-01-01T00:00:00Z", "0001-01-01T00:00+09:00", "?", None])
def test_no_clock_or_place_keeps_a_call_out(watch, time):
    for _ in range(2):
        assert watch.post({"kind": "SOS", "time": time, "lat": 999, "lon": []}, path=EVENTS).status_code == 201
    event = Event.objects.get()
    assert (event.time, event.lat) == (event.received, None)


@pytest.mark.parametrize("time", [0, "2020-01-01T00:00:00Z"])
def test_a_clock_that_restarts_cannot_pass_a_new_call_off_as_a_repeat(watch, time):
    watch.post(sos(time=time), path=EVENTS)
    Event.objects.update(received=timezone.now() - timedelta(minutes=6))
    watch.post(sos(time=time), path=EVENTS)
    assert Event.objects.count() == 2


def test_a_repeat_adds_the_place_that_the_first_lacked(watch):
    call = sos(kind="fall")
    watch.post(call, path=EVENTS)
    watch.post(call | {"lat": 12.9, "lon": 77.5}, path=EVENTS)
    assert Event.objects.values_list("kind", "lat").get() == ("fall", 12.9)


def test_a_device_that_must_wait_can_still_call(watch):
    Device.objects.update(allowance_used_until=timezone.now() + timedelta(days=1))
    traccar = f"/api/v1/traccar-client/?id={watch.key}&lat=1&lon=2&timestamp=1780293600"
    assert watch.client.post(traccar).status_code == 429
    assert watch.client.post(traccar + "&alarm=sos").status_code == 200
    assert watch.post(sos(), path=EVENTS).status_code == 201
    assert Event.objects.count() == 2


@pytest.mark.parametrize(("unit", "status"), [("g", 201), ("furlongs", 400)])
def test_a_call_inside_an_upload_is_kept_even_if_the_samples_are_refused(watch, unit, status):
    body = {"session": "s", "start": timezone.now().isoformat(), "rate_hz": 25, "unit": unit, "samples": [[0, 0, 1]]}
    assert watch.post(body | {"events": [{"kind": "sneeze"}, sos()]}).status_code == status
    assert (Event.objects.count(), Upload.objects.exists()) == (1, status == 201)


def test_an_unknown_kind_is_refused_by_name(watch):
    answer = watch.post(sos(kind="sneeze"), path=EVENTS)
    assert (answer.status_code, answer.json()["error"]) == (400, "kind: Give one of sos, fall.")
