from collections.abc import Iterable

from django.contrib.auth.models import User
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from fleet.models.crews import Crew, Worker


class AuditEntry(models.Model):
    """Who did what. Entries outlive the logins, workers and crews that they name."""

    class Action(models.TextChoices):
        VIEW = "view", _("Viewed")
        EXPORT = "export", _("Exported")
        CORRECT = "correct", _("Corrected")
        SWITCH = "switch", _("Switched the model")
        ERASE = "erase", _("Erased")

    at = models.DateTimeField(default=timezone.now, db_index=True)
    username = models.CharField(max_length=150)
    action = models.CharField(max_length=10, choices=Action)
    worker = models.ForeignKey(Worker, models.DO_NOTHING, null=True, db_constraint=False, related_name="+")
    crew = models.ForeignKey(Crew, models.DO_NOTHING, null=True, db_constraint=False, related_name="+")
    detail = models.TextField(blank=True)

    @classmethod
    def record(
        cls, user: User | None, action: Action, detail: str, *, worker: Worker | None = None, crews: Iterable[int] = ()
    ) -> None:
        """Name the worker whose record it was or, for a page or report of many workers, the ids of their crews."""
        shared = {"username": user.username if user else "", "action": action, "detail": detail, "worker": worker}
        cls.objects.bulk_create(cls(crew_id=crew, **shared) for crew in list(crews) or [None])
