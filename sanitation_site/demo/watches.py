"""The demo's watches. They send through the same API as real ones."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from urllib.parse import urlencode
from urllib.request import Request

import numpy as np
from django.utils import timezone

from core.clock import from_second, to_second
from fleet.models import Device, Worker
from fleet.plans import plan_between
from recognition.signal.recording import MICROS, Recording
from sanitation_site.demo import simulator
from sanitation_site.services import direct
from uploads.api.forms import TIMED_ROW

Source = Callable[[int, int], Recording]  # the samples between two times, in seconds since 1970
HOUR = 3600


@dataclass
class Watch:
    device: Device
    key: str
    source: Source
    sent_until: int

    def catch_up(self, url: str) -> None:
        now = int(time.time())
        self.send(url, self.sent_until, now)
        self.sent_until = now

    def send(self, url: str, start: int, end: int) -> None:
        battery = 12 if self.device.serial.endswith("5") else 95 - self.device.pk * 7 % 50
        for piece in self.source(start, end).by_hour():
            rows = np.empty(len(piece), TIMED_ROW)
            rows["time"], rows["mg"] = piece.times, piece.mg
            query = urlencode({"session": from_second(start).date(), "battery": battery, "sent": timezone.now()})
            headers = {"Authorization": f"Bearer {self.key}", "Content-Type": "application/octet-stream"}
            direct.open(Request(f"{url}/api/v1/uploads/?{query}", rows.tobytes(), headers), timeout=60).close()


def simulated(worker: Worker) -> Source:
    """Works whatever the roster says."""

    @lru_cache(maxsize=1)
    def shift(start: int, end: int) -> Recording:
        return simulator.perform(_shift_script(worker, start, end), start, worker.pk).recording

    def between(start: int, end: int) -> Recording:
        plans = plan_between(worker, from_second(start), from_second(end))
        spans = [(to_second(planned.start), to_second(planned.end)) for plan in plans for planned in plan.shifts]
        return Recording.join([shift(a, b).between(start, end) for a, b in spans if a < end and b > start])

    return between


def replayed(recording: Recording, first_start: int) -> Source:
    """Plays the recording from `first_start`, over and over."""
    from_zero, length = recording.shifted(-recording.times[0]), replay_seconds(recording)

    def between(start: int, end: int) -> Recording:
        plays = range(max(first_start, start - (start - first_start) % length), end, length)
        return Recording.join([from_zero.shifted(at * MICROS).between(start, end) for at in plays])

    return between


def replay_seconds(recording: Recording) -> int:
    return int(recording.times[-1] - recording.times[0]) // MICROS + 1


def _shift_script(worker: Worker, start: int, end: int) -> simulator.Script:
    """Work around a break. Two workers have the mishaps that the pages must be honest about."""
    mishaps = {"2": (simulator.TABLE, 45 * 60), "3": (simulator.FLAT_BATTERY, 2 * HOUR)}
    middle = [("daily", 20 * 60), *([mishaps[worker.staff_number[-1]]] if worker.staff_number[-1] in mishaps else [])]
    before = 2 * HOUR + 30 * 60
    after = end - start - before - sum(seconds for _, seconds in middle)
    seed = start + 2 * worker.pk
    return simulator.working_script(before, seed) + middle + simulator.working_script(after, seed + 1)
