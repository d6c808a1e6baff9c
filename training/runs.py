"""Starting and ending runs. `training.tasks` carries them out."""

from collections.abc import Callable
from typing import Any

from django.db import transaction
from django.db.models import Q
from django.utils.translation import gettext as _

from core import files
from core.background import wake
from core.errors import Refusal
from registry.models import ModelVersion
from training.models import Run

WORK = "training.tasks.work"
TRAININGS = (Run.Kind.TRAIN, Run.Kind.FIRST_MODEL)
MOST_SHOWN = 100


def start(kind: Run.Kind, name: str, **details: Any) -> Run:
    run = Run.objects.create(kind=kind, name=name, **details)
    wake(WORK)
    return run


@transaction.atomic
def start_training(kind: Run.Kind, name: str, options: dict[str, Any]) -> None:
    """Start a training, unless one is under way. The failures of earlier ones are dismissed."""
    trainings = Run.objects.filter(kind__in=TRAININGS)
    if trainings.pending().exists():
        raise Refusal(_("A model is being trained already. Wait for it, or cancel it."))
    trainings.exclude(error="").delete()
    start(kind, name, options=options)


def start_check(version: ModelVersion) -> None:
    """Check the version, unless that is under way. An earlier check's failure is dismissed."""
    if not version.runs.filter(due__isnull=False).exists():
        version.runs.exclude(error="").delete()
        start(Run.Kind.CHECK, version.name, version=version)


def dismiss_failed_downloads() -> None:
    """For when the site first gets the public dataset: until then, such a run could fail only to fetch it."""
    Run.objects.filter(kind__in=Run.DOWNLOADING, due=None).exclude(error="").delete()


def step(run: Run, start: float, end: float) -> Callable[[float], None]:
    """A progress callback for the part of a run that lies between these shares of the whole."""
    return lambda done: run.report(start + (end - start) * done)


def shown(*kinds: Run.Kind) -> list[Run]:
    """The runs of these kinds that are under way, and failures until they are dismissed.

    A page asks this before it reads their results. A run that ended in between would otherwise never show.
    """
    runs = Run.objects.filter(Q(due__isnull=False) | ~Q(error=""), kind__in=kinds)
    return list(runs.order_by("pk")[:MOST_SHOWN])


def try_again(run: Run) -> None:
    """Queue a run that ended without a result."""
    if run.can_be_tried_again:
        Run.objects.filter(pk=run.pk, due=None).mark_stale()
        wake(WORK)


@transaction.atomic
def discard(run: Run) -> None:
    """Cancel a run, or dismiss its failure. Its worker notices when it next renews its lease."""
    if run.file:
        files.discard([str(run.file)])
    run.delete()


def delete_used_files() -> None:
    """Delete the files of the imports that are done or were refused. One that failed keeps its file for another try."""
    for run in Run.objects.filter(Run.DONE_OR_REFUSED).exclude(file=""):
        with transaction.atomic():
            Run.objects.filter(pk=run.pk).update(file="")
            files.discard([str(run.file)])
