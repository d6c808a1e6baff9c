import gzip
from dataclasses import replace

import pytest

import recognition.evaluation.scoring
import recognition.learning.training
from core.clock import from_micros
from registry import versions
from registry.models import ModelVersion
from sanitation_site.demo import simulator
from tests.factories import at, make_worker
from tests.training.helpers import SCRIPT, correct, import_now, label, labelled_csv, run_now, train_now
from training import checks, sides, tallies
from training.models import Check, Person, Run
from uploads import samples

pytestmark = pytest.mark.django_db


def labelled_worker(number):
    worker = make_worker(f"staff-{number}", name=f"Worker named {number}")
    item = simulator.perform(SCRIPT, int(at(8).timestamp()), number)
    samples.store(worker.watch, "test", item.recording)
    for start, end, name in item.labels:
        label(worker, from_micros(start), from_micros(end), name)
    tallies.recount_due()
    return worker


def seconds_in(dataset):
    """Each second's samples, which show whose data it is whatever the person is called."""
    return {item.recording.mg[at : at + 25].tobytes() for item in dataset for at in range(0, len(item.recording), 25)}


def test_the_third_person_and_then_every_fourth_is_kept_out_for_good():
    for number in range(8):
        import_now(f"p{number}.csv", labelled_csv(number))
    list(sides.teachers())
    Person.objects.filter(name="p0").delete()
    for person in Person.objects.all():
        tallies.recount(person)
    assert {person.name for person in Person.objects.filter(kept_out=True)} == {"p2", "p6"}
    assert [person.name for person, _ in sides.teachers()] == ["p1", "p3", "p4", "p5", "p7"]


def test_someone_whom_a_model_has_learnt_from_is_never_kept_out():
    labelled_worker(1), labelled_worker(2)
    third = make_worker("staff-3")
    import_now("staff-3.csv", labelled_csv(3, SCRIPT[:1]), enrolled=True)
    list(sides.teachers())
    import_now("staff-3.csv", labelled_csv(3), enrolled=True)
    fourth = labelled_worker(4)
    assert [Person.objects.get(worker=each).kept_out for each in (third, fourth)] == [False, True]


def test_no_workers_data_is_ever_on_both_sides_of_an_evaluation(monkeypatch, model_file):
    """Through renamed files, a worker's own file, corrections, a release from checking, and two generations."""
    taught, judged = {}, []
    real_evaluate, ready = recognition.evaluation.scoring.evaluate, versions._parse(model_file)

    def train(dataset, *args, **kwargs):
        threshold = 0.61 + len(taught) / 100  # tells the models apart
        taught[threshold] = seconds_in(dataset)
        return replace(ready, threshold=threshold)

    def evaluate(dataset, model, *args):
        judged.append((model.threshold, seconds_in(dataset)))
        return real_evaluate(dataset, model, *args)

    monkeypatch.setattr(recognition.learning.training, "train", train)
    monkeypatch.setattr(recognition.evaluation.scoring, "evaluate", evaluate)
    import_now("a.csv", labelled_csv(1))
    labelled_worker(2)
    kept_out = labelled_worker(3)
    import_now("staff-3.csv", labelled_csv(3), enrolled=True)
    import_now("again.csv", labelled_csv(3))
    import_now("a under another name.csv", labelled_csv(1))
    correct(kept_out, at(8), at(8, 0, 20), "walk")
    versions.activate(first := train_now("First"))
    assert [person.worker for person in sides.judges(first)] == [kept_out]

    labelled_worker(4)  # new to the first model, but taught to the second
    sides.release(kept_out.labelled_person)
    newcomer = labelled_worker(5)
    second = train_now("Second")
    run_now(Run.Kind.CHECK, version=first)
    assert [[each["person"] for each in side["people"]] for side in second.checked.pair] == [
        [newcomer.labelled_person.key]
    ] * 2
    assert len(Check.objects.get(version=first).scores["people"]) == 3

    assert len(judged) == 4
    for model, seconds in judged:
        assert seconds
        assert not seconds & taught[model]


def test_a_real_training_names_no_worker_and_is_checked_once_someone_new_has_labels():
    workers = [labelled_worker(1), labelled_worker(2)]
    versions.activate(version := train_now())
    text = gzip.decompress(versions.stored_bytes(version)).decode()
    assert all(worker.labelled_person.key in text for worker in workers)
    assert "staff-" not in text
    assert "Worker named" not in text
    checks.check_active_when_possible()
    assert (version.checked.scores, version.runs.pending().count()) == (None, 0)

    labelled_worker(3)
    checks.check_active_when_possible()
    assert version.runs.pending().count() == 1


def test_a_model_from_the_command_line_is_not_checked_on_the_files_that_it_may_have_seen():
    import_now("P08.csv", labelled_csv(1))
    import_now("p09.csv", labelled_csv(2))
    labelled_worker(3)
    assert list(map(str, sides.judges(ModelVersion(people=["p08", "staff-3"])))) == ["p09"]
    assert list(map(str, sides.judges(ModelVersion(people=[])))) == ["Worker named 3"]


def test_a_model_trained_on_a_simulated_demo_is_marked_and_never_scored(settings, monkeypatch, model_file):
    settings.DEMO = "simulated"
    monkeypatch.setattr(recognition.learning.training, "train", lambda *args, **kwargs: versions._parse(model_file))
    for number in range(3):
        labelled_worker(number)
    version = train_now()
    assert (version.simulated, version.scores, version.checked.scores) == (True, None, None)
    assert versions.load(version).simulated
