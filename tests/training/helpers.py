"""Labelled people, and runs carried out on the spot."""

import io

import pyarrow as pa
from django.core.files.base import ContentFile
from pyarrow import csv

from core.clock import from_micros
from registry.models import Activity, ModelVersion
from sanitation_site.demo import simulator
from tests.factories import at, make_worker
from timelines.models.corrections import Correction
from training import counts, runs, tasks
from training.models import Label, Run
from uploads import samples

SCRIPT = [("walk", 35), ("sweep", 35), ("walk", 35), ("sweep", 35)]


def activity(name):
    return Activity.objects.get(name=name)


def label(worker, start, end, name):
    return Label.objects.create(worker=worker, start=start, end=end, activity=activity(name))


def correct(worker, start, end, name):
    return Correction.objects.create(worker=worker, start=start, end=end, activity=activity(name), reason="Seen")


def recorded_worker(number):
    """A worker who has done SCRIPT from 08:00. `worker.did` says what, and when."""
    worker = make_worker(f"staff-{number}", name=f"Worker named {number}")
    item = simulator.perform(SCRIPT, int(at(8).timestamp()), number)
    samples.store(worker.watch, "test", item.recording)
    worker.did = item.labels
    return worker


def label_all(worker):
    for start, end, name in worker.did:
        label(worker, from_micros(start), from_micros(end), name)
    counts.count_due()
    return worker


def labelled_worker(number):
    return label_all(recorded_worker(number))


def seconds_in(dataset):
    """Each second's samples, which show whose data it is whatever the person is called."""
    return {item.recording.mg[at : at + 25].tobytes() for item in dataset for at in range(0, len(item.recording), 25)}


def labelled_csv(person, script=SCRIPT, rename=None):
    item = simulator.perform(script, int(at(6).timestamp()), person)
    columns = {"time": pa.array(item.recording.times, pa.timestamp("us", "UTC"))}
    columns |= dict(zip("xyz", item.recording.mg.T / 1000, strict=True))
    columns["label"] = [(rename or {}).get(name, name) for name, seconds in script for _ in range(seconds * 25)]
    file = io.BytesIO()
    csv.write_csv(pa.table(columns), file)
    return file.getvalue()


def run_now(kind, name="A run", **details):
    run = runs.start(kind, name, **details)
    tasks.work_off_runs()
    run.refresh_from_db()
    return run


def import_now(name, data, enrolled=False):
    return run_now(Run.Kind.IMPORT, name, file=ContentFile(data, "imported"), options={"enrolled": enrolled})


def train_now(name="Trained", **options):
    assert run_now(Run.Kind.TRAIN, name, options={"recipe": "default"} | options).error == ""
    return ModelVersion.objects.get(name=name)
