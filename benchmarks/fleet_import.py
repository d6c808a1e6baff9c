"""Times the import of a sheet of workers with their crews and watches, in CPU seconds.

python -m benchmarks.fleet_import [ROWS]
"""

import gc
import os
import sys
import tempfile
from importlib import import_module
from time import process_time

import django

CREW_SIZE = 20


def sheet(rows: int, crews: str, watches: str) -> bytes:
    lines = (f"{n:05},Worker {n},{crews} {n // CREW_SIZE},{watches}-{n}\n" for n in range(rows))
    return f"staff number,name,crew,watch\n{''.join(lines)}".encode()


def main(rows: int) -> None:
    from django.core.management import call_command

    from fleet.imports.planning import plan_import
    from fleet.imports.table import read_table
    from fleet.models import Site

    call_command("migrate", verbosity=0)
    gc.set_threshold(10_000)  # as the web server does
    Site.objects.create(name="City", time_zone="UTC")
    files = {
        "All new": sheet(rows, "Ward", "A"),
        "The same again": sheet(rows, "Ward", "A"),
        "Everyone moves and swaps": sheet(rows, "Zone", "B"),
    }
    for title, data in files.items():
        started = process_time()
        change = plan_import(read_table(data, "workers"))
        planned = process_time()
        change.apply()
        print(f"{title}: read and plan {planned - started:.1f} s, apply {process_time() - planned:.1f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for server in "DATABASE_URL", "REDIS_URL":
            os.environ.pop(server, None)
        os.environ.update(BROOMLINE_DATA=folder, DJANGO_SETTINGS_MODULE="sanitation_site.settings")
        import_module("sanitation_site.celery")  # so that wake-ups go to the folder's own broker
        django.setup()
        main(int(sys.argv[1]) if sys.argv[1:] else 10_000)
