"""Labelled people, and runs carried out on the spot."""

import io

import pyarrow as pa
from django.core.files.base import ContentFile
from pyarrow import csv

from registry.models import Activity, ModelVersion
from sanitation_site.demo import simulator
from tests.factories import at
from timelines.models.corrections import Correction
from training import running, tasks
from training.models import Label, Run

SCRIPT = [("walk", 35), ("sweep", 35), ("walk", 35), ("sweep", 35)]


def activity(name):
    return Activity.objects.get(name=name)


def label(worker, start, end, name):
    return Label.objects.create(worker=worker, start=start, end=end, activity=activity(name))


def correct(worker, start, end, name):
    return Correction.objects.create(worker=worker, start=start, end=end, activity=activity(name), reason="Seen")


def labelled_csv(person, script=SCRIPT, rename=None):
    item = simulator.perform(script, int(at(6).timestamp()), person)
    columns = {"time": pa.array(item.recording.times, pa.timestamp("us", "UTC"))}
    columns |= dict(zip("xyz", item.recording.mg.T / 1000, strict=True))
    columns["label"] = [(rename or {}).get(name, name) for name, seconds in script for _ in range(seconds * 25)]
    file = io.BytesIO()
    csv.write_csv(pa.table(columns), file)
    return file.getvalue()


def run_now(kind, name="A run", **details):
    run = running.start(kind, name, **details)
    tasks.work_off_runs()
    run.refresh_from_db()
    return run


def import_now(name, data, enrolled=False):
    return run_now(Run.Kind.IMPORT, name, file=ContentFile(data, "incoming"), options={"enrolled": enrolled})


def train_now(name="Trained"):
    assert run_now(Run.Kind.TRAIN, name, options={"recipe": "default"}).problem == ""
    return ModelVersion.objects.get(name=name)
