from datetime import timedelta

from django.utils import timezone

from fleet.models import Device
from recognition.bouts import NOT_WORN, UNSURE
from registry import versions
from tests.factories import MONDAY, at, make_worker, record, work_off
from tests.training.helpers import activity, correct
from timelines.models import Block, Priority, Shift
from training import fit, reprocessing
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
    assert (bool(job.finished), job.blocks, job.expired_blocks, reprocessing.progress(job)) == (True, 1, 1, 1)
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


def test_the_unsure_share_is_of_judged_time_by_kind_of_watch_and_follows_new_summaries(active_model):
    day, walk = timezone.now().date() - timedelta(days=3), str(activity("walk").pk)
    first, second = make_worker("001"), make_worker("002")
    Device.objects.filter(pk=second.watch.pk).update(kind="New watch")
    for worker in (first, second):
        record(worker.watch, at(6, day=day), ("walk", 60))
    work_off()
    Shift.objects.filter(day__worker=first).update(recorded={walk: 90, str(UNSURE): 10, str(NOT_WORN): 500})
    Shift.objects.filter(day__worker=second).update(recorded={walk: 50, str(UNSURE): 50})
    fit.add_up_stale_dates()
    assert fit.unsure_shares() == {"Test watch": {day: 0.1}, "New watch": {day: 0.5}}
    correct(second, at(6, day=day), at(6, 1, day=day), "walk")
    second.days.all().mark_stale()
    work_off()
    fit.add_up_stale_dates()
    assert fit.unsure_shares()["New watch"] == {day: 0}
