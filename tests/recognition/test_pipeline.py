import numpy as np
import pytest

from recognition.bouts import BLOCK_S, MARGIN_S, NO_DATA, NOT_WORN, WAITING, to_bouts
from recognition.evaluation.scoring import evaluate
from recognition.pipeline import recognise, recognise_block
from recognition.signal.calibration import DAY_S
from recognition.signal.recording import MICROS, Recording
from tests.recognition import toys
from tests.recognition.toys import SHIFT, START, joined, model, perform

both_recipes = pytest.mark.parametrize("recipe", ["default", "paper"])


@pytest.mark.parametrize(("rate", "jitter"), [(25, 0), (12.5, 0), (50, 0), (100, 0), (25, 0.3)])
def test_a_new_person_is_recognised_at_any_rate(rate, jitter):
    assert evaluate([perform(SHIFT[::-1], "z", rate, jitter=jitter)], model())["macro_f1"] > 0.97


def test_the_papers_recipe_answers_by_segments_of_the_clock():
    bouts = recognise(perform([("walk", 37), ("sweep", 40)], "z", start=START + 3).recording, model("paper"))
    assert {bout.start % 10 for bout in bouts[1:]} == {0}
    assert [model("paper").labels[bout.activity] for bout in (bouts[0], bouts[-1])] == ["walk", "sweep"]


def test_the_other_wrist_gives_the_same_bouts():
    recording = perform(person="z").recording
    mirrored = Recording(recording.times, recording.mg * np.int16([-1, 1, -1]))
    assert recognise(mirrored, model()) == recognise(recording, model())


@both_recipes
def test_a_whole_recording_gives_the_answers_of_its_blocks_each_from_its_own_margin(recipe):
    recording = perform(SHIFT * 4, "z", 32, START + 77.3).recording
    blocks = [
        recognise_block(recording.between(start - MARGIN_S, start + BLOCK_S + MARGIN_S), start, model(recipe))
        for start in range(START, START + 900, BLOCK_S)
    ]
    wanted = [bout for bout in to_bouts(START, np.concatenate(blocks)) if bout.activity != NO_DATA]
    assert recognise(recording, model(recipe)) == wanted
    assert (wanted[0].start, wanted[-1].end) == (START + 77, START + 797)


def test_a_long_gap_has_no_bout_and_a_stray_time_costs_nothing():
    stray, early, late = (perform([("walk", 30)], start=start).recording for start in (0, START, START + 36))
    bouts = recognise(joined(stray, early, late), model())
    covered = {second for bout in bouts for second in range(bout.start, bout.end)}
    assert covered == {*range(30), *range(START, START + 30), *range(START + 36, START + 66)}


def test_a_bridged_hole_is_not_taken_for_rest():
    early, late = (perform([("walk", 30)], start=start).recording for start in (START, START + 34))
    seconds = recognise_block(joined(early, late), START, model())
    assert set(seconds["activity"][:64]) == {model().labels.index("walk")}


def test_samples_too_sparse_to_show_movement_are_unsure():
    dense, sparse = perform([("walk", 200)]), perform([("walk", 100)], rate=1, start=START + 200)
    seconds = recognise_block(joined(dense.recording, sparse.recording), START, model())
    assert seconds["unsure"][206:299].all()
    assert not seconds["unsure"][:190].any()


@both_recipes
@pytest.mark.parametrize(("samples", "seconds"), [(0, 0), (1, 0), (5, 0), (13, 1), (25, 1), (80, 3)])
def test_a_tiny_recording_is_fine(recipe, samples, seconds):
    recording = perform().recording.between(START, START + samples / 25)
    assert sum(bout.end - bout.start for bout in recognise(recording, model(recipe))) == seconds


def test_movement_unlike_any_in_training_is_unsure():
    seconds = recognise_block(perform([("walk", 100), ("shake", 100), ("sweep", 100)], "z").recording, START, model())
    assert seconds["unsure"][102:198].all()
    assert not seconds["unsure"][np.r_[:80, 220:300]].any()


@pytest.mark.parametrize(("pause", "found"), [(("table", 1800), 1800), (("table", 1500), 0), (("rest", 2000), 0)])
def test_half_an_hour_on_a_table_is_not_worn_but_sitting_is(pause, found):
    bouts = recognise(perform([("walk", 40), pause, ("walk", 40)]).recording, model())
    assert sum(bout.end - bout.start for bout in bouts if bout.activity == NOT_WORN) == pytest.approx(found, abs=2)


def test_a_days_calibration_serves_only_the_days_after():
    midnight, offset = START // DAY_S * DAY_S, np.int16([200, -240, 160])
    poses = np.repeat(np.vstack([np.eye(3), -np.eye(3)]) * 1000, 500, axis=0).astype(np.int16)
    lying = Recording(midnight * MICROS + np.arange(len(poses)) * 40_000, poses)
    today, tomorrow = (toys.perform(start=midnight + later).recording for later in (3600, DAY_S + 3600))
    true = joined(lying, today, tomorrow)
    drifted = Recording(true.times, true.mg + offset)
    bouts = recognise(drifted, model())
    for start, applied in ((midnight + 3600, (0, 0, 0)), (midnight + DAY_S + 3600, tuple(offset))):
        wanted = to_bouts(start, recognise_block(drifted, start, model(), applied)[:180])
        assert [bout for bout in bouts if start <= bout.start < start + BLOCK_S] == wanted
    assert wanted != to_bouts(start, recognise_block(drifted, start, model())[:180])


def test_without_a_model_a_block_still_says_when_the_watch_moved():
    recording = perform([("walk", 100), ("table", 100)]).recording
    seconds = recognise_block(recording, START, None)
    assert seconds["activity"].tolist() == [WAITING] * 200 + [NO_DATA] * 100
    assert not seconds["still"][:100].any()
    assert seconds["still"][102:200].all()
    assert (seconds["still"] == recognise_block(recording, START, model())["still"]).all()
