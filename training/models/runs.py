"""Background work on model versions, and what it found."""

from django.db import models
from django.utils import timezone
from django.utils.translation import get_language
from django.utils.translation import gettext_lazy as _

from core.models import Job, Jobs, LongJob
from registry.models import ModelVersion
from training.models.people import has_public_dataset


class Run(LongJob):
    """Long work for the training queue."""

    class Kind(models.TextChoices):
        IMPORT = "import", _("Import")
        DOWNLOAD = "download", _("Download")
        TRAIN = "train", _("Training")
        FIRST_MODEL = "first", _("First model")
        CHECK = "check", _("Check")

    DOWNLOADING = (Kind.DOWNLOAD, Kind.FIRST_MODEL)  # these begin by fetching the public dataset
    DONE_OR_REFUSED = models.Q(due=None, tries=0)  # these need their file no more; one that failed may be tried again

    kind = models.CharField(max_length=10, choices=Kind)
    name = models.CharField(max_length=200)
    created = models.DateTimeField(default=timezone.now)
    language = models.CharField(max_length=10, null=True, default=get_language)  # noqa: DJ001  # of its refusal
    options = models.JSONField(default=dict)
    file = models.FileField(blank=True)  # to import
    version = models.ForeignKey(ModelVersion, models.CASCADE, null=True, related_name="runs")  # checked or made

    objects = Jobs.as_manager()

    def describe(self) -> str:
        return f"{self.get_kind_display()}: {self.name}"

    @property
    def failed_to_download(self) -> bool:
        """Whether it ended for want of the public dataset."""
        return bool(self.problem) and self.kind in self.DOWNLOADING and not has_public_dataset()

    @property
    def can_be_tried_again(self) -> bool:
        """Whether it ended without a result, and still has its input."""
        return bool(self.problem) and (self.kind != self.Kind.IMPORT or bool(self.tries))


class Check(models.Model):
    """What this site found of a version. Scores are as `evaluate` gives them, or None with nobody to check on."""

    version = models.OneToOneField(ModelVersion, models.CASCADE, related_name="checked")
    made = models.DateTimeField()
    scores = models.JSONField(null=True)  # on people whom it never trained on
    on_workers = models.BooleanField(default=False)  # those were all the site's workers, not imported people
    rival = models.ForeignKey(ModelVersion, models.SET_NULL, null=True, related_name="+")  # the active one, then
    pair = models.JSONField(null=True)  # its own scores and the rival's, on people whom neither trained on
    pair_on_workers = models.BooleanField(default=False)
    totals = models.JSONField(null=True)  # see training.totals


class Reprocessing(Job):
    """A range of dates on its way through the active model. As a job, it recurs until all are through."""

    first = models.DateField()
    last = models.DateField()
    started = models.DateTimeField(default=timezone.now)
    restarted = models.DateTimeField(null=True)  # most recently, because another model had become active
    stopped = models.BooleanField(default=False)
    finished = models.DateTimeField(null=True)
    version = models.ForeignKey(ModelVersion, models.PROTECT, null=True, related_name="+")
    days = models.PositiveIntegerField()
    days_marked = models.PositiveIntegerField(default=0)
    cursor = models.BigIntegerField(default=0)  # the id of the last `Day` that was marked
    blocks = models.PositiveIntegerField(default=0)
    # Rows without a version counted whole blocks, so their seconds are upper bounds.
    marked_s = models.PositiveBigIntegerField(default=0)
    expired_s = models.PositiveBigIntegerField(default=0)  # left as it was, because its samples are gone

    objects = Jobs.as_manager()

    def describe(self) -> str:
        return _("Reprocessing %(first)s to %(last)s") % {"first": self.first, "last": self.last}


class UnsureTime(Job):
    """How much of one date the model was unsure of. As a job, it is the adding up of that."""

    date = models.DateField(unique=True)
    kinds = models.JSONField(default=dict)  # by kind of watch: [unsure seconds, all seconds that the model answered]

    objects = Jobs.as_manager()
