from datetime import timedelta

import pytest
from django.db import OperationalError
from django.utils import timezone

from core import jobs
from core.models.jobs import TRIES, Cancelled
from registry.models import ModelVersion
from tests.sites import eventually
from tests.training.helpers import import_now, labelled_csv, run_now
from training import learning, runs, tasks
from training.models import LabelledFile, Run


def test_training_without_labels_says_what_it_needs(db):
    run = run_now(Run.Kind.TRAIN, options={"recipe": "default"})
    assert "at least two activities" in run.problem
    assert not Run.objects.pending().exists()


def test_an_unforeseen_error_is_shown_after_its_last_try_and_can_be_tried_again(db, monkeypatch):
    monkeypatch.setitem(tasks.WORK, Run.Kind.TRAIN, lambda run: 1 / 0)
    run = run_now(Run.Kind.TRAIN)
    while Run.objects.pending().update(due=timezone.now()):
        tasks.work_off_runs()
    run.refresh_from_db()
    assert "ZeroDivisionError" in run.problem
    assert (run.due, run.tries) == (None, TRIES)
    runs.try_again(run)
    assert Run.objects.due_now().get().tries == 0


def test_a_passing_database_error_keeps_an_import_and_its_file(db, monkeypatch):
    def locked(run):
        raise OperationalError("database is locked")

    with monkeypatch.context() as outage:
        outage.setitem(tasks.WORK, Run.Kind.IMPORT, locked)
        run = import_now("a.csv", labelled_csv(1))
    assert (run.problem, run.tries) == ("", 0)
    Run.objects.pending().update(due=timezone.now())
    tasks.work_off_runs()
    assert LabelledFile.objects.get().name == "a.csv"


def test_a_run_whose_worker_died_is_taken_up_again_and_gives_one_version(db, trainings):
    import_now("a.csv", labelled_csv(1))
    runs.start(Run.Kind.TRAIN, "Twice", options={"recipe": "default"})
    [lost] = Run.objects.claim(1)
    tasks.work_off_runs()
    assert not ModelVersion.objects.exists()
    Run.objects.pending().update(due=timezone.now())
    tasks.work_off_runs()
    jobs.carry_out(lost, learning.train_version)  # it was only slow
    assert ModelVersion.objects.get().name == "Twice"


def test_a_long_run_keeps_its_lease_and_shows_progress_until_it_is_cancelled(transactional_db, monkeypatch):
    monkeypatch.setattr(jobs, "RENEW_EVERY_S", 0.05)
    Run.objects.create(kind=Run.Kind.TRAIN)
    steps = []

    def work(run):
        run.report(0.25)
        Run.objects.update(due=timezone.now())
        eventually(Run.objects.filter(progress=0.25, due__gt=timezone.now() + timedelta(seconds=10)).exists, 30)
        steps.append("renewed")
        runs.discard(Run.objects.get())
        with pytest.raises(Cancelled):
            eventually(lambda: run.report(0.5), 30)
        steps.append("stopped")

    jobs.carry_out(Run.objects.claim(1)[0], work)
    assert steps == ["renewed", "stopped"]
