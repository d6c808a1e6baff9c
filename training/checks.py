"""Scores a version on people whom it never trained on, and sets it beside the active one."""

from collections.abc import Callable
from datetime import timedelta
from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from core.models import Priority
from recognition.ranges import RangeFit, is_rough
from registry import versions
from registry.activities import current_names
from registry.models import ModelVersion
from timelines.models import Day
from training import counts, runs, split
from training.models import Check, Person, Run
from training.recordings import recordings_of
from training.totals import shift_totals

if TYPE_CHECKING:
    from recognition.evaluation.scores import Scores

Progress = Callable[[float], None]
CHECKED_AT_MOST_EVERY = timedelta(minutes=10)  # by itself, while someone is labelling
RANGES_RENEWED_FOR = timedelta(days=31)


def check_version(run: Run) -> None:
    """Store the `Check` of the run's version, and let it set the version's ranges."""
    assert run.version
    counts.count_due()
    version = run.version
    found: dict[str, Any] = {"made": timezone.now(), "rival": None, "pair": None, "totals": None}

    unseen = split.unseen_people(version)
    found["scores"] = _score(version, unseen, runs.step(run, 0, 0.2))
    found["on_workers"] = _are_workers(unseen)

    rival = versions.active_version()
    if rival and rival != version:
        shared = split.unseen_people(version, rival)
        own_scores = found["scores"] if shared == unseen else _score(version, shared, runs.step(run, 0.2, 0.4))
        rival_scores = _score(rival, shared, runs.step(run, 0.4, 0.6))
        found["rival"] = rival
        found["pair"] = [own_scores, rival_scores] if own_scores and rival_scores else None
        found["pair_on_workers"] = _are_workers(shared)
        found["totals"] = shift_totals(version, rival, runs.step(run, 0.6, 1))

    with transaction.atomic():
        if run.finish(progress=1):
            Check.objects.update_or_create(version=version, defaults=found)
            if found["scores"] and found["scores"]["ranges"]:
                _calibrate_ranges(version, found["scores"]["ranges"], from_workers=found["on_workers"])


def _calibrate_ranges(version: ModelVersion, fit: RangeFit, *, from_workers: bool) -> None:
    """Let a check's errors set the version's ranges, on recent shifts too.

    Ranges from the site's workers are never replaced by those of strangers, nor firm ones by rough ones.
    """
    if version.range_fit and version.ranges_from_workers:
        would_roughen = is_rough(fit) and not is_rough(version.range_fit)
        if would_roughen or not from_workers:
            return
    if (fit, from_workers) == (version.range_fit, version.ranges_from_workers):
        return
    ModelVersion.objects.filter(pk=version.pk).update(range_fit=fit, ranges_from_workers=from_workers)
    if version.activated:
        recent = Day.objects.filter(date__gte=timezone.now().date() - RANGES_RENEWED_FOR)
        recent.mark_stale(Priority.REPROCESS)


def shows_accuracy(version: ModelVersion) -> bool:
    """Whether the version's scores mean anything. On made-up movement they do not."""
    return not version.simulated and settings.DEMO != "simulated"


def is_outdated(check: Check) -> bool:
    """Whether a new check would have other people or other labels to go by."""
    if not shows_accuracy(check.version):
        return False
    unseen = split.unseen_people(check.version)
    if {person.key for person in unseen} != _keys_in(check.scores):
        return True
    return any(person.changed > check.made for person in unseen)


def has_lost_people(scores: "Scores | None") -> bool:
    """Whether these scores rest on someone who has since been erased, or lost their files, labels or samples."""
    keys = _keys_in(scores)
    return Person.objects.filter(key__in=keys, checkable=True).count() < len(keys)


def keep_active_checked() -> None:
    """Check the active version again when the labels of people whom it never saw have changed."""
    active = versions.active_version()
    if not active or not shows_accuracy(active) or active.runs.exclude(error="").exists():
        return
    check = Check.objects.filter(version=active).first()
    if check is None or (check.scores and "ranges" not in check.scores):  # checks of 0.1.0 fitted no ranges
        due = bool(split.unseen_people(active))
    elif check.scores and check.made > timezone.now() - CHECKED_AT_MOST_EVERY:
        due = False
    else:
        # With nobody left to check on, as when old samples have expired, the last check is still the best there is.
        due = is_outdated(check) and bool(split.unseen_people(active))
    if due:
        runs.start_check(active)


def _keys_in(scores: "Scores | None") -> set[str]:
    return {each["person"] for each in scores["people"]} if scores else set()


def _are_workers(people: list[Person]) -> bool:
    return bool(people) and all(person.worker for person in people)


def _score(version: ModelVersion, people: list[Person], progress: Progress) -> "Scores | None":
    """The version's scores on these people's labels.

    Corrections do not count: they are made where the active model is wrong, so they would favour any other.
    """
    from recognition.evaluation.scoring import evaluate

    if not shows_accuracy(version):
        return None
    dataset = [item for person in people for item in recordings_of(person).labelled]
    if not dataset:
        return None
    return evaluate(dataset, versions.load(version), progress, unseen=True, read_as=current_names())
