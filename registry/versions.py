"""Model versions: adding one, loading one, and making one active."""

import hashlib
from functools import lru_cache
from typing import TYPE_CHECKING
from uuid import uuid4

from django.conf import settings
from django.contrib.auth.models import User
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import QuerySet
from django.dispatch import Signal
from django.utils import timezone
from django.utils.translation import gettext as _

from core import files, prepared
from core.errors import LostFile, Refusal
from fleet.models import AuditEntry
from registry.activities import activities_named
from registry.models import ModelVersion

if TYPE_CHECKING:
    from recognition.model import Model

# Sent inside the transaction that makes a version active.
activated = Signal()


def register(name: str, data: bytes) -> ModelVersion:
    """Check a model file and keep it."""
    version = draft(name, data)
    version.save()
    return version


def register_once(name: str, data: bytes) -> ModelVersion:
    """Register a model file, or give the version that has it already. If that one's file was lost, this replaces it."""
    known = ModelVersion.objects.filter(digest=digest(data)).first()
    if not known:
        return register(name, data)
    try:
        stored_bytes(known)
    except LostFile:
        lost_name = str(known.file)
        known.file = _save_file(data)
        known.save(update_fields=["file"])
        files.discard([lost_name])
    return known


def draft(name: str, data: bytes) -> ModelVersion:
    """Check and store a model file, and give its version unsaved, for a caller with a transaction of its own."""
    model = _parse(data)
    return ModelVersion(
        name=name,
        file=_save_file(data),
        digest=digest(data),
        recipe=model.recipe,
        labels=list(model.labels),
        people=sorted({*model.people, *model.unlabelled_people}),
        scores=None if model.simulated else model.scores,
        range_fit=None if model.simulated else model.range_fit,
        simulated=model.simulated,
    )


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def active_version() -> ModelVersion | None:
    return next(iter(_active()), None)


@prepared.select
def _active() -> QuerySet[ModelVersion]:
    return ModelVersion.objects.filter(active=True)


def previous_version() -> ModelVersion | None:
    """The one that a rollback returns to."""
    return ModelVersion.objects.filter(active=False).exclude(activated=None).order_by("-activated").first()


def load(version: ModelVersion) -> "Model":
    """The version's model. The last two that were loaded stay in memory."""
    return _load(version.digest, version)


@lru_cache(maxsize=2)
def _load(digest: str, version: ModelVersion) -> "Model":
    """The digest is part of the cache's key, since a deleted version's id can come again."""
    return _parse(stored_bytes(version))


def stored_bytes(version: ModelVersion) -> bytes:
    """The version's file. Raises LostFile if it is missing or does not match its digest."""

    def checked(data: bytes) -> bytes:
        if digest(data) != version.digest:
            raise ValueError("The digest differs.")
        return data

    try:
        return files.read(str(version.file), checked, about=version.name)
    except LostFile as error:
        lost = _("The file of model %(name)s is missing or damaged in the site's storage. Upload it again.")
        raise LostFile(lost % {"name": version}) from error


def activate(version: ModelVersion, user: User | None = None, reason: str = "") -> None:
    """Make this the version that recognises new samples, and add any of its activities that the site lacks."""
    if version.simulated and settings.DEMO != "simulated":
        raise Refusal(_("This model was trained on simulated data, so it cannot judge real work."))
    stored_bytes(version)
    with transaction.atomic():
        hold_versions()
        ModelVersion.objects.filter(active=True).update(active=False)
        activities_named(version.labels)
        version.active = True
        version.activated = timezone.now()
        version.save(update_fields=["active", "activated"])
        AuditEntry.record(user, AuditEntry.Action.SWITCH, f"{version}: {reason}" if reason else str(version))
        activated.send(ModelVersion)


@transaction.atomic
def delete(version: ModelVersion) -> None:
    """Delete a version that was never active, with its file."""
    hold_versions()
    deleted_rows, _by_model = ModelVersion.objects.filter(pk=version.pk, activated=None).delete()
    if not deleted_rows:
        raise Refusal(_("A model that has been active is kept, because results name it."))
    files.discard([str(version.file)])


def hold_versions() -> None:
    """Lock the versions against other switches until the transaction ends. Recognition does not wait for this."""
    if transaction.get_connection().features.has_select_for_update:
        list(ModelVersion.objects.select_for_update(no_key=True).values_list("pk"))


def _save_file(data: bytes) -> str:
    return default_storage.save(f"models/{uuid4().hex}.model", ContentFile(data))


def _parse(data: bytes) -> "Model":
    from recognition.model import load_model  # heavy, and most processes never need it

    return load_model(data)
