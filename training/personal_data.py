"""What labels and training hold about people. See `core.personal_data`."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import Any

from django.db.models import Q, QuerySet
from django.utils.translation import gettext_lazy as _

from core.clock import from_micros, midnight
from core.errors import LostFile
from core.personal_data import Expiry, Sheet, Subject, WorkerTable, declare, holds_none, part_of
from timelines.models.corrections import Correction
from timelines.personal_data import RESULTS, first_kept_moment
from training.models import Check, Label, LabelCount, LabelledFile, Person, Reprocessing, Run, UnsureTime
from training.recordings import samples_of
from uploads.personal_data import SAMPLES, samples_as_csv

holds_none(Check, UnsureTime, Reprocessing)
holds_none(Run, free_text=["name", "error"])
part_of(LabelCount, "person")


@declare(Label)
class Labels(WorkerTable):
    title = _("Labels")
    description = _("Labels: what somebody saw you do, to teach the next model.")
    sheet_name = "labels"
    columns = ["start", "end", ("activity", "activity__name")]
    periods = [SAMPLES, RESULTS]  # while either is there, a label still means something
    dated_by = "end"

    def older_than(self, cutoff: datetime) -> QuerySet[Any]:
        return super().older_than(first_kept_moment(cutoff))

    def sheets(self, subject: Subject) -> Iterator[tuple[str, Sheet]]:
        yield self.sheet_name, self._with_those_in_files(subject)

    def _with_those_in_files(self, subject: Subject) -> Sheet:
        yield from self.sheet_of(self.rows_of(subject))
        for file in LabelledFile.objects.filter(person__worker=subject.worker_id).iterator(1):
            yield from ((from_micros(start), from_micros(end), name) for start, end, name in file.labels)

    def expiry_notes(self, expiry: Expiry) -> Iterator[str]:
        cutoff = expiry.cutoff(SAMPLES)
        if cutoff is None:
            return
        yield str(_("A label or a correction teaches the next model only while its raw samples are kept."))
        without_samples = Q(end__lte=midnight(cutoff.date(), UTC))
        labels = Label.objects.filter(without_samples).count()
        corrections = Correction.objects.filter(without_samples).count()
        if labels or corrections:
            yield _(
                "Older than the period for samples, and so of no more use for training: "
                "labels %(labels)s, corrections %(corrections)s."
            ) % {"labels": labels, "corrections": corrections}


def _people_of(subject: Subject) -> QuerySet[Person]:
    confirmed = subject.confirmed.get(Person._meta.label, [])
    return Person.objects.filter(Q(worker=subject.worker_id) | Q(worker=None, pk__in=confirmed))


@declare(Person)
class People(WorkerTable):
    title = _("Places in the training data")
    not_exported = "It only says whether their labels train models or check them."

    def rows_of(self, subject: Subject) -> QuerySet[Any]:
        return _people_of(subject)

    def possible_rows(self, subject: Subject) -> Iterator[tuple[int, str]]:
        """A labelled file can have named them before they were enrolled, or have named somebody else alike."""
        for person in Person.objects.filter(worker=None, public=False):
            if subject.is_called(person.name):
                files = ", ".join(person.files.values_list("name", flat=True))
                description = _("The labelled person “%(name)s”, with the files: %(files)s")
                yield person.pk, description % {"name": person.name, "files": files}


@declare(LabelledFile)
class LabelledFiles(WorkerTable):
    worker = "person__worker"
    free_text = ["name"]
    title = _("Labelled files")

    def rows_of(self, subject: Subject) -> QuerySet[Any]:
        return LabelledFile.objects.filter(person__in=_people_of(subject))

    def raw_files(self, subject: Subject) -> Iterator[tuple[str, Iterable[bytes]]]:
        for labelled in self.rows_of(subject).defer("labels"):
            try:
                yield f"samples/labelled-{labelled.pk}.csv", samples_as_csv(samples_of(labelled).by_hour())
            except LostFile as lost:
                yield f"samples/labelled-{labelled.pk}-lost.txt", [str(lost).encode()]
