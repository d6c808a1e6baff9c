"""The demo's watches. They send through the same API as real ones."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from urllib.parse import urlencode
from urllib.request import Request

import numpy as np
import orjson
from django.utils import timezone

from core.clock import HOUR_S, from_second, to_second
from fleet.models import Device, Worker
from fleet.plans import plan_between
from matching.geometry import Records
from matching.steps import FIX
from recognition.signal.recording import MICROS, Recording
from sanitation_site.demo import simulator, town
from sanitation_site.services import direct
from uploads import positions, samples
from uploads.api.contact import note_contact
from uploads.api.forms import TIMED_ROW

SamplesBetween = Callable[[int, int], Recording]  # the samples between two times, in seconds since 1970
FixesBetween = Callable[[int, int], Records]  # the same for fixes
SESSION = "demo"


@dataclass
class Watch:
    device: Device
    key: str
    source: SamplesBetween
    sent_until: int
    trail: FixesBetween | None = None

    @property
    def battery(self) -> int:
        """A percentage that differs from watch to watch. A few are low, so that the pages have a warning to show."""
        if self.device.serial.endswith("5"):
            return 12
        return 95 - self.device.pk * 7 % 50

    def store_past(self) -> None:
        """Store the samples up to now as an upload would, while no server runs."""
        for piece in self.source(self.sent_until, int(time.time())).by_hour():
            samples.store(self.device, SESSION, piece)
        note_contact(self.device, self.battery, useful=True)

    def catch_up(self, url: str) -> None:
        now = int(time.time())
        self.send(url, self.sent_until, now)
        self.send_positions(url, self.sent_until, now)
        self.sent_until = now

    def send(self, url: str, start: int, end: int) -> None:
        for piece in self.source(start, end).by_hour():
            rows = np.empty(len(piece), TIMED_ROW)
            rows["time"] = piece.times
            rows["mg"] = piece.mg
            query = urlencode({"session": SESSION, "battery": self.battery, "sent": timezone.now()})
            self._post(f"{url}/api/v1/uploads/?{query}", rows.tobytes(), "application/octet-stream")

    def send_positions(self, url: str, start: int, end: int) -> None:
        if not self.trail or not positions.collected():
            return
        fixes = self.trail(start, end).tolist()
        rows = [{"time": from_second(second), "lat": lat, "lon": lon} for second, lat, lon, _accuracy in fixes]
        if rows:
            self._post(f"{url}/api/v1/positions/", orjson.dumps({"positions": rows}), "application/json")

    def _post(self, address: str, body: bytes, media_type: str) -> None:
        headers = {"Authorization": f"Bearer {self.key}", "Content-Type": media_type}
        direct.open(Request(address, body, headers), timeout=60).close()


def simulated(worker: Worker) -> SamplesBetween:
    """Works whatever the roster says."""

    @lru_cache(maxsize=1)
    def shift(start: int, end: int) -> Recording:
        return simulator.perform(_shift_script(worker, start, end), start, worker.pk).recording

    def between(start: int, end: int) -> Recording:
        return Recording.join([shift(*span).between(start, end) for span in _shifts_between(worker, start, end)])

    return between


def simulated_trail(worker: Worker) -> FixesBetween:
    """Moves through the demo's town as `simulated` works."""

    @lru_cache(maxsize=1)
    def shift(start: int, end: int) -> Records:
        return town.trail(worker, _shift_script(worker, start, end), start)

    def between(start: int, end: int) -> Records:
        fixes = np.concatenate([np.zeros(0, FIX), *(shift(*span) for span in _shifts_between(worker, start, end))])
        return fixes.compress((fixes["time"] >= start) & (fixes["time"] < end))

    return between


def _shifts_between(worker: Worker, start: int, end: int) -> list[tuple[int, int]]:
    plans = plan_between(worker, from_second(start), from_second(end))
    spans = [(to_second(planned.start), to_second(planned.end)) for plan in plans for planned in plan.shifts]
    return [(first, last) for first, last in spans if first < end and last > start]


def replayed(recording: Recording, first_start: int) -> SamplesBetween:
    """Plays the recording from `first_start`, over and over."""
    from_zero = recording.shifted(-recording.times[0])
    length = replay_seconds(recording)

    def between(start: int, end: int) -> Recording:
        plays = range(max(first_start, start - (start - first_start) % length), end, length)
        return Recording.join([from_zero.shifted(at * MICROS).between(start, end) for at in plays])

    return between


def replay_seconds(recording: Recording) -> int:
    return int(recording.times[-1] - recording.times[0]) // MICROS + 1


def _shift_script(worker: Worker, start: int, end: int) -> simulator.Script:
    """Work around a break. Two workers have the mishaps that the pages must be honest about."""
    mishaps = {"2": (simulator.TABLE, 45 * 60), "3": (simulator.FLAT_BATTERY, 2 * HOUR_S)}
    middle = [("daily", 20 * 60)]
    if mishap := mishaps.get(worker.staff_number[-1]):
        middle.append(mishap)
    before = 2 * HOUR_S + 30 * 60
    after = end - start - before - sum(seconds for _, seconds in middle)
    seed = start + 2 * worker.pk
    return simulator.working_script(before, seed) + middle + simulator.working_script(after, seed + 1)
