"""The recorder in Chromium, whose emulated sensors play a real recording."""

import csv
import io
import re
import time
from contextlib import contextmanager
from datetime import datetime, timedelta

import numpy as np
import pytest
from click.testing import CliRunner
from django.utils import timezone
from playwright.sync_api import expect

from dashboard.wearables.recorder import FILES
from fleet import changes
from fleet.models import Worker
from recognition.formats import ReadOptions
from recognition.formats.files import read_file
from recognition.learning.datasets import load_dataset
from recognition.learning.training import train
from recognition.model import load_model
from registry import versions
from sanitation_site.commands import classify
from tests.factories import change, make_login, make_worker, timeline, work_off
from tests.site.test_end_to_end import as_timeline
from tests.wearables.bangle import samples_at_site
from uploads import pairing, positions
from uploads.models import Event, Upload

UNITS_PER_MG = 9.80665 / 1000
PLACE = {"latitude": 12.97161, "longitude": 77.59462, "accuracy": 8}
IPHONE = "Mozilla/5.0 (iPhone; CPU iPhone OS 18_0 like Mac OS X) AppleWebKit/605.1.15 Mobile/15E148 Safari/604.1"

# Notes each event that the page's own listener is given, as [time, x, y, z], through reloads.
WITNESS = """
window.witnessed = JSON.parse(sessionStorage.witnessed ?? "[]");
const witness = ({ timeStamp, accelerationIncludingGravity: { x, y, z } }) =>
  x !== null && witnessed.push([performance.timeOrigin + timeStamp, x, y, z]);
for (const name of ["addEventListener", "removeEventListener"]) {
  const original = window[name];
  window[name] = (type, listener, options) => {
    if (type === "devicemotion") original.call(window, type, witness);
    original.call(window, type, listener, options);
  };
}
addEventListener("pagehide", () => (sessionStorage.witnessed = JSON.stringify(witnessed)));
"""

# Delivers samples, [time, x, y, z], faster than life.
DELIVER = """samples => {
  const origin = Date.now() - performance.now();
  for (const [time, x, y, z] of samples) {
    const event = new DeviceMotionEvent("devicemotion", { accelerationIncludingGravity: { x, y, z } });
    dispatchEvent(Object.defineProperty(event, "timeStamp", { value: time - origin }));
  }
}"""


class Phone:
    def __init__(self, visitor):
        self.visitor = visitor
        self.page = visitor.page
        self.context = self.page.context
        self.context.grant_permissions(["accelerometer", "gyroscope", "geolocation"])
        self.context.set_geolocation(PLACE)
        self.devtools = self.context.new_cdp_session(self.page)
        self.delivered_until = time.time() * 1000 - 300_000

    def scan(self, device):
        [code] = pairing.issue([device])
        self.page.goto(f"/record/#{code}")
        expect(self.page.locator("h1")).to_contain_text(device.serial)

    def press(self, name):
        self.page.get_by_role("button", name=name).click()

    def shows(self, words):
        self.page.get_by_text(words).locator("visible=true").first.wait_for()

    def slide(self, name, share=1.0, down=0):
        box = self.page.get_by_role("button", name=name).bounding_box()
        x = box["x"] + box["width"] / 2
        y = box["y"] + box["height"] / 2
        self.page.mouse.move(x, y)
        self.page.mouse.down()
        self.page.wait_for_timeout(300)
        self.page.mouse.move(x + 270 * share, y + down, steps=4)
        self.page.mouse.up()

    def emulate_sensors(self):
        for sensor in ("accelerometer", "linear-acceleration", "gyroscope"):
            self.devtools.send("Emulation.setSensorOverrideEnabled", {"enabled": True, "type": sensor})
            self.sense([0, 0, 1000], sensor)

    def sense(self, mg, sensor="accelerometer"):
        reading = {"xyz": {axis: float(value) * UNITS_PER_MG for axis, value in zip("xyz", mg, strict=True)}}
        self.devtools.send("Emulation.setSensorOverrideReadings", {"type": sensor, "reading": reading})

    def play(self, samples, seconds):
        """Put the next of an iterator's 25 Hz samples on the emulated sensor, in real time."""
        start = time.monotonic()
        for number in range(25 * seconds):
            self.sense(next(samples))
            time.sleep(max(start + (number + 1) / 25 - time.monotonic(), 0))

    def deliver(self, seconds):
        times = self.delivered_until + 40 * np.arange(25 * seconds)
        self.page.evaluate(DELIVER, [[moment, 1, 2, 9.5] for moment in times.tolist()])
        self.delivered_until += 1000 * seconds

    def finish(self):
        self.slide("Slide to stop")
        self.shows("Strap the phone")
        self.shows("Nothing waits to be sent")


@pytest.fixture
def phone(visit, live_server, transactional_db):
    visitor = visit(live_server, width=390)
    yield Phone(visitor)
    # Chromium logs each request that fails.
    visitor.problems[:] = [problem for problem in visitor.problems if "Failed to load resource" not in problem]


@pytest.fixture
def recording_phone(phone, worker):
    phone.scan(worker.watch)
    phone.press("Start")
    phone.shows("Slide to stop")
    return phone


@pytest.fixture
def sweeping(recordings):
    return read_file(min((recordings / "sweeping/test").iterdir()), ReadOptions(timezone="UTC")).in_utc()


@pytest.fixture(scope="module")
def trained(recordings):
    people = [load_dataset(path)[0] for path in sorted((recordings / "sweeping/train").iterdir())[:3]]
    return train(people, threads=1).to_bytes()


@pytest.fixture
def model_file(worker, trained):
    """Of a model that knows sweeping, and is active."""
    versions.activate(versions.register("Sweeping", trained))
    return trained


@contextmanager
def answers_lost(phone, address):
    """The site gets each request, and the phone no answer."""
    phone.context.route(address, lambda route: (route.fetch(), route.abort()))
    yield
    phone.context.unroute_all(behavior="wait")


def assert_timeline_agrees_with_classify(worker, times_ms, mg, model_file, folder):
    (folder / "model").write_bytes(model_file)
    stamps = np.datetime_as_string(np.rint(times_ms * 1000).astype("datetime64[us]"), timezone="UTC")
    lines = [f"{stamp},{x / 1000},{y / 1000},{z / 1000}" for stamp, (x, y, z) in zip(stamps, mg, strict=True)]
    (folder / "phone.csv").write_text("\n".join(["time,x,y,z", *lines]))
    done = CliRunner().invoke(classify.command, [str(folder / "phone.csv"), "--model", str(folder / "model")])
    rows = list(csv.DictReader(io.StringIO(done.stdout)))
    expected = as_timeline(rows, load_model(model_file).threshold)
    work_off()
    span = [datetime.fromisoformat(moment) for moment in (rows[0]["start"], rows[-1]["end"])]
    shown = timeline(worker, *span)
    assert shown == [(name, (end - start).total_seconds()) for start, end, name in expected]
    return shown


def test_nothing_is_lost_through_a_dead_spot_and_a_reload(phone, worker, sweeping, model_file, tmp_path):
    samples = iter(sweeping.mg[len(sweeping) // 2 :])
    positions.set_collected(True)
    phone.page.add_init_script(WITNESS)
    phone.emulate_sensors()
    [code] = pairing.issue([worker.watch])
    phone.page.goto(f"/pair/#{code}")
    phone.page.get_by_role("link", name="Record with this phone").click()
    phone.press("Start")
    phone.shows("Slide to stop")
    phone.play(samples, 6)
    phone.shows("On the site: up to")
    phone.visitor.check_page()
    phone.page.evaluate("navigator.serviceWorker.ready.then(() => {})")

    phone.context.set_offline(True)
    phone.play(samples, 3)
    uploads_before = Upload.objects.count()
    phone.devtools.send("Network.clearBrowserCache")
    assert phone.page.reload().from_service_worker
    phone.play(samples, 4)
    phone.shows("The site cannot be reached")
    phone.shows(re.compile(r"Not yet sent: \d+ sec"))
    assert Upload.objects.count() == uploads_before

    with answers_lost(phone, "**/uploads/*"), phone.page.expect_event("requestfailed"):
        phone.context.set_offline(False)
    phone.play(samples, 2)
    phone.finish()

    witnessed = np.array(phone.page.evaluate("witnessed"))
    mg = np.floor(witnessed[:, 1:] / UNITS_PER_MG + 0.5)
    arrived = samples_at_site(worker.watch)
    assert len(np.unique(mg, axis=0)) > 100  # it is the recording that was played
    assert arrived.mg.tolist() == mg.tolist()
    assert np.median(abs(arrived.times / 1000 - witnessed[:, 0])) < 20
    assert sum(Upload.objects.values_list("samples", flat=True)) == len(witnessed)  # the repeat is stored once
    assert worker.watch.trails.exists()
    assert_timeline_agrees_with_classify(worker, arrived.times / 1000, mg, model_file, tmp_path)


def test_minutes_of_sweeping_give_the_bouts_of_classify(recording_phone, worker, sweeping, model_file, tmp_path):
    phone = recording_phone
    played = sweeping.between(first := sweeping.times[0] / 1e6, first + 300)
    times_ms = (played.times - played.times[0]) / 1000 + phone.delivered_until
    phone.page.evaluate(DELIVER, np.column_stack([times_ms, played.mg * UNITS_PER_MG]).tolist())
    phone.finish()
    arrived = samples_at_site(worker.watch)
    assert arrived.mg.tolist() == played.mg.tolist()
    assert abs(arrived.times / 1000 - times_ms).max() < 20
    assert len(assert_timeline_agrees_with_classify(worker, arrived.times / 1000, played.mg, model_file, tmp_path)) > 2


def test_a_write_that_a_reload_cuts_off_is_made_again(recording_phone, worker):
    phone = recording_phone
    phone.page.evaluate("() => { IDBObjectStore.prototype.add = function () { this.transaction.abort() } }")
    phone.deliver(1)
    phone.page.reload()
    phone.shows("On the site: up to")
    assert list(Upload.objects.values_list("samples", flat=True)) == [25]


def test_a_call_for_help_takes_a_slide_and_says_truly_whether_it_arrived(recording_phone, worker):
    phone = recording_phone
    phone.page.get_by_role("button", name="Slide to call for help").click(delay=500, click_count=2)
    phone.slide("Slide to call for help", share=0.6)
    phone.slide("Slide to call for help", down=-200)
    assert not phone.page.get_by_text("Your call for help").locator("visible=true").count()

    phone.page.evaluate("navigator.serviceWorker.ready.then(() => {})")
    phone.context.set_offline(True)
    phone.deliver(10)
    phone.slide("Slide to call for help")
    phone.shows("has NOT arrived yet")
    phone.page.reload()
    phone.shows("has NOT arrived yet")
    phone.visitor.check_page()
    with answers_lost(phone, "**/events/"), phone.page.expect_event("requestfailed", lambda _: Event.objects.exists()):
        phone.context.set_offline(False)
    assert not Upload.objects.exists()
    assert phone.page.get_by_text("has NOT arrived yet").is_visible()

    phone.shows("It says where you are")
    assert Event.objects.values_list("kind", "lat", "accuracy_m").get() == ("sos", 12.97161, 8)
    phone.finish()
    assert len(samples_at_site(worker.watch)) == 250
    assert not worker.watch.trails.exists()


def test_a_call_that_has_not_arrived_waits_to_be_sent(recording_phone):
    phone = recording_phone
    phone.finish()
    phone.shows("Nothing waits to be sent")
    phone.context.set_offline(True)
    phone.slide("Slide to call for help")
    phone.shows("has NOT arrived yet")
    assert not phone.page.get_by_text("Nothing waits to be sent").is_visible()


def test_samples_wait_for_a_new_key_and_never_go_to_another_watch(recording_phone, worker):
    phone = recording_phone
    change(changes.revoke_key, worker.watch)
    phone.deliver(5)
    phone.slide("Slide to stop")
    phone.shows("no longer accepts this phone's key")
    phone.page.get_by_role("button", name="Slide to call for help").press("Enter")
    phone.shows("CANNOT be sent")

    phone.page.fill("[name=code]", "AAAA-AAAA-AAAA")
    phone.press("Pair")
    phone.shows("wrong, used or expired")
    phone.scan(make_worker("002").watch)
    phone.shows("still holds samples of watch-001")
    assert not Upload.objects.exists()
    worker.watch.refresh_from_db()
    phone.scan(worker.watch)
    phone.shows("On the site: up to")
    assert len(samples_at_site(worker.watch)) == 125


def test_a_full_store_pauses_and_a_refusal_holds_up_nothing(recording_phone, worker):
    phone = recording_phone
    phone.page.evaluate(DELIVER, [[phone.delivered_until - 9000 + 40 * number, 0.1, 0, 0] for number in range(100)])
    phone.slide("Slide to stop")
    phone.shows("no gravity")

    phone.press("Start")
    phone.shows("Slide to stop")
    phone.page.evaluate("""() => {
      window.add = IDBObjectStore.prototype.add;
      IDBObjectStore.prototype.add = () => { throw new DOMException("", "QuotaExceededError") };
    }""")
    phone.deliver(2)
    phone.shows("storage is full")
    phone.deliver(10)
    phone.page.evaluate("() => { IDBObjectStore.prototype.add = window.add }")
    expect(phone.page.get_by_text("storage is full")).to_be_hidden(timeout=60_000)
    phone.deliver(2)
    phone.shows("Nothing was recorded from")
    phone.slide("Slide to stop")
    phone.shows("On the site: up to")
    phone.shows("Not yet sent: 4 sec")
    assert len(samples_at_site(worker.watch)) == 100


@pytest.mark.whole_chromium
def test_it_keeps_the_screen_on_and_says_why_it_does_not_record(phone, worker):
    phone.context.clear_permissions()  # granting some had denied the rest
    phone.page.add_init_script("""
      const request = navigator.wakeLock.request.bind(navigator.wakeLock);
      navigator.wakeLock.request = async (type) => (window.lock = await request(type));
    """)
    phone.scan(worker.watch)
    phone.press("Start")
    phone.shows("The browser gives no movement")
    phone.page.set_viewport_size({"width": 390, "height": 500})
    for words in ("Not recording", "Nothing waits to be sent", "Slide to call for help"):
        part = phone.page.get_by_text(words).locator("visible=true")
        expect(part).to_be_in_viewport(ratio=1)
        part.click(trial=True, timeout=5000)  # it fails if anything lies over it
    assert phone.page.evaluate("lock.type === 'screen' && !lock.released")

    phone.deliver(1)
    phone.page.clock.set_system_time(timezone.now() + timedelta(hours=1))
    phone.page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    phone.shows("Recording broke off at")
    assert phone.page.evaluate("lock.released")

    phone.context.new_page().goto("/record/")
    phone.shows("open in another tab")

    phone.page.add_init_script("Object.defineProperty(window, 'isSecureContext', { value: false })")
    phone.page.reload()
    phone.shows("only to addresses that begin with https")


def test_an_iphone_is_asked_first_and_has_its_signs_turned(phone, worker):
    phone.devtools.send("Emulation.setUserAgentOverride", {"userAgent": IPHONE})
    phone.devtools.send("Emulation.setTouchEmulationEnabled", {"enabled": True})
    phone.page.add_init_script("""
      const answers = ["denied", "granted"];
      DeviceMotionEvent.requestPermission = async () => answers.shift();
      delete Navigator.prototype.wakeLock;
    """)
    phone.scan(worker.watch)
    phone.press("Start")
    phone.shows("Access to motion was refused")
    phone.press("Start")
    phone.shows("will not keep the screen on")
    phone.deliver(1)
    phone.finish()
    assert samples_at_site(worker.watch).mg[0].tolist() == [-102, -204, -969]


def test_an_admin_with_only_a_phone_sees_their_movement(phone):
    make_login("asha", admin=True)
    phone.devtools.send("Emulation.setTimezoneOverride", {"timezoneId": "Asia/Shanghai"})
    phone.visitor.log_in("asha")
    for _attempt in range(2):
        phone.page.goto("/devices/try/")
        phone.press("Set up a phone")
    phone.visitor.check_page()
    phone.page.get_by_role("link", name="Record with this phone").click()
    phone.press("Start")
    phone.shows("Slide to stop")
    loaded = phone.page.evaluate("performance.getEntriesByType('resource').map((entry) => entry.name)")
    assert {url.split("/", 5)[5] for url in loaded if "/wearables/" in url} == set(FILES) - {"broomline/icon.svg"}
    phone.deliver(5)
    phone.finish()
    phone.page.get_by_role("link", name="See it on the site").click()
    phone.page.get_by_role("link", name="Your latest movement").click()
    phone.shows("25.0 Hz")
    assert Worker.objects.values_list("name", "site__time_zone").get() == ("asha", "Asia/Shanghai")
