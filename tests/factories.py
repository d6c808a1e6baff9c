"""Small pieces of a fleet, for tests."""

from datetime import UTC, date, datetime, time, timedelta

from django.contrib.auth.models import User

from fleet.models import Assignment, Crew, Device, Hours, Membership, Roster, Site, Worker
from registry.activities import legend
from sanitation_site.demo import simulator
from timelines import blocks, summaries
from timelines.reading import readable_bouts
from uploads import samples

LONG_AGO = datetime(2020, 1, 1, tzinfo=UTC)
MONDAY = date(2026, 6, 1)
PASSWORD = "a long test password"


def at(hour, minute=0, second=0, day=MONDAY):
    """A moment in UTC. The hour may be past 24."""
    return datetime.combine(day, time(), UTC) + timedelta(hours=hour, minutes=minute, seconds=second)


def make_crew(name="Market", time_zone="UTC"):
    site, _ = Site.objects.get_or_create(name=f"Site in {time_zone}", time_zone=time_zone)
    return Crew.objects.get_or_create(site=site, name=name)[0]


def make_worker(staff_number="001", crew=None, name=None):
    """A member of a crew, with a watch, which is also `worker.watch`."""
    crew = crew or make_crew()
    worker = Worker.objects.create(site=crew.site, staff_number=staff_number, name=name or f"Worker {staff_number}")
    Membership.objects.create(worker=worker, crew=crew, first_day=LONG_AGO.date())
    worker.watch = Device.objects.create(serial=f"watch-{staff_number}", kind="Test watch")
    Assignment.objects.create(worker=worker, device=worker.watch, start=LONG_AGO)
    return worker


def make_roster(owner, *shifts, first_day=MONDAY, last_day=None):
    """For a crew or a worker. Each shift is a pair such as ("06:00", "14:00"), on every weekday."""
    roster = Roster.objects.create(**{type(owner).__name__.lower(): owner}, first_day=first_day, last_day=last_day)
    for start, end in shifts:
        Hours.objects.create(roster=roster, start=time.fromisoformat(start), end=time.fromisoformat(end))
    return roster


def make_login(username, *, admin=False, supervises=(), worker=None):
    user = User.objects.create_user(username, password=PASSWORD, is_staff=admin, is_superuser=admin)
    user.crews.set(supervises)
    if worker:
        worker.user = user
        worker.save()
    return user


def record(device, start, *script):
    """Store simulated samples of a script such as ("walk", 60), ("table", 2400), ("flat battery", 600)."""
    return samples.store(device, "test", simulator.perform(script, int(start.timestamp())).recording)


def work_off():
    """What a Celery worker would do, for unit tests."""
    while blocks.recognise_due_blocks() + summaries.summarise_due_days():
        pass


def timeline(worker, start, end, user=None):
    """Each bout's name and seconds."""
    names = legend()
    return [(names[bout.activity].name, bout.end - bout.start) for bout in readable_bouts(user, worker, start, end)]
