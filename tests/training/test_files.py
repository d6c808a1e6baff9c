import hashlib
import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from django.core.files.storage import default_storage

from recognition.learning import sanitation
from registry.models import Activity
from tests.factories import make_worker
from tests.training.helpers import import_now, labelled_csv, run_now
from training import files, sides
from training.dataset import training_set
from training.models import LabelledFile, Person, Run, Tally

pytestmark = pytest.mark.django_db


def counted():
    return dict(Tally.objects.values_list("activity__name", "labelled_s"))


def test_the_same_samples_under_another_name_are_the_same_person_and_count_once():
    import_now("first.csv", labelled_csv(1))
    import_now("second.csv", labelled_csv(1, rename={"walk": "rake"}))
    assert (Person.objects.count(), LabelledFile.objects.count()) == (1, 1)
    assert counted() == {"rake": 70, "sweep": 70}
    assert Activity.objects.get(name="rake").title == "Rake"


def test_a_person_whose_files_come_back_is_on_the_same_side():
    for number in range(3):
        import_now(f"{number}.csv", labelled_csv(number))
    third = Person.objects.get(kept_out=True)
    files.remove_files(third)
    assert not third.tallies.exists()
    import_now("renamed.csv", labelled_csv(2))
    assert LabelledFile.objects.get(name="renamed.csv").person == third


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
def test_a_bad_file_is_refused_with_its_cause_and_leaves_nothing(data, cause):
    run = import_now("bad.csv", data)
    assert cause in run.problem
    assert not default_storage.exists(run.file.name)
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


def test_the_public_dataset_teaches_and_never_judges(mirror, monkeypatch):
    monkeypatch.setattr(sanitation, "GIT_BLOB_SHA1", mirror)
    assert run_now(Run.Kind.DOWNLOAD).problem == ""
    contents = training_set().contents
    assert (contents["public"], contents["people"], contents["seconds"]) == (True, 0, {"sweep": 70, "walk": 70})
    assert sides.judges() == []


def test_a_download_that_is_not_the_published_file_is_refused(mirror):
    assert "not the published file" in run_now(Run.Kind.DOWNLOAD).problem
    assert not Person.objects.exists()
