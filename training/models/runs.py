from django.db import models
from django.utils import timezone
from django.utils.translation import get_language
from django.utils.translation import gettext_lazy as _

from registry.models import ModelVersion
from timelines.models.jobs import Job, Jobs


class Run(Job):
    """Long work for the training queue. A run that was refused is finished, not set aside: see `failure`."""

    class Kind(models.TextChoices):
        IMPORT = "import", _("Import")
        DOWNLOAD = "download", _("Download")
        TRAIN = "train", _("Training")
        CHECK = "check", _("Check")

    kind = models.CharField(max_length=10, choices=Kind)
    name = models.CharField(max_length=200)
    created = models.DateTimeField(default=timezone.now)
    language = models.CharField(max_length=10, null=True, default=get_language)  # noqa: DJ001  # for `failure`
    options = models.JSONField(default=dict)
    file = models.FileField(blank=True)  # to import
    version = models.ForeignKey(ModelVersion, models.CASCADE, null=True, related_name="runs")  # to check
    progress = models.FloatField(default=0)
    failure = models.TextField(blank=True)

    objects = Jobs.as_manager()

    @property
    def problem(self) -> str:
        return "" if self.due else self.failure or self.error


class Check(models.Model):
    """What this site found of a version. Scores are as `evaluate` gives them, or None with too few people."""

    version = models.OneToOneField(ModelVersion, models.CASCADE, related_name="checked")
    made = models.DateTimeField()
    scores = models.JSONField(null=True)  # on everyone whom it never trained on
    rival = models.ForeignKey(ModelVersion, models.SET_NULL, null=True, related_name="+")  # the active one, then
    pair = models.JSONField(null=True)  # its own scores and the rival's, on those whom neither trained on
    totals = models.JSONField(null=True)  # see training.totals
