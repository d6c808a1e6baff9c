"""Labelled files into the site's training data."""

import hashlib
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import transaction
from django.utils.translation import gettext as _

from core.errors import Refusal
from core.storage import local_copy
from fleet.models import Worker
from recognition.bouts import STATE_NAMES
from recognition.signal.recording import Label, LabelledRecording
from registry.activities import activities_named, legend
from training import sides, tallies
from training.models import Person, Run
from training.running import Turn
from uploads import codec


def import_file(run: Run, turn: Turn) -> None:
    from recognition.formats import ReadOptions
    from recognition.learning.datasets import load_file

    with local_copy(run.file) as path:
        dataset = load_file(path, None, ReadOptions(**run.options.get("reading", {})))
    _keep_all(run, turn, dataset)


def download_public(run: Run, turn: Turn) -> None:
    from recognition.learning import sanitation
    from recognition.learning.datasets import load_dataset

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
    from recognition.learning.sanitation import SAMPLES
    from recognition.model import check_labels

    stem = sides.file_stem(run.name)
    dataset = [LabelledRecording(item.person or stem, item.recording, _in_site_words(item.labels)) for item in dataset]
    names = {label.activity for item in dataset for label in item.labels}
    check_labels(sorted(names | {state.name for state in legend().values() if state.kind}))
    workers = [_worker(item.person) if run.options.get("enrolled") else None for item in dataset]
    activities_named(sorted(names))
    for done, (item, worker) in enumerate(zip(dataset, workers, strict=True)):
        turn.report(done / len(dataset))
        # A site without internet imports the public dataset as a file. It is none of their workers all the same.
        looks_public = names == SAMPLES.keys() and len(item.recording) == sum(SAMPLES.values())
        _keep(run.name, item, worker, public=looks_public or run.kind == Run.Kind.DOWNLOAD)


def _keep(name: str, item: LabelledRecording, worker: Worker | None, *, public: bool) -> None:
    """The same samples again replace their labels, whatever the file is called now."""
    digest = hashlib.sha256(item.recording.mg.tobytes()).hexdigest()[:32]
    person = _person(str(item.person)[:200], digest, worker, public=public)
    stored = default_storage.save(f"labelled/{uuid4().hex}", ContentFile(codec.encode(item.recording)))
    with transaction.atomic():
        person.files.filter(digest=digest).delete()
        person.files.create(name=name, digest=digest, samples=stored, labels=item.labels)
    tallies.recount(person)


def _worker(staff_number: str | None) -> Worker:
    exact = Worker.objects.filter(staff_number=str(staff_number))
    # The readers put a person column into lower case.
    found = exact or Worker.objects.filter(staff_number__iexact=staff_number)
    if len(found) != 1:
        raise Refusal(_("No worker has the staff number “%(number)s”.") % {"number": staff_number})
    return found[0]


def _person(name: str, digest: str, worker: Worker | None, *, public: bool) -> Person:
    """In doubt two files are one person, since taking one person for two would flatter the scores."""
    known = Person.objects.filter(files__digest=digest).first() or Person.objects.filter(key=digest).first()
    if not worker:
        known = known or Person.objects.filter(name__iexact=name, worker=None, public=public).first()
        return known or Person.objects.create(key=digest, name=name, public=public)
    if not known:
        return Person.objects.get_or_create(worker=worker, defaults={"key": digest, "name": name})[0]
    if known.worker != worker and (known.worker or Person.objects.filter(worker=worker).exists()):
        raise Refusal(_("These samples were imported before as those of %(person)s.") % {"person": known})
    known.worker = worker
    known.save(update_fields=["worker"])
    return known
