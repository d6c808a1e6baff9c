"""Small pieces of a fleet, for tests."""

import re
from datetime import UTC, date, datetime, time, timedelta

from django.contrib.auth.models import User
from django.db import transaction

from core.jobs import work_through
from core.models import Message
from core.outbox.sending import deliver
from fleet import changes
from fleet.models import Crew, Hours, Roster, Site, Worker
from recognition.signal.overlaps import merge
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


def change(plan, *arguments, **options):
    """Make one change to the fleet, such as `change(changes.move, worker, crew, day)`, and give what `plan` gives."""
    with changes.making(None) as planned:
        return plan(planned, *arguments, **options)


def make_worker(staff_number="001", crew=None, name=None):
    """A member of a crew, with a watch, which is also `worker.watch`. Like a made roster, it leaves the log empty."""
    planned = changes.Change(None)
    crew = planned.current(crew or make_crew())
    worker = planned.add(Worker(site=crew.site, staff_number=staff_number, name=name or f"Worker {staff_number}"))
    changes.move(planned, worker, crew, LONG_AGO.date())
    worker.watch = changes.enrol_device(planned, f"watch-{staff_number}", "Test watch")
    changes.hand_over(planned, worker.watch, worker, LONG_AGO)
    with transaction.atomic():
        planned.store()
    return worker


def make_week(*shifts, weekdays="1234567"):
    """Each shift is a pair such as ("06:00", "14:00")."""
    return [
        Hours(weekdays=weekdays, start=time.fromisoformat(start), end=time.fromisoformat(end)) for start, end in shifts
    ]


def make_roster(owner, *shifts, first_day=MONDAY, last_day=None):
    """For a crew or a worker. Each shift is a pair such as ("06:00", "14:00"), on every weekday."""
    planned = changes.Change(None)
    roster = changes.set_roster(planned, owner, first_day, last_day, make_week(*shifts))
    with transaction.atomic():
        planned.store()
    return Roster.objects.get(pk=roster.pk)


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


def post_and_confirm(client, address, data=None):
    """Send a form that changes the fleet, and confirm its preview if it shows one."""
    answer = client.post(address, data)
    if fingerprint := re.search(r'name="confirmed" value="(\w+)"', answer.text):
        return client.post(address, {**(data or {}), "confirmed": fingerprint[1]})
    return answer


def deliver_due():
    """What the courier of a running site would do, one message after another."""
    return work_through(Message.objects.all(), lambda message: deliver([message]))


def stored_recording(upload):
    """What an upload or a bundle holds, by the corrected clock. Raises LostFile."""
    pieces = samples._placed(samples.load(upload), whole=True)
    return merge(pieces, upload.start.timestamp() - 1, upload.end.timestamp() + 1) if upload.index else pieces[0]
