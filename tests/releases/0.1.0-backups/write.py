"""How release 0.1.0 wrote the two backups here, from simulated data. Never change them.

It runs only in a checkout of that release, with BROOMLINE_DATA, BROOMLINE_SECRET_KEY and perhaps DATABASE_URL set:

    python write.py FOLDER

It leaves work of every kind waiting, and backs the site up. Then it does that work, and notes the results beside
the backup: a later release must come to the same.
"""

# ruff: noqa: E402

import json
import subprocess
import sys
from datetime import timedelta
from pathlib import Path

from sanitation_site.start import prepare_site, start_django

start_django()
prepare_site()

from django.core.files.base import ContentFile
from django.test import Client
from django.utils import timezone
from recognition.training import train

from fleet.models import ApiToken
from registry import versions
from registry.models import Activity
from rights import erasure
from rights.models import Retention
from sanitation_site.demo import simulator
from tests.factories import MONDAY, at, make_crew, make_login, make_roster, make_worker, record, work_off
from tests.training.helpers import labelled_csv
from timelines.models import Block, Day
from timelines.models.alerts import Alert
from training import reprocessing, running
from training.models import Label, Person, Run
from training.tasks import work_off_runs
from uploads import fragments
from uploads.imports import tasks as imports
from uploads.models import Fragment
from uploads.packing import repack

SHORT = [("walk", 20), ("sweep", 20)]
folder = Path(sys.argv[1])

people = [simulator.perform([("sweep", 30), ("walk", 30)] * 2, 1_780_000_000, person) for person in range(2)]
versions.activate(versions.register("First", train(people, "paper").to_bytes()))
crew = make_crew()
make_roster(crew, ("06:00", "07:00"), last_day=MONDAY)
admin = make_login("admin", admin=True)
supervisor = make_login("supervisor", supervises=[crew])
supervisor.email = "supervisor@example.org"
supervisor.save()
Retention.objects.create(samples_days=20_000, results_days=30_000)

staff_numbers = ["finished", "waiting", "claimed", "set-aside", "streaming", "importing", "to-erase", "half-erased"]
workers = {number: make_worker(number, crew) for number in staff_numbers}
for number in ("finished", "to-erase", "half-erased"):
    watch = workers[number].watch
    repack([record(watch, at(6), ("walk", 35)), record(watch, at(6, 0, 35), ("sweep", 35))])
work_off()
running.start(Run.Kind.IMPORT, "first.csv", file=ContentFile(labelled_csv(1), "incoming/first"))
work_off_runs()

# Blocks: waiting, in the hands of a worker that was stopped, and set aside.
for number in ("waiting", "claimed", "set-aside"):
    record(workers[number].watch, at(6), *SHORT)
Block.objects.filter(device=workers["claimed"].watch).claim(9)
Block.objects.filter(device=workers["claimed"].watch).update(due=timezone.now())
Block.objects.filter(device=workers["set-aside"].watch).update(due=None, tries=4, error="It failed.")

fragments.keep(workers["streaming"].watch, "stream", simulator.perform(SHORT, int(at(6).timestamp())).recording)
Fragment.objects.update(received=at(6, 1))
imports.queue(workers["importing"].watch, ContentFile(labelled_csv(2, SHORT), "logger.csv"), {})

# Training: a file to import, a model to train, labels to count, and a date to judge again.
running.start(Run.Kind.IMPORT, "second.csv", file=ContentFile(labelled_csv(3, SHORT), "incoming/second"))
running.start(Run.Kind.TRAIN, "Second", options={"recipe": "paper"})
Label.objects.create(
    worker=workers["finished"], start=at(6), end=at(6, 0, 30), activity=Activity.objects.get(name="walk")
)
Person.objects.get_or_create(worker=workers["finished"])
reprocessing.begin(MONDAY, MONDAY)

# Erasures: one that has not begun, and one that was stopped once the worker's rows had gone.
erasure.request(admin, workers["half-erased"])
erasure._remove(workers["half-erased"])
erasure.request(admin, workers["to-erase"])

Alert.objects.create(worker=workers["finished"], crew=crew, kind=Alert.Kind.values[0], amount=600, email_due=True)
secrets = {"key": workers["finished"].watch.issue_key(), "token": ApiToken.issue(admin)}
# It finishes the backup, and then wrongly reports the file of the finished import as lost.
subprocess.run([sys.executable, "-m", "sanitation_site", "backup", folder], check=False)

Block.objects.set_aside().mark_stale()
fragments.gather_due()
imports.read_waiting_files()
erasure.carry_out()
work_off()
assert not Day.objects.pending().exists()
client = Client(headers={"Host": "localhost", "Authorization": f"Bearer {secrets['token']}"})
span = {"from": at(6).isoformat(), "to": (at(6) + timedelta(hours=1)).isoformat()}
timelines = {number: client.get(f"/api/v1/workers/{number}/timeline/", span).json().get("bouts") for number in workers}
(folder.parent / f"{folder.name}.json").write_text(json.dumps({**secrets, "timelines": timelines}) + "\n")
