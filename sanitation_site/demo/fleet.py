"""The demo's site, crews, workers and logins."""

import secrets
from datetime import time, timedelta
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from core.clock import DAY
from fleet.models import ApiToken, Assignment, Crew, Device, Hours, Membership, Roster, Site, Worker
from rights import retention

HISTORY = DAY
YEAR = 366 * DAY
SPARE = "spare"
# Each crew's size, and how many hours ago its shift began. Between them they work round the clock.
CREWS = {"Market": (6, 4), "Riverside": (3, 12), "Station": (3, 20)}


@transaction.atomic
def create(replayed_people: list[str] | None) -> dict[str, Any]:
    """Gives what demo.json holds, but for the address. Replayed people have no roster."""
    site = Site.objects.create(name="Demo city", time_zone="UTC")
    if replayed_people:
        crews = [Crew.objects.create(site=site, name="Replay")]
        workers = [_enrol(crews[0], person) for person in replayed_people]
    else:
        crews = [_rostered_crew(site, name, hours_ago) for name, (_, hours_ago) in CREWS.items()]
        seats = [crew for crew in crews for _ in range(CREWS[crew.name][0])]
        workers = [_enrol(crew, f"{number:03}") for number, crew in enumerate(seats, 1)]
    spare = _enrol(Crew.objects.create(site=site, name="Trials"), SPARE)

    logins = {
        name: {"username": name, "password": secrets.token_urlsafe(9)} for name in ("admin", "supervisor", "worker")
    }
    admin = User.objects.create_superuser("admin", password=logins["admin"]["password"])
    User.objects.create_user("supervisor", password=logins["supervisor"]["password"]).crews.add(crews[0])
    workers[0].user = User.objects.create_user("worker", password=logins["worker"]["password"])
    workers[0].save()
    retention.choose(admin, samples_days=None, results_days=None)
    spare_key = spare.assignments.get().device.issue_key()
    return {
        "logins": logins,
        "api_token": ApiToken.issue(admin),
        "spare": {"device_key": spare_key, "staff_number": SPARE},
    }


def serial_of(staff_number: str) -> str:
    return f"demo-{staff_number}"


def _rostered_crew(site: Site, name: str, hours_ago: int) -> Crew:
    crew, hour = Crew.objects.create(site=site, name=name), (timezone.now() - timedelta(hours=hours_ago)).hour
    roster = Roster.objects.create(crew=crew, first_day=site.today() - HISTORY)
    start, end, pause = hour, (hour + 8) % 24, (hour + 2) % 24
    Hours.objects.create(
        roster=roster, start=time(start), end=time(end), break_start=time(pause, 30), break_end=time(pause, 50)
    )
    return crew


def _enrol(crew: Crew, staff_number: str) -> Worker:
    worker = Worker.objects.create(site=crew.site, staff_number=staff_number, name=f"Worker {staff_number}")
    Membership.objects.create(worker=worker, crew=crew, first_day=crew.site.today() - YEAR)
    device = Device.objects.create(serial=serial_of(staff_number), kind="Demo watch")
    Assignment.objects.create(worker=worker, device=device, start=timezone.now() - YEAR)
    return worker
