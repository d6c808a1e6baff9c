"""What a site can hold: slow connections, large uploads at once, and a year of rows.

    python -m benchmarks.capacity connections [--count 2000]
    python -m benchmarks.capacity uploads [--count 24]
    python -m benchmarks.capacity rows DATASET [--workers 12] [--model FILE]

DATASET has train/ and test/ at 25 Hz.
"""

import json
import resource
import socket
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import median

import click
import orjson

from benchmarks.load import write_inputs
from sanitation_site.demo import simulator
from tests.operations import servers, stacks

SHIFT_S = 8 * 3600
ENROL = """
from tests.factories import make_worker
print(*(make_worker(str(number)).watch.issue_key() for number in range({count})))
"""
UPLOAD = "POST /api/v1/uploads/ HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {key}\r\n"
UPLOAD += "Content-Type: application/json\r\nContent-Length: 160000\r\n\r\n"
# What each connection sends at first, and then once a second.
CLIENTS = {
    "idle": ("", ""),
    "stalled in the headers": ("POST /api/v1/uploads/ HTTP/1.1\r\nHo", ""),
    "stalled in the body": (UPLOAD + " " * 100_000, ""),
    "sending 100 bytes a second": (UPLOAD, " " * 100),
    "not reading a large answer": ("GET /static/plotly/plotly.min.js HTTP/1.1\r\nHost: localhost\r\n\r\n", ""),
}


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command()
@click.option("--count", default=2000, show_default=True)
@click.option("--seconds", default=10, show_default=True)
def connections(count: int, seconds: int) -> None:
    """Time a page of plain `serve` while so many connections hang on it."""
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (count + 100, most_files))
    with _serving(watches=1) as (stack, [key]):
        print("| Connections | Still open | A page, median | Slowest | Memory |\n|---|--:|--:|--:|--:|")
        print("| none | |", _page_figures([_page_ms(stack) for _ in range(20)]), f"| {stack.memory_mb():,.0f} MB |")
        for kind, (first, each_second) in CLIENTS.items():
            with ExitStack() as cleanup:
                links = [cleanup.enter_context(_connect(stack, first.format(key=key))) for _ in range(count)]
                times_ms = []
                for _ in range(seconds):
                    for link in links:
                        link.sendall(each_second.encode())
                    times_ms += [_page_ms(stack) for _ in range(3)]
                    time.sleep(1)
                held = sum(map(_is_open, links))
                print(f"| {count:,} {kind} | {held:,} | {_page_figures(times_ms)} | {stack.memory_mb():,.0f} MB |")


@main.command()
@click.option("--count", default=24, show_default=True)
def uploads(count: int) -> None:
    """Watch the memory of plain `serve` while so many watches each hand over a whole shift as JSON."""
    start = datetime.now(UTC) - timedelta(days=1)
    recording = simulator.perform(simulator.working_script(SHIFT_S, seed=1), int(start.timestamp())).recording
    message = {"session": "shift", "unit": "g", "samples": recording.mg / 1000, "times_ms": recording.times // 1000}
    body = orjson.dumps(message, option=orjson.OPT_SERIALIZE_NUMPY)
    options = {"data": body, "headers": {"Content-Type": "application/json"}}

    with _serving(watches=count) as (stack, keys), ThreadPoolExecutor(count) as pool:
        memory_mb = [stack.memory_mb()]
        times_ms = []
        sending = [pool.submit(stack.request, "POST", "/api/v1/uploads/", key, **options) for key in keys]
        while not all(upload.done() for upload in sending):
            memory_mb.append(stack.memory_mb())
            times_ms.append(_page_ms(stack))
            time.sleep(0.05)
    stored = sum(upload.result().status_code == 201 for upload in sending)
    print(f"{stored} of {count} uploads of {len(body) / 1e6:.0f} MB were stored.")
    print(f"Memory: {memory_mb[0]:,.0f} MB before, {max(memory_mb):,.0f} MB at most.")
    print(f"A page meanwhile, median and slowest: {_page_figures(times_ms)}")


@main.command()
@click.argument("dataset", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--workers", default=12, show_default=True, help="Each works for three days.")
@click.option("--model", type=click.Path(exists=True, path_type=Path), help="By default, one is trained on train/.")
def rows(dataset: Path, workers: int, model: Path | None) -> None:
    """Measure what a finished worker-day leaves in the database, with its indexes, and in files."""
    with tempfile.TemporaryDirectory(prefix="broomline-rows-") as temporary, servers.postgres() as postgres:
        folder = Path(temporary)
        write_inputs(folder, dataset, model)
        for name, settings in {"SQLite": {}, "PostgreSQL": postgres.new_database("broomline")}.items():
            site = stacks.Site(folder / name, **settings)
            code = f"from benchmarks.capacity_rows import measure; measure({temporary!r}, {workers})"
            file_bytes, by_table = json.loads(site.python(code))
            total = sum(by_table.values())
            print(f"{name}: {total / 1000:.1f} KB of rows and {file_bytes / 1e6:.1f} MB of files for a worker-day.")
            print(f"  Rows of 4,000 workers for 365 days: {total * 4000 * 365 / 1e9:.0f} GB")
            for table in sorted(by_table, key=by_table.get, reverse=True)[:5]:
                print(f"  {table:28}{by_table[table] / 1000:5.1f} KB", flush=True)


@contextmanager
def _serving(watches: int) -> Iterator[tuple[stacks.Stack, list[str]]]:
    """A site whose processes have all started, and its watches' keys."""
    with tempfile.TemporaryDirectory(prefix="broomline-capacity-") as folder, stacks.serve(Path(folder)) as stack:
        keys = stack.python(ENROL.format(count=watches)).split()
        while not stack.health().get("workers"):
            time.sleep(0.5)
        yield stack, keys


def _connect(stack: stacks.Stack, sent: str) -> socket.socket:
    link = socket.socket()
    link.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)  # or loopback would take in megabytes unread
    link.connect(("127.0.0.1", stack.port))
    link.sendall(sent.encode())
    return link


def _is_open(link: socket.socket) -> bool:
    try:
        return link.recv(12, socket.MSG_PEEK | socket.MSG_DONTWAIT) == b"HTTP/1.1 200"
    except BlockingIOError:
        return True
    except OSError:
        return False


def _page_ms(stack: stacks.Stack) -> float:
    """The time to fetch the login page over a new connection."""
    began = time.perf_counter()
    stack.request("GET", "/login/").raise_for_status()
    return (time.perf_counter() - began) * 1000


def _page_figures(times_ms: list[float]) -> str:
    return f"{median(times_ms):,.0f} ms | {max(times_ms):,.0f} ms"


if __name__ == "__main__":
    main()
