import codecs
import gzip
import json
import random
from base64 import b64encode
from datetime import timedelta

import numpy as np
import pytest
from django.core.management import call_command
from django.utils import timezone

from fleet import changes
from fleet.models import ApiToken, Device
from recognition.signal.recording import MICROS
from sanitation_site.demo import simulator
from tests.factories import at, change, make_login, make_worker, stored_recording, work_off
from uploads import samples
from uploads.api import arrays, bodies, contact
from uploads.api.forms import TIMED_ROW
from uploads.models import LastRefusal, Upload, WatchSession

YESTERDAY = timezone.now().date() - timedelta(days=1)  # a watch's samples are held back once they are a year old
START = int(at(6, day=YESTERDAY).timestamp())
WALK = simulator.perform([("walk", 20)], START).recording
GOOD = {"session": "s", "start": f"{YESTERDAY}T06:00:00Z", "rate_hz": 25, "unit": "mg", "samples": WALK.mg.tolist()}
EVEN = f"?session=s&start={YESTERDAY}T11:30:00+05:30&rate_hz=25"
TIMED = np.array(list(zip(WALK.times, WALK.mg, strict=True)), TIMED_ROW)
FORMS = {
    "json": ("application/json", "", json.dumps(GOOD).encode()),
    "json in g": (
        "application/json",
        "",
        json.dumps(GOOD | {"unit": "g", "samples": (WALK.mg / 1000).tolist()}).encode(),
    ),
    "json with times": (
        "application/json; charset=utf-8",
        "",
        json.dumps(
            GOOD | {"start": None, "samples": GOOD["samples"][::-1], "times_ms": (WALK.times[::-1] / 1000).tolist()}
        ).encode(),
    ),
    "base64": (
        "application/json",
        "",
        json.dumps(
            {
                **{k: GOOD[k] for k in ("session", "start", "rate_hz")},
                "samples_base64": b64encode(WALK.mg.astype("<i2").tobytes()).decode(),
            }
        ).encode(),
    ),
    "csv": ("text/csv", EVEN, ("x,y,z\n" + "".join(f"{x},{y},{z}\n" for x, y, z in WALK.mg)).encode()),
    "csv with times": (
        "text/csv",
        "?session=s",
        ("time,x,y,z\n" + "".join(f"{t // 1000},{x},{y},{z}\n" for t, (x, y, z) in TIMED)).encode(),
    ),
    "binary": ("application/octet-stream", EVEN, WALK.mg.astype("<i2").tobytes()),
    "binary with times": ("application/octet-stream", "?session=s", TIMED.tobytes()),
}


@pytest.mark.parametrize("zipped", [False, True])
@pytest.mark.parametrize("form", FORMS)
def test_every_form_stores_the_same_samples(watch, form, zipped):
    content_type, query, body = FORMS[form]
    headers = {"Content-Encoding": "gzip"} if zipped else {}
    answer = watch.post(gzip.compress(body) if zipped else body, content_type, f"/api/v1/uploads/{query}", **headers)
    assert answer.status_code == 201, answer.content
    stored = stored_recording(Upload.objects.get(pk=answer.json()["id"]))
    assert np.array_equal(stored.times, WALK.times)
    assert np.array_equal(stored.mg, WALK.mg)


def test_a_repeat_is_stored_once_and_answered_with_success(watch):
    first, again = watch.post(GOOD), watch.post(GOOD | {"session": "after a restart", "battery": 40})
    assert (again.status_code, again.json()) == (201, first.json())
    assert Upload.objects.count() == 1


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (b'{"session": ', 400, "not valid JSON"),
        (b"[]", 400, "JSON object"),
        (GOOD | {"unit": "furlongs"}, 400, 'Unknown unit "furlongs"'),
        ({k: v for k, v in GOOD.items() if k != "unit"}, 400, "unit"),
        (GOOD | {"unit": "g"}, 400, "unit: "),
        (GOOD | {"samples": (WALK.mg / 1000).tolist()}, 400, "unit is wrong"),
        (GOOD | {"samples": []}, 400, "samples"),
        (GOOD | {"samples": [[1, 2, 3], [1, 2]]}, 400, "[x, y, z]"),
        (GOOD | {"samples": [[1, None, 1000]]}, 400, "number"),
        (GOOD | {"samples": [[True, "0", 1000]]}, 400, "number"),
        (GOOD | {"start": "2026-06-01T06:00:00"}, 400, "offset"),
        (GOOD | {"start": "9999-12-31T23:59:59Z"}, 400, "not dates"),
        (GOOD | {"rate_hz": 0}, 400, "rate_hz"),
        (GOOD | {"rate_hz": None}, 400, "rate_hz"),
        (GOOD | {"times_ms": [1, 2]}, 400, "2 times for 500 samples"),
        (GOOD | {"times_ms": (WALK.times * 1000).tolist()}, 400, "not dates"),
        (GOOD | {"times_ms": (WALK.times / MICROS).tolist()}, 400, "times_ms"),
        (GOOD | {"session": "a\0b"}, 400, "session"),
        (GOOD | {"battery": 140}, 400, "battery"),
        (GOOD | {"times_ms": (START * 1000 + np.arange(500) * 180_000).tolist()}, 413, "24 hours"),
        (b"," * 4_001_000, 413, "1,000,000 samples"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_body_gets_its_cause_and_stores_nothing(watch, body, status, cause):
    answer = watch.post(body)
    assert (answer.status_code, answer.json()["retry"]) == (status, False)
    assert cause in answer.json()["error"]
    assert not Upload.objects.exists()
    assert not WatchSession.objects.exists()


def test_a_wrong_or_revoked_key_is_refused(watch):
    old_key = watch.key
    new_key = watch.device.issue_key()
    assert new_key not in str(Device.objects.values().get())
    for watch.key, cause in [(old_key, "wrong"), ("é", "wrong")]:
        answer = watch.post(GOOD)
        assert (answer.status_code, answer.json()["retry"]) == (401, False)
        assert cause in answer.json()["error"]
    watch.key = new_key
    assert watch.post(GOOD).status_code == 201
    change(changes.revoke_key, watch.device)
    assert watch.post(GOOD).status_code == 401


def test_a_key_reads_its_own_uploads_and_nothing_else(watch):
    own = watch.post(GOOD).json()["id"]
    other = samples.store(make_worker("002").watch, "s", WALK).pk
    assert watch.get(f"/api/v1/uploads/{own}/").json()["state"] == "waiting"
    assert watch.get(f"/api/v1/uploads/{other}/").status_code == 404
    assert watch.get("/api/v1/workers/001/timeline/").status_code == 401
    watch.key = ApiToken.issue(make_login("admin", admin=True))
    assert watch.get(f"/api/v1/uploads/{other}/").status_code == 200
    assert watch.post(GOOD).status_code == 401


def test_an_upload_is_done_once_it_is_recognised(watch, active_model):
    upload = watch.post(GOOD).json()["id"]
    work_off()
    assert watch.get(f"/api/v1/uploads/{upload}/").json()["state"] == "done"


def test_a_body_that_unpacks_past_the_limit_is_refused(watch):
    bomb = gzip.compress(b" " * (bodies.LARGEST_BODY + 1), 1)
    assert watch.post(bomb, **{"Content-Encoding": "gzip"}).status_code == 413
    assert "Content-Encoding" in watch.post(bomb, "text/csv", f"/api/v1/uploads/{EVEN}").json()["error"]


def test_a_mistyped_address_or_type_is_answered_in_json(watch):
    assert "slash" in watch.post(GOOD, path="/api/v1/uploads").json()["error"]
    assert "Content-Type" in watch.post(json.dumps(GOOD), "application/x-www-form-urlencoded").json()["error"]


def test_battery_and_clock_error_reach_the_device(watch):
    watch.post(GOOD | {"battery": 61.4, "sent": (timezone.now() + timedelta(seconds=90)).isoformat()})
    device = Device.objects.get()
    assert (device.battery, round(device.clock_error_s, -1)) == (61, 90)
    assert device.last_contact is not None


def test_a_device_that_sends_too_often_is_told_to_retry(watch, monkeypatch):
    assert contact.ALLOWANCE / contact.COST > 7 * 24 * 60  # a week of one-minute uploads
    monkeypatch.setattr(contact, "COST", contact.ALLOWANCE / 2.5)
    answers = [watch.post(GOOD) for _ in range(4)]
    assert [answer.status_code for answer in answers] == [201, 201, 201, 429]
    assert answers[-1].json()["retry"]
    assert int(answers[-1].headers["Retry-After"]) > 0


@pytest.mark.parametrize("form", FORMS)
def test_a_damaged_body_gives_a_result_or_a_refusal(watch, form):
    content_type, query, body = FORMS[form]
    chance = random.Random(form)
    for _ in range(40):
        damaged = bytearray(body)
        for _ in range(chance.randint(1, 4)):
            place = chance.randrange(min(len(damaged), chance.choice([150, len(damaged)])))
            damaged[place : place + chance.randint(0, 3)] = chance.choice(
                [b"", b"9" * 19, b"e9", b"-", b"\xff", b'"', b"0"]
            )
        answer = watch.post(bytes(damaged), content_type, f"/api/v1/uploads/{query}")
        assert answer.status_code in (201, 400, 413), answer.content


def test_refused_requests_use_the_allowance_too(watch, monkeypatch):
    monkeypatch.setattr(contact, "COST", contact.ALLOWANCE / 2.5)
    assert [watch.post(b"[]").status_code for _ in range(4)] == [400, 400, 400, 429]


@pytest.mark.parametrize("zipped", [False, True])
def test_a_body_too_large_to_wait_in_memory_is_read_like_any_other(watch, zipped):
    body = json.dumps(GOOD).encode() + b" " * 3 * bodies.SMALL_BODY
    answer = watch.post(gzip.compress(body), **{"Content-Encoding": "gzip"}) if zipped else watch.post(body)
    assert answer.json() == watch.post(GOOD).json()
    assert "not valid JSON" in watch.post(body[1:]).json()["error"]


def test_samples_stamped_in_bursts_are_stored_at_their_true_rate(watch):
    bursts = START * 1000 + np.arange(500) // 25 * 1000 + np.arange(500) % 25 * 2
    watch.post(GOOD | {"start": None, "rate_hz": None, "times_ms": bursts.tolist()})
    assert np.diff(stored_recording(Upload.objects.get()).times) == pytest.approx(MICROS / 25, rel=0.01)


def test_a_watch_that_sees_no_status_gets_its_verdict_in_a_200(watch):
    def verdict(body):
        answer = watch.post(body, path="/api/v1/uploads/?verdict=body")
        assert answer.status_code == 200
        return answer.json()

    assert verdict(GOOD) == {"status": 201, "id": Upload.objects.get().pk, "bad_clock": False}
    refused = verdict(GOOD | {"samples_base64": "?"})
    assert (refused["status"], refused["retry"]) == (400, False)
    assert LastRefusal.objects.get().reason == refused["error"] == "samples_base64: Give one string of base64."
    change(changes.revoke_key, watch.device)
    assert verdict(GOOD)["status"] == 401


@pytest.mark.parametrize("indent", [None, 0, "\t"])
def test_long_arrays_are_parsed_as_any_json_parser_would(indent, monkeypatch):
    monkeypatch.setattr(arrays, "PART_BYTES", 7)
    message = {
        "note": 'a "samples": [[1, 2, 3]] in text',
        "other": {"samples": [[9, 9, 9]], "times_ms": [{"a": ["]"]}]},
        "times_ms": [1780293600000, 1.78029360004e12],
        "samples": [[-0.0, 1e-7, 1000], [0.25, -32767, 2**63]],
    }
    parsed = arrays.parse_upload(codecs.BOM_UTF8 + json.dumps(message, indent=indent).encode())
    assert (parsed["samples"].tolist(), parsed["times_ms"].tolist()) == (message["samples"], message["times_ms"])
    assert parsed["note"] == message["note"]


@pytest.mark.parametrize(
    "rows",
    [
        "[[1,2],[3,4,5,6]]",
        "[[1,2,]]",
        "[[,1,2]]",
        "[[1,2,3]4]",
        "[[1 2,3,4]]",
        "[[01,2,3]]",
        "[[1e999,2,3]]",
        "[1,2,3]",
        "[[]]",
        "[[[1,2,3]]]",
    ],
)
def test_rows_that_only_look_right_are_refused(watch, rows):
    body = json.dumps(GOOD | {"samples": "ROWS"}).replace('"ROWS"', rows)
    assert "three numbers" in watch.post(body).json()["error"]


def test_an_app_can_ask_whether_positions_are_collected(watch):
    assert watch.post(GOOD, path="/api/v1/uploads/?with_settings=true").json()["positions"] is False
    assert watch.post(GOOD).json().keys() == {"id", "bad_clock"}


def test_the_openapi_description_is_valid(db, tmp_path):
    call_command("spectacular", "--validate", "--fail-on-warn", file=tmp_path / "schema.yml")
    assert "/api/v1/uploads/" in (tmp_path / "schema.yml").read_text()
