from uuid import uuid4

from django.db import models
from django.utils import timezone

from fleet.models import Worker
from registry.models import Activity


def new_key() -> str:
    return uuid4().hex


class Person(models.Model):
    """Someone with labels: one of the fleet's workers, the subject of labelled files, or the public dataset."""

    key = models.CharField(max_length=32, unique=True, default=new_key)  # all that a model file says of them
    worker = models.OneToOneField(Worker, models.CASCADE, null=True, related_name="labelled_person")
    name = models.CharField(max_length=200, blank=True)  # as a file gave it
    public = models.BooleanField(default=False)
    kept_out = models.BooleanField(null=True)  # None until their turn; see training.sides
    trained = models.BooleanField(default=False)
    checkable = models.BooleanField(default=False)  # has enough labels to check a model on
    missing_s = models.PositiveIntegerField(default=0)  # labelled, but with no samples to go with it
    changed = models.DateTimeField(default=timezone.now)  # when their tallies last did
    recount = models.DateTimeField(default=timezone.now, db_index=True)

    def __str__(self) -> str:
        return str(self.worker or self.name)


class Tally(models.Model):
    """A person's seconds of one activity that have both a label and samples. Pages read these, not the samples."""

    person = models.ForeignKey(Person, models.CASCADE, related_name="tallies")
    activity = models.ForeignKey(Activity, models.CASCADE, related_name="+")
    labelled_s = models.PositiveIntegerField()
    corrected_s = models.PositiveIntegerField()


class LabelledFile(models.Model):
    person = models.ForeignKey(Person, models.CASCADE, related_name="files")
    name = models.CharField(max_length=200)
    imported = models.DateTimeField(default=timezone.now)
    digest = models.CharField(max_length=32, unique=True)  # of the samples alone
    samples = models.FileField()  # see uploads.codec
    labels = models.JSONField()  # a recognition.signal.recording.Label each
