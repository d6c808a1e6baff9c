import random
import zlib
from datetime import timedelta
from itertools import pairwise

import numpy as np
import pytest
from django.core.files.storage import default_storage
from django.utils import timezone

from core import files
from core.models import DiscardedFile, Loss
from core.models.jobs import TRIES
from recognition.bouts import NO_DATA, UNSURE, WAITING, blank_seconds
from recognition.pipeline import recognise
from recognition.signal.recording import MICROS, Recording, even_times
from registry import versions
from sanitation_site.demo import simulator
from tests.factories import MONDAY, at, make_roster, make_worker, record, timeline, work_off
from timelines import answers, blocks, packing, staleness, summaries
from timelines.alerts.checking import check_site
from timelines.models import Block, Day, Shift
from timelines.progress import upload_state
from timelines.reading import readable_bouts
from uploads import samples
from uploads.models import Calibration

START = int(at(6, 3, 20).timestamp())
SCRIPT = [("sweep", 95), ("dump", 12), ("walk", 180), ("flat battery", 40), ("clean", 130), ("daily", 200)]


@pytest.fixture
def worker(db):
    return make_worker()


@pytest.mark.parametrize("seed", range(5))
def test_any_chunking_order_and_repetition_gives_the_same_timeline(active_model, seed):
    recording, chance = simulator.perform(SCRIPT, START, person=9).recording, random.Random(seed)
    whole, chunked = make_worker("whole"), make_worker("chunked")
    samples.store(whole.watch, "s", recording)
    cuts = [0, *sorted(chance.sample(range(1, len(recording)), 12)), len(recording)]
    chunks = [slice(max(first - chance.choice([0, 0, 700]), 0), last) for first, last in pairwise(cuts)]
    for chunk in chance.sample(chunks * 2, 2 * len(chunks)):
        samples.store(chunked.watch, "s", Recording(recording.times[chunk], recording.mg[chunk]))
        if chance.random() < 0.5:
            work_off()
    work_off()
    bouts = readable_bouts(None, whole, at(6), at(7))
    assert readable_bouts(None, chunked, at(6), at(7)) == bouts
    assert len({shift.packed_bouts for shift in Shift.objects.all()}) == 1
    on_command_line = {(bout.start, bout.end) for bout in recognise(recording, versions.load(active_model))}
    assert {(bout.start, bout.end) for bout in bouts if bout.activity not in (NO_DATA, UNSURE)} <= on_command_line


@pytest.mark.parametrize("true_seconds", [297, 303])
def test_a_clock_one_percent_off_gives_an_unbroken_timeline(worker, active_model, true_seconds):
    walking = simulator.perform([("walk", 900)], START).recording.mg.reshape(3, -1, 3)
    for number, mg in enumerate(walking):
        samples.store(
            worker.watch, "s", Recording(even_times((START + number * true_seconds) * MICROS, 25, len(mg)), mg)
        )
    work_off()
    assert timeline(worker, at(6, 3, 20), at(6, 18)) == [("walk", 880)]


def test_without_a_model_uploads_wait_and_activating_one_works_them_off(worker, model_file):
    record(worker.watch, at(6, 1), ("walk", 60))
    work_off()
    assert timeline(worker, at(6), at(6, 5)) == [("no_data", 60), ("waiting", 60), ("no_data", 180)]
    assert Shift.objects.get().totals(timezone.now())[WAITING] == 60
    versions.activate(versions.register("First", model_file))
    work_off()
    assert timeline(worker, at(6), at(6, 5)) == [("no_data", 60), ("walk", 60), ("no_data", 180)]
    assert WAITING not in Shift.objects.get().totals(timezone.now())


def test_a_watch_on_a_table_is_not_worn_however_its_uploads_are_cut(worker, active_model):
    recording = simulator.perform([("walk", 60), ("table", 2400), ("walk", 60)], int(at(6).timestamp())).recording
    for start in range(int(at(6).timestamp()), int(at(6, 42).timestamp()), 600):
        samples.store(worker.watch, "s", recording.between(start, start + 600))
        work_off()
    assert timeline(worker, at(6, 1, 10), at(6, 40, 50)) == [("not_worn", 2380)]


def test_a_calibration_applies_forward_only(worker, active_model):
    record(worker.watch, at(6), ("sweep", 600))
    work_off()
    before = list(Block.objects.order_by("start").values_list("seconds", flat=True))
    Calibration.objects.create(device=worker.watch, start=at(6, 5), x=900, y=-700, z=0)
    Block.objects.mark_stale()
    work_off()
    after = list(Block.objects.order_by("start").values_list("seconds", flat=True))
    assert np.equal(before, after).tolist() == [True, False]


def test_live_work_goes_ahead_of_a_backlog(worker, active_model):
    record(worker.watch, at(6), ("walk", 30))
    record(worker.watch, timezone.now() - timedelta(minutes=1), ("walk", 1))
    assert Block.objects.claim(1)[0].start > at(7).timestamp()


def test_samples_that_arrive_during_recognition_void_its_answer(worker, active_model):
    record(worker.watch, at(6), ("walk", 30))
    [block] = Block.objects.claim(1)
    record(worker.watch, at(6, 0, 30), ("walk", 30))
    assert not block.finish()
    work_off()
    assert timeline(worker, at(6), at(6, 1)) == [("walk", 60)]


def test_work_that_always_fails_is_set_aside_and_holds_up_nothing(worker, active_model):
    damaged, sound = record(worker.watch, at(6), ("walk", 30)), record(worker.watch, at(7), ("walk", 30))
    with default_storage.open(damaged.file, "wb") as file:
        file.write(b"not what was written")
    for _ in range(TRIES):
        Block.objects.pending().update(due=timezone.now())
        blocks.recognise_due_blocks()
    assert upload_state(sound) == ("done", "")
    assert upload_state(damaged) == ("failed", f"The stored file {damaged.file} is damaged.")
    assert timeline(worker, at(6), at(6, 0, 30)) == [("waiting", 30)]


def test_without_a_model_a_shift_shows_wear_and_the_watch_alerts_work(worker):
    make_roster(worker, ("06:00", "08:00"), last_day=MONDAY)
    upload = record(worker.watch, at(6), ("walk", 60), ("table", 3000))
    work_off()
    assert timeline(worker, at(6, 1, 10), at(6, 50)) == [("not_worn", 2930)]
    assert timeline(worker, at(6), at(6, 0, 50)) == [("waiting", 50)]
    assert upload_state(upload) == ("waiting", "No model is active.")
    check_site(worker.site, at(6, 55))
    assert [alert.kind for alert in worker.alerts.all()] == ["not_worn"]


def test_joining_and_splitting_blocks_changes_no_answer(worker, active_model):
    def bouts(worker):
        return readable_bouts(None, worker, at(6), at(7))

    def join_only_the_workers():
        twin.watch.blocks.update(tries=1)
        answers.join_finished(seconds=10)
        twin.watch.blocks.update(tries=0)

    twin = make_worker("twin")
    for each in (worker, twin):
        samples.store(each.watch, "s", simulator.perform(SCRIPT, START, person=9).recording)
    work_off()
    join_only_the_workers()
    assert list(worker.watch.blocks.values_list("length", "seconds")) == [(900, b"")]
    assert bouts(worker) == bouts(twin)
    for each in (worker, twin):
        record(each.watch, at(6, 1), ("dump", 60))
    assert list(worker.watch.blocks.pending().values_list("length", flat=True)) == [300]
    work_off()
    join_only_the_workers()
    for each in (worker, twin):
        answers.cut(each.watch.pk, START + 50, START + 500)
    assert bouts(worker) == bouts(twin)
    assert timeline(worker, at(6, 4, 10), at(6, 11, 40)) == [("no_data", 450)]


@pytest.fixture
def joined(worker, active_model):
    """The file of a worker's joined block."""
    record(worker.watch, at(6), ("sweep", 400))
    work_off()
    answers.join_finished(seconds=10)
    return worker.watch.blocks.get().file.name


def test_a_lost_file_of_answers_keeps_the_summary_and_is_made_again_from_late_samples(worker, joined):
    recorded = Shift.objects.get().recorded
    default_storage.delete(joined)
    Day.objects.mark_stale()
    work_off()
    assert Shift.objects.get().recorded == recorded
    assert timeline(worker, at(6), at(6, 5)) == [("no_data", 300)]
    assert Loss.objects.get().name == joined

    record(worker.watch, at(6, 8), ("sweep", 60))
    work_off()
    assert sum(Shift.objects.get().recorded.values()) == 460


def test_erased_answers_leave_no_file(worker, joined, django_capture_on_commit_callbacks):
    with django_capture_on_commit_callbacks(execute=True):
        answers.cut(worker.watch.pk, START + 100, START + 200)
    assert not default_storage.exists(joined)


@pytest.mark.parametrize("meanwhile", ["samples come", "the draft is deleted"])
def test_a_join_gives_way_to_what_happens_while_its_file_is_written(worker, active_model, monkeypatch, meanwhile):
    def write_draft_once(*arguments):
        monkeypatch.setattr(files, "write_draft", write_draft)
        draft = write_draft(*arguments)
        if meanwhile == "samples come":
            record(worker.watch, at(6, 2), ("sweep", 60))
            work_off()
        else:
            DiscardedFile.objects.mark_stale()
            files.clear_discarded()
        drafts.append(draft.name)
        return draft

    drafts = []
    write_draft = files.write_draft
    record(worker.watch, at(6), ("sweep", 60))
    work_off()
    monkeypatch.setattr(files, "write_draft", write_draft_once)
    answers.join_finished(seconds=10)
    files.clear_discarded()
    assert not default_storage.exists(drafts[0])
    with_data = [seconds for name, seconds in timeline(worker, at(6), at(6, 5)) if name != "no_data"]
    assert sum(with_data) == (120 if meanwhile == "samples come" else 60)


@pytest.mark.parametrize("recognition", ["keeps up", "is late"])
def test_live_samples_have_their_day_summarised_once_unless_recognition_is_late(
    worker, active_model, monkeypatch, recognition
):
    monkeypatch.setattr(timezone, "now", lambda: at(6, 3))
    record(worker.watch, at(6), ("walk", 60))
    work_off()
    record(worker.watch, at(6, 1), ("walk", 60))
    assert summaries.summarise_due_days() == 0
    if recognition == "keeps up":
        blocks.recognise_due_blocks()
    else:
        monkeypatch.setattr(timezone, "now", lambda: at(6, 3) + staleness.WAIT_FOR_BLOCKS)
    assert summaries.summarise_due_days() > 0
    waiting_s = sum(shift.recorded.get(str(WAITING), 0) for shift in Shift.objects.all())
    assert (waiting_s > 0) == (recognition == "is late")


def test_results_of_format_version_1_are_still_read():
    seconds = blank_seconds(5, 3)
    seconds["percent"] = range(5)
    for packed in (b"\x01" + zlib.compress(seconds.tobytes()), packing.pack_seconds(seconds)):
        assert packing.unpack_seconds(packed).tolist() == seconds.tolist()
