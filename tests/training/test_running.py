from datetime import timedelta

import pytest
from django.utils import timezone

from registry.models import ModelVersion
from tests.sites import eventually
from tests.training.helpers import import_now, labelled_csv, run_now
from training import learning, running, tasks
from training.models import Run


def test_training_without_labels_says_what_it_needs(db):
    run = run_now(Run.Kind.TRAIN, options={"recipe": "default"})
    assert "at least two activities" in run.problem
    assert not Run.objects.pending().exists()


def test_an_unforeseen_error_is_shown_and_not_tried_again(db, monkeypatch):
    monkeypatch.setitem(tasks.WORK, Run.Kind.TRAIN, lambda run, turn: 1 / 0)
    run = run_now(Run.Kind.TRAIN)
    assert "ZeroDivisionError" in run.problem
    assert (run.due, run.tries) == (None, 0)


def test_a_run_whose_worker_died_is_taken_up_again_and_gives_one_version(db):
    import_now("a.csv", labelled_csv(1))
    running.start(Run.Kind.TRAIN, "Twice", options={"recipe": "default"})
    [lost] = Run.objects.claim(1)
    tasks.work_off_runs()
    assert not ModelVersion.objects.exists()
    Run.objects.pending().update(due=timezone.now())
    tasks.work_off_runs()
    running.carry_out(lost, learning.train_version)  # it was only slow
    assert ModelVersion.objects.get().name == "Twice"


def test_a_long_run_keeps_its_lease_and_shows_progress_until_it_is_cancelled(transactional_db, monkeypatch):
    monkeypatch.setattr(running, "RENEW_EVERY_S", 0.05)
    Run.objects.create(kind=Run.Kind.TRAIN)
    steps = []

    def work(run, turn):
        turn.report(0.25)
        Run.objects.update(due=timezone.now())
        eventually(Run.objects.filter(progress=0.25, due__gt=timezone.now() + timedelta(seconds=10)).exists, 30)
        steps.append("renewed")
        running.discard(Run.objects.get())
        with pytest.raises(running.Cancelled):
            eventually(lambda: turn.report(0.5), 30)
        steps.append("stopped")

    running.carry_out(Run.objects.claim(1)[0], work)
    assert steps == ["renewed", "stopped"]
