import logging
from datetime import timedelta
from urllib.parse import urlsplit

import pytest
from django.urls import reverse
from django.utils import timezone

from fleet import changes
from fleet.keys import hash_key
from fleet.models import AuditEntry, Device
from sanitation_site.demo import simulator
from sanitation_site.logs import WithoutKeys
from tests.factories import change, make_login, make_worker
from tests.uploads.conftest import Watch
from uploads import pairing, positions
from uploads.models import Forwarder, PairingCode


def shaking(start, **more):
    samples = simulator.perform([("sweep", 12)], 0).recording.mg.tolist()
    return {"session": "s", "start": start.isoformat(), "rate_hz": 25, "unit": "mg", "samples": samples, **more}


def pair(client, code):
    return client.post("/api/v1/pair/", {"code": code}, "application/json")


@pytest.fixture
def watch(db, client):
    return Watch(client, make_worker())


def test_a_code_gives_a_key_however_it_is_typed_and_again_only_if_the_answer_was_lost(watch, client):
    [code] = pairing.issue([watch.device])
    assert code.replace("-", "") not in str(PairingCode.objects.values().get())
    assert watch.post(shaking(timezone.now())).status_code == 201
    lost = pair(client, code.lower().replace("-", " ")).json()
    assert (lost["serial"], lost["positions"]) == ("watch-001", False)
    new = pair(client, code).json()
    old_key = watch.key
    for key, status in [(old_key, 401), (lost["key"], 401), (new["key"], 201)]:
        watch.key = key
        assert watch.post(shaking(timezone.now())).status_code == status
    assert "wrong, used or expired" in pair(client, code).json()["error"]


def test_cards_and_the_board_tell_namesakes_apart(db, admin_client):
    for number in ("A-17", "B-42"):
        make_worker(number, name="Li Wei")
    for page in (admin_client.get(reverse("rollout")), admin_client.post(reverse("rollout-cards"))):
        assert "Li Wei · A-17" in page.text
        assert "Li Wei · B-42" in page.text


def test_an_app_that_sends_movement_leaves_a_trackers_code_and_key_alone(watch, client):
    Device.objects.update(is_tracker=True)
    [code] = pairing.issue([watch.device])
    answer = client.post("/api/v1/pair/", {"code": code, "for_movement": True}, "application/json")
    assert (answer.status_code, answer.json()["code"]) == (409, "is_tracker")
    assert Device.objects.get().key_hash == hash_key(watch.key)
    assert pair(client, code).json()["is_tracker"]


ENDINGS = {
    "revoked": lambda device, code: change(changes.revoke_key, device),
    "a new key": lambda device, code: device.issue_key(),
    "a new code": lambda device, code: pairing.issue([device]),
    "expired": lambda device, code: PairingCode.objects.update(expires=timezone.now()),
    "used a while ago": lambda device, code: PairingCode.objects.update(used=timezone.now() - timedelta(minutes=11)),
}


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_code_ends(db, client, ending):
    device = Device.objects.create(serial="without a key")
    [code] = pairing.issue([device])
    ENDINGS[ending](device, code)
    assert pair(client, code).status_code == 400


def test_a_key_or_a_position_in_a_trackers_address_stays_out_of_the_log(watch):
    addresses = f"/?id={watch.key}&lat=12.9&lon=-77.5&batt=1 /?location=12.9%2C77.5&deviceid={watch.key}"
    logged = WithoutKeys().format(logging.makeLogRecord({"msg": addresses}))
    assert logged == "/?id=HIDDEN&lat=HIDDEN&lon=HIDDEN&batt=1 /?location=HIDDEN&deviceid=HIDDEN"


def test_the_board_sorts_watches_by_state_and_says_what_to_do(db, client, admin_client):
    now = timezone.now()
    names = ["never", "useless", "clock", "silent", "well"]
    watches = {name: Watch(client, make_worker(name)) for name in names}
    watches["useless"].post(shaking(now, unit="<furlongs>"))
    watches["clock"].post(shaking(now - timedelta(days=9000)))
    for name in ("silent", "well"):
        watches[name].post(shaking(now))
    Device.objects.filter(serial="watch-silent").update(last_contact=now - timedelta(days=4))

    pages = {name: admin_client.get(reverse("rollout"), {"state": name}) for name in names}
    assert {name: [device.serial for device in pages[name].context["page"]] for name in names} == {
        name: [f"watch-{name}"] for name in names
    }
    assert "Unknown unit &quot;&lt;furlongs&gt;" in pages["useless"].text
    assert "show this reason to its maker" in pages["useless"].text
    assert "Set its clock" in pages["clock"].text

    watches["useless"].post(shaking(now))
    assert len(admin_client.get(reverse("rollout"), {"state": "well"}).context["page"]) == 2


def test_positions_alone_are_useful_only_from_a_tracker(watch, admin_client):
    positions.set_collected(True)
    for is_tracker, state in [(False, "useless"), (True, "well")]:
        Device.objects.update(is_tracker=is_tracker)
        watch.post({"positions": [{"time": timezone.now().isoformat(), "lat": 1, "lon": 2}]}, path="/api/v1/positions/")
        assert admin_client.get(reverse("rollout")).context["chosen"] == state


def test_a_server_gets_a_key_that_is_shown_once_and_can_be_removed(admin_client):
    key = admin_client.post(reverse("server-new"), {"name": "The city's"}).context["key"]
    server = Forwarder.objects.get(key_hash=hash_key(key))
    assert key not in admin_client.get(reverse("positions")).text
    admin_client.post(reverse("server-delete", args=[server.pk]))
    assert not Forwarder.objects.exists()


def test_from_a_printed_card_to_the_watchs_signal_on_its_page(live_server, visit, watch):
    make_login("admin", admin=True)
    admin = visit(live_server, "admin", width=390)
    page = admin.page
    page.goto(reverse("positions"))
    page.get_by_role("button", name="Collect positions").click()
    page.get_by_role("heading", name="Positions are collected").wait_for()
    admin.check_page()
    page.get_by_role("link", name="Roll-out").click()
    page.get_by_role("button", name="Print cards").click()
    code = page.locator("[data-pairing-code]").inner_text()
    admin.check_page()

    phone = visit(live_server, width=390)
    phone.page.goto(f"/pair/#{code}")
    phone.page.get_by_role("button", name="Pair").click()
    watch.key = phone.page.locator("#key").inner_text()
    phone.check_page()

    page.get_by_role("link", name="Done").click()
    page.get_by_role("link", name="Live test").click()
    page.get_by_text("shake the watch").wait_for()
    its_now = timezone.now() - timedelta(hours=1)
    watch.post(shaking(its_now - timedelta(seconds=12), sent=its_now.isoformat()))
    page.get_by_text("25.0 Hz").wait_for()
    assert "1 h 00 min behind" in page.locator("#live").inner_text()
    assert page.get_by_text("Right: gravity").is_visible()
    assert len(page.locator("polyline").first.get_attribute("points").split()) == 250
    admin.check_page()
    looks = AuditEntry.objects.filter(action="view", worker=watch.worker)
    assert looks.filter(note__detail=urlsplit(page.url).path).count() == 1
