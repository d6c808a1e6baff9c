import pytest
from django.utils import timezone

from core.clock import DAY
from fleet import changes
from recognition.learning import guide as curve
from registry.models import ModelVersion
from tests.factories import MONDAY, at, change, make_crew, make_login, make_worker, work_off
from tests.training.helpers import activity, label, label_all, labelled_worker, recorded_worker, train_now
from training import guide, split
from training.models import Label, LabelCount, Person

pytestmark = pytest.mark.django_db


def counted_person(seconds=curve.ENOUGH_S, activities=("walk", "sweep"), **fields):
    person = Person.objects.create(due=None, **fields)
    for name in activities:
        LabelCount.objects.create(person=person, activity=activity(name), labelled_s=seconds, corrected_s=0)
    return person


def suggested(user):
    return guide.suggestions(user, guide.standing().wanted)


def test_the_standing_follows_the_people_whom_training_may_use():
    counted_person(10_000, public=True)
    counted_person(held_out=True)
    empty = guide.standing()
    assert (empty.people, empty.verdict.share_of_enough, len(empty.wanted)) == (0, 0, 7)
    levels = []
    for _ in range(curve.ENOUGH_PEOPLE):
        counted_person()
        levels.append(guide.standing().verdict.level)
    assert levels.index("usable") + 1 == curve.FEWEST_PEOPLE
    assert levels.index("enough") + 1 == curve.ENOUGH_PEOPLE
    assert (guide.standing().verdict.share_of_enough, len(guide.standing().unrecorded)) == (1, 5)


def test_the_number_that_the_guide_calls_enough_allows_for_those_who_are_held_out(admin_client):
    levels = []
    for _ in range(12):
        split.assign_side(counted_person())
        levels.append(guide.standing().verdict.level)
    page = admin_client.get("/labels/guide/").text
    assert f"{levels.index('usable') + 1} people give a first model" in page
    assert f"{levels.index('enough') + 1} are enough" in page


def test_enough_people_who_were_recorded_too_briefly_do_not_look_like_enough(admin_client):
    for _ in range(curve.ENOUGH_PEOPLE + 1):
        counted_person(curve.ENOUGH_S // 2)
    page = admin_client.get("/labels/guide/").text
    assert 'value="0.500"' in page
    assert page.count("Some have less than 1") == 2


def test_a_rare_activity_is_named_as_short_but_neither_stray_seconds_nor_the_public_datasets_are():
    for _ in range(curve.FEWEST_PEOPLE):
        counted_person()
    counted_person(5, ["run"])
    assert (guide.standing().verdict.level, guide.standing().too_few) == ("usable", [])
    counted_person(activities=["dump"])
    assert [state.name for state in guide.standing().too_few] == ["dump"]
    counted_person(activities=["dump"], public=True)
    assert guide.standing().too_few == []


def test_it_offers_first_whoever_was_begun_then_new_workers_of_the_users_own_crews():
    supervisor = make_login("supervisor", supervises=[make_crew()])
    done, begun, new = labelled_worker(1), recorded_worker(2), recorded_worker(3)
    make_worker("elsewhere", make_crew("Harbour"))
    moved_away = recorded_worker(4)
    change(changes.move, moved_away, make_crew("Harbour"), MONDAY + DAY)
    work_off()
    for worker, names in ((done, ["walk", "sweep"]), (begun, ["walk"])):
        for hour, name in enumerate(names):
            label(worker, at(10 + hour), at(11 + hour), name)  # their samples have yet to come
    assert [(each.worker, [state.name for state in each.activities]) for each in suggested(supervisor)] == [
        (begun, ["sweep"]),
        (new, ["sweep", "walk"]),
    ]


def test_it_offers_someone_whose_first_day_has_come_at_their_site(monkeypatch):
    crew = make_crew("Far", "Asia/Shanghai")
    worker = make_worker("001", crew)
    worker.memberships.update(first_day=MONDAY + DAY)
    admin = make_login("admin", admin=True)
    monkeypatch.setattr(timezone, "now", lambda: at(15))
    assert suggested(admin) == []
    monkeypatch.setattr(timezone, "now", lambda: at(17))  # Tuesday there, and Monday in UTC
    assert [each.worker for each in suggested(admin)] == [worker]


def test_with_nobody_new_it_offers_those_who_were_left_unfinished_on_earlier_days():
    admin = make_login("admin", admin=True)
    unfinished, done = recorded_worker(1), labelled_worker(2)
    label(unfinished, at(10), at(11), "walk")
    label(done, at(10), at(11), "walk")
    Label.objects.update(created=timezone.now() - DAY)
    assert [(each.worker, [state.name for state in each.activities]) for each in suggested(admin)] == [
        (unfinished, ["sweep"])
    ]


def test_when_a_check_is_due_it_offers_someone_whom_no_model_has_seen(trainings):
    admin = make_login("admin", admin=True)
    for number in range(3):
        labelled_worker(number)
    others = [recorded_worker(number) for number in range(3, 7)]
    work_off()
    train_now()
    first = suggested(admin)[0]
    assert first.for_checking
    label_all(others[others.index(first.worker)])
    assert Person.objects.get(held_out=True).worker == first.worker


def test_training_and_activating_warn_while_the_labels_are_too_few(admin_client, trainings):
    def warned(version):
        pages = ["/models/train/", version.get_absolute_url(), f"/models/{version.pk}/compare/"]
        return ["too few labels to recognise a new person" in admin_client.get(page).text for page in pages]

    labelled_worker(0)
    assert warned(train_now("Early")) == [True] * 3
    for number in range(1, curve.FEWEST_PEOPLE):
        labelled_worker(number)
    assert warned(train_now("Later")) == [False] * 3
    assert warned(ModelVersion.objects.get(name="Early")) == [False, True, True]
