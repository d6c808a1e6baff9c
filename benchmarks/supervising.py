"""Times the alert check, the crew day and the shift page on long, choppy shifts.

python -m benchmarks.supervising [WORKERS]
"""

import os
import sys
import tempfile
from collections.abc import Callable
from datetime import timedelta
from time import perf_counter, process_time

import django
import numpy as np

BOUTS = 3000
CREW = 20


def fill(workers: int) -> None:
    """Everyone is in the last minutes of an eight-hour shift, and has worked enough to need a close look."""
    from django.utils import timezone

    from fleet.models import Assignment, Crew, Device, Membership, Site, Worker
    from recognition.bouts import UNSURE, Bout
    from registry.activities import DEFAULTS, activities_named
    from timelines.models import Day, Shift
    from timelines.packing import pack_bouts

    now = timezone.now().replace(microsecond=0)
    random = np.random.default_rng(0)
    codes = random.choice([UNSURE, *(activity.pk for activity in activities_named(DEFAULTS))], BOUTS)
    lengths = 1 + random.multinomial(8 * 3600 - BOUTS, np.full(BOUTS, 1 / BOUTS))
    packed = pack_bouts([Bout(0, n, code, random.random()) for n, code in zip(lengths, codes, strict=True)])
    recorded = {str(code): int(lengths[codes == code].sum()) for code in set(codes)}
    end = now + timedelta(minutes=15)
    site = Site.objects.create(name="City", time_zone="UTC")
    start = end - timedelta(hours=8)
    numbers = range(1, workers + 1)
    Crew.objects.bulk_create(Crew(pk=n + 1, site=site, name=f"Crew {n}") for n in range(workers // CREW + 1))
    Worker.objects.bulk_create(Worker(pk=n, site=site, staff_number=str(n), name=f"Worker {n}") for n in numbers)
    Device.objects.bulk_create(Device(pk=n, serial=str(n), last_contact=now, battery=60) for n in numbers)
    Assignment.objects.bulk_create(Assignment(worker_id=n, device_id=n, start=start) for n in numbers)
    seats = [{"pk": n, "worker_id": n, "crew_id": (n - 1) // CREW + 1} for n in numbers]
    Membership.objects.bulk_create(Membership(first_day=start.date(), **seat) for seat in seats)
    Day.objects.bulk_create(Day(date=start.date(), end=end, rostered=True, due=None, **seat) for seat in seats)
    summary = {"start": start, "end": end, "last_data": now, "last_sample": now}
    summary |= {"recorded": recorded, "packed_bouts": packed}
    Shift.objects.bulk_create((Shift(pk=n, day_id=n, **summary) for n in numbers), 500)


def report(name: str, work: Callable[[], object], repeats: int) -> None:
    work()
    wall = perf_counter()
    cpu = process_time()
    for _ in range(repeats):
        work()
    print(f"{name}: {(perf_counter() - wall) / repeats:.3f} s, {(process_time() - cpu) / repeats:.3f} s of CPU")


def main(workers: int) -> None:
    from functools import partial

    from django.contrib.auth.models import User
    from django.core.management import call_command
    from django.test import Client

    from dashboard.supervise import digest
    from timelines.alerts.tasks import check_alerts

    call_command("migrate", verbosity=0)
    fill(workers)
    report(f"Alert check, {workers} on shift", check_alerts, 1)
    report("The overview's digest", digest.renew, 1)
    client = Client(headers={"host": "localhost", "accept-encoding": "gzip"})
    client.force_login(User.objects.create_superuser("admin"))
    for page in ("/", "/crews/1/", "/workers/1/", "/shifts/1/", "/alerts/"):
        response = client.get(page)
        assert response.status_code == 200, page
        report(f"{page} ({len(response.content) // 1000} KB)", partial(client.get, page), 5)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ.pop("DATABASE_URL", None)
        os.environ.update(BROOMLINE_DATA=folder, DJANGO_SETTINGS_MODULE="sanitation_site.settings")
        django.setup()
        main(int(sys.argv[1]) if sys.argv[1:] else 10_000)
