"""The log. An entry holds only ids and never changes; its words are in a note, from which an erasure strikes names."""

from collections.abc import Iterable
from datetime import date
from typing import Any, NoReturn

from django.contrib.auth.models import User
from django.db import models, transaction
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from core import bulk
from fleet.models.crews import Crew, Worker

# Entries outlive the logins, workers and crews that they name.
LOOSE: dict[str, Any] = {"db_constraint": False, "db_index": False, "related_name": "+"}


def _refuse(*args: Any, **kwargs: Any) -> NoReturn:
    raise PermissionError("The log is append-only.")


class AuditNote(models.Model):
    """The words of one or more entries."""

    username = models.CharField(max_length=150)
    detail = models.TextField(blank=True)


class AppendOnly(models.QuerySet["AuditEntry"]):
    update = _update = delete = _refuse


class Entries(models.Manager["AuditEntry"]):
    def get_queryset(self) -> AppendOnly:
        return AppendOnly(self.model).select_related("note")


def action_choices() -> list[tuple[str, Any]]:
    """A function, so that a new action needs no migration."""
    return AuditEntry.Action.choices


class AuditEntry(models.Model):
    """Who did what, when, and to whose record."""

    class Action(models.TextChoices):
        VIEW = "view", _("Viewed")
        EXPORT = "export", _("Exported")
        CORRECT = "correct", _("Corrected")
        WITHDRAW = "withdraw", _("Withdrew")
        DISPUTE = "dispute", _("Disputed")
        DECIDE = "decide", _("Decided a dispute")
        SWITCH = "switch", _("Switched the model")
        ERASE = "erase", _("Erased")
        RETAIN = "retain", _("Set retention")
        ENROL = "enrol", _("Enrolled")
        EDIT = "edit", _("Changed details")
        MOVE = "move", _("Changed who is in a crew")
        LEAVE = "leave", _("Recorded a leaving")
        COVER = "cover", _("Borrowed")
        ROSTER = "roster", _("Changed a roster")
        ABSENCE = "absence", _("Changed an absence")
        PRESENT = "present", _("Marked present")
        ASSIGN = "assign", _("Changed who wore a watch")
        KEY = "key", _("Changed a key or code")
        LOGIN = "login", _("Changed a login")
        UNDO = "undo", _("Undid a change")
        LABEL = "label", _("Labelled")
        ALERT = "alert", _("Answered an alert")

    at = models.DateTimeField(default=timezone.now)
    action = models.CharField(max_length=10, choices=action_choices)
    user: models.ForeignKey[Any, User | None] = models.ForeignKey(User, models.DO_NOTHING, null=True, **LOOSE)
    worker: models.ForeignKey[Any, Worker | None] = models.ForeignKey(Worker, models.DO_NOTHING, null=True, **LOOSE)
    crew: models.ForeignKey[Any, Crew | None] = models.ForeignKey(Crew, models.DO_NOTHING, null=True, **LOOSE)
    # A look at many crews makes an entry for each. Only the first has their number, and stands for all in the list.
    crew_count = models.PositiveIntegerField(null=True)
    # The dates that a look at a crew showed. Without them, it showed the crew as it was at that moment.
    first_day = models.DateField(null=True)
    last_day = models.DateField(null=True)
    note = models.ForeignKey(AuditNote, models.DO_NOTHING, db_index=False, related_name="+")

    objects = Entries()

    class Meta:
        base_manager_name = "objects"
        default_permissions = ()
        indexes = [
            models.Index(fields=["worker", "at"], condition=Q(worker__isnull=False), name="log_of_worker"),
            models.Index(fields=["crew", "at"], condition=Q(crew__isnull=False), name="log_of_crew"),
            models.Index(fields=["crew", "at"], condition=Q(first_day__isnull=False), name="log_of_crew_days"),
            models.Index(fields=["at"], condition=Q(crew_count__isnull=False), name="log_by_time"),
            models.Index(fields=["action", "at"], condition=Q(crew_count__isnull=False), name="log_by_action"),
            models.Index(fields=["user", "at"], condition=Q(crew_count__isnull=False), name="log_by_user"),
            models.Index(fields=["user", "action", "at"], condition=Q(crew_count__isnull=False), name="log_by_both"),
        ]

    delete = _refuse

    @classmethod
    def record(
        cls,
        user: User | None,
        action: Action,
        detail: str,
        *,
        worker: Worker | None = None,
        crews: Iterable[int] = (),
        days: tuple[date, date] | None = None,
    ) -> None:
        """Write to the log. Name the worker whose record it was or, for many workers, the ids of their crews."""
        crew_ids = list(crews)[:1] if worker else list(crews)
        first_day, last_day = days or (None, None)
        now = timezone.now()
        with transaction.atomic(savepoint=False):
            [note_id] = bulk.insert(AuditNote, [{"username": user.username if user else "", "detail": detail}])
            entries = [
                {
                    "at": now,
                    "action": action,
                    "user_id": user.pk if user else None,
                    "worker_id": worker.pk if worker else None,
                    "crew_id": crew_id,
                    "crew_count": None,
                    "first_day": first_day,
                    "last_day": last_day,
                    "note_id": note_id,
                }
                for crew_id in list[int | None](crew_ids) or [None]
            ]
            entries[0]["crew_count"] = len(crew_ids)
            bulk.insert(cls, entries)

    @classmethod
    def record_many(cls, user: User | None, deeds: Iterable[tuple[Action, str, int | None, int | None]]) -> None:
        """Write an entry for each action, detail, worker's id and crew's id."""
        deeds = list(deeds)
        now = timezone.now()
        user_id = user.pk if user else None
        details = list(dict.fromkeys(detail for _action, detail, _worker_id, _crew_id in deeds))
        notes = [{"username": user.username if user else "", "detail": detail} for detail in details]
        with transaction.atomic(savepoint=False):
            note_ids = dict(zip(details, bulk.insert(AuditNote, notes), strict=True))
            entries = [
                {
                    "at": now,
                    "action": action,
                    "user_id": user_id,
                    "worker_id": worker_id,
                    "crew_id": crew_id,
                    "crew_count": 1 if crew_id else 0,
                    "note_id": note_ids[detail],
                }
                for action, detail, worker_id, crew_id in deeds
            ]
            bulk.insert(cls, entries)
