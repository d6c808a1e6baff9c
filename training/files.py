"""Labelled files into the site's training data."""

import hashlib
import shutil
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import transaction
from django.utils.translation import gettext as _

from fleet.models import Worker
from recognition.bouts import STATE_NAMES
from recognition.errors import Refusal
from recognition.recording import Label, LabelledRecording
from registry.activities import activities_named, legend
from training import tallies
from training.models import LabelledFile, Person, Run
from training.running import Turn
from uploads import codec


def import_file(run: Run, turn: Turn) -> None:
    from recognition.formats import ReadOptions, read_people

    with TemporaryDirectory() as folder, run.file.open() as stored:
        path = Path(folder, "upload")
        with path.open("wb") as copy:
            shutil.copyfileobj(stored, copy)
        readings = [reading for reading in read_people(path, ReadOptions(**run.options)) if reading.labels]
    if not readings:
        raise Refusal(_("The file has no labels: it needs a column named “label” that holds each row's activity."))
    stem = PurePath(run.name.removesuffix(".gz")).stem
    dataset = [LabelledRecording(each.person or stem, each.recording, _in_site_words(each.labels)) for each in readings]
    _add_activities(dataset)
    for done, item in enumerate(dataset):
        turn.report(done / len(dataset))
        _keep(run.name, item)


def download_public(run: Run, turn: Turn) -> None:
    from recognition import sanitation
    from recognition.datasets import load_dataset

    with TemporaryDirectory() as folder:
        dataset = load_dataset(sanitation.download(Path(folder)))
    turn.report(1)
    _add_activities(dataset)
    for item in dataset:
        _keep(run.name, item, public=True)


def remove_files(person: Person) -> None:
    """The person stays, so that they are on the same side if their files come back."""
    person.files.all().delete()
    tallies.recount(person)


def _in_site_words(labels: list[Label]) -> list[Label]:
    """People also write an activity's title. Time marked as unsure or not worn is no activity."""
    states = [state for state in legend().values() if state.kind]
    names = {state.title.lower(): state.name for state in states} | {state.name.lower(): state.name for state in states}
    return [
        label._replace(activity=names.get(label.activity, label.activity))
        for label in labels
        if label.activity.replace(" ", "_") not in STATE_NAMES.values()
    ]


def _add_activities(dataset: list[LabelledRecording]) -> None:
    from recognition.model import check_labels

    names = {label.activity for item in dataset for label in item.labels}
    check_labels(sorted(names | {state.name for state in legend().values() if state.kind}))
    activities_named(sorted(names))


def _keep(name: str, item: LabelledRecording, *, public: bool = False) -> None:
    """The same samples again replace their labels, whatever the file is called now."""
    digest = hashlib.sha256(item.recording.mg.tobytes()).hexdigest()[:32]
    if file := LabelledFile.objects.filter(digest=digest).first():
        file.labels = item.labels
    else:
        stored = default_storage.save(f"labelled/{digest}", ContentFile(codec.encode(item.recording)))
        file = LabelledFile(name=name, digest=digest, samples=stored, labels=item.labels)
    with transaction.atomic():
        if not file.pk:
            file.person = _person((item.person or name)[:200], digest, public)
        file.save()
    tallies.recount(file.person)


def _person(name: str, digest: str, public: bool) -> Person:
    """In doubt two files are one person, since taking one person for two would flatter the scores."""
    if known := Person.objects.filter(key=digest).first():
        return known
    if worker := Worker.objects.filter(staff_number__iexact=name).first():
        person = Person.objects.get_or_create(worker=worker, defaults={"key": digest})[0]
        person.name = name
        person.save(update_fields=["name"])
        return person
    known = Person.objects.filter(name__iexact=name, public=public).first()
    return known or Person.objects.create(key=digest, name=name, public=public)
