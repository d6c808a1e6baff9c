"""Times every page and read-API endpoint on a large fleet, and prints a Markdown table.

    python -m benchmarks.pages [--workers 5000] [--runs 20] [--only REGEX] [--keep FOLDER]

Requests go through Django's test client, so they include all middleware and no network. The database is SQLite.
"""

import argparse
import os
import resource
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from datetime import UTC, datetime
from importlib import import_module
from multiprocessing import get_context
from pathlib import Path
from time import perf_counter
from typing import Any

from sanitation_site.start import prepare_site, start_django

NOW = datetime(2026, 6, 30, 6, 30, tzinfo=UTC)  # the sites' clock stands at noon, six hours into everyone's shift
GOAL_MS = 100


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--workers", type=int, default=5000)
    parser.add_argument("--runs", type=int, default=20, help="of each page")
    parser.add_argument("--only", default="", help="time only the addresses that match")
    parser.add_argument("--keep", type=Path, help="build the sites here, or use the ones that are here")
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        sizes = asked.workers, asked.workers // 10
        folders = [(asked.keep or Path(scratch)) / f"{size}-workers" for size in sizes]
        large, small = folders
        for folder, size in zip(folders, sizes, strict=True):
            in_site(folder, build, size)
        timings = in_site(large, time_pages, asked.only, asked.runs)
        counts = in_site(small, time_pages, asked.only, 0)
        xlsx = in_site(large, time_xlsx)
    print(f"| Page | As | p95 ms | p95 CPU ms | Median CPU ms | Queries | Queries, {sizes[1]} workers | KB | |")
    print("|---|---|--:|--:|--:|--:|--:|--:|---|")
    for (page, role), timing in timings.items():
        fewer = counts[page, role]["queries"] if (page, role) in counts else 0
        faults = {"slow": timing["wall"] > GOAL_MS, "queries grow": timing["queries"] > fewer}
        remarks = ["export"] if timing["export"] else [fault for fault, found in faults.items() if found]
        times = " | ".join(f"{timing[name]:.0f}" for name in ("wall", "cpu", "usual cpu", "queries"))
        said = timing["fault"] or ", ".join(remarks)
        print(f"| `{page}` | {role} | {times} | {fewer} | {timing['bytes'] / 1000:.0f} | {said} |")
    print(f"\n{xlsx}")
    sys.exit(any(timing["fault"] for timing in timings.values()))


def in_site(folder: Path, work: Callable[..., Any], *arguments: object) -> Any:
    """In a fresh process, which has this site's settings and a peak memory of its own."""
    with ProcessPoolExecutor(1, get_context("spawn"), open_site, (folder,)) as process:
        return process.submit(work, *arguments).result()


def open_site(folder: Path) -> None:
    for name in list(os.environ):
        if name.startswith("BROOMLINE_") or name in ("DATABASE_URL", "REDIS_URL", "EMAIL_URL"):
            del os.environ[name]  # never the site that the shell is set up for
    os.environ |= {"BROOMLINE_DATA": str(folder), "DJANGO_SETTINGS_MODULE": "sanitation_site.settings"}
    start_django()
    prepare_site()
    import_module("sanitation_site.wsgi")  # starts as the web server's processes do
    from django.utils import timezone

    timezone.now = lambda: NOW


def build(size: int) -> None:
    from benchmarks import pages_fleet
    from fleet.models import Worker

    if not Worker.objects.exists():
        began = perf_counter()
        pages_fleet.build(size)
        print(f"Built {size} workers in {perf_counter() - began:.0f} s", file=sys.stderr)


def time_pages(only: str, runs: int) -> dict[tuple[str, str], dict[str, Any]]:
    from benchmarks.pages_timing import time_all

    return time_all(only, runs)


def time_xlsx() -> str:
    from benchmarks.pages_timing import client_of, fetch

    timing = fetch(client_of("admin"), "/reports/xlsx/?by=worker&from=2026-05-01&to=2026-05-31")
    assert timing["status"] == 200
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return (
        f"A month's xlsx of all workers: {timing['wall'] / 1000:.1f} s, {timing['cpu'] / 1000:.1f} s of CPU, "
        f"{peak_mb:.0f} MB at the process's peak."
    )


if __name__ == "__main__":
    main()
