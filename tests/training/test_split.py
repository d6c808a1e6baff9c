import gzip

import pytest

import recognition.evaluation.scoring
from core.clock import from_micros, to_micros
from fleet.models import Worker
from registry import versions
from registry.models import ModelVersion
from rights import erasure
from sanitation_site.demo import simulator
from tests.factories import at, make_login, make_roster, make_worker, record, work_off
from tests.training.helpers import (
    SCRIPT,
    correct,
    import_now,
    label,
    label_all,
    labelled_csv,
    labelled_worker,
    recorded_worker,
    run_now,
    seconds_in,
    train_now,
)
from training import checks, counts, split, unlabelled
from training.dataset import training_set
from training.models import Check, Person, Run
from uploads import samples

pytestmark = pytest.mark.django_db


def test_every_fourth_person_is_held_out_for_good():
    for number in range(8):
        import_now(f"p{number}.csv", labelled_csv(number))
    list(split.training_people())
    Person.objects.filter(name="p0").delete()
    for person in Person.objects.all():
        counts.count_now(person)
    assert {person.name for person in Person.objects.filter(held_out=True)} == {"p3", "p7"}
    assert [person.name for person, _ in split.training_people()] == ["p1", "p2", "p4", "p5", "p6"]


def test_someone_whom_a_model_has_learnt_from_is_never_held_out():
    for number in range(3):
        labelled_worker(number)
    fourth = make_worker("staff-3")
    import_now("staff-3.csv", labelled_csv(3, SCRIPT[:1]), enrolled=True)
    list(split.training_people())
    import_now("staff-3.csv", labelled_csv(3), enrolled=True)
    fifth = labelled_worker(4)
    assert [Person.objects.get(worker=each).held_out for each in (fourth, fifth)] == [False, True]


def test_no_workers_data_is_ever_on_both_sides_of_an_evaluation(monkeypatch, trainings):
    """Through renamed files, a worker's own file, corrections, unlabelled time, a release, and two generations."""
    evaluated = []
    real_evaluate = recognition.evaluation.scoring.evaluate

    def evaluate(dataset, model, *args, **options):
        evaluated.append((model.threshold, seconds_in(dataset)))
        return real_evaluate(dataset, model, *args, **options)

    monkeypatch.setattr(recognition.evaluation.scoring, "evaluate", evaluate)
    import_now("a.csv", labelled_csv(1))
    for number in (20, 21, 22):
        labelled_worker(number)
    held_out = labelled_worker(3)
    import_now("staff-3.csv", labelled_csv(3), enrolled=True)
    import_now("again.csv", labelled_csv(3))
    import_now("a under another name.csv", labelled_csv(1))
    correct(held_out, at(8), at(8, 0, 20), "walk")
    work_off()
    versions.activate(first := train_now("First"))
    assert [person.worker for person in split.unseen_people(first)] == [held_out]
    assert len(trainings[0]["unlabelled"]) == 3

    labelled_worker(4)  # new to the first model, but trained on by the second
    split.release(held_out.labelled_person)
    newcomer = labelled_worker(5)
    work_off()
    second = train_now("Second")
    run_now(Run.Kind.CHECK, version=first)
    assert [[each["person"] for each in side["people"]] for side in second.checked.pair] == [
        [newcomer.labelled_person.key]
    ] * 2
    assert len(Check.objects.get(version=first).scores["people"]) == 3

    trained_on = {training["threshold"]: training["seconds"] for training in trainings}
    assert len(evaluated) == 4
    for model, seconds in evaluated:
        assert seconds
        assert not seconds & trained_on[model]


def test_one_worker_in_four_stays_new_to_a_model_and_only_those_can_check_it(trainings):
    import_now("a.csv", labelled_csv(1))
    workers = [recorded_worker(number) for number in range(2, 10)]
    work_off()
    version = train_now()
    sampled = {each.person for each in trainings[0]["unlabelled"]}
    assert (len(sampled), version.trained_on["unlabelled_s"]) == (6, 6 * 140)
    for worker in workers:
        label_all(worker)
    unseen = {person.key for person in split.unseen_people(version)}
    assert len(unseen) == 2
    assert not unseen & sampled
    assert not Person.objects.filter(held_out=True, key__in=sampled).exists()


def test_unlabelled_time_is_bounded_on_shift_and_worn(monkeypatch, active_model):
    worker, spared = make_worker("001"), make_worker("002")
    Person.objects.create(worker=spared, held_out=True)
    make_roster(worker, ("06:05", "07:30"))
    record(spared.watch, at(6), ("walk", 120))
    record(worker.watch, at(6), ("walk", 1200), ("table", 2400))
    work_off()
    [sample] = unlabelled.sample(lambda done: None)
    assert sample.seconds == 900
    assert (sample.recording.times[0], sample.key) == (to_micros(at(6, 5)), worker.labelled_person.key)
    monkeypatch.setattr(unlabelled, "MOST_S", 600)
    assert [each.seconds for each in unlabelled.sample(lambda done: None)] == [600]


@pytest.mark.parametrize("options", [{"recipe": "paper"}, {"unlabelled": False}])
def test_the_papers_recipe_and_an_admins_choice_use_no_unlabelled_time(trainings, options):
    labelled_worker(1)
    work_off()
    train_now(**options)
    assert trainings[0]["unlabelled"] == []


def test_a_training_starts_again_without_a_worker_who_is_erased_meanwhile(monkeypatch, trainings):
    import_now("a.csv", labelled_csv(1))
    for number in (2, 3, 4):
        recorded_worker(number)
    work_off()
    admin = make_login("admin", admin=True)
    real_draft = versions.draft

    def erase_then_draft(*args):
        if len(trainings) == 1:
            worker = Worker.objects.get(labelled_person__key=trainings[0]["unlabelled"][0].person)
            erasure.request(admin, erasure.plan(worker))
            erasure.carry_out()
        return real_draft(*args)

    monkeypatch.setattr(versions, "draft", erase_then_draft)
    version = train_now()
    erased = trainings[0]["unlabelled"][0]
    assert len(trainings) == 2
    assert not seconds_in([erased]) & trainings[1]["seconds"]
    assert erased.person not in version.people


def test_imported_people_check_a_model_only_while_no_worker_can_and_pages_say_so(active_model, admin_client):
    import_now("stranger.csv", labelled_csv(9))
    run_now(Run.Kind.CHECK, version=active_model)
    assert "people from imported files" in admin_client.get(active_model.get_absolute_url()).text
    assert admin_client.get("/models/").context["active"].f1 is None

    worker = labelled_worker(8)
    assert checks.is_outdated(Check.objects.get())
    run_now(Run.Kind.CHECK, version=active_model)
    assert [each["person"] for each in Check.objects.get().scores["people"]] == [worker.labelled_person.key]
    assert "Not yet checked" not in admin_client.get(active_model.get_absolute_url()).text
    assert admin_client.get("/models/").context["active"].f1 > 0.5


def test_a_real_training_names_no_worker_and_is_checked_once_someone_new_has_labels():
    workers = [labelled_worker(1), labelled_worker(2)]
    versions.activate(version := train_now())
    text = gzip.decompress(versions.stored_bytes(version)).decode()
    assert all(worker.labelled_person.key in text for worker in workers)
    assert "staff-" not in text
    assert "Worker named" not in text
    checks.keep_active_checked()
    assert (version.checked.scores, version.runs.pending().count()) == (None, 0)

    labelled_worker(3)
    checks.keep_active_checked()
    assert version.runs.pending().count() == 1


def test_a_model_from_the_command_line_is_not_checked_on_the_files_that_it_may_have_seen():
    import_now("P08.csv", labelled_csv(1))
    import_now("p09.csv", labelled_csv(2))
    labelled_worker(3)
    assert list(map(str, split.unseen_people(ModelVersion(people=["p08", "staff-3"])))) == ["p09"]
    assert list(map(str, split.unseen_people(ModelVersion(people=[])))) == ["Worker named 3"]


def test_a_model_trained_on_a_simulated_demo_is_marked_and_never_scored(settings, trainings):
    settings.DEMO = "simulated"
    for number in range(4):
        labelled_worker(number)
    version = train_now()
    assert (version.simulated, version.scores, version.checked.scores) == (True, None, None)
    assert versions.load(version).simulated


def test_someone_whose_samples_came_just_before_a_training_can_still_be_held_out():
    for number in range(3):
        labelled_worker(number)
    fourth = make_worker("staff-3")
    walked_beside = simulator.perform(SCRIPT, int(at(8).timestamp()), 3)
    fourth.did = walked_beside.labels
    label_all(fourth)
    samples.store(fourth.watch, "late", walked_beside.recording)
    assert training_set().contents["people"] == 3
    assert Person.objects.get(held_out=True, checkable=True).worker == fourth


def test_someone_whom_another_process_is_counting_as_a_training_starts_can_still_be_held_out():
    for number in range(3):
        labelled_worker(number)
    fourth = recorded_worker(3)
    for start, end, name in fourth.did:
        label(fourth, from_micros(start), from_micros(end), name)
    Person.objects.get_or_create(worker=fourth)
    assert Person.objects.filter(worker=fourth).claim(1)
    assert training_set().contents["people"] == 3
    assert Person.objects.get(held_out=True, checkable=True).worker == fourth
