"""The CPU time of each kind of request from a device, and of the work that follows it, on SQLite.

python -m benchmarks.intake
"""

import gzip
import io
import json
import os
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from datetime import UTC, datetime, timedelta
from functools import partial
from importlib import import_module
from multiprocessing import get_context
from statistics import median
from time import process_time
from typing import Any, NamedTuple
from urllib.parse import urlencode

import numpy as np

from sanitation_site.start import prepare_site, start_django

NOW = datetime.now(UTC).replace(microsecond=0)
RATE_HZ = 25
JSON = "application/json"


class Call(NamedTuple):
    path: str
    body: bytes
    content_type: str = JSON
    query: str = ""
    encoding: str = ""


def main() -> None:
    """In a fresh process, on an empty site in a temporary folder."""
    with (
        tempfile.TemporaryDirectory() as folder,
        ProcessPoolExecutor(1, get_context("spawn"), open_new_site, (folder,)) as process,
    ):
        process.submit(time_requests).result()


def open_new_site(folder: str) -> None:
    for name in list(os.environ):
        if name.startswith("BROOMLINE_") or name in ("DATABASE_URL", "REDIS_URL", "EMAIL_URL"):
            del os.environ[name]  # never the site that the shell is set up for
    os.environ["BROOMLINE_DATA"] = folder
    start_django()
    prepare_site()
    import_module("sanitation_site.wsgi")  # goes on as the web server's processes do


def wrist(seconds: int, seed: int = 0) -> np.ndarray:
    """Samples of shape (seconds * RATE_HZ, 3) in thousandths of g. Noise compresses worse than any real wrist."""
    noise = np.random.default_rng(seed).normal(0, 200, (seconds * RATE_HZ, 3))
    return (noise + np.array([0, -600, 800])).astype("<i2")


def walk(start: datetime, seconds: int) -> list[dict[str, Any]]:
    """A position every five seconds."""
    times = [start + timedelta(seconds=second) for second in range(0, seconds, 5)]
    return [
        {"time": time.isoformat(), "lat": 12.9 + time.timestamp() % 9000 / 1e5, "lon": 77.59462, "accuracy_m": 8}
        for time in times
    ]


def json_upload(start: datetime, seconds: int, **more: Any) -> bytes:
    details = {"session": "s", "start": start.isoformat(), "rate_hz": RATE_HZ, "unit": "mg", "battery": 80}
    return json.dumps(details | {"samples": wrist(seconds).tolist()} | more).encode()


def binary_upload(start: datetime) -> Call:
    query = urlencode({"session": "s", "start": start.isoformat(), "rate_hz": RATE_HZ})
    return Call("uploads", wrist(300).tobytes(), "application/octet-stream", query)


def sensor_logger(start: datetime) -> Call:
    names = [f"{part}{axis}" for part in ("acceleration", "gravity", "rotationRate", "quaternion") for axis in "XYZ"]
    motion = np.random.default_rng(0).normal(0, 0.1, (100, len(names)))
    motion[:, names.index("gravityZ")] -= 1
    first_ns = int(start.timestamp()) * 10**9
    payload = [
        {"name": "wrist motion", "time": first_ns + number * 10**7, "values": dict(zip(names, row, strict=True))}
        for number, row in enumerate(motion.tolist())
    ]
    return Call("sensor-logger", json.dumps({"sessionId": "s", "payload": payload}).encode())


def traccar(start: datetime) -> Call:
    form = urlencode({"id": 1, "lat": 12.97161, "lon": 77.59462, "timestamp": int(start.timestamp()), "batt": 76})
    return Call("traccar-client", form.encode(), "application/x-www-form-urlencoded")


# Each kind of request with the seconds that it covers.
REQUESTS: dict[str, tuple[int, Callable[[datetime], Call]]] = {
    "Five minutes, binary": (300, binary_upload),
    "Five minutes, gzipped JSON": (
        300,
        lambda at: Call("uploads", gzip.compress(json_upload(at, 300)), encoding="gzip"),
    ),
    "Five minutes, JSON with 60 positions": (
        300,
        lambda at: Call("uploads", json_upload(at, 300, positions=walk(at, 300))),
    ),
    "A second of Sensor Logger at 100 Hz": (1, sensor_logger),
    "A position from Traccar Client": (5, traccar),
}


def send(key: str, call: Call) -> None:
    """Through all of the middleware, but without a socket."""
    from sanitation_site.wsgi import application

    environ = {
        "REQUEST_METHOD": "POST",
        "PATH_INFO": f"/api/v1/{call.path}/",
        "QUERY_STRING": call.query,
        "SERVER_NAME": "localhost",
        "SERVER_PORT": "8000",
        "CONTENT_TYPE": call.content_type,
        "CONTENT_LENGTH": str(len(call.body)),
        "HTTP_AUTHORIZATION": f"Bearer {key}",
        "HTTP_CONTENT_ENCODING": call.encoding,
        "wsgi.input": io.BytesIO(call.body),
        "wsgi.url_scheme": "http",
    }
    answer = application.django(environ, lambda *status_and_headers: None)
    answer.close()
    assert answer.status_code < 300, answer.content


def enrol(count: int, first: int = 0) -> list[str]:
    """The keys of new watches, whose wearers work round the clock, on a site that collects positions."""
    from tests.factories import LONG_AGO, make_crew, make_roster, make_worker
    from uploads import positions

    if not first:
        positions.set_collected(True)
        make_roster(make_crew(), ("00:00", "00:00"), first_day=LONG_AGO.date())
    return [make_worker(str(number)).watch.issue_key() for number in range(first, first + count)]


def time_requests(watches: int = 24, turns: int = 7) -> None:
    """Each watch sends in turn, and then the workers catch up. The first turn warms up."""
    from recognition.learning.training import train
    from registry import versions
    from sanitation_site.demo import simulator
    from tests.factories import work_off

    model = train(simulator.dataset(people=3, bouts_each=2), threads=1)
    versions.activate(versions.register("Simulated", model.to_bytes()))
    print("| Request | CPU ms to take it, median | CPU ms until it is on the timeline |\n|---|--:|--:|")
    for number, (name, (seconds, make)) in enumerate(REQUESTS.items()):
        keys = enrol(watches, first=number * watches)
        taking = []
        following = []
        for turn in range(turns):
            call = make(NOW.replace(minute=NOW.minute // 5 * 5, second=0) - timedelta(seconds=seconds * (turns - turn)))
            taking += [cpu_ms(partial(send, key, call)) for key in keys]
            following.append(cpu_ms(work_off) / watches)
        after = f"{median(following[1:]):.1f}" if call.path == "uploads" else ""
        print(f"| {name} | {median(taking[watches:]):.1f} | {after} |")


def cpu_ms(work: Callable[[], object]) -> float:
    began = process_time()
    work()
    return 1000 * (process_time() - began)


if __name__ == "__main__":
    main()
