"""Scores a version on this site's people, and sets it beside the active one."""

from typing import TYPE_CHECKING

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from registry import versions
from registry.models import ModelVersion
from training import sides, tallies
from training.material import material_of
from training.models import Check, Person, Run
from training.running import Turn, start_check
from training.totals import shift_totals

if TYPE_CHECKING:
    from recognition.evaluation.scores import Report


def check_version(run: Run, turn: Turn) -> None:
    assert run.version
    tallies.recount_due()
    version, active, made = run.version, versions.active_version(), timezone.now()
    rival = None if version == active else active
    unseen = sides.judges(version)
    scores, pair, totals = _score(version, unseen, turn, 0), None, None
    if rival:
        shared = sides.judges(version, rival)
        pair = [scores if shared == unseen else _score(version, shared, turn, 0.2), _score(rival, shared, turn, 0.4)]
        totals = shift_totals(version, rival, lambda done: turn.report(0.6 + 0.4 * done))
    found = {"made": made, "scores": scores, "rival": rival, "pair": pair if pair and all(pair) else None}
    with transaction.atomic():
        if run.finish(progress=1):
            Check.objects.update_or_create(version=version, defaults=found | {"totals": totals})


def shows_accuracy(version: ModelVersion) -> bool:
    """A score on made-up movement means nothing."""
    return not version.simulated and settings.DEMO != "simulated"


def is_outdated(check: Check) -> bool:
    """Whether a new check would have other labels to go by."""
    changed = Person.objects.filter(checkable=True, changed__gt=check.made).exists()
    return changed and any(person.changed > check.made for person in sides.judges(check.version))


def check_active_when_possible() -> None:
    """A site's first model is "not yet checked" only until someone whom it never saw has labels."""
    active = versions.active_version()
    if not active or not shows_accuracy(active):
        return
    check, last_run = Check.objects.filter(version=active).first(), active.runs.order_by("pk").last()
    if (check and check.scores) or (last_run and last_run.problem):
        return
    if is_outdated(check) if check else sides.judges(active):
        start_check(active)


def _score(version: ModelVersion, people: list[Person], turn: Turn, begun: float) -> "Report | None":
    """Labels alone judge. Corrections are made where the active model is wrong, so they would favour any other."""
    from recognition.evaluation.scoring import evaluate

    dataset = [item for person in people for item in material_of(person).labelled] if shows_accuracy(version) else []
    return evaluate(dataset, versions.load(version), lambda done: turn.report(begun + done / 5)) if dataset else None
