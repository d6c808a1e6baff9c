"""The Bangle.js app on a stand-in watch, against the real site."""

import json
import random
from base64 import b64decode, b64encode
from pathlib import Path

import numpy as np
import pytest
from django.contrib.staticfiles import finders

from dashboard.wearables.bangle import phrases
from tests.wearables.bangle import SITE, samples_at_site
from uploads import positions
from uploads.models import Event, Upload

FIX = {"fix": 1, "lat": 12.97161, "lon": 77.59462, "hdop": 1.6}


@pytest.fixture
def watch(bangle, worker):
    """With the app as the installer leaves it, and recording."""
    settings = {
        "serial": worker.watch.serial,
        "key": worker.watch.issue_key(),
        "positions": False,
        "uploads": f"{SITE}/api/v1/uploads/?verdict=body&with_settings=true",
        "events": f"{SITE}/api/v1/events/?verdict=body",
    }
    modules = Path(finders.find("wearables/bangle/watch")).iterdir()
    files = {f"broomline.{path.name}": path.read_text("ascii") for path in modules}
    files["broomline.json"] = json.dumps(settings)
    files["broomline.words"] = json.dumps({name: b64encode(name.encode()).decode() for name in phrases()})
    files["setting.json"] = '{"clock": "broomline.app.js"}'
    bangle.do("put", files)
    bangle.do("cutPower")
    assert bangle.phrases == ["hold-for-help", "stopped", "all-sent"]
    bangle.swipe("right")
    bangle.device = worker.watch
    return bangle


def stop_and_drain(watch):
    watch.swipe("left")
    watch.set(connected=True)
    watch.relay = watch.deliver
    watch.wait(600)
    assert watch.phrases[1:] == ["stopped", "all-sent"]
    assert not watch.batches


def assert_site_has_what_was_stored(watch):
    stored = b"".join(b64decode(batch["samples_base64"]) for batch in watch.do("stored"))
    assert samples_at_site(watch.device).mg.tobytes() == stored
    assert Upload.objects.count() == len(watch.do("stored"))


def test_it_records_at_25_hz_and_misses_nothing_while_it_sends(watch):
    watch.wait(15)
    assert len(samples_at_site(watch.device)) >= 250
    assert watch.phrases[1] == "recording"
    watch.wait(285)
    stop_and_drain(watch)

    measured = np.array(watch.do("measured"))
    arrived = samples_at_site(watch.device)
    assert len(measured) == pytest.approx(300 * 25, abs=2)
    assert arrived.mg.tolist() == measured[:, 1:].tolist()
    assert abs(arrived.times / 1000 - measured[:, 0]).max() <= 1
    watch.device.refresh_from_db()
    assert watch.device.battery == 80
    assert abs(watch.device.clock_error_s) < 1


def lose_request(watch, request):
    pass


def lose_answer(watch, request):
    watch.ask_site(request)


def have_no_internet(watch, request):
    watch.answer(request, err="com.android.volley.NoConnectionError")


def meet_a_hotspots_login(watch, request):
    watch.answer(request, resp="<html>Welcome</html>")


def fail_at_the_site(watch, request):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("uploads.files.save", lambda *_: open("/", "w"))  # noqa: PTH123, SIM115
        watch.deliver(request)


def answer_the_request_before(watch, request):
    if len(watch.requests) > 1:
        watch.deliver(watch.requests[-2])


def lose_power_before_the_answer(watch, request):
    outcome = watch.ask_site(request)
    watch.do("cutPower")
    watch.answer(request, **outcome)


def lose_power_after_the_answer(watch, request):
    watch.deliver(request)
    watch.do("cutPower")


FAILURES = [
    lose_request,
    lose_answer,
    have_no_internet,
    meet_a_hotspots_login,
    fail_at_the_site,
    answer_the_request_before,
    lose_power_before_the_answer,
    lose_power_after_the_answer,
]


def test_no_stored_sample_is_lost_wherever_the_link_or_the_power_fails(watch):
    chance = random.Random(1)
    failures = FAILURES * 3
    chance.shuffle(failures)

    def relay(request):
        if failures and chance.random() < 0.7:
            failures.pop()(watch, request)
        else:
            watch.deliver(request)

    watch.relay = relay
    mishaps = [
        lambda: watch.set(connected=False),  # often in the middle of a line
        lambda: watch.do("cutPower"),
        lambda: watch.set(tearNextWrite=True),
        lambda: watch.do("type", "load()\n"),
        lambda: None,
    ]
    while failures:
        for mishap in mishaps:
            watch.wait(chance.uniform(20, 45))
            mishap()
            watch.wait(chance.uniform(0, 5))
            watch.set(connected=True)
    watch.wait(60)
    assert watch.phrases[1] == "recording"
    stop_and_drain(watch)
    assert len(watch.do("stored")) > 50
    assert_site_has_what_was_stored(watch)


def test_a_link_that_breaks_at_any_point_of_a_request_costs_nothing(watch):
    watch.set(connected=False)
    watch.wait(5.1)
    watch.swipe("left")
    for piece in range(1, 18):  # the request has 15 or so
        watch.set(connected=True)
        watch.do("cutPower")
        watch.relay = lambda request: None
        watch.wait(1 + 0.05 * piece)
        watch.set(connected=False)
        watch.wait(1)
        assert len(watch.batches) == 2
    assert watch.requests
    stop_and_drain(watch)
    assert len(samples_at_site(watch.device)) == len(watch.do("measured"))


def test_leaving_the_app_loses_nothing_and_it_records_again(watch):
    watch.wait(72)
    watch.do("type", "load()\n")
    watch.wait(10)
    stop_and_drain(watch)
    assert len(samples_at_site(watch.device)) == len(watch.do("measured")) > 80 * 25


@pytest.mark.parametrize("battery", [80, 5])
def test_a_full_store_keeps_the_oldest_says_so_and_can_still_call(watch, battery):
    watch.set(connected=False, capacity=160_000, battery=battery)
    watch.wait(600)
    assert watch.phrases[1:] == ["full", "no-phone"]
    kept = len(watch.do("stored"))
    watch.hold_button(4)
    watch.do("cutPower")
    watch.wait(60)
    assert watch.phrases[:2] == ["not-arrived", "full"]
    assert len(watch.do("stored")) == kept

    watch.set(connected=True)
    watch.wait(900)  # on a low battery the firmware frees no room, and the batches go from memory
    assert Event.objects.count() == 1
    watch.set(battery=80)
    watch.wait(60)
    assert watch.phrases[1] == "recording"
    stop_and_drain(watch)
    arrived = samples_at_site(watch.device)
    stored = b"".join(b64decode(batch["samples_base64"]) for batch in watch.do("stored")[:kept])
    assert arrived.mg.tobytes().startswith(stored)
    assert np.count_nonzero(arrived.times > arrived.times[-1] - 800e6) > 700 * 25


def test_the_charger_ends_the_recording_and_is_where_the_store_is_compacted(watch):
    watch.do("put", {"junk": "x" * 1_100_000})
    watch.do("type", 'require("Storage").erase("junk")\n')
    watch.wait(20)
    assert watch.do("status")["compactions"] == 0
    watch.set(charging=True)
    watch.do("emit", "charging", True)
    watch.wait(20)
    assert watch.phrases[1:] == ["stopped", "all-sent"]
    assert watch.do("status")["compactions"] == 1


def test_a_revoked_key_keeps_everything_and_a_refused_batch_holds_up_nothing(watch):
    watch.do("put", {"broomline.1": '{"session":"s","start":"never","rate_hz":25,"samples_base64":"AAAAAAAA"}'})
    watch.do("cutPower")
    watch.wait(12)
    assert watch.batches == ["broomline.1"]
    assert watch.phrases[2] == "refused"
    assert Upload.objects.count() == 2

    watch.device.issue_key()
    watch.wait(20)
    assert len(watch.batches) == 5
    assert watch.phrases[1:] == ["recording", "revoked"]


def test_a_silent_sensor_and_a_wrong_clock_show(watch):
    watch.wait(7)
    watch.set(clockErrorMs=-3_600_000)
    watch.wait(10)
    watch.set(sensorWorks=False)
    watch.wait(5)
    assert watch.phrases[1:] == ["silent", "wrong-clock"]
    assert watch.device.sessions.count() == 2


def test_a_call_for_help_needs_a_hold_overtakes_the_samples_and_gets_its_place(watch):
    watch.set(connected=False)
    watch.wait(300)
    watch.hold_button(2)
    assert watch.phrases[0] == "hold-for-help"

    watch.set(connected=True)
    watch.wait(20)
    watch.relay = lambda request: lose_answer(watch, request)
    watch.requests.clear()
    watch.hold_button(12)  # longer than the firmware would wait before it reboots
    assert Event.objects.get().lat is None
    assert watch.phrases[0] == "not-arrived"
    assert watch.do("status")["gpsOn"]

    watch.relay = watch.deliver
    watch.do("emit", "GPS", FIX)
    watch.wait(20)
    assert Event.objects.values_list("kind", "lat", "accuracy_m").get() == ("sos", 12.97161, 8)
    assert watch.phrases[0] == "arrived"
    assert not watch.do("status")["gpsOn"]
    assert not watch.device.trails.exists()
    stop_and_drain(watch)
    assert len(samples_at_site(watch.device)) == len(watch.do("measured"))


def test_positions_follow_the_sites_switch_and_the_recording(watch):
    def walk(seconds):
        for _ in range(seconds):
            watch.wait(1)
            watch.do("emit", "GPS", FIX)  # another app may have the receiver on

    walk(12)
    assert not watch.do("status")["gpsOn"]
    assert not [request for request in watch.requests if json.loads(request["body"])["positions"]]

    positions.set_collected(True)
    walk(20)
    assert watch.phrases[1] == "recording-positions"
    assert watch.do("status")["gpsOn"]
    assert watch.device.trails.exists()
    stop_and_drain(watch)
    assert not watch.do("status")["gpsOn"]
