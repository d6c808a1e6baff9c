import csv
import json
import subprocess
import sys
from datetime import datetime

import pytest
from click.testing import CliRunner

from recognition.model import load_model
from recognition.pipeline import recognise
from sanitation_site.cli import main
from tests.recognition import toys


def run(*words):
    return CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("toys")
    for half, people in (("train", "abc"), ("test", "yz")):
        (folder / half).mkdir()
        for item in toys.dataset(people):
            toys.write_csv(folder / half / f"{item.person}.csv", item)
    (folder / "model").write_bytes(toys.model().to_bytes())
    return folder


def test_train_writes_the_model_and_its_held_out_score(folder, tmp_path):
    result = run("train", folder / "train", "--output", tmp_path / "new", "--recipe", "paper")
    model = load_model((tmp_path / "new").read_bytes())
    assert (model.recipe, model.people, result.stderr) == ("paper", ("a", "b", "c"), "")
    assert f"Macro-F1 {model.scores['macro_f1']:.3f}" in result.stdout


@pytest.mark.parametrize(("output", "cause"), [("nowhere/model", "no folder"), ("train/a.csv", "overwrite")])
@pytest.mark.parametrize("dataset", ["train", "train/a.csv"])
def test_train_refuses_a_bad_output_before_it_starts(folder, dataset, output, cause):
    result = run("train", folder / dataset, "--output", folder / output)
    assert (result.exit_code, cause in result.stderr) == (1, True)


def test_classify_writes_a_row_for_each_bout_and_keeps_names_as_text(folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    item = toys.perform(person="z")
    toys.write_csv(tmp_path / "=a,b.csv", item)
    head, *rows = csv.reader(run("classify", "=a,b.csv", "--model", folder / "model").stdout.splitlines())
    assert head == ["file", "start", "end", "activity", "confidence"]
    found = [(f, *(datetime.fromisoformat(t).timestamp() for t in times), a, float(c)) for f, *times, a, c in rows]
    bouts, labels = recognise(item.recording, toys.model()), toys.model().labels
    assert found == [("'=a,b.csv", b.start, b.end, labels[b.activity], b.confidence) for b in bouts]


def test_classify_gives_totals_whose_ranges_hold_the_truth(folder, tmp_path):
    item = toys.perform([("walk", 100), ("shake", 60), ("sweep", 50), ("table", 1800)], "z")
    result = run("classify", toys.write_csv(tmp_path / "z.csv", item), "--model", folder / "model", "--totals")
    head, *rows = csv.reader(result.stdout.splitlines())
    totals = {activity: [int(cell) for cell in cells if cell] for _, activity, *cells in rows}
    assert head == ["file", "activity", "seconds", "low", "high"]
    assert list(totals) == ["rest", "sweep", "walk", "unsure", "not_worn"]
    assert totals["unsure"] + totals["not_worn"] == pytest.approx([60, 1800], abs=5)
    assert sum(seconds for seconds, *_ in totals.values()) == 2010
    for activity, truth in {"rest": 0, "sweep": 50, "walk": 100}.items():
        seconds, low, high = totals[activity]
        assert low <= min(seconds, truth) <= max(seconds, truth) <= high < 300
    assert "only 3 people" in result.stderr


def test_a_model_that_was_checked_on_too_few_people_says_so_and_gives_no_range(folder, tmp_path):
    (tmp_path / "two").mkdir()
    for item in toys.dataset("ab"):
        toys.write_csv(tmp_path / f"two/{item.person}.csv", item)
    trained = run("train", tmp_path / "two", "--output", tmp_path / "model", "--unlabelled", folder / "test/y.csv")
    assert "Too few people" in trained.stdout
    result = run("classify", folder / "test/z.csv", "--model", tmp_path / "model", "--totals")
    assert {tuple(row[3:]) for row in csv.reader(result.stdout.splitlines()[1:])} == {("", "")}
    assert "no ranges" in result.stderr


def test_train_refuses_unlabelled_files_that_it_cannot_use(folder, tmp_path):
    (tmp_path / "hours").mkdir()
    words = "train", folder / "train", "--output", tmp_path / "model", "--unlabelled", tmp_path / "hours"
    assert "holds no recording files" in run(*words).stderr
    assert "paper's recipe cannot" in run(*words, "--recipe", "paper").stderr
    (tmp_path / "hours/empty.csv").write_text("")
    assert "empty.csv: " in run(*words).stderr


def test_classify_names_the_file_that_it_cannot_read(folder, tmp_path):
    (tmp_path / "empty.csv").write_text("")
    result = run("classify", folder / "test/z.csv", tmp_path / "empty.csv", "--model", folder / "model")
    assert (result.exit_code, result.stdout, "empty.csv: " in result.stderr) == (1, "", True)


def test_a_damaged_model_gets_one_line(folder):
    result = run("classify", folder / "test/z.csv", "--model", folder / "test/y.csv")
    assert (result.exit_code, result.stderr.count("\n"), "not a Broomline model" in result.stderr) == (1, 1, True)


def test_recognition_starts_without_the_training_libraries():
    code = "import sys, recognition.pipeline; assert not {'xgboost', 'sklearn', 'scipy.signal'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_evaluate_gives_the_same_score_as_text_json_and_a_page(folder, tmp_path):
    words = "evaluate", folder / "test", "--model", folder / "model"
    scores = json.loads(run(*words, "--json").stdout)
    headline = f"Macro-F1 {scores['macro_f1']:.3f}"
    assert (scores["seconds"], len(scores["people"])) == (360, 2)
    assert headline in run(*words, "--html", tmp_path / "page.html").stdout
    page = (tmp_path / "page.html").read_text()
    assert (headline in page, page.count('class="plotly-graph-div"')) == (True, 4)


def test_compare_scores_every_method_on_the_test_half(folder):
    head, *rows = run("compare", folder).stdout.splitlines()[:5]
    assert " ".join(head.split()) == "F1 KNN Decision tree Naive Bayes SVM SWEM ISWEM Default"
    assert [row.split()[0] for row in rows] == ["rest", "sweep", "walk", "Mean"]
    assert min(map(float, rows[-1].split()[1:])) > 0.6


def test_compare_says_that_one_unnamed_recording_flatters(folder):
    found = json.loads(run("compare", folder / "train/a.csv", "--json").stdout)
    assert (found["flattering"], len(found["methods"])) == (True, 7)
