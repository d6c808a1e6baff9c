import pytest

from core.models import Priority
from registry import versions
from tests.factories import MONDAY, at, make_login, make_worker, record, work_off
from tests.training.helpers import correct
from timelines.models import Block, Shift
from training import reprocessing, switching
from training.models import Reprocessing


def test_reprocessing_renews_only_its_dates_and_keeps_results_whose_samples_expired(active_model, model_file):
    worker = make_worker()
    half_of_a_block = record(worker.watch, at(6), ("walk", 150))
    record(worker.watch, at(6, 2, 30), ("walk", 450))
    record(worker.watch, at(30), ("walk", 300))
    correct(worker, at(6, 8), at(6, 9), "dump")
    work_off()
    before = [shift.recorded for shift in Shift.objects.all()]
    half_of_a_block.delete()
    versions.activate(newer := versions.register("Newer", model_file))
    work_off()
    assert not Block.objects.filter(version=newer).exists()

    reprocessing.begin(MONDAY, MONDAY)
    reprocessing.feed()
    assert list(Block.objects.pending().values_list("priority", flat=True)) == [Priority.REPROCESS]
    assert reprocessing.progress(Reprocessing.objects.get()) == 0
    work_off()
    reprocessing.feed()
    job = Reprocessing.objects.get()
    assert (bool(job.finished), job.blocks, job.expired_s, reprocessing.progress(job)) == (True, 1, 300, 1)
    assert [shift.version_ids for shift in Shift.objects.all()] == [[active_model.pk, newer.pk], [active_model.pk]]
    assert [shift.recorded for shift in Shift.objects.all()] == before


def test_reprocessing_keeps_its_backlog_small_and_leaves_live_work_its_place(active_model, model_file, monkeypatch):
    monkeypatch.setattr(reprocessing, "MOST_WAITING", 1)
    workers = [make_worker(f"00{number}") for number in range(3)]
    for worker in workers:
        record(worker.watch, at(6), ("walk", 60))
    work_off()
    versions.activate(versions.register("Newer", model_file))
    Block.objects.filter(device=workers[0].watch).mark_stale(Priority.LIVE)
    reprocessing.begin(MONDAY, MONDAY)
    for _ in range(2):
        reprocessing.feed()
    assert sorted(Block.objects.pending().values_list("priority", flat=True)) == [Priority.LIVE, Priority.REPROCESS]


@pytest.fixture
def half_way(active_model, model_file, monkeypatch):
    """Of three workers' minutes, a newer model has recognised one again, and the next is waiting."""
    monkeypatch.setattr(reprocessing, "MOST_WAITING", 1)
    for number in range(3):
        record(make_worker(f"00{number}").watch, at(6), ("walk", 60))
    work_off()
    versions.activate(versions.register("Newer", model_file))
    reprocessing.begin(MONDAY, MONDAY)
    reprocessing.feed()
    work_off()
    reprocessing.feed()


def to_the_end():
    for _ in range(10):
        reprocessing.feed()
        work_off()
    return Reprocessing.objects.exclude(finished=None).get()


def models_of_shifts():
    return sorted(Block.objects.values_list("version__name", flat=True))


def test_the_time_recognised_again_is_that_with_samples(half_way):
    assert to_the_end().marked_s == 180
    assert models_of_shifts() == ["Newer"] * 3


def test_stop_takes_back_what_was_waiting(half_way):
    reprocessing.stop()
    job = to_the_end()
    assert (job.stopped, job.marked_s) == (True, 60)
    assert models_of_shifts() == ["Newer", "Test model", "Test model"]


def test_it_is_stopping_until_what_a_worker_has_begun_is_done(half_way, admin_client):
    Block.objects.claim(1)
    reprocessing.stop()
    reprocessing.feed()
    page = admin_client.get("/models/reprocess/").text
    assert "Stopping" in page
    assert "Stopped" not in page


def test_a_roll_back_in_the_middle_leaves_all_the_dates_with_one_model(half_way, active_model):
    switching.roll_back(active_model, make_login("admin", admin=True))
    job = to_the_end()
    assert (job.version, bool(job.restarted), job.marked_s) == (active_model, True, 60)
    assert models_of_shifts() == ["Test model"] * 3
