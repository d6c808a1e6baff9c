import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from core.clock import to_second
from fleet.models import AuditEntry
from recognition.bouts import UNSURE, Bout
from registry.activities import activities_named, legend
from registry.models import Activity
from tests.factories import at, make_crew, make_login, make_roster, make_worker, record, work_off
from tests.training.helpers import activity, label, labelled_csv
from timelines import packing
from timelines.models import Shift
from training import tasks
from training.models import Label, Person

pytestmark = pytest.mark.django_db
SIX = to_second(at(6))


@pytest.fixture
def shift(client):
    """A minute before the shift and two within it were recorded. The crew's supervisor is logged in."""
    worker = make_worker()
    make_roster(worker, ("06:00", "06:10"))
    record(worker.watch, at(5, 59), ("table", 180))
    work_off()
    client.force_login(make_login("supervisor", supervises=[make_crew()]))
    return Shift.objects.earliest("start")


@pytest.fixture
def admin(client):
    client.force_login(make_login("admin", admin=True))


def save(client, edit):
    return client.post("/labels/workers/001/save/", edit, "application/json")


def test_the_signal_covers_the_shift_alone_and_marks_what_is_missing(client, shift):
    steps = np.frombuffer(client.get(f"/labels/shifts/{shift.pk}/signal/?hour=0").content, np.int8).reshape(-1, 3)
    assert len(steps) == 600 * 25
    assert np.linalg.norm(steps[: 120 * 25] * 32.0, axis=1) == pytest.approx(1000, abs=60)
    assert (steps[121 * 25 :] == -128).all()
    assert client.get(f"/labels/shifts/{shift.pk}/signal/?hour=1").content == b""
    assert client.get(f"/labels/shifts/{shift.pk}/signal/?hour=-1").status_code == 400


def test_labelling_pages_log_a_view_and_are_absent_for_another_crews_supervisor(client, shift):
    pages = [f"/labels/shifts/{shift.pk}/", "/labels/workers/001/", "/labels/workers/001/walk/"]
    assert [client.get(page).status_code for page in pages] == [200] * 3
    assert AuditEntry.objects.filter(worker=shift.day.worker, action="view").count() == 3
    admins_only = ["/labels/data/", "/labels/data/import/", "/labels/activities/", "/models/"]
    assert {client.get(page).status_code for page in admins_only} == {403}
    client.force_login(make_login("other", supervises=[make_crew("Harbour")]))
    assert {client.get(page).status_code for page in [*pages, f"{pages[0]}signal/"]} == {404}
    assert save(client, {"start": SIX, "end": SIX + 9, "labels": []}).status_code == 404
    assert "Worker 001" not in client.get("/labels/").text


def test_the_signal_and_each_label_are_in_the_log_and_a_growing_label_only_once(client, shift):
    for hour in (0, 1):
        client.get(f"/labels/shifts/{shift.pk}/signal/?hour={hour}", headers={"X-Refresh": "signal"})
    walk = activity("walk").pk
    for end in (SIX + 15, SIX + 30):
        save(client, {"start": SIX, "end": end, "labels": [[SIX, end, walk]]})
    save(client, {"start": SIX, "end": SIX + 30, "labels": []})
    assert list(AuditEntry.objects.filter(worker=shift.day.worker).order_by("pk").values_list("note__detail")) == [
        ("The raw signal of the shift of 2026-06-01",),
        ("From 2026-06-01 06:00:00: walk",),
        ("From 2026-06-01 06:00:00: cleared",),
    ]


def test_a_label_that_runs_past_the_shift_says_how_much_was_not_saved(client, shift):
    walk = activity("walk").pk
    answer = save(client, {"start": SIX + 540, "end": SIX + 720, "labels": [[SIX + 540, SIX + 720, walk]]}).json()
    assert answer["labelled"] == {str(walk): 60}
    assert "2 min of the label lay outside" in answer["warning"].replace("\xa0", " ")


def test_edits_that_make_no_sense_are_refused_and_change_nothing(client, shift):
    walk, sound = activity("walk").pk, {"start": SIX, "end": SIX + 60, "labels": []}
    label(shift.day.worker, at(6), at(6, 1), "walk")
    for change in [
        {"labels": None},
        {"labels": [[SIX, SIX + 9]]},
        {"labels": [[SIX, SIX + 9, UNSURE]]},
        {"labels": [[SIX, SIX + 9, [walk]]]},
        {"labels": [[SIX, SIX + 9, walk], [SIX + 5, SIX + 20, walk]]},
        {"labels": [[SIX, SIX + 61, walk]]},
        {"labels": [[SIX, SIX + 9, float(walk)]]},
        {"labels": [[SIX, SIX, walk]] * 2001},
        {"end": SIX},
        {"end": "noon"},
        {"end": SIX + 10**6},
        {"start": 10**15, "end": 10**15 + 1},
        {"start": SIX - 60, "end": SIX},
    ]:
        assert save(client, sound | change).status_code == 400, change
    assert save(client, "[").status_code == 400
    assert Label.objects.count() == 1


def test_the_review_list_offers_the_least_sure_first_until_it_is_labelled(client, shift):
    walk = activity("walk").pk
    bouts = [Bout(0, 30, walk, 0.9), Bout(30, 33, UNSURE, 0.1), Bout(33, 60, walk, 1), Bout(60, 120, UNSURE, 0.4)]
    Shift.objects.update(packed_bouts=packing.pack_bouts(bouts))
    assert [row["bout"].start - SIX for row in client.get("/labels/").context["doubts"]] == [60, 0]
    label(shift.day.worker, at(6, 1), at(6, 2), "walk")
    assert [row["bout"].start - SIX for row in client.get("/labels/").context["doubts"]] == [0]


def test_several_files_are_imported_at_once_and_a_bad_one_says_why(client, admin):
    files = [SimpleUploadedFile("<i>.csv", labelled_csv(1)), SimpleUploadedFile("photo.csv", b"PAR1 and no more")]
    assert "Waiting for its turn" in client.post("/labels/data/import/", {"files": files}, follow=True).text
    tasks.work_off_runs()
    page = client.get("/labels/data/").text
    assert "&lt;i&gt;" in page
    assert "The file is damaged" in page
    assert "Too few people" in page
    assert "required" in client.post("/labels/data/import/").context["form"].errors["files"][0]


def test_an_activity_is_added_then_renamed_and_keeps_the_name_that_models_know(client, admin):
    client.post("/labels/activities/new/", {"title": "Pushing a cart", "colour": "#123456", "kind": "travel"})
    pk = activity("pushing_a_cart").pk
    client.post(f"/labels/activities/{pk}/", {"title": "推车", "colour": "#654321", "kind": "work"})
    assert legend()[pk][1:5] == ("pushing_a_cart", "推车", "#654321", "work")
    for taken in ("Unsure", "not worn", "WALKING", "walk", "???"):
        assert client.post("/labels/activities/new/", {"title": taken, "colour": "#123456", "kind": "work"}).context
    assert Activity.objects.count() == 8


def test_only_an_activity_that_nothing_uses_can_be_removed(client, admin, active_model):
    raking, _ = activities_named(["rake", "mop"])
    label(make_worker(), at(6), at(7), "rake")
    for name in ("rake", "mop", "walk"):
        client.post(f"/labels/activities/{activity(name).pk}/remove/")
    assert {state.name for state in legend().values() if state.kind} == {*active_model.labels, raking.name}


def test_words_that_may_be_misread_come_with_the_cause(client, admin):
    Person.objects.create(key="a", name="A", unknown_words={"sprz¹tanie": 10})
    page = client.get(reverse("training-data-words")).text
    assert "sprz¹tanie" in page
    assert "save it as CSV UTF-8" in page


def test_the_pages_for_labelling_tell_namesakes_apart(client, shift):
    for path in ("/labels/workers/001/", "/labels/workers/001/walk/", f"/labels/shifts/{shift.pk}/"):
        assert '<span class="muted small">001</span>' in client.get(path).text, path
