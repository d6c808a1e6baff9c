from dataclasses import replace

import numpy as np
import pytest

from core.errors import Refusal
from recognition.evaluation.scoring import evaluate
from recognition.learning import examples
from recognition.learning.datasets import load_dataset
from recognition.learning.examples import Example, thinned
from recognition.learning.training import train
from recognition.signal.recording import LabelledSpan
from tests.recognition.toys import SHIFT, dataset, model, perform


def test_training_is_deterministic_and_reports_its_progress():
    done = []
    assert train(dataset(), progress=done.append, threads=1).to_bytes() == model().to_bytes()
    assert (done[0], done[-1]) == (0, pytest.approx(1))
    assert 0 <= np.diff(done).round(9).min() < np.diff(done).max() < 0.1


def test_progress_can_cancel():
    def cancel(done):
        if done > 0:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        train(dataset(), progress=cancel, threads=1)


def test_a_model_knows_its_people_and_its_score_on_each_when_held_out():
    assert (model().labels, model().people) == (("rest", "sweep", "walk"), ("a", "b", "c"))
    assert [each["person"] for each in model().scores["people"]] == ["a", "b", "c"]
    assert (model().scores["flattering"], model().scores["seconds"]) == (False, 540)


@pytest.mark.parametrize("recipe", ["default", "paper"])
@pytest.mark.parametrize(
    "items", [[perform(person=None)], [perform([(name, 60)], name) for name in ("rest", "sweep", "walk")]]
)
def test_without_people_who_share_activities_the_score_is_marked_as_flattering(items, recipe):
    trained = train(items, recipe, threads=1)
    assert trained.scores["flattering"]
    assert evaluate([perform(person="z")], trained)["macro_f1"] > 0.85


@pytest.mark.parametrize(
    ("items", "cause"),
    [
        ([], "this has 0"),
        ([perform([("walk", 60)])], "only 'walk'"),
        ([perform([*SHIFT, ("shake", 4)])], "'shake' has only 4 s"),
        (
            [replace(perform(), labels=[LabelledSpan(0, 1, "no_data")]), perform()],
            "no_data",
        ),
    ],
)
def test_a_dataset_that_cannot_teach_is_refused_with_its_cause(items, cause):
    with pytest.raises(Refusal, match=cause):
        train(items)


def test_a_large_dataset_is_thinned_but_keeps_its_rare_activity(monkeypatch):
    monkeypatch.setattr(examples, "MOST_S", 3000)
    truth = np.repeat(np.int16([0, 1, 2]), [15_000, 14_950, 50])
    kept = thinned([Example("a", np.zeros((3, len(truth) * 25), np.float32), truth)], 3)
    common, other, rare = np.bincount(np.concatenate([example.truth for example in kept]))
    assert (rare, 900 <= common <= 1500, 900 <= other <= 1500) == (50, True, True)


def test_the_default_recipe_matches_the_best_peer_on_real_sweeping(recordings):
    trained = train(load_dataset(recordings / "sweeping/train"), threads=1)
    scores = evaluate(load_dataset(recordings / "sweeping/test"), trained)
    assert scores["macro_f1"] >= 0.764
    assert scores["ece"] <= 0.05
