import hashlib
import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.urls import reverse

from core.models import Loss
from recognition.learning import sanitation
from registry.models import Activity, ModelVersion
from tests.factories import make_worker, work_off
from tests.sites import free_port
from tests.training.helpers import import_now, labelled_csv, labelled_worker, recorded_worker, run_now
from training import activities, counts, files, split, tasks
from training.dataset import training_set
from training.models import LabelCount, LabelledFile, Person, Run
from uploads.models import Upload

pytestmark = pytest.mark.django_db


def counted():
    return dict(LabelCount.objects.values_list("activity__name", "labelled_s"))


def test_the_same_samples_under_another_name_are_the_same_person_and_count_once():
    import_now("first.csv", labelled_csv(1))
    import_now("second.csv", labelled_csv(1, rename={"walk": "rake"}))
    assert (Person.objects.count(), LabelledFile.objects.count()) == (1, 1)
    activities.add_words(["rake"])
    counts.count_due()
    assert counted() == {"rake": 70, "sweep": 70}
    assert Activity.objects.get(name="rake").title == "Rake"


def test_a_person_whose_files_come_back_is_on_the_same_side():
    for number in range(4):
        import_now(f"{number}.csv", labelled_csv(number))
    fourth = Person.objects.get(held_out=True)
    files.remove_files(fourth)
    assert not fourth.counts.exists()
    import_now("renamed.csv", labelled_csv(3))
    assert LabelledFile.objects.get(name="renamed.csv").person == fourth


def test_a_file_may_call_an_activity_by_its_title_and_time_without_an_answer_is_skipped():
    import_now("a.csv", labelled_csv(1, rename={"walk": "Not worn", "sweep": "Sweeping, small broom"}))
    assert counted() == {"sweep": 70}


def test_a_file_named_after_a_staff_number_is_that_worker_and_goes_with_them(django_capture_on_commit_callbacks):
    worker = make_worker("A17")
    import_now("a17.csv", labelled_csv(2))  # a namesake, unless the admin says otherwise
    assert not Person.objects.filter(worker=worker).exists()
    assert "No worker has" in import_now("a18.csv", labelled_csv(1), enrolled=True).problem
    import_now("a17.csv", labelled_csv(1), enrolled=True)
    assert "imported before" in import_now("a17.csv", labelled_csv(2), enrolled=True).problem
    stored = LabelledFile.objects.get(person__worker=worker).samples.name
    assert default_storage.exists(stored)
    with django_capture_on_commit_callbacks(execute=True):
        worker.delete()
    assert not default_storage.exists(stored)
    assert Person.objects.count() == 1


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"\n".join(line.rsplit(b",", 1)[0] for line in labelled_csv(1).splitlines()), "has no labels"),
        (b"PAR1 and no more", "damaged"),
    ],
    ids=["unlabelled", "damaged"],
)
def test_a_bad_file_is_refused_with_its_cause_and_leaves_nothing(data, cause, django_capture_on_commit_callbacks):
    stored = default_storage.save("bad", ContentFile(data))
    with django_capture_on_commit_callbacks(execute=True):
        run = run_now(Run.Kind.IMPORT, "bad.csv", file=stored)
    assert cause in run.problem
    assert not default_storage.exists(stored)
    assert not Person.objects.exists()


@pytest.fixture
def mirror(monkeypatch):
    """A stand-in for the published file, on this machine."""
    rows = [line.split(b",")[1:] for line in labelled_csv(1).replace(b'"', b"").splitlines()]
    data = b"\n".join(map(b",".join, rows))

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(data)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(sanitation, "URL", f"http://127.0.0.1:{server.server_port}/sanitation.csv")
        monkeypatch.setattr(sanitation, "SAMPLES", Counter(row[3].decode() for row in rows[1:]))
        yield hashlib.sha1(b"blob %d\0" % len(data) + data).hexdigest()


def test_the_public_dataset_is_trained_on_and_never_checked_on(mirror, monkeypatch):
    monkeypatch.setattr(sanitation, "GIT_BLOB_SHA1", mirror)
    assert run_now(Run.Kind.DOWNLOAD).problem == ""
    contents = training_set().contents
    assert (contents["public"], contents["people"], contents["seconds"]) == (True, 0, {"sweep": 70, "walk": 70})
    assert split.unseen_people() == []


def test_a_download_that_is_not_the_published_file_is_refused(mirror):
    assert "not the published file" in run_now(Run.Kind.DOWNLOAD).problem
    assert not Person.objects.exists()


@pytest.mark.parametrize("damage", [default_storage.delete, lambda name: default_storage.open(name, "wb").close()])
def test_training_carries_on_without_lost_files_and_names_them(damage):
    for number in (1, 2):
        import_now(f"{number}.csv", labelled_csv(number))
    labelled_worker(3)
    lost = {str(LabelledFile.objects.get(name="1.csv").samples), Upload.objects.get().file}
    for name in lost:
        damage(name)
    Person.objects.mark_stale()
    assert training_set().contents["seconds"] == {"sweep": 70, "walk": 70}
    assert set(Loss.objects.values_list("name", flat=True)) == lost
    assert sorted(Person.objects.values_list("missing_s", flat=True)) == [0, 140, 140]


def test_one_step_fetches_the_public_dataset_adapts_to_the_site_and_offers_an_unchecked_model(
    mirror, monkeypatch, admin_client
):
    monkeypatch.setattr(sanitation, "GIT_BLOB_SHA1", mirror)
    for number in (5, 6):
        recorded_worker(number)
    work_off()
    assert "Waiting for its turn" in admin_client.post("/models/first/", follow=True).text
    tasks.work_off_runs()
    version = ModelVersion.objects.get()
    assert (version.active, version.trained_on["public"], version.trained_on["unlabelled_s"]) == (False, True, 140)
    page = admin_client.get("/models/first/").text
    assert "Not yet checked on your workers" in page
    assert f"/models/{version.pk}/compare/" in page
    assert "The public dataset" in admin_client.get("/models/").text  # not "This site's labels"


def test_without_internet_the_first_model_says_what_to_do_and_takes_the_dataset_as_a_file(
    mirror, monkeypatch, admin_client, trainings
):
    monkeypatch.setattr(sanitation, "URL", f"http://127.0.0.1:{free_port()}/sanitation.csv")
    admin_client.post("/models/first/", {"recipe": "paper"})
    tasks.work_off_runs()
    page = admin_client.get("/models/first/").text
    assert "Could not download" in page
    assert "broomline download" in page
    assert "/models/first/#offline" in page
    admin_client.post(f"/models/runs/{Run.objects.get(kind='first').pk}/retry/")
    assert "Waiting for its turn" in admin_client.get("/models/first/").text
    assert "Could not download" in run_now(Run.Kind.DOWNLOAD).problem

    import_now("sanitation.csv", labelled_csv(1))
    for path in ("/models/first/", "/models/", reverse("training-data")):
        assert "Could not download" not in admin_client.get(path).text
    admin_client.post("/models/first/", {"recipe": "paper"})
    tasks.work_off_runs()
    assert ModelVersion.objects.get().trained_on["public"]

    Run.objects.create(kind=Run.Kind.FIRST_MODEL, due=None, error="Out of memory")
    page = admin_client.get("/models/first/").text
    assert ("Out of memory" in page, "#offline" in page) == (True, False)
