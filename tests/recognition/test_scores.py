import json
from dataclasses import replace

import numpy as np
import pytest
from sklearn import metrics

from core.spreadsheet import as_text
from recognition.bouts import NO_DATA, blank_seconds
from recognition.evaluation.figures import figures
from recognition.evaluation.scores import Answers, score
from recognition.evaluation.scoring import evaluate
from tests.recognition.toys import SHIFT, START, model, perform


def answers(person, truth, activity, percent=90):
    said = blank_seconds(len(truth))
    said["activity"], said["percent"], said["unsure"] = activity, percent, np.less(percent, 60)
    return Answers(person, np.int16(truth), said)


def test_scores_equal_scikit_learns():
    random = np.random.default_rng(0)
    truth, said = random.integers(3, size=500), random.integers(NO_DATA, 4, size=500)
    found = score([answers("a", truth, said)], "wxyz", 0.6, False)
    wanted = metrics.precision_recall_fscore_support(truth, said, labels=range(4), zero_division=0)
    for name, values in zip(("precision", "recall", "f1"), wanted, strict=False):
        assert [each[name] for each in found["activities"]] == pytest.approx(values)
    assert found["macro_f1"] == pytest.approx(wanted[2][:3].mean())
    assert found["confusion"] == metrics.confusion_matrix(truth, said, labels=[0, 1, 2, 3, NO_DATA])[:4].tolist()


def test_minutes_calibration_and_coverage_are_as_worked_by_hand():
    first = answers("a", [0] * 60, [0] * 30 + [1] * 30, [90] * 30 + [40] * 30)
    found = score([first, answers("b", [0] * 60, [0] * 60)], ["sweep", "walk"], 0.6, False)
    sweep, walk = found["activities"]
    assert (sweep["true_minutes"], sweep["predicted_minutes"], sweep["typical_error"]) == (2, 1.5, 0.25)
    assert (walk["predicted_minutes"], walk["typical_error"]) == (0.5, None)
    assert (found["coverage"], found["sure_accuracy"]) == (0.75, 1)
    assert found["ece"] == pytest.approx(0.75 * 0.1 + 0.25 * 0.4)


def test_seconds_without_samples_and_activities_the_model_lacks_count_as_wrong():
    item = perform([*SHIFT, ("shake", 20)], "z")
    found = evaluate([replace(item, recording=item.recording.between(START + 10, START + 999))], model())
    assert found["labels"] == ["rest", "sweep", "walk", "shake"]
    assert (found["seconds"], found["confusion"][2][-1], found["activities"][3]["f1"]) == (200, 10, 0)
    assert json.loads(json.dumps(found)) == found


@pytest.mark.parametrize(("person", "flattering"), [("a", True), (None, True), ("z", False)])
def test_scores_on_people_who_may_have_been_trained_on_say_so(person, flattering):
    assert evaluate([perform(person=person)], model())["flattering"] is flattering


def test_names_stay_text_in_figures():
    drawn = figures(score([answers("<b>", [0, 1], [0, 1])], ["<a href=x>", "walk"], 0.6, False))
    names = [name for figure in drawn.values() for name in figure.data[0].x]
    assert {"&lt;a href=x&gt;", "&lt;b&gt;"} <= set(names)


@pytest.mark.parametrize("cell", ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\tx", "＝1"])
def test_a_formula_stays_text_in_a_spreadsheet(cell):
    assert as_text(cell) == f"'{cell}"
    assert as_text(f"sweep {cell}") == f"sweep {cell}"
