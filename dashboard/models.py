from django.conf import settings
from django.db import models
from django.db.models.signals import pre_delete
from django.utils import timezone

from fleet.models.history import note_deletion

# The tables beyond the fleet's own that the API lists. Programs that copy them must hear of each deletion.
COPIED = [
    "auth.User",
    "core.Channel",
    "core.Message",
    "dashboard.ProviderGroup",
    "fleet.Rewrite",
    "fleet.ServiceToken",
    "registry.Activity",
    "registry.ModelVersion",
    "rights.Dispute",
    "streets.BeatTerms",
    "streets.HandedBeat",
    "streets.IssuedReport",
    "streets.RecordedSweep",
    "streets.ServiceSchedule",
    "streets.StreetMap",
    "timelines.Alert",
    "timelines.Correction",
    "timelines.HotDay",
    "timelines.ReportSchedule",
    "training.Label",
    "training.Person",
    "training.Reprocessing",
    "training.Run",
    "uploads.FileImport",
    "uploads.Forwarder",
    "uploads.WatchSession",
]
for label in COPIED:
    pre_delete.connect(note_deletion, label)

SHIFTS_OF_WORKER = "shifts of worker "  # with the worker's id, a `list_name`


class ListReader(models.Model):
    """A login that has read one of the API's lists. See `dashboard.api.sightings`."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+", db_index=False)
    list_name = models.CharField(max_length=50)
    circumstances = models.BigIntegerField()  # a digest of what bears on every row, such as the login's roles
    all_changed_at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "list_name"], name="one_reader_per_list")]


class Sighting(models.Model):
    """How a row of a list looked when its reader last asked, and when it was first seen so."""

    reader = models.ForeignKey(ListReader, models.CASCADE, related_name="sightings", db_index=False)
    row_id = models.BigIntegerField()
    digest = models.BigIntegerField(null=True)  # None once it has left the reader's list
    at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["reader", "row_id"], name="one_sighting_per_row")]


class Submission(models.Model):
    """One sending of a form, and the answer that it got. See `dashboard.submissions`."""

    fingerprint = models.CharField(primary_key=True, max_length=40)
    sent = models.DateTimeField(default=timezone.now, db_index=True)
    sealed_answer = models.BinaryField(null=True)  # None while the view is at work


class ProviderGroup(models.Model):
    """The roles that single sign-on gives to the members of one of the provider's groups."""

    name = models.CharField(max_length=255, unique=True)
    admin = models.BooleanField(default=False)
    crews = models.ManyToManyField("fleet.Crew", related_name="+")
    managed_sites = models.ManyToManyField("fleet.Site", related_name="+")
    inspected_sites = models.ManyToManyField("fleet.Site", related_name="+")


class CacheEntry(models.Model):
    """The table of Django's database cache, through which all processes share their counts of failed logins.

    As a model it is made by a migration, and needs no `createcachetable`.
    """

    cache_key = models.CharField(primary_key=True, max_length=255)
    value = models.TextField()
    expires = models.DateTimeField(db_index=True)
