from collections import Counter

import pytest
from django.utils import timezone

from core.clock import to_second
from core.errors import Refusal
from tests.factories import at, make_crew, make_login, make_roster, make_worker, record, work_off
from tests.training.helpers import activity, correct, label
from training import counts
from training.dataset import training_set
from training.labelling import DrawnLabel, labels_between, replace_labels
from training.models import Label, Person
from training.recordings import recordings_of, seconds_by_activity
from uploads.models import Upload

pytestmark = pytest.mark.django_db


def found(worker):
    recordings = recordings_of(Person.objects.get_or_create(worker=worker)[0])
    return seconds_by_activity(recordings.labelled), seconds_by_activity(recordings.corrected), recordings.missing_s


def test_a_label_meets_samples_that_arrive_later_and_loses_those_that_expire():
    worker = make_worker()
    label(worker, at(6), at(6, 2), "walk")
    assert found(worker) == ({}, {}, 120)
    record(worker.watch, at(6), ("walk", 90))
    assert found(worker) == ({"walk": 90}, {}, 30)
    Upload.objects.all().delete()
    assert found(worker) == ({}, {}, 120)


def test_the_newest_word_on_a_second_holds_and_a_withdrawn_correction_is_no_word():
    worker = make_worker()
    record(worker.watch, at(6), ("walk", 120))
    label(worker, at(6), at(6, 2), "walk")
    correction = correct(worker, at(6, 0, 30), at(6, 1, 30), "sweep")
    label(worker, at(6, 1, 20), at(6, 1, 30), "run")
    assert found(worker) == ({"walk": 60, "run": 10}, {"sweep": 50}, 0)
    correction.withdrawn = timezone.now()
    correction.save()
    assert found(worker) == ({"walk": 110, "run": 10}, {}, 0)


def test_a_correction_over_a_watch_that_was_not_worn_teaches_nothing(active_model):
    worker = make_worker()
    record(worker.watch, at(6), ("walk", 60), ("table", 3000))
    work_off()
    correct(worker, at(6, 10), at(6, 20), "sweep")
    assert found(worker) == ({}, {}, 600)


def test_samples_outside_the_roster_teach_nothing():
    worker = make_worker()
    make_roster(worker, ("06:01", "14:00"))
    record(worker.watch, at(6), ("walk", 120))
    label(worker, at(6), at(6, 2), "walk")
    assert found(worker) == ({"walk": 60}, {}, 60)


def test_corrections_train_apart_from_labels_and_a_stray_activity_is_left_out():
    worker, other = make_worker("001"), make_worker("002")
    record(worker.watch, at(6), ("walk", 100), ("sweep", 100))
    record(other.watch, at(6), ("sweep", 60))
    label(worker, at(6), at(6, 1, 40), "walk")
    label(worker, at(6, 1, 40), at(6, 3, 20), "sweep")
    correct(other, at(6), at(6, 0, 10), "sweep")
    correct(other, at(6, 0, 20), at(6, 0, 25), "run")
    labelled, corrected, people, contents = training_set()
    assert seconds_by_activity(labelled) == Counter(walk=100, sweep=100)
    assert seconds_by_activity(corrected) == Counter(sweep=10)
    assert (contents["seconds"], contents["corrected_s"]) == ({"sweep": 110, "walk": 100}, 10)
    assert (contents["left_out"], len(people)) == (["run"], 2)
    walking = next(each for each in counts.by_activity() if each.state.name == "walk")
    assert (walking.training_s, walking.training_people) == (100, 1)


def test_corrections_stand_in_for_the_labels_of_an_activity_that_has_none():
    worker = make_worker()
    record(worker.watch, at(6), ("walk", 60), ("sweep", 60))
    label(worker, at(6), at(6, 1), "walk")
    correct(worker, at(6, 1), at(6, 2), "sweep")
    labelled, corrected, *_ = training_set()
    assert (seconds_by_activity(labelled), corrected) == (Counter(walk=60, sweep=60), [])


def test_a_new_label_cuts_into_older_ones_and_stops_at_the_end_of_the_shift():
    worker, admin, six = make_worker(), make_login("admin", admin=True), to_second(at(6))
    walk, sweep = activity("walk").pk, activity("sweep").pk
    make_roster(worker, ("06:00", "06:10"))
    assert replace_labels(admin, worker, six, six + 900, [DrawnLabel(six, six + 900, walk)]) == 300
    for _ in range(2):
        replace_labels(admin, worker, six + 100, six + 300, [DrawnLabel(six + 100, six + 200, sweep)])
    assert [(start - six, end - six, what) for start, end, what in labels_between(admin, worker, six, six + 900)] == [
        (0, 100, walk),
        (100, 200, sweep),
        (300, 600, walk),
    ]
    assert Label.objects.count() == 3


def test_a_supervisor_cannot_label_days_in_another_crew():
    worker, six = make_worker(), to_second(at(6))
    with pytest.raises(Refusal, match="outside the worker's shifts"):
        replace_labels(make_login("other", supervises=[make_crew("Harbour")]), worker, six, six + 60, [])
