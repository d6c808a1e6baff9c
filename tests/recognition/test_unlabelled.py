"""What training does with data that must teach a model but never judge it: unlabelled time and corrections."""

from collections import Counter
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from benchmarks.recognition_methods import few_labels
from recognition.default.augmentation import Variety, varied_in_order
from recognition.default.members import Described
from recognition.default.movement import describe
from recognition.default.screening import native_seconds
from recognition.default.self_training import pseudo_label_weights
from recognition.evaluation.scoring import evaluate
from recognition.learning import examples
from recognition.learning.datasets import load_dataset, unlabelled_parts
from recognition.learning.examples import Example, sample_unlabelled
from recognition.learning.folds import split
from recognition.learning.progress import Stage
from recognition.learning.training import train
from recognition.model import load_model
from recognition.pipeline import recognise_block
from recognition.signal.recording import MICROS, Recording, UnlabelledRecording
from tests.recognition.toys import SHIFT, START, dataset, model, perform


def unlabelled(plan, person):
    return UnlabelledRecording(person, perform(plan, person).recording)


def labelled_samples(item):
    return Recording.join([item.recording.between(span.start / MICROS, span.end / MICROS) for span in item.labels])


def example(person, *activities):
    return Example(person, np.zeros((3, 25 * len(activities)), np.float32), np.int16(activities))


@cache
def self_trained():
    done = []
    hours = [unlabelled([*SHIFT, ("shake", 120)], person) for person in "de"]
    return train(dataset(), progress=done.append, threads=1, unlabelled=iter(hours)), done


def test_unlabelled_time_teaches_but_is_never_scored():
    trained, done = self_trained()
    assert trained.parameters.forests["trees_1"].source != model().parameters.forests["trees_1"].source
    assert (trained.people, trained.unlabelled_people) == (("a", "b", "c"), ("d", "e"))
    assert trained.scores["seconds"] == model().scores["seconds"]
    assert evaluate([perform(SHIFT[::-1], "z")], trained)["macro_f1"] > 0.97
    assert evaluate([perform(person="d")], trained)["flattering"]
    assert np.diff(done).round(9).min() >= 0
    assert done[-1] == pytest.approx(1)


def test_unknown_movement_stays_unsure_though_the_unlabelled_time_is_full_of_it():
    trained, _ = self_trained()
    seconds = recognise_block(perform([("walk", 100), ("shake", 100), ("sweep", 100)], "z").recording, START, trained)
    assert seconds["unsure"][102:198].all()
    assert not seconds["unsure"][np.r_[:80, 220:300]].any()


def test_unlabelled_time_makes_a_real_model_of_three_people_better(recordings):
    people = load_dataset(recordings / "linework-short/train")
    work = {"hoist", "lift", "ladder", "panel", "overhead"}
    people = [replace(item, labels=[span for span in item.labels if span.activity in work]) for item in people]
    labelled, _ = few_labels(people[:3], people=3, seconds=20)
    hours = [UnlabelledRecording(item.person, labelled_samples(item)) for item in people[3:8]]
    without, adapted = (train(labelled, threads=1, unlabelled=each) for each in ([], hours))
    errors = [1 - evaluate(people[9:], each)["macro_f1"] for each in (without, adapted)]
    assert errors[1] < 0.8 * errors[0]


def test_corrections_teach_but_leave_the_scored_seconds_alone():
    shaking = perform([("shake", 40)], "d")
    corrected = replace(shaking, labels=[shaking.labels[0]._replace(activity="sweep")])
    trained = train(dataset(), threads=1, corrections=[corrected, perform([("table", 30)], "e")])
    seconds = recognise_block(perform([("shake", 60)], "z").recording, START, trained)[:60]
    assert set(seconds["activity"]) == {trained.labels.index("sweep")}
    assert not seconds["unsure"].any()
    assert [each["person"] for each in trained.scores["people"]] == ["a", "b", "c"]
    assert trained.labels == model().labels
    assert load_model(trained.to_bytes()).to_bytes() == trained.to_bytes()


def test_a_turn_learns_nothing_of_the_people_whom_it_is_scored_on():
    folds = split([example(person, 0, 1) for person in ("a", "b", "c", None)])
    folds = replace(folds, corrections=[example("a", 0), example("d", 1)])
    hours = [example("a", -1), example("e", -1)]
    assert not folds.flattering
    assert [each.person for each in folds.labelled(0)] == ["b", "c", None, "d"]
    assert [each.person for each in folds.labelled(None)] == ["a", "b", "c", None, "a", "d"]
    assert [each.person for each in folds.not_held_out(hours, 0)] == ["e"]


def test_a_public_dataset_beside_people_who_show_few_of_its_activities_flatters():
    assert split([example(None, 0, 1, 2, 3, 4), example("a", 0), example("b", 0, 1)]).flattering


def test_the_sample_is_bounded_shared_among_people_and_leaves_out_a_watch_on_a_table(monkeypatch):
    monkeypatch.setattr(examples, "MOST_UNLABELLED_S", 1500)
    plans = {"long": ("walk", 3000), "short": ("walk", 300), "lying": ("table", 600), "late": ("sweep", 3000)}
    seconds = Counter()
    for each in sample_unlabelled((unlabelled([plan], person) for person, plan in plans.items()), Stage()):
        seconds[each.person] += len(each.truth)
    assert seconds == {"long": 600, "short": 300, "late": 600}


def test_only_what_lies_outside_the_labels_is_unlabelled():
    item = perform([("walk", 10), ("sweep", 20), ("walk", 30)])
    (rest,) = unlabelled_parts([replace(item, labels=item.labels[::2])])
    assert np.array_equal(rest.recording.times, item.recording.between(START + 10, START + 30).times)


def test_each_second_of_a_varied_copy_shows_the_second_that_it_names():
    xyz = np.zeros((3, 100 * 25), np.float32)
    xyz[2] = np.arange(100 * 25) / 250  # a tenth of the time
    copy, source = varied_in_order(xyz, Variety(0, 0, 0, np.random.default_rng(0)))
    assert np.abs(copy[2, 12::25] * 10 - (source + 0.5)).max() < 0.65


def test_the_surest_seconds_of_every_person_are_kept_however_unsure_that_person_is():
    activity = np.array([0] * 12 + [1] * 2)
    person = np.array([0] * 8 + [1] * 4 + [0] * 2)
    certainty = np.float32([91, 92, 93, 94, 95, 96, 97, 98, 1, 2, 3, 4, 50, 60]) / 100
    weights = pseudo_label_weights(*(each.repeat(30) for each in (activity, certainty, person)), kept_share=0.5)
    assert weights[::30] * 30 * 8 == pytest.approx([0, 0, 0, 0, 1, 1, 1, 1, 0, 0, 2, 2, 0, 8])


def test_with_many_labelled_people_foreign_movement_is_screened_out():
    def described(plan, person, guess=None):
        (each,) = examples.examples_of(perform(plan, person), ["sweep", "walk", "shake"])
        truth = each.truth if guess is None else np.int16(guess)
        return Described(person, describe(each.xyz), truth, recorded=True)

    folds = split([described([("sweep", 30), ("walk", 30)], person) for person in "abcdefghi"])
    foreign = [described([("shake", 60)], person, guess=[0] * 60) for person in "uvw"]
    same = [described([("sweep", 30), ("walk", 30)], person) for person in "xyz"]
    native = np.array(native_seconds(folds, foreign + same, 2, Stage()))
    assert not native[:3].any()
    assert native[3:].mean() > 0.6
