"""What `fleet.changes` remembers of the changes that it has made."""

from datetime import date, datetime
from typing import Any

from django.conf import settings
from django.db import models, transaction
from django.db.models import F
from django.db.models.signals import pre_delete
from django.utils import timezone

from fleet.models.crews import Cover, Crew, Membership, Site, Worker
from fleet.models.devices import Assignment, Device
from fleet.models.rosters import Presence, Roster


class Revision(models.Model):
    """One row, which counts the changes to the fleet. Locking it makes them take turns."""

    number = models.PositiveBigIntegerField(default=0)
    absences_expired_before = models.DateField(null=True)  # so that an old list of them does not bring them back

    @classmethod
    def lock(cls) -> int:
        """Make other changes wait for the end of this transaction, and give the number of those before it."""
        return cls.objects.select_for_update().get_or_create(pk=1)[0].number

    @classmethod
    def advance(cls) -> None:
        """Count a change whose rows are written. The caller holds the lock."""
        cls.objects.update(number=F("number") + 1)

    @classmethod
    def note_expired_absences(cls, before: date) -> None:
        cls.objects.exclude(absences_expired_before__gte=before).update(absences_expired_before=before)

    @classmethod
    @transaction.atomic
    def settled_moment(cls) -> datetime:
        """Now, once no change is under way: every row stamped until then can be read, and none will be."""
        cls.lock()
        return timezone.now()


class Rewrite(models.Model):
    """A change that reached into the past, kept so that it can be undone."""

    at = models.DateTimeField(default=timezone.now, db_index=True)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    actions = models.JSONField(default=list)  # as the log names them
    undone = models.BooleanField(default=False)


class RewrittenRow(models.Model):
    """A row's values before and after a rewrite. None means that the row did not exist."""

    rewrite = models.ForeignKey(Rewrite, models.CASCADE, related_name="rows")
    worker = models.ForeignKey(Worker, models.CASCADE, null=True, related_name="+")
    crew = models.ForeignKey(Crew, models.CASCADE, null=True, related_name="+")
    table = models.CharField(max_length=20)
    row_id = models.BigIntegerField()
    before: "models.JSONField[Any, Any]" = models.JSONField(null=True)
    after: "models.JSONField[Any, Any]" = models.JSONField(null=True)


class Retraction(models.Model):
    """A crew or a watch that a worker was recorded to have, until a correction took all of that time away.

    It keeps an old spreadsheet from bringing the mistake back. So does one for a planned move or hand-over whose time
    has changed. It may also be a leaving that was changed or, with a last day, an absence.
    """

    worker = models.ForeignKey(Worker, models.CASCADE, related_name="retractions")
    crew = models.ForeignKey(Crew, models.SET_NULL, null=True, related_name="+")
    device = models.ForeignKey(Device, models.CASCADE, null=True, related_name="+")
    first_day = models.DateField()
    last_day = models.DateField(null=True)
    is_leaving = models.BooleanField(default=False)  # a move also has no crew, once that is deleted


class Deletion(models.Model):
    """Tells systems that keep a copy that a row is gone. It holds nothing but the row's id."""

    table = models.CharField(max_length=20)
    row_id = models.BigIntegerField()
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["table", "row_id"], name="one_deletion_per_row")]


FLEET_TABLES = (Site, Crew, Worker, Device, Membership, Assignment, Roster, Cover, Presence)


def note_deletion(sender: type[models.Model], instance: models.Model, origin: object, **_: Any) -> None:
    """Runs for every deletion, since a cascade or an erasure removes rows that no change names."""
    ids = [instance.pk]
    if isinstance(origin, models.QuerySet) and origin.model is sender:
        # The first row of a queryset speaks for all of them, in one query.
        if vars(origin).setdefault("first_deleted", instance) is not instance:
            return
        ids = list(origin.values_list("pk", flat=True))
    if sender in FLEET_TABLES:
        Revision.lock()
    deletions = [Deletion(table=sender.__name__.lower(), row_id=pk) for pk in ids]
    Deletion.objects.bulk_create(deletions, ignore_conflicts=True)
    if sender in FLEET_TABLES:
        Revision.advance()


for copied in FLEET_TABLES:
    pre_delete.connect(note_deletion, copied)
