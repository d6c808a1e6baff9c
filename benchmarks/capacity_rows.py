"""Takes rostered workers' days through the whole pipeline, and weighs what is left. It runs in a process of a site."""

import json
from datetime import date, timedelta
from math import inf
from pathlib import Path

import numpy as np
from django.conf import settings
from django.db import connection
from django.utils import timezone
from numpy.typing import NDArray

from benchmarks.load_fleet import add_streets, store_upload
from benchmarks.load_traffic import EVERY_S, UPLOADS_A_SHIFT, piece
from core.clock import to_second
from core.jobs import all_queues
from fleet.models import Worker
from registry import versions
from sanitation_site.start import prepare_site
from tests.factories import at, make_crew, make_roster, make_worker, work_off
from tests.sites import run_every_task
from timelines import answers
from uploads import positions

DAYS = 3  # the first is not counted: it gives each table and index its first page


def measure(folder: str, count: int) -> None:
    """Print, as JSON, a worker-day's bytes of files, and its bytes of rows by table."""
    prepare_site()
    movement = np.load(Path(folder, "movement.npy"))
    versions.activate(versions.register("Benchmark", Path(folder, "model").read_bytes()))
    positions.set_collected(True)
    days = [timezone.now().date() - timedelta(days=4 + back) for back in reversed(range(DAYS))]
    crew = make_crew()
    workers = [make_worker(str(number), crew) for number in range(count)]
    make_roster(crew, ("06:00", "14:00"), first_day=days[0])
    add_streets(crew.site, days[0])

    sizes = []
    for day in days:
        for worker in workers:
            _work_a_shift(worker, day, movement)
        _finish()
        sizes.append((_file_bytes(), _bytes_by_table()))

    worker_days = count * (DAYS - 1)
    files_before, tables_before = sizes[0]
    files_after, tables_after = sizes[-1]
    # A table that happens to shrink must not hide the growth of the others.
    by_table = {table: max(size - tables_before[table], 0) / worker_days for table, size in tables_after.items()}
    print(json.dumps([(files_after - files_before) / worker_days, by_table]))


def _work_a_shift(worker: Worker, day: date, movement: NDArray[np.int16]) -> None:
    for number in range(UPLOADS_A_SHIFT):
        start = to_second(at(6, day=day)) + number * EVERY_S
        mg = piece(movement, number + worker.pk * day.day, EVERY_S)
        store_upload(worker.watch, str(day), start, mg, with_positions=True)


def _finish() -> None:
    """Do now all that the site would do in the following days."""
    work_off()
    answers.join_finished(seconds=inf)
    for _ in range(3):  # one task's result is the next one's work
        for jobs in all_queues().values():
            jobs.pending().update(due=timezone.now())
        run_every_task()
    unfinished = {name: jobs.exclude(error="").count() for name, jobs in all_queues().items()}
    assert not any(unfinished.values()), unfinished
    assert not all_queues()["packingday"].exists()


def _file_bytes() -> int:
    return sum(path.stat().st_size for path in settings.MEDIA_ROOT.rglob("*") if path.is_file())


def _bytes_by_table() -> dict[str, int]:
    """With indexes, and without free space: each day's work reuses what the day before has freed."""
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("VACUUM")
            cursor.execute("SELECT tbl_name, sum(pgsize) FROM dbstat JOIN sqlite_schema USING (name) GROUP BY tbl_name")
        else:
            cursor.execute("VACUUM FULL")
            cursor.execute("SELECT relname, pg_total_relation_size(relid) FROM pg_stat_user_tables")
        return dict(cursor.fetchall())
