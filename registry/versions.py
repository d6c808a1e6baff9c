"""Model versions: adding one, loading one, and making one active."""

from functools import lru_cache
from typing import TYPE_CHECKING
from uuid import uuid4

from django.conf import settings
from django.contrib.auth.models import User
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import transaction
from django.dispatch import Signal
from django.utils.translation import gettext as _

from fleet.models import AuditEntry
from recognition.errors import Refusal
from registry.activities import activities_named
from registry.models import ModelVersion

if TYPE_CHECKING:
    from recognition.model import Model

activated = Signal()


def register(name: str, data: bytes) -> ModelVersion:
    """Check a model file and keep it."""
    model = _parse(data)
    with transaction.atomic():
        activities_named(model.labels)
        return ModelVersion.objects.create(
            name=name,
            file=ContentFile(data, f"{uuid4().hex}.model"),
            recipe=model.recipe,
            labels=list(model.labels),
            people=list(model.people),
            scores=model.scores,
            simulated=model.simulated,
        )


def active_version() -> ModelVersion | None:
    return ModelVersion.objects.filter(active=True).first()


def load(version: ModelVersion) -> "Model":
    return _load_file(version.file.name)


@transaction.atomic
def activate(version: ModelVersion, user: User | None = None, reason: str = "") -> None:
    if version.simulated and settings.DEMO != "simulated":
        raise Refusal(_("This model was trained on simulated data, so it cannot judge real work."))
    ModelVersion.objects.filter(active=True).update(active=False)
    version.active = True
    version.save(update_fields=["active"])
    AuditEntry.record(user, AuditEntry.Action.SWITCH, f"{version}: {reason}" if reason else str(version))
    activated.send(ModelVersion)


@lru_cache(maxsize=2)
def _load_file(name: str) -> "Model":
    with default_storage.open(name) as file:
        return _parse(file.read())


def _parse(data: bytes) -> "Model":
    from recognition.model import load_model  # heavy, and most processes never need it

    return load_model(data)
