"""People and their labels."""

from uuid import uuid4

from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from core.models import Job, Jobs
from fleet.models import Worker
from fleet.models.periods import TimedRows
from registry.models import Activity


class Label(models.Model):
    """What a worker was doing. It holds no samples, and meets them only when it is read."""

    worker = models.ForeignKey(Worker, models.CASCADE, related_name="labels")
    start = models.DateTimeField()
    end = models.DateTimeField()
    activity = models.ForeignKey(Activity, models.PROTECT, related_name="+")
    created = models.DateTimeField(default=timezone.now)

    objects = TimedRows.as_manager()

    class Meta:
        ordering = ["id"]


def new_key() -> str:
    return uuid4().hex


class Person(Job):
    """Someone whom models learn from or are checked on: a worker, the subject of labelled files, or the public dataset.

    As a job, it is the counting of their labels, which recurs.
    """

    key = models.CharField(max_length=32, unique=True, default=new_key)  # all that a model file says of them
    worker = models.OneToOneField(Worker, models.CASCADE, null=True, related_name="labelled_person")
    name = models.CharField(max_length=200, blank=True)  # as a file gave it
    public = models.BooleanField(default=False)
    held_out = models.BooleanField(null=True)  # None until they have enough labels; see training.split
    trained = models.BooleanField(default=False)  # a model has learnt from their labels or their unlabelled time
    checkable = models.BooleanField(default=False)  # has enough labels to check a model on
    missing_s = models.PositiveIntegerField(default=0)  # labelled, but with no samples to go with it
    unknown_words = models.JSONField(default=dict)  # seconds by each label in their files that is no activity
    changed = models.DateTimeField(default=timezone.now)  # when their counts last did

    objects = Jobs.as_manager()

    def __str__(self) -> str:
        return str(self.worker or self.name)

    def describe(self) -> str:
        return str(_("Counting a person's labels"))


class LabelCount(models.Model):
    """A person's seconds of one activity that have both a label and samples. Pages read these, not the samples."""

    person = models.ForeignKey(Person, models.CASCADE, related_name="counts")
    activity = models.ForeignKey(Activity, models.CASCADE, related_name="+")
    labelled_s = models.PositiveIntegerField()
    corrected_s = models.PositiveIntegerField()


class LabelledFile(models.Model):
    """One person's samples and labels from an imported file."""

    person = models.ForeignKey(Person, models.CASCADE, related_name="files")
    name = models.CharField(max_length=200)
    imported = models.DateTimeField(default=timezone.now)
    digest = models.CharField(max_length=32, unique=True)  # of the samples alone
    samples = models.FileField()  # see uploads.codec
    labels = models.JSONField()  # [start, end, activity name] each, with times in microseconds since 1970


def has_public_dataset() -> bool:
    return LabelledFile.objects.filter(person__public=True).exists()
