"""A little of everything that a site stores, all of it simulated."""

from datetime import timedelta

from django.utils import timezone

from core import outbox
from core.clock import DAY, EPOCH
from core.jobs import all_queues
from core.models import Channel
from fleet import changes
from recognition.learning.training import train
from registry import versions
from registry.models import Activity
from rights import disputes, retention
from sanitation_site.backups.checking import CHECKS
from sanitation_site.demo import simulator
from sanitation_site.stored_files import needed_files
from streets import recording, service
from tests.factories import MONDAY, at, change, make_crew, make_login, make_roster, make_worker, record, work_off
from tests.sites import run_every_task
from tests.streets import town
from tests.training.helpers import import_now, labelled_csv
from timelines.models import Day
from training.models import Label
from uploads import events, positions
from uploads.fixes import Place

APPS = ("fleet", "uploads", "registry", "timelines", "streets", "training", "rights")


def fill():
    people = [simulator.perform([("sweep", 30), ("walk", 30)] * 2, 1_780_000_000, person) for person in range(2)]
    versions.activate(versions.register("First", train(people).to_bytes()))
    admin = make_login("admin", admin=True)
    retention.choose(admin, dict.fromkeys(retention.in_force()))
    crew = make_crew(time_zone="Asia/Kolkata")
    worker = make_worker(crew=crew)
    sweeper = make_worker("002", crew)
    make_roster(crew, ("11:00", "12:00"), last_day=MONDAY)

    add_shift(worker, admin)
    add_streets(sweeper, admin)
    import_now("labelled.csv", labelled_csv(1))
    finish_and_pack()
    service.issue(admin, crew.site, MONDAY)

    # What a site holds before it is packed, and what still waits
    record(worker.watch, at(6, 20), ("walk", 30))
    positions.store(worker.watch.pk, town.trail(at(6, 20), (0, 0), ("walk", 30, 30, 0)))
    town.settle()
    add_emergency(worker, admin)
    assert {name.partition("/")[0] for name in needed_files()} == CHECKS.keys(), "Store a file of every kind."


def add_shift(worker, admin):
    """Samples, also with a wrong clock; an upheld dispute; a label; and days of absence, cover and presence."""
    record(worker.watch, at(6), ("sweep", 40))
    record(worker.watch, at(6, 0, 40), ("walk", 40))
    record(worker.watch, at(6, 5), ("walk", 30))
    record(worker.watch, EPOCH, ("sweep", 20))
    work_off()
    clean = Activity.objects.get(name="clean")
    day = Day.objects.get(worker=worker, date=MONDAY)
    login = make_login("001", worker=worker)
    disputes.uphold(admin, disputes.open_dispute(login, day, at(6), at(6, 0, 10), clean, "我在擦洗。"))
    Label.objects.create(worker=worker, start=at(6), end=at(6, 0, 20), activity=clean)
    change(changes.mark_present, worker, MONDAY)
    change(changes.mark_absent, worker, MONDAY + DAY, MONDAY + DAY, "leave")
    change(changes.cover, worker, make_crew("Harbour", "Asia/Kolkata"), MONDAY + 2 * DAY)


def add_streets(sweeper, admin):
    """A map, a beat, a round along it, and a supervisor's word on one more street."""
    site = sweeper.site
    positions.set_collected(True)
    town.import_streets(site)
    town.make_beat(sweeper.memberships.get().crew)
    town.do(sweeper, at(5, 30), *town.ROUND)
    recording.record(admin, site, MONDAY, town.segments_of(site, "Back Lane"), "Seen")


def finish_and_pack():
    """Do all that the site would do in the next days. One task's results are the next one's work."""
    for _ in range(4):
        for jobs in all_queues().values():
            jobs.pending().update(due=timezone.now() - timedelta(hours=2))
        run_every_task()
        town.settle()


def add_emergency(worker, admin):
    """An open call for help, with a message that waits. Nothing here delivers one."""
    channel = Channel(user=admin, transport=Channel.Transport.APPRISE, name="Pager")
    channel.secrets = {"url": "json://receiver.invalid/"}
    channel.save()
    events.store(worker.watch.pk, events.Reported("sos", None, Place(60.2, 24.9)))
    outbox.send("test", [outbox.by_channel(channel, "en")])
