"""The gate that a version passes to become active."""

from enum import StrEnum

from django.contrib.auth.models import User
from django.db import transaction
from django.utils.translation import gettext as _

from core.errors import Refusal
from registry import versions
from registry.models import ModelVersion
from training.checks import has_lost_people
from training.models import Check


class Verdict(StrEnum):
    """How a candidate stands beside the active version."""

    FIRST = "first"  # none is active
    NOT_COMPARED = "not compared"
    UNTESTED = "untested"  # there was nobody whom neither had trained on
    OUTDATED = "outdated"  # the comparison rests on labels that are gone
    WORSE = "worse"
    NO_WORSE = "no worse"

    @property
    def needs_override(self) -> bool:
        return self not in (Verdict.FIRST, Verdict.NO_WORSE)


def comparison(candidate: ModelVersion, active: ModelVersion | None) -> Check | None:
    """The candidate's check, if it was made beside the version that is active now."""
    return Check.objects.filter(version=candidate, rival=active).first() if active else None


def verdict(candidate: ModelVersion, active: ModelVersion | None) -> Verdict:
    if not active:
        return Verdict.FIRST
    check = comparison(candidate, active)
    if not check:
        return Verdict.NOT_COMPARED
    if not check.pair:
        return Verdict.UNTESTED
    if has_lost_people(check.pair[0]):
        return Verdict.OUTDATED
    new, old = (round(scores["macro_f1"], 3) for scores in check.pair)  # as the page shows them
    return Verdict.WORSE if new < old else Verdict.NO_WORSE


@transaction.atomic
def switch(candidate: ModelVersion, user: User, override_reason: str = "") -> None:
    """Activate the candidate. Unless it is the first or shown to be no worse, that takes a reason."""
    versions.hold_versions()
    active = versions.active_version()
    if candidate == active:
        return
    found = verdict(candidate, active)
    if not found.needs_override:
        versions.activate(candidate, user)
    elif reason := override_reason.strip():
        versions.activate(candidate, user, f"override ({found}): {reason}")
    else:
        raise Refusal(_("This model is not shown to be as good as the active one. To switch anyway, give a reason."))


@transaction.atomic
def roll_back(to: ModelVersion, user: User) -> None:
    """Return to the version that was active last. The caller names it, so that a second click does nothing."""
    versions.hold_versions()
    if to == versions.active_version():
        return
    if to != versions.previous_version():
        raise Refusal(_("Only the model that was active last can be rolled back to."))
    versions.activate(to, user, "rollback")
