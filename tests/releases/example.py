"""A little of everything that a site stores, all of it simulated."""

from core.clock import EPOCH
from recognition.learning.training import train
from registry import versions
from registry.models import Activity
from rights import disputes
from sanitation_site.demo import simulator
from tests.factories import MONDAY, at, make_crew, make_login, make_roster, make_worker, record, work_off
from timelines import rollups
from timelines.models import Day
from training.models import Label
from uploads.packing import repack

APPS = ("fleet", "uploads", "registry", "timelines", "training", "rights")


def fill():
    people = [simulator.perform([("sweep", 30), ("walk", 30)] * 2, 1_780_000_000, person) for person in range(2)]
    versions.activate(versions.register("First", train(people).to_bytes()))
    worker = make_worker(crew=make_crew(time_zone="Asia/Kolkata"))
    admin = make_login("admin", admin=True)
    login = make_login("001", worker=worker)
    make_roster(worker, ("11:00", "12:00"), last_day=MONDAY)
    repack([record(worker.watch, at(6), ("sweep", 40)), record(worker.watch, at(6, 0, 40), ("walk", 40))])
    record(worker.watch, at(6, 10), ("walk", 30))
    record(worker.watch, EPOCH, ("sweep", 20))
    work_off()
    clean = Activity.objects.get(name="clean")
    day = Day.objects.get(date=MONDAY)
    disputes.uphold(admin, disputes.open_dispute(login, day, at(6), at(6, 0, 10), clean, "我在擦洗。"))
    Label.objects.create(worker=worker, start=at(6), end=at(6, 0, 20), activity=clean)
    rollups.settle()
