"""The backlog and its messages under trouble."""

from datetime import timedelta

import pytest
from celery import Celery
from django.core.files.storage import default_storage
from django.db import OperationalError
from django.utils import timezone

from core import tasks
from core.models import Priority
from core.models.jobs import TRIES
from sanitation_site import beat
from sanitation_site.celery import broker
from tests.factories import at, make_worker, record, timeline, work_off
from timelines import blocks
from timelines.models import Block

pytestmark = pytest.mark.django_db


def try_often():
    for _ in range(TRIES + 2):
        Block.objects.pending().update(due=timezone.now())
        work_off()


def assert_recognised(worker):
    assert not Block.objects.pending().exists()
    assert not Block.objects.set_aside().exists()
    assert "waiting" not in dict(timeline(worker, at(6), at(6, 1)))


@pytest.mark.parametrize("error", [OperationalError("the server closed the connection"), OSError(5, "I/O error")])
def test_an_outage_sets_nothing_aside_however_long_it_lasts(active_model, monkeypatch, error):
    def unavailable(*arguments, **options):
        raise error

    worker = make_worker()
    record(worker.watch, at(6), ("walk", 60))
    with monkeypatch.context() as patch:
        patch.setattr(blocks, "device_samples", unavailable)
        try_often()
    assert str(error) in Block.objects.pending().get().error
    try_often()
    assert_recognised(worker)


def test_work_that_was_set_aside_completes_by_itself_once_its_file_is_back(active_model, tmp_path):
    worker = make_worker()
    file = tmp_path.joinpath(default_storage.path(record(worker.watch, at(6), ("walk", 60)).file))
    away = file.rename(file.with_suffix(".away"))
    try_often()
    tasks.retry_set_aside()
    work_off()
    assert "is missing" in Block.objects.set_aside().get().error
    away.rename(file)
    tasks.retry_set_aside()
    work_off()
    assert_recognised(worker)


def test_a_waiting_job_keeps_its_priority_and_place_when_it_goes_stale_again():
    record(make_worker().watch, at(6), ("walk", 60))
    since = timezone.now() - timedelta(minutes=1)
    Block.objects.update(due=since, priority=Priority.LIVE)
    Block.objects.mark_stale(Priority.REPROCESS)
    assert Block.objects.values_list("due", "priority").get() == (since, Priority.LIVE)
    Block.objects.update(due=None)
    Block.objects.mark_stale(Priority.REPROCESS)
    assert Block.objects.pending().get().priority == Priority.REPROCESS


@pytest.fixture
def scheduler(settings, tmp_path):
    settings.DATA = tmp_path
    app = Celery(set_as_current=False)
    app.conf.update(broker())

    @app.task(name="daily", home_queue="quiet", every_s=86400, shared=False)
    def daily():
        pass

    app.finalize()
    return beat.Scheduler(app)


def test_a_daily_task_runs_soon_after_beat_starts(scheduler):
    assert scheduler.is_due(scheduler.schedule["daily"])[1] <= beat.FIRST_RUN_WITHIN_S


def test_messages_do_not_pile_up_for_a_worker_that_is_down(scheduler, tmp_path):
    entry = scheduler.schedule["daily"]
    entry.last_run_at -= timedelta(days=1)
    for _ in range(beat.MOST_WAITING + 20):
        if scheduler.is_due(entry)[0]:
            scheduler.apply_entry(entry, scheduler.producer)
    messages = list((tmp_path / "broker").iterdir())
    assert len(messages) == beat.MOST_WAITING
    messages[0].unlink()
    assert scheduler.is_due(entry)[0]
