"""The gate that a version passes to become active."""

from enum import StrEnum

from django.contrib.auth.models import User
from django.db import transaction
from django.utils.translation import gettext as _

from core.errors import Refusal
from registry import versions
from registry.models import ModelVersion
from training.models import Check


class Verdict(StrEnum):
    FIRST = "first"
    NOT_COMPARED = "not compared"
    UNTESTED = "untested"
    WORSE = "worse"
    NO_WORSE = "no worse"

    @property
    def needs_override(self) -> bool:
        return self not in (Verdict.FIRST, Verdict.NO_WORSE)


def comparison(candidate: ModelVersion, active: ModelVersion | None) -> Check | None:
    """One made beside an earlier active model says nothing of this switch."""
    return Check.objects.filter(version=candidate, rival=active).first() if active else None


def verdict(candidate: ModelVersion, active: ModelVersion | None) -> Verdict:
    if not active:
        return Verdict.FIRST
    check = comparison(candidate, active)
    if not check:
        return Verdict.NOT_COMPARED
    if not check.pair:
        return Verdict.UNTESTED
    new, old = (round(scores["macro_f1"], 3) for scores in check.pair)  # as the page shows them
    return Verdict.WORSE if new < old else Verdict.NO_WORSE


@transaction.atomic
def switch(candidate: ModelVersion, user: User, override_reason: str = "") -> None:
    versions.hold_versions()
    active, reason = versions.active_version(), override_reason.strip()
    if candidate == active:
        return
    found = verdict(candidate, active)
    if found.needs_override and not reason:
        raise Refusal(_("This model is not shown to be as good as the active one. To switch anyway, give a reason."))
    versions.activate(candidate, user, f"override ({found}): {reason}" if found.needs_override else "")


@transaction.atomic
def roll_back(to: ModelVersion, user: User) -> None:
    """It names its version, so that a second click does not undo the first."""
    versions.hold_versions()
    if to == versions.active_version():
        return
    if to != versions.previous_version():
        raise Refusal(_("Only the model that was active last can be rolled back to."))
    versions.activate(to, user, "rollback")
