"""A training run: the site's labels and unlabelled time in, a new version out."""

from collections.abc import Callable
from dataclasses import replace

from django.conf import settings
from django.db import transaction

from core.files import discard
from recognition.signal.recording import UnlabelledRecording
from registry import versions
from training import files, guide, runs, unlabelled
from training.dataset import training_set
from training.models import Person, Run, has_public_dataset

# Shares of a run's progress.
FETCHED = 0.05
SAMPLED = 0.1


def make_first_model(run: Run) -> None:
    """Fetch the public dataset, unless the site has it, and train."""
    if not has_public_dataset():
        files.download_public(run)
    train_version(run)


def train_version(run: Run) -> None:
    from recognition.learning.training import train

    run.report(FETCHED)
    labelled, corrected, people, contents = training_set()
    samples = _unlabelled_samples(run, runs.step(run, FETCHED, SAMPLED))
    model = train(
        labelled,
        run.options["recipe"],
        runs.step(run, SAMPLED, 1),
        threads=1,
        unlabelled=[UnlabelledRecording(sample.key, sample.recording) for sample in samples],
        corrections=corrected,
    )
    model = replace(model, people=people)
    if settings.DEMO == "simulated":
        model = replace(model, simulated=True, scores=None)

    contents["too_few"] = [state.name for state in guide.standing().too_few if state.name in model.labels]
    contents["unlabelled_s"] = sum(sample.seconds for sample in samples)
    contents["unlabelled_people"] = len(samples)
    version = versions.draft(run.name, model.to_bytes())
    version.trained_on = contents
    version.ranges_from_workers = not Person.objects.filter(key__in=people, worker=None, public=False).exists()
    everyone = {*people, *(sample.key for sample in samples)}
    with transaction.atomic():  # together, so that a run gives one version however often it is tried
        if Person.objects.filter(key__in=everyone).count() < len(everyone):
            Run.objects.filter(pk=run.pk, claim=run.claim).mark_stale()  # someone was erased meanwhile: train again
        elif run.finish(progress=1):
            version.save()
            Run.objects.filter(pk=run.pk).update(version=version)
            runs.start_check(version)
    if not version.pk:
        discard([str(version.file)])


def _unlabelled_samples(run: Run, progress: Callable[[float], None]) -> list[unlabelled.WorkerSample]:
    """The paper's recipe stays as published, and learns from labels alone."""
    if run.options["recipe"] == "paper" or not run.options.get("unlabelled", True):
        return []
    return unlabelled.sample(progress)
