"""The demo's site, crews, workers and logins."""

import re
import secrets
from datetime import time, timedelta
from typing import Any, NamedTuple

from django.contrib.auth.models import User
from django.db import transaction

from core.clock import DAY
from fleet import changes
from fleet.models import ApiToken, Crew, Hours, Site, Worker
from fleet.models.rosters import AbsenceReason
from fleet.plans import working_day
from rights import retention

HISTORY = DAY
YEAR = 366 * DAY
SPARE = "spare"
SHIFT_HOURS = 8
HOURS_BEFORE_BREAK = 2


class DemoCrew(NamedTuple):
    size: int
    began_hours_ago: int


# Between them, they work round the clock.
CREWS = {"Market": DemoCrew(6, 4), "Riverside": DemoCrew(3, 12), "Station": DemoCrew(3, 20), "Harbour": DemoCrew(3, 1)}
# Two more of the first crew, so that its roll call has something to see to.
ABSENTEE = "016"
NEVER_CONNECTED = "017"


@transaction.atomic
def create(replayed_people: list[str] | None) -> dict[str, Any]:
    """Gives what demo.json holds, but for the address. Replayed people have no roster."""
    passwords = {username: secrets.token_urlsafe(9) for username in ("admin", "supervisor", "worker")}
    admin = User.objects.create_superuser("admin", password=passwords["admin"])
    supervisor = User.objects.create_user("supervisor", password=passwords["supervisor"])
    worker_login = User.objects.create_user("worker", password=passwords["worker"])

    with changes.making(admin) as change:
        site = changes.save_site(change, None, "Demo city", "UTC")
        if replayed_people:
            crews = [changes.add_crew(change, site, "Replay")]
            workers = [_enrol(change, crews[0], person) for person in replayed_people]
        else:
            crews = [_rostered_crew(change, site, name) for name in CREWS]
            seats = [crew for crew in crews for _ in range(CREWS[crew.name].size)]
            workers = [_enrol(change, crew, f"{number:03}") for number, crew in enumerate(seats, 1)]
            workers += [_enrol(change, crews[0], number) for number in (ABSENTEE, NEVER_CONNECTED)]
        spare = _enrol(change, changes.add_crew(change, site, "Trials"), SPARE)
        changes.add_supervisor(change, crews[0], supervisor)
        change.update(workers[0], user=worker_login)

    if not replayed_people:
        with changes.making(admin) as change:
            absentee = Worker.objects.get(staff_number=ABSENTEE)
            today = working_day(absentee, change.now)
            changes.mark_absent(change, absentee, today, today, AbsenceReason.LEAVE)
    retention.choose(admin, {"samples": None, "results": None})
    return {
        "logins": {username: {"username": username, "password": password} for username, password in passwords.items()},
        "api_token": ApiToken.issue(admin),
        "spare": {"device_key": spare.assignments.get().device.issue_key(), "staff_number": SPARE},
    }


def serial_of(staff_number: str) -> str:
    return f"demo-{staff_number}"


def _rostered_crew(change: changes.Change, site: Site, name: str) -> Crew:
    crew = changes.add_crew(change, site, name)
    start_hour = (change.now - timedelta(hours=CREWS[name].began_hours_ago)).hour
    break_hour = (start_hour + HOURS_BEFORE_BREAK) % 24
    hours = Hours(
        start=time(start_hour),
        end=time((start_hour + SHIFT_HOURS) % 24),
        break_start=time(break_hour, 30),
        break_end=time(break_hour, 50),
    )
    changes.set_roster(change, crew, site.today() - HISTORY, None, [hours])
    return crew


def _enrol(change: changes.Change, crew: Crew, staff_number: str) -> Worker:
    """A member of the crew for the past year, with a watch and no login."""
    phone = f"+44 7700 900{staff_number}" if re.fullmatch(r"\d{3}", staff_number) else ""  # reserved for drama
    worker = change.add(Worker(site=crew.site, staff_number=staff_number, name=f"Worker {staff_number}", phone=phone))
    changes.move(change, worker, crew, crew.site.today() - YEAR)
    watch = changes.enrol_device(change, serial_of(staff_number), "Demo watch")
    changes.hand_over(change, watch, worker, change.now - YEAR)
    return worker
