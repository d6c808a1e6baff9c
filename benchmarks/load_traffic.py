"""The load benchmark's watches, and its view of the site from outside."""

import ssl
import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from itertools import count
from math import inf
from urllib.parse import urlencode, urlsplit

import numpy as np
import orjson
import psutil
from numpy.typing import NDArray

from core.clock import from_second
from tests.operations.stacks import Stack

RATE = 25
EVERY_S = 300
UPLOADS_A_SHIFT = 96
POSITION_EVERY_S = 10
LATE_WATCHES = 40  # numbered after the live ones
STRIDE_S = 127  # between neighbouring watches' uploads, so that even a short run meets every place in a block
PATIENCE_S = 15
POLL_EVERY_S = 0.2

# Watch n is worker n's.
WATCHES_WITH_LIVE_WORK = """
    SELECT device_id FROM timelines_block WHERE due IS NOT NULL AND priority = 0
    UNION SELECT worker_id FROM timelines_day WHERE due IS NOT NULL AND priority = 0
    UNION SELECT device_id FROM timelines_block WHERE due IS NULL AND tries > 0
"""

CITY_M = 10_000  # a square of this side
BETWEEN_STREETS_M = 100
METRES_A_DEGREE = 111_320  # the city lies on the equator
PACE_M_S = 0.5


def key_of(watch: int) -> str:
    return f"load-benchmark-{watch}"


def sent_until(watch: int, clock: int) -> int:
    """The second at which a watch's samples end before the run."""
    return clock - 2 * EVERY_S + watch * STRIDE_S % EVERY_S


def piece(movement: NDArray[np.int16], number: int, seconds: int) -> NDArray[np.int16]:
    """So many seconds of real samples, from a place that the number chooses."""
    return movement.take(np.arange(seconds * RATE) + number * EVERY_S * RATE, axis=0, mode="wrap")


def walk(start: int, length_s: int = EVERY_S) -> list[dict[str, float]]:
    """Positions with 5 m of noise. All watches walk one route: out along a street, and back."""
    seconds = np.arange(start, start + length_s, POSITION_EVERY_S)
    east_m = np.abs(seconds * PACE_M_S % (2 * CITY_M) - CITY_M)
    north_m = np.full(len(seconds), CITY_M / 2)
    noise_m = np.random.default_rng(start).normal(0, 5, (2, len(seconds)))
    lats, lons = ((np.stack([north_m, east_m]) + noise_m) / METRES_A_DEGREE).round(7).tolist()
    fixes = zip(seconds.tolist(), lats, lons, strict=True)
    return [{"time": second * 1000, "lat": lat, "lon": lon, "accuracy_m": 8} for second, lat, lon in fixes]


def street_grid() -> bytes:
    """The city as GeoJSON: a square grid of streets, with a junction at each crossing."""
    steps = (np.arange(0, CITY_M + 1, BETWEEN_STREETS_M) / METRES_A_DEGREE).tolist()
    rows = [[(along, across) for along in steps] for across in steps]
    columns = [[point[::-1] for point in row] for row in rows]
    features = [
        {
            "type": "Feature",
            "properties": {"name": f"Street {n}"},
            "geometry": {"type": "LineString", "coordinates": line},
        }
        for n, line in enumerate(rows + columns)
    ]
    return orjson.dumps({"type": "FeatureCollection", "features": features})


class Traffic:
    def __init__(self, stack: Stack, movement: NDArray[np.int16], watches: int, clock: int, positions: bool) -> None:
        self.stack = stack
        url = urlsplit(stack.url)
        tls = ssl.create_default_context(cafile=stack.certificate) if url.scheme == "https" else None
        self.address = (url.hostname, url.port, tls)
        self.movement = movement
        self.watches = watches
        self.clock = clock
        self.positions = positions
        self.samples_as_json = [orjson.dumps(piece(movement, number, EVERY_S).tolist()) for number in range(100)]
        self.turns = count()
        self.failed = 0
        self.memory_mb: list[float] = []
        self.memory_read = 0.0

    def warm_up(self) -> None:
        """Have every worker load its model, and compile if it never has."""
        self.live(2, patience_s=90)

    def live(self, seconds: float, patience_s: float = PATIENCE_S) -> list[float]:
        """For each upload, the time from when it was due to be sent until its shift was summarised."""
        began = time.monotonic()
        total = round(seconds * self.watches / EVERY_S)
        schedule = [began + number * EVERY_S / self.watches for number in reversed(range(total))]
        under_way: dict[Future[int | None], float] = {}  # when each was due
        waits: list[float] = []
        polled = began
        with ThreadPoolExecutor(64) as pool, closing(self.stack.connect()) as database:
            while len(waits) < total and (now := time.monotonic()) < began + seconds + patience_s:
                while schedule and schedule[-1] <= now:
                    under_way[pool.submit(self._upload, next(self.turns))] = schedule.pop()
                if now > polled + POLL_EVERY_S:
                    polled = now
                    answered = [upload for upload in under_way if upload.done()]
                    busy = {watch for (watch,) in database.execute(WATCHES_WITH_LIVE_WORK)}
                    for upload in answered:
                        if (watch := upload.result()) not in busy:
                            wait = time.monotonic() - under_way.pop(upload)
                            waits.append(wait if watch else inf)
                    self.read_memory()
                time.sleep(0.02)
            pool.shutdown(cancel_futures=True)
        return waits + [inf] * (total - len(waits))

    def live_beside_backlog(self, seconds: float) -> tuple[list[float], float]:
        """Watches that were out of reach hand over yesterday's shift. Gives live waits, and late blocks a second."""
        late_blocks = f"timelines_block WHERE device_id BETWEEN {self.watches + 1} AND {self.watches + LATE_WATCHES}"
        began = time.monotonic()
        with ThreadPoolExecutor() as pool:
            live = pool.submit(self.live, seconds)
            for hour in range(LATE_WATCHES * 8):
                if time.monotonic() < began + seconds:
                    self._upload_late_hour(self.watches + 1 + hour // 8, hour)
            self._wait_until_none(f"{late_blocks} AND due IS NOT NULL", began + seconds)
            [(done_s,)] = self.stack.sql(f"SELECT sum(length) FROM {late_blocks} AND due IS NULL")
            pace = (done_s or 0) / EVERY_S / (time.monotonic() - began)
        self.stack.sql(f"DELETE FROM {late_blocks} AND due IS NOT NULL RETURNING id")
        return live.result(), pace

    def cpu_seconds(self) -> dict[str, float]:
        """The processor time that each part has used so far."""
        web = self.stack.processes("gunicorn")
        recognition = self.stack.processes("recognition")
        rest = [process for process in self.stack.processes_and_servers() if process not in web + recognition]
        parts = {"web": web, "recognition": recognition, "the rest": rest, "(sender)": [psutil.Process()]}
        return {name: sum(map(_cpu_seconds, processes)) for name, processes in parts.items()}

    def next_upload(self, turn: int) -> tuple[int, bytes]:
        """The watch whose turn it is, and the JSON of its next five minutes."""
        watch = turn % self.watches + 1
        start = sent_until(watch, self.clock) + turn // self.watches * EVERY_S
        message = {"session": "shift", "start": from_second(start), "rate_hz": RATE, "unit": "mg", "battery": 80}
        message["samples"] = orjson.Fragment(self.samples_as_json[turn % len(self.samples_as_json)])
        if self.positions:
            message["positions"] = walk(start)
        return watch, orjson.dumps(message)

    def _upload(self, turn: int) -> int | None:
        """Send a watch's next five minutes. Gives the watch, unless that failed."""
        watch, body = self.next_upload(turn)
        return watch if self.post(watch, "uploads/", body) else None

    def _upload_late_hour(self, watch: int, hour: int) -> None:
        query = {"session": "late", "start": from_second(self.clock - 86400 + hour % 8 * 3600), "rate_hz": RATE}
        body = piece(self.movement, hour, 3600).tobytes()
        self.post(watch, f"uploads/?{urlencode(query)}", body, "application/octet-stream")

    def post(self, watch: int, path: str, body: bytes, kind: str = "application/json") -> bool:
        """Over a new connection, as a watch does. The sender shares the cores, so it uses the plainest client."""
        host, port, tls = self.address
        link = HTTPSConnection(host, port, timeout=60, context=tls) if tls else HTTPConnection(host, port, timeout=60)
        with suppress(OSError, HTTPException), closing(link):
            link.request("POST", f"/api/v1/{path}", body, {"Content-Type": kind, "Authorization": key_of(watch)})
            answer = link.getresponse()
            if answer.read() and answer.status < 300:
                return True
        self.failed += 1
        return False

    def _wait_until_none(self, rows: str, deadline: float) -> bool:
        with closing(self.stack.connect()) as database:
            while database.execute(f"SELECT 1 FROM {rows} LIMIT 1").fetchall():
                if time.monotonic() > deadline:
                    return False
                time.sleep(POLL_EVERY_S)
        return True

    def read_memory(self) -> None:
        if time.monotonic() > self.memory_read + 10:
            self.memory_mb.append(self.stack.memory_mb())
            self.memory_read = time.monotonic()


def _cpu_seconds(process: psutil.Process) -> float:
    with suppress(psutil.NoSuchProcess):
        times = process.cpu_times()
        return times.user + times.system
    return 0
