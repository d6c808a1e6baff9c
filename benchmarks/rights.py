"""Times the log, a worker's download, an erasure and retention, on SQLite.

python -m benchmarks.rights [--entries 2000000] [--shifts 30] [--uploads 1000000]
"""

import argparse
import resource
import tempfile
from collections.abc import Callable
from datetime import timedelta
from functools import partial
from pathlib import Path
from statistics import median
from time import perf_counter, process_time
from typing import Any

from benchmarks.pages import NOW, in_site

CREWS = 250
WORKERS = 5000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--entries", type=int, default=2_000_000)
    parser.add_argument("--shifts", type=int, default=30, help="of eight hours at 25 Hz, for each of two workers")
    parser.add_argument("--uploads", type=int, default=1_000_000, help="old rows that the retention preview meets")
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        in_site(Path(folder), build, asked.entries, asked.shifts)
        for work in (pages, download, deletions):
            in_site(Path(folder), work)
        in_site(Path(folder), large_preview, asked.uploads)


def build(entries: int, shifts: int) -> None:
    """Two workers with so many packed shifts each, and a long log."""
    from django.core.management import call_command

    from sanitation_site.demo import simulator
    from tests.factories import make_login, make_worker
    from uploads import samples
    from uploads.models import Upload
    from uploads.packing import repack

    call_command("migrate", verbosity=0)
    admin = make_login("admin", admin=True)
    workers = [make_worker(number) for number in ("A-1", "A-2")]
    make_login("worker", worker=workers[0])
    chunk = simulator.perform([("sweep", 200), ("walk", 100)], int(NOW.timestamp())).recording
    for worker in workers:
        for day in range(3, shifts + 3):
            pieces = (chunk.shifted((turn * 300 - day * 86400) * 10**6) for turn in range(96))
            repack([samples.store(worker.watch, "benchmark", piece) for piece in pieces])
    print(f"{entries:,} log entries; {Upload.objects.count():,} uploads")
    fill_log(entries, admin.pk)


def fill_log(entries: int, user_id: int) -> None:
    """Views only, half of a worker and half of a crew, so that a filter for anything else finds nothing."""
    from django.db import connection, transaction

    first = NOW.replace(tzinfo=None) - timedelta(seconds=10 * entries)

    def entry(number: int) -> tuple[object, ...]:
        at = str(first + timedelta(seconds=10 * number))
        if number % 2:
            return number, at, user_id, 1, None, 1 + number // 2 % CREWS
        return number, at, user_id, 0, 1 + number // 2 % WORKERS, None

    rows = map(entry, range(1, entries + 1))
    with transaction.atomic():
        notes = ((n, f"/workers/A-{1 + n // 2 % WORKERS}/?date=2026-06-01") for n in range(1, entries + 1))
        connection.connection.executemany(
            "INSERT INTO fleet_auditnote (id, username, detail) VALUES (?, 'admin', ?)", notes
        )
        columns = "note_id, at, user_id, crew_count, worker_id, crew_id, action"
        connection.connection.executemany(f"INSERT INTO fleet_auditentry ({columns}) VALUES (?,?,?,?,?,?,'view')", rows)


def client_of(username: str) -> Any:
    from django.contrib.auth.models import User
    from django.test import Client

    client = Client(headers={"host": "localhost"})
    client.force_login(User.objects.get(username=username))
    return client


def timed(title: str, work: Callable[[], object], runs: int = 1) -> None:
    walls = []
    cpus = []
    for _ in range(runs):
        wall = perf_counter()
        cpu = process_time()
        work()
        walls.append(perf_counter() - wall)
        cpus.append(process_time() - cpu)
    print(f"{title}: {median(walls) * 1000:,.0f} ms, {median(cpus) * 1000:,.0f} ms of CPU", flush=True)


def pages() -> None:
    queries = ["", "after=100", "action=erase", "login=worker", "worker=A-1", "worker=A-1&action=export"]
    queries += ["login=admin&action=erase", "login=worker&action=view", "worker=A-1&login=admin&action=view"]
    asked = [("worker", "/me/views/"), ("admin", "/privacy/?samples_days=1&results_days=1")]
    asked.append(("admin", "/privacy/erase/A-1/"))
    for username, path in asked + [("admin", f"/privacy/log/?{query}") for query in queries]:
        client = client_of(username)
        assert client.get(path).status_code == 200, path
        timed(path, partial(client.get, path), runs=9)


def download() -> None:
    client = client_of("worker")
    sizes = []
    timed("Download", lambda: sizes.append(sum(map(len, client.get("/me/download/").streaming_content))))
    print(f"  {sizes[0] / 1e6:.0f} MB, at a peak of {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")


def deletions() -> None:
    from django.contrib.auth.models import User

    from fleet.models import Worker
    from rights import erasure, retention
    from rights.models import Erasure
    from timelines.models import Block
    from uploads.models import Upload

    admin = User.objects.get(username="admin")
    Block.objects.all().delete()  # or the samples would be held until they are recognised
    erasure.request(admin, erasure.plan(Worker.objects.get(staff_number="A-1")))
    Erasure.objects.mark_stale()  # it is due by the real clock, not by the site's
    timed("Erasing one worker", erasure.carry_out)
    retention.choose(admin, {"samples": 1, "results": 1})
    timed("Expiring the other's data", lambda: retention.expire(seconds=3600))
    assert Erasure.objects.get().finished
    assert not Upload.objects.exists()


def large_preview(uploads: int) -> None:
    """The preview reads only rows, so copies of one row will do."""
    from django.db import connection

    from fleet.models import Device
    from sanitation_site.demo import simulator
    from timelines.models import Block
    from uploads import samples
    from uploads.models import Upload

    long_ago = int((NOW - timedelta(days=30)).timestamp())
    samples.store(Device.objects.earliest("pk"), "benchmark", simulator.perform([("walk", 10)], long_ago).recording)
    copied = [field.column for field in Upload._meta.fields if field.name not in ("id", "digest")]
    columns = ", ".join(f'"{column}"' for column in copied)
    with connection.cursor() as cursor:
        cursor.execute(
            "WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < %s) "
            f"INSERT INTO uploads_upload (digest, {columns}) SELECT n, {columns} FROM numbers, uploads_upload",
            [uploads],
        )
    Block.objects.all().delete()  # or the samples would be held until they are recognised
    client = client_of("admin")
    timed(f"Preview of {uploads:,} old uploads", partial(client.get, "/privacy/?samples_days=1&results_days=1"), runs=5)


if __name__ == "__main__":
    main()
