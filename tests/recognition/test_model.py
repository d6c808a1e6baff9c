import gzip
import json
import random
from dataclasses import replace

import pytest

from core.errors import Refusal
from recognition.model import LARGEST_BYTES, load_model
from recognition.pipeline import recognise
from tests.recognition.toys import model, perform

TREE = ("forests", "trees_1", "learner", "gradient_booster", "model", "trees", 0)
LEAF = {"left_children": [-1], "right_children": [-1], "split_indices": [0], "split_conditions": [0]}


def content():
    return json.loads(gzip.decompress(model().to_bytes()))


def changed(parsed, path, value):
    place = parsed
    for key in path[:-1]:
        place = place[key]
    old, place[path[-1]] = place[path[-1]], value
    data = gzip.compress(json.dumps(parsed).encode(), 0)
    place[path[-1]] = old
    return data


@pytest.mark.parametrize("recipe", ["default", "paper"])
def test_a_saved_model_comes_back_whole(recipe):
    saved, recording = replace(model(recipe), simulated=True), perform(person="z").recording
    loaded = load_model(saved.to_bytes())
    assert loaded == saved
    assert loaded.to_bytes() == saved.to_bytes()
    assert recognise(recording, loaded) == recognise(recording, saved)


@pytest.mark.parametrize(
    ("path", "value", "cause"),
    [
        (("version",), 3, "later Broomline"),
        (("format",), "other", "not a Broomline model"),
        (("header", "labels", 0), "unsure", "cannot be an activity"),
        (("header", "labels", 0), "walk", "different activities"),
        (("header", "recipe"), "paper", "do not fit its recipe"),
        (("header", "threshold"), 7, "header.threshold"),
        (("header", "scores", "macro_f1"), "<b>", "header.scores.macro_f1"),
        (("header", "scores", "confusion"), [[1]], "scores are for other activities"),
        (("curve", 3), 2, r"<= 1.0 - at `\$.curve"),
        (("arrays", "smoothing", 0), 1e7, "out of range"),
        (("header", "people", 0), "a\0", "header.people"),
        (("header", "scores", "ranges", "mistaken_for"), [[1]], "scores are for other activities"),
        (("arrays", "tolerated_novelty"), [1], "do not fit its recipe"),
        ((*TREE, "split_indices", 0), 10**6, "feature or an activity that does not exist"),
        ((*TREE, "split_indices", 0), -1, "feature or an activity that does not exist"),
        ((*TREE[:-2], "tree_info", 0), 3, "feature or an activity that does not exist"),
        ((*TREE, "left_children", 0), 999, "points outside itself"),
        ((*TREE, "left_children", 0), 0, "deep"),
        ((*TREE, "right_children"), [], "incomplete"),
        (TREE[:-1], [LEAF] * 5000, "length <= 4000"),
    ],
)
def test_an_inconsistent_file_is_refused_with_its_cause(path, value, cause):
    with pytest.raises(Refusal, match=cause):
        load_model(changed(content(), path, value))


def test_other_files_and_damaged_bytes_are_refused():
    whole = model().to_bytes()
    for data in (b"", b"time,x,y,z", gzip.compress(b"[]"), whole[:-3], whole[:999] + b"x" * 9 + whole[1008:]):
        with pytest.raises(Refusal, match="not a Broomline model"):
            load_model(data)


@pytest.mark.parametrize(("filling", "megabytes"), [(b" ", LARGEST_BYTES // 2**20 + 1), (b"[", 9)])
def test_a_file_that_unpacks_too_large_is_refused(filling, megabytes):
    with pytest.raises(Refusal, match="too large"):
        load_model(gzip.compress(filling * 2**20) * megabytes)


def test_any_changed_value_gives_a_refusal_or_a_model_that_works():
    dice, recording, outcomes = random.Random(0), perform([("walk", 5)]).recording, set()
    parsed = json.loads(gzip.decompress(model("paper").to_bytes()))
    for _ in range(80):
        path, place = [], parsed
        while isinstance(place, dict | list) and place and (not path or dice.random() < 0.9):
            path.append(dice.choice(list(place) if isinstance(place, dict) else range(len(place))))
            place = place[path[-1]]
        try:
            loaded = load_model(changed(parsed, path, dice.choice([None, -2, 0, 2**40, 1e300, "", "9", [], [[]], {}])))
        except Refusal:
            outcomes.add("refused")
        else:
            outcomes.add(sum(bout.end - bout.start for bout in recognise(recording, loaded)))
    assert outcomes == {"refused", 5}
