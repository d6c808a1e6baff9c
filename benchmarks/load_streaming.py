"""Watches that send a message every second, as Sensor Logger does, each over a connection that stays open."""

import asyncio
import time
from contextlib import closing, suppress
from datetime import UTC, datetime
from functools import lru_cache
from math import inf
from typing import NamedTuple

import orjson

from benchmarks.load_traffic import RATE, Traffic, key_of

HZ = 100
JOINING_S = 60  # the watches join one by one, so that their minutes do not all end at once
OTHER_VALUES = [f"{name}{axis}" for name in ("acceleration", "rotationRate", "quaternion") for axis in "XYZ"]
OLDEST_WAITING = [
    "SELECT received FROM uploads_fragment ORDER BY id LIMIT 1",
    "SELECT min(due) FROM timelines_block WHERE due IS NOT NULL AND priority = 0",
    "SELECT min(due) FROM timelines_day WHERE due IS NOT NULL AND priority = 0",
]


class Streamed(NamedTuple):
    waits: list[float]  # for each message that was due once all watches had joined, until it was answered
    longest_to_timeline_s: float
    cpu_seconds: dict[str, float]


class Streaming:
    def __init__(self, traffic: Traffic) -> None:
        self.traffic = traffic
        self.waits: list[float] = []
        self.message = lru_cache(JOINING_S)(self._message)

    async def run(self, seconds: int) -> Streamed:
        began = time.time()
        measured = range(int(began) + JOINING_S, int(began) + JOINING_S + seconds)
        watches = range(1, self.traffic.watches + 1)
        streams = [self._stream(watch, began + JOINING_S * watch / len(watches), measured) for watch in watches]
        sending = asyncio.gather(*streams)
        await asyncio.sleep(JOINING_S)
        before = self.traffic.cpu_seconds()
        longest_s = 0.0
        while time.time() < measured.stop:
            await asyncio.sleep(1)
            longest_s = max(longest_s, await asyncio.to_thread(self._seconds_to_timeline))
        cpu_seconds = {part: used - before[part] for part, used in self.traffic.cpu_seconds().items()}
        with suppress(TimeoutError):
            await asyncio.wait_for(sending, 5)
        unanswered = len(watches) * seconds - len(self.waits)
        return Streamed(self.waits + [inf] * unanswered, longest_s, cpu_seconds)

    async def _stream(self, watch: int, first_due: float, measured: range) -> None:
        """HTTP is written by hand: a library would cost the sender, which shares the cores, as much as the site."""
        await asyncio.sleep(first_due - time.time())
        host, port, tls = self.traffic.address
        reader, writer = await asyncio.open_connection(host, port, ssl=tls)
        head = f"POST /api/v1/sensor-logger/?token={key_of(watch)} HTTP/1.1\r\nHost: {host}\r\n"
        with closing(writer):
            for second in range(int(first_due), measured.stop):
                due = second + first_due % 1
                await asyncio.sleep(due - time.time())
                body = self.message(second - 1)
                writer.write(f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body)
                answer = await reader.readuntil(b"}")
                if not answer.startswith(b"HTTP/1.1 200"):
                    self.traffic.failed += 1
                elif second in measured:
                    self.waits.append(time.time() - due)

    def _message(self, second: int) -> bytes:
        """Each real sample stands for four. A message's size and cost do not depend on its values."""
        g = self.traffic.movement.take(range(second * RATE, (second + 1) * RATE), axis=0, mode="wrap") / 1000
        others = dict.fromkeys([*OTHER_VALUES, "quaternionW"], 0.0001234567890123456)
        payload = [
            {
                "name": "wrist motion",
                "time": second * 10**9 + number * 10**9 // HZ,
                "values": dict(others, gravityX=x, gravityY=y, gravityZ=z),
            }
            for number, (x, y, z) in enumerate(g.repeat(HZ // RATE, axis=0).tolist())
        ]
        return orjson.dumps({"sessionId": "one", "payload": payload})

    def _seconds_to_timeline(self) -> float:
        """How long the oldest message, block and day have waited, added up."""
        self.traffic.read_memory()
        oldest = [since for query in OLDEST_WAITING for (since,) in self.traffic.stack.sql(query) if since]
        # SQLite gives text without a zone.
        moments = [datetime.fromisoformat(f"{since}Z") if isinstance(since, str) else since for since in oldest]
        return sum(max((datetime.now(UTC) - moment).total_seconds(), 0) for moment in moments)
