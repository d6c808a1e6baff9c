from dataclasses import replace

import pytest

from core.errors import Refusal
from registry import versions
from registry.activities import activities_named, current_activities, legend
from registry.models import Activity
from tests.factories import at, make_login, make_worker, record, timeline, work_off
from tests.training.helpers import activity, correct, import_now, label, labelled_csv, labelled_worker, run_now
from timelines.models import Shift
from training import activities, counts
from training.models import LabelCount, Run

pytestmark = pytest.mark.django_db


def offered():
    return {state.name for state in current_activities()}


def counted():
    counts.count_due()
    return {count.state.name: count.training_s for count in counts.by_activity() if count.training_s}


def renamed_model(version, **names):
    model = versions.load(version)
    labels = tuple(names.get(name, name) for name in model.labels)
    return versions.register("From town", replace(model, labels=labels, scores=None).to_bytes())


def test_a_model_adds_its_activities_only_once_it_is_used_and_says_so_before(active_model, admin_client):
    before = offered()
    record(make_worker().watch, at(6), ("walk", 120))
    work_off()
    foreign = renamed_model(active_model, walk="strolling")
    run_now(Run.Kind.CHECK, version=foreign)
    page = admin_client.get(f"/models/{foreign.pk}/compare/")
    assert offered() == before
    assert [state.title for state in page.context["added"]] == ["Strolling"]
    assert {row["state"].title for row in page.context["totals"]} >= {"Strolling", "Walking"}
    versions.activate(foreign)
    assert offered() == before | {"strolling"}


def test_words_in_files_teach_nothing_until_an_admin_says_what_they_are(admin_client):
    before = offered()
    import_now("a.csv", labelled_csv(1, rename={"walk": "Pick-up", "sweep": "swep"}))
    import_now("b.csv", labelled_csv(2, rename={"walk": "???"}))
    assert (offered(), counted()) == (before, {"sweep": 70})
    assert "swep" in admin_client.get("/models/train/").text

    form = admin_client.get("/labels/data/words/").context["form"]
    answers = {field.name: "out" if "???" in field.label else field.initial for field in form}
    admin_client.post("/labels/data/words/", answers)
    assert (offered(), counted()) == (before | {"pick-up"}, {"sweep": 140, "pick-up": 70})

    import_now("c.csv", labelled_csv(3, rename={"sweep": "Swep"}))
    assert (counted()["sweep"], activities.unknown_words()) == (210, {})


def test_a_merge_says_what_it_changes_reaches_everything_and_can_be_undone(active_model, admin_client):
    worker = make_worker()
    record(worker.watch, at(6), ("walk", 120))
    label(worker, at(6), at(6, 0, 40), "walk")
    correct(worker, at(6, 1), at(6, 1, 30), "walk")
    work_off()
    before = timeline(worker, at(6), at(6, 2)), Shift.objects.get().recorded, counted()
    walk, run = activity("walk"), activity("run")

    preview = admin_client.get(f"/labels/activities/{walk.pk}/merge/").context["preview"]
    walked_s = sum(shift.recorded.get(str(walk.pk), 0) for shift in Shift.objects.all())
    assert walked_s > 0
    assert preview == (walked_s, 1, at(6).date(), at(6).date(), 1, 40, [active_model])
    admin_client.post(f"/labels/activities/{walk.pk}/merge/", {"target": run.pk})
    activities.unlist_merged()
    assert "walk" not in offered()
    assert walk.pk in legend()  # a shift still shows it, and its totals must add up
    work_off()
    activities.unlist_merged()
    assert walk.pk not in legend()
    assert legend()[walk.pk].name == "run"
    assert Shift.objects.get().recorded[str(run.pk)] == before[1][str(walk.pk)]
    assert counted() == {"run": 70}
    assert walk.pk not in active_model.activity_ids()
    for page in (Shift.objects.get().get_absolute_url(), active_model.get_absolute_url(), "/labels/activities/"):
        assert admin_client.get(page).status_code == 200

    admin_client.post(f"/labels/activities/{walk.pk}/separate/")
    work_off()
    assert (timeline(worker, at(6), at(6, 2)), Shift.objects.get().recorded, counted()) == before


def test_merges_can_follow_each_other_but_never_go_round():
    admin = make_login("admin", admin=True)
    first, second, third = activities_named(["swep", "sweeep", "sweep"])
    activities.merge(admin, first, second)
    activities.merge(admin, second, third)
    activities.unlist_merged()
    assert legend()[first.pk].name == "sweep"
    for target in (first, third):
        with pytest.raises(Refusal, match="two different"):
            activities.merge(admin, third, target)
    assert Activity.objects.get(name="sweep").merged_into is None


def test_a_model_is_checked_fairly_after_its_word_is_merged_into_the_sites(active_model):
    foreign = renamed_model(active_model, walk="strolling")
    versions.activate(foreign)
    activities.merge(make_login("admin", admin=True), activity("strolling"), activity("walk"))
    labelled_worker(7)
    assert LabelCount.objects.filter(activity__name="walk").exists()
    run_now(Run.Kind.CHECK, version=foreign)
    assert foreign.checked.scores["macro_f1"] > 0.8


def test_a_model_that_knows_both_of_two_merged_activities_is_right_with_either(active_model):
    for number in range(3):
        labelled_worker(number + 7)
    activities.merge(make_login("admin", admin=True), activity("walk"), activity("run"))
    run_now(Run.Kind.CHECK, version=active_model)
    active_model.refresh_from_db()
    scores = active_model.checked.scores
    assert "walk" not in scores["labels"]
    assert scores["activities"][scores["labels"].index("run")]["f1"] > 0.8
    shares = dict(zip(active_model.range_fit["labels"], active_model.range_fit["shares"], strict=True))
    assert shares["walk"] == pytest.approx(0.5, abs=0.1)  # ranges are made from answers, which still say walk
