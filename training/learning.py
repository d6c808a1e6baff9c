"""A training run: the site's labels in, a new version out."""

from dataclasses import replace

from django.conf import settings
from django.db import transaction

from registry import versions
from training.dataset import training_set
from training.models import Run
from training.running import Turn, start_check


def train_version(run: Run, turn: Turn) -> None:
    from recognition.learning.training import train

    dataset, people, contents = training_set()
    model = replace(train(dataset, run.options["recipe"], turn.report, threads=1), people=people)
    if settings.DEMO == "simulated":
        model = replace(model, simulated=True, scores=None)
    version = versions.draft(run.name, model.to_bytes())
    version.trained_on = contents
    with transaction.atomic():  # together, so that a run gives one version however often it is tried
        if run.finish(progress=1):
            version.save()
            start_check(version)
    if not version.pk:
        version.file.delete(save=False)
