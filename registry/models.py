from django.core.validators import RegexValidator
from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from core import prepared


class Activity(models.Model):
    """Something that a worker does.

    Stored results hold its id, and models and the API its `name`. Only the `title` is for people.
    """

    class Kind(models.TextChoices):
        WORK = "work", _("Work")
        TRAVEL = "travel", _("Travel")
        OTHER = "other", _("Other")

    id = models.SmallAutoField(primary_key=True)
    name = models.CharField(_("name"), max_length=100, unique=True)
    title = models.CharField(_("title"), max_length=100)
    colour = models.CharField(_("colour"), max_length=7, validators=[RegexValidator(r"\A#[0-9a-fA-F]{6}\Z")])
    kind = models.CharField(_("kind"), max_length=10, choices=Kind, default=Kind.WORK)
    sweeps_street = models.BooleanField(_("counts as sweeping a street"), default=False)
    heavy = models.BooleanField(_("heavy work"), default=False)
    # Whatever holds a merged activity is read as the other one. Nothing stored changes, so a merge can be undone.
    merged_into = models.ForeignKey("self", models.PROTECT, null=True, related_name="aliases")
    listed = models.BooleanField(default=True)  # False once it is merged and no shift summary holds it

    class Meta:
        ordering = ["id"]
        verbose_name_plural = "activities"

    def __str__(self) -> str:
        return self.title


def activity_codes() -> dict[str, int]:
    """Each activity's id, by its name."""
    return {name: pk for pk, name, _merged_into in _activities()}


@prepared.remembered
@prepared.select
def _activities() -> models.QuerySet[Activity, tuple[int, str, int | None]]:
    return Activity.objects.values_list("pk", "name", "merged_into")


def merges() -> dict[int, int]:
    """For each merged activity's id, the id that it is read as."""
    direct = {merged: target for merged, _name, target in _activities() if target}
    final = {}
    for merged, target in direct.items():
        while target in direct:
            target = direct[target]
        final[merged] = target
    return final


class ModelVersion(models.Model):
    """A model file, with what pages need to know of it without loading it."""

    name = models.CharField(_("name"), max_length=100)
    created = models.DateTimeField(default=timezone.now)
    file = models.FileField(upload_to="models")
    digest = models.CharField(max_length=64, default="")  # SHA-256 of the file
    recipe = models.CharField(max_length=20)
    labels = models.JSONField()
    people = models.JSONField()  # whom it learnt from, with labels or without
    scores = models.JSONField(null=True)  # the file's own claim; see training.models.Check for this site's
    trained_on = models.JSONField(null=True)  # see training.dataset.Contents; None if it was made elsewhere
    # A recognition.ranges.RangeFit: from this site's check where there is one, or else from its training.
    range_fit = models.JSONField(null=True)
    ranges_from_workers = models.BooleanField(default=False)  # the people behind it are the site's workers
    simulated = models.BooleanField()
    active = models.BooleanField(default=False)
    activated = models.DateTimeField(null=True)  # most recently

    class Meta:
        ordering = ["-id"]
        constraints = [models.UniqueConstraint(fields=["active"], condition=models.Q(active=True), name="one_active")]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("version", args=[self.pk])

    def activity_ids(self) -> set[int]:
        """The activities that timelines made by this model can show."""
        merged = merges()
        return {merged.get(pk, pk) for name, pk in activity_codes().items() if name in self.labels}
