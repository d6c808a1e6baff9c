"""Labelled files into the site's training data."""

import hashlib
import shutil
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory
from uuid import uuid4

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import transaction

from fleet.models import Worker
from recognition.bouts import STATE_NAMES
from recognition.recording import Label, LabelledRecording
from registry.activities import activities_named, legend
from training import tallies
from training.models import LabelledFile, Person, Run
from training.running import Turn
from uploads import codec


def import_file(run: Run, turn: Turn) -> None:
    from recognition.datasets import load_file
    from recognition.formats import ReadOptions

    with TemporaryDirectory() as folder, run.file.open() as stored:
        path = Path(folder, "The file")  # as refusals call it; the page shows its name beside them
        with path.open("wb") as copy:
            shutil.copyfileobj(stored, copy)
        dataset = load_file(path, None, ReadOptions(**run.options))
    _keep_all(run, turn, dataset)


def download_public(run: Run, turn: Turn) -> None:
    from recognition import sanitation
    from recognition.datasets import load_dataset

    with TemporaryDirectory() as folder:
        dataset = load_dataset(sanitation.download(Path(folder), sanitation.URL))
    _keep_all(run, turn, dataset)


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


def _keep_all(run: Run, turn: Turn, dataset: list[LabelledRecording]) -> None:
    from recognition.model import check_labels
    from recognition.sanitation import SAMPLES

    stem = PurePath(run.name.removesuffix(".gz")).stem
    dataset = [LabelledRecording(item.person or stem, item.recording, _in_site_words(item.labels)) for item in dataset]
    names = {label.activity for item in dataset for label in item.labels}
    check_labels(sorted(names | {state.name for state in legend().values() if state.kind}))
    activities_named(sorted(names))
    for done, item in enumerate(dataset):
        turn.report(done / len(dataset))
        # A site without internet imports the public dataset as a file. It is none of their workers all the same.
        looks_public = names == SAMPLES.keys() and len(item.recording) == sum(SAMPLES.values())
        _keep(run.name, item, public=looks_public or run.kind == Run.Kind.DOWNLOAD)


def _keep(name: str, item: LabelledRecording, *, public: bool) -> None:
    """The same samples again replace their labels, whatever the file is called now."""
    digest = hashlib.sha256(item.recording.mg.tobytes()).hexdigest()[:32]
    stored = default_storage.save(f"labelled/{uuid4().hex}", ContentFile(codec.encode(item.recording)))
    with transaction.atomic():
        former = LabelledFile.objects.filter(digest=digest).first()
        person = former.person if former else _person((item.person or name)[:200], digest, public)
        if former:  # its times may differ too, if it was read at another rate
            former.delete()
        person.files.create(name=name, digest=digest, samples=stored, labels=item.labels)
    tallies.recount(person)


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
