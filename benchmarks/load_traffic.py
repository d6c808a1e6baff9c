"""The load benchmark's watches, and its view of the site from outside."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from itertools import count
from math import inf

import numpy as np
import orjson
import psutil
import requests
from numpy.typing import NDArray

from core.clock import from_second
from tests.operations.stacks import Stack

EVERY_S, RATE, BLOCKS_A_SHIFT = 300, 25, 96
LATE_WATCHES = STREAMING_WATCHES = 40  # numbered after the live ones
PATIENCE_S, STRIDE_S = 15, 127
LIVE_WORK = (
    "SELECT device_id FROM timelines_block WHERE {0} UNION SELECT worker_id FROM timelines_day WHERE {0}".format(
        "due IS NOT NULL AND priority = 0"
    )
    + " UNION SELECT device_id FROM timelines_block WHERE due IS NULL AND tries > 0"
)


def key_of(watch: int) -> str:
    return f"load-benchmark-{watch}"


def sent_until(watch: int, clock: int) -> int:
    """Where a watch's samples end before the run. The stride lets even a short run meet every place in a block."""
    return clock - 2 * EVERY_S + watch * STRIDE_S % EVERY_S


def piece(movement: NDArray[np.int16], number: int, seconds: int) -> NDArray[np.int16]:
    return movement.take(np.arange(seconds * RATE) + number * EVERY_S * RATE, axis=0, mode="wrap")


class Traffic:
    def __init__(self, stack: Stack, movement: NDArray[np.int16], watches: int, clock: int) -> None:
        self.stack, self.movement, self.watches, self.clock = stack, movement, watches, clock
        self.bodies = [orjson.dumps(piece(movement, number, EVERY_S).tolist()) for number in range(100)]
        self.turns, self.failed = count(), 0
        self.memory: list[float] = []
        self.memory_read = 0.0

    def warm_up(self) -> None:
        """Every worker loads its model, and compiles if it never has."""
        self.live(2, patience_s=90)

    def live(self, seconds: float, patience_s: float = PATIENCE_S) -> list[float]:
        """For each upload, the time from when it was due to be sent until its shift was summarised."""
        began, total = time.monotonic(), round(seconds * self.watches / EVERY_S)
        sent, waits, flying = 0, [], {}
        with ThreadPoolExecutor(64) as pool, closing(self.stack.connect()) as database:
            polled = began
            while len(waits) < total and (now := time.monotonic()) < began + seconds + patience_s:
                while sent < total and (due := began + sent * EVERY_S / self.watches) <= now:
                    flying[pool.submit(self._upload, next(self.turns))] = due
                    sent += 1
                if now > polled + 0.2:
                    answered, polled = [upload for upload in flying if upload.done()], now
                    busy = {watch for (watch,) in database.execute(LIVE_WORK)}
                    for upload in answered:
                        if (watch := upload.result()) not in busy:
                            wait = time.monotonic() - flying.pop(upload)
                            waits.append(wait if watch else inf)
                    self._read_memory()
                time.sleep(0.02)
            pool.shutdown(cancel_futures=True)
        return waits + [inf] * (total - len(waits))

    def live_beside_backlog(self, seconds: float) -> tuple[list[float], float]:
        """Watches that were out of reach hand over yesterday's shift. Gives live waits, and late blocks a second."""
        late = f"device_id BETWEEN {self.watches + 1} AND {self.watches + LATE_WATCHES}"
        with ThreadPoolExecutor() as pool:
            began, live = time.monotonic(), pool.submit(self.live, seconds)
            for hour in range(LATE_WATCHES * 8):
                if time.monotonic() < began + seconds:
                    self._upload_late_hour(self.watches + 1 + hour // 8, hour)
            self._wait_until_none(f"timelines_block WHERE {late} AND due IS NOT NULL", began + seconds)
            [(done,)] = self.stack.sql(f"SELECT count(*) FROM timelines_block WHERE {late} AND due IS NULL")
            pace = done / (time.monotonic() - began)
        self.stack.sql("UPDATE timelines_block SET due = NULL, tries = 0 WHERE due IS NOT NULL RETURNING id")
        return live.result(), pace

    def sensor_logger(self, seconds: float) -> tuple[float, float]:
        """A minute of each watch at full speed, then its gathering and recognition. A watch is a message a second."""
        first, began = self.watches + LATE_WATCHES + 1, time.monotonic()
        with ThreadPoolExecutor(6) as pool:
            watches = range(first, first + STREAMING_WATCHES)
            messages = sum(pool.map(lambda watch: self._stream_a_minute(watch, began + seconds), watches))
        sending = time.monotonic() - began
        stored = len(self.stack.sql("UPDATE uploads_fragment SET received = '2020-01-01 00:00:00' RETURNING id"))
        deadline = time.monotonic() + 10 + PATIENCE_S
        while self.stack.sql("SELECT count(*) FROM uploads_fragment") == [(stored,)] and time.monotonic() < deadline:
            time.sleep(0.05)  # for beat, which is no part of the cost
        began = time.monotonic()
        done = self._wait_until_none(f"(SELECT id FROM uploads_fragment UNION {LIVE_WORK}) AS work", deadline)
        return messages / sending, messages / (sending + time.monotonic() - began) if done else 0

    def cpu_seconds(self) -> dict[str, float]:
        parts = {"web": self.stack.processes("gunicorn"), "recognition": self.stack.processes("recognition")}
        parts["the rest"] = [each for each in self._processes() if each not in parts["web"] + parts["recognition"]]
        parts["(sender)"] = [psutil.Process()]
        return {name: sum(sum(each.cpu_times()[:2]) for each in processes) for name, processes in parts.items()}

    def _upload(self, turn: int) -> int | None:
        watch = turn % self.watches + 1
        start = from_second(sent_until(watch, self.clock) + turn // self.watches * EVERY_S)
        details = orjson.dumps({"session": "shift", "start": start, "rate_hz": RATE, "unit": "mg", "battery": 80})
        body = b'%s,"samples":%s}' % (details[:-1], self.bodies[turn % len(self.bodies)])
        return watch if self._post(watch, "uploads", body, "application/json") else None

    def _upload_late_hour(self, watch: int, hour: int) -> None:
        query = {"session": "late", "start": from_second(self.clock - 86400 + hour % 8 * 3600), "rate_hz": RATE}
        self._post(watch, "uploads", piece(self.movement, hour, 3600).tobytes(), "application/octet-stream", query)

    def _stream_a_minute(self, watch: int, deadline: float) -> int:
        if time.monotonic() > deadline:
            return 0
        # Each real sample stands for four. A message's size and cost do not depend on its values.
        g, start_ns = piece(self.movement, watch, 60).repeat(4, axis=0) / 1000, (self.clock - 60) * 10**9
        rest = [f"{name}{axis}" for name in ("acceleration", "rotationRate", "quaternion") for axis in "XYZ"]
        others = dict.fromkeys([*rest, "quaternionW"], 0.0001234567890123456)
        rows = [
            {
                "name": "wrist motion",
                "time": start_ns + n * 10**7,
                "values": dict(others, gravityX=x, gravityY=y, gravityZ=z),
            }
            for n, (x, y, z) in enumerate(g.tolist())
        ]
        with requests.Session() as link:
            bodies = (orjson.dumps({"sessionId": "one", "payload": rows[n : n + 100]}) for n in range(0, 6000, 100))
            return sum(self._post(watch, "sensor-logger", body, "application/json", link=link) for body in bodies)

    def _post(
        self, watch: int, path: str, body: bytes, kind: str, query: object = None, link: requests.Session | None = None
    ) -> bool:
        with suppress(requests.RequestException):
            options = {"data": body, "headers": {"Content-Type": kind}, "params": query, "link": link}
            if self.stack.request("POST", f"/api/v1/{path}/", key_of(watch), **options).status_code < 300:
                return True
        self.failed += 1
        return False

    def _wait_until_none(self, rows: str, deadline: float) -> bool:
        with closing(self.stack.connect()) as database:
            while database.execute(f"SELECT 1 FROM {rows} LIMIT 1").fetchall():
                if time.monotonic() > deadline:
                    return False
                time.sleep(0.2)
        return True

    def _processes(self) -> list[psutil.Process]:
        servers = [self.stack.postgres, self.stack.redis, self.stack.proxy]
        tops = [psutil.Process(server.process.pid) for server in servers if server]
        return self.stack.processes() + [each for top in tops for each in (top, *top.children())]

    def _read_memory(self) -> None:
        if time.monotonic() > self.memory_read + 10:
            with suppress(psutil.NoSuchProcess):
                self.memory.append(sum(each.memory_full_info().pss for each in self._processes()) / 1e6)
                self.memory_read = time.monotonic()
