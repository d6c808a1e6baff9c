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
from core.files import local_copy
from core.search import same_text
from fleet.models import Worker
from recognition.bouts import STATE_NAMES
from recognition.signal.recording import LabelledRecording, LabelledSpan, person_of_file
from registry.activities import activities_named, current_names, state_of
from registry.models import Activity
from training import counts, runs
from training.models import Person, Run, has_public_dataset
from uploads import codec

LONGEST_NAME = 200


def import_file(run: Run) -> None:
    """Store each person in the run's file. A refusal of its labels or staff numbers comes before any is stored."""
    from recognition.formats import ReadOptions
    from recognition.learning.datasets import load_file
    from recognition.model import check_labels

    with local_copy(str(run.file)) as path:
        people = load_file(path, None, ReadOptions(**run.options.get("reading", {})))
    dataset = [
        LabelledRecording(item.person or person_of_file(run.name), item.recording, _in_site_words(item.labels))
        for item in people
    ]
    names = current_names()
    unknown_words = {span.activity for item in dataset for span in item.labels} - names.keys()
    check_labels(sorted(unknown_words | set(names.values())))  # an admin may make activities of them all
    workers = [_worker_numbered(str(item.person)) if run.options.get("enrolled") else None for item in dataset]
    for done, (item, worker) in enumerate(zip(dataset, workers, strict=True)):
        run.report(done / len(dataset))
        _keep(run.name, item, worker, public=_is_public_dataset(item))


def download_public(run: Run) -> None:
    from recognition.learning import sanitation
    from recognition.learning.datasets import load_dataset

    with TemporaryDirectory() as folder:
        [item] = load_dataset(sanitation.download(Path(folder), sanitation.URL))
    run.report(run.progress)  # it may have been cancelled during the download
    _keep("sanitation.csv", LabelledRecording("sanitation", item.recording, item.labels), None, public=True)


def remove_files(person: Person) -> None:
    """Delete a person's files. The person stays, so that they are on the same side of the split if those come back."""
    person.files.all().delete()
    counts.count_now(person)


def _in_site_words(spans: list[LabelledSpan]) -> list[LabelledSpan]:
    """The spans with activities' names in place of their titles, and without time marked as unsure or not worn."""
    states = [state_of(activity) for activity in Activity.objects.all()]
    names = {state.title.lower(): state.name for state in states} | {state.name.lower(): state.name for state in states}
    return [
        span._replace(activity=names.get(span.activity, span.activity))
        for span in spans
        if span.activity.replace(" ", "_") not in STATE_NAMES.values()
    ]


def _is_public_dataset(item: LabelledRecording) -> bool:
    """A site without internet imports the public dataset as a file. It is none of their workers all the same."""
    from recognition.learning.sanitation import SAMPLES

    same_activities = {span.activity for span in item.labels} == SAMPLES.keys()
    return same_activities and len(item.recording) == sum(SAMPLES.values())


def _keep(file_name: str, item: LabelledRecording, worker: Worker | None, *, public: bool) -> None:
    """Store one person's samples and labels. The same samples again replace their labels, whatever the file's name."""
    digest = hashlib.sha256(item.recording.mg.tobytes()).hexdigest()[:32]
    name = str(item.person)[:LONGEST_NAME]
    person = _enrolled_person(name, digest, worker) if worker else _imported_person(name, digest, public=public)
    if public:
        activities_named(sorted({span.activity for span in item.labels}))
    stored = default_storage.save(f"labelled/{uuid4().hex}", ContentFile(codec.encode(item.recording)))
    with transaction.atomic():
        if public and not has_public_dataset():
            runs.dismiss_failed_downloads()
        person.files.filter(digest=digest).delete()
        person.files.create(name=file_name, digest=digest, samples=stored, labels=item.labels)
    counts.count_now(person)


def _worker_numbered(staff_number: str) -> Worker:
    found = Worker.objects.filter(staff_number=staff_number)
    if not found:  # the readers put a person column into lower case
        found = Worker.objects.filter(same_text("staff_number", staff_number))
    if len(found) != 1:
        raise Refusal(_("No worker has the staff number “%(number)s”.") % {"number": staff_number})
    return found[0]


def _person_with_samples(digest: str) -> Person | None:
    """Whoever has these samples now, or was first known by them."""
    return Person.objects.filter(files__digest=digest).first() or Person.objects.filter(key=digest).first()


def _imported_person(name: str, digest: str, *, public: bool) -> Person:
    """The person with these samples or this name. Taking one person for two would flatter the scores."""
    namesakes = Person.objects.filter(same_text("name", name), worker=None, public=public)
    known = _person_with_samples(digest) or namesakes.first()
    return known or Person.objects.create(key=digest, name=name, public=public)


def _enrolled_person(name: str, digest: str, worker: Worker) -> Person:
    known = _person_with_samples(digest)
    if not known:
        return Person.objects.get_or_create(worker=worker, defaults={"key": digest, "name": name})[0]
    if known.worker != worker and (known.worker or Person.objects.filter(worker=worker).exists()):
        raise Refusal(_("These samples were imported before as those of %(person)s.") % {"person": known})
    known.worker = worker
    known.save(update_fields=["worker"])
    return known
