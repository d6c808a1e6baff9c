"""A watch that sends two hours, and sends a chunk again until it is acknowledged."""

import time
from contextlib import suppress
from functools import cache

import requests

from core.clock import from_micros, from_second
from sanitation_site.demo import simulator
from tests.sites import eventually

SECONDS = 7200
CHUNKS = 8
# Unaligned to blocks, and old enough that all of it shows on a timeline.
START = int(time.time()) - SECONDS - 601


@cache
def recording():
    return simulator.perform(simulator.working_script(SECONDS, seed=1), START).recording


class Watch:
    def __init__(self, stack, staff_number, device_id, key):
        self.stack = stack
        self.staff_number = staff_number
        self.device_id = device_id
        self.key = key
        self.acknowledged = {}

    def post(self, number):
        chunk = recording().between(START + number * SECONDS / CHUNKS, START + (number + 1) * SECONDS / CHUNKS)
        query = {"session": "test", "start": from_micros(chunk.times[0]).isoformat(), "rate_hz": simulator.RATE}
        binary = {"params": query, "data": chunk.mg.tobytes(), "headers": {"Content-Type": "application/octet-stream"}}
        response = self.stack.request("POST", "/api/v1/uploads/", self.key, **binary)
        if response.ok:
            self.acknowledged[number] = response.json()["id"]
        return response

    def send_all(self):
        """What was acknowledged is never sent again, so a loss would show."""

        def send_the_rest():
            for number in sorted(set(range(CHUNKS)) - set(self.acknowledged)):
                with suppress(requests.RequestException):
                    self.post(number)
            return len(self.acknowledged) == CHUNKS

        eventually(send_the_rest)

    def claimed_blocks(self):
        return self.stack.sql(f"SELECT id FROM timelines_block WHERE device_id = {self.device_id} AND claim > 0")

    def finished_timeline(self):
        def is_finished():
            self.stack.restart_ended()
            unfinished = "SELECT id FROM timelines_{} WHERE due IS NOT NULL OR tries > 0"
            return not self.stack.sql(f"{unfinished.format('block')} UNION {unfinished.format('day')}")

        eventually(is_finished)
        span = {"from": from_second(START).isoformat(), "to": from_second(START + SECONDS).isoformat()}
        path = f"/api/v1/workers/{self.staff_number}/timeline/"
        return self.stack.request("GET", path, self.stack.token, params=span).json()["bouts"]

    def assert_nothing_is_lost_or_doubled(self):
        assert self.finished_timeline() == self.stack.expected
        assert not {bout["activity"] for bout in self.stack.expected} & {"no_data", "waiting"}
        rows = self.stack.sql(f"SELECT id, samples FROM uploads_upload WHERE device_id = {self.device_id}")
        assert sorted(id for id, _ in rows) == sorted(self.acknowledged.values())
        assert sum(samples for _, samples in rows) == len(recording())
