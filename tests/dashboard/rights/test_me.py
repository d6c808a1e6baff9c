import csv
import io
import zipfile

import numpy as np
import pytest
from django.core.files.storage import default_storage

from fleet.models import Assignment, AuditEntry, Device
from recognition.formats import ReadOptions
from recognition.formats.files import read_file
from registry.models import Activity
from rights import disputes, retention
from tests.factories import at, make_login, make_worker, record
from training.models import Label, LabelledFile, Person
from uploads.samples import device_samples


def download(fleet, path="/me/download/"):
    response = fleet.own.get(path, headers={"Accept-Encoding": "gzip"})
    return zipfile.ZipFile(io.BytesIO(b"".join(response.streaming_content)))


def rows(archive, name):
    return list(csv.DictReader(io.StringIO(archive.read(f"{name}.csv").decode("utf-8-sig"))))


def test_the_download_holds_the_whole_record_with_text_kept_as_text(fleet):
    sweep, decider = Activity.objects.get(name="sweep"), make_login("decider", admin=True)
    disputes.uphold(decider, disputes.open_dispute(fleet.worker.user, fleet.shift.day, at(7), at(8), sweep, "=扫地"))
    Label.objects.create(worker=fleet.worker, start=at(6), end=at(6, 1), activity=sweep)
    archive = download(fleet, "/me/download/without-samples/")
    [shift], [correction], [dispute] = (rows(archive, name) for name in ("shifts", "corrections", "disputes"))
    assert sum(int(value) for name, value in shift.items() if name.endswith("_s")) == 8 * 3600
    assert (correction["model_said"], dispute["reason"], dispute["state"]) == ("no_data 3600 s", "'=扫地", "upheld")
    bout = {"start": at(7).isoformat(), "end": at(8).isoformat(), "activity": "sweep", "confidence": "1.0"}
    assert bout in rows(archive, "bouts")
    assert [row["activity"] for row in rows(archive, "labels")] == ["sweep"]
    assert [(row["login"], row["action"]) for row in rows(archive, "views")] == [
        ("decider", "correct"),
        ("decider", "decide"),
    ]
    assert not [name for name in archive.namelist() if name.startswith("samples")]
    assert AuditEntry.objects.get(action="export").worker == fleet.worker


def test_the_raw_samples_read_back_exactly_and_none_is_the_next_wearers(fleet, tmp_path):
    watch, handover = fleet.worker.watch, at(6, 2, 30)
    record(watch, at(6, 2), ("walk", 60))
    Assignment.objects.filter(device=watch).update(end=handover)
    Assignment.objects.filter(worker=make_worker("002")).update(device=watch, start=handover)
    archive = download(fleet)
    found = read_file(tmp_path / archive.extract("samples/2026-06-01.csv", tmp_path), ReadOptions()).in_utc()
    theirs = device_samples(watch.pk, at(6).timestamp(), handover.timestamp())
    assert np.array_equal(found.times, theirs.times)
    assert np.array_equal(found.mg, theirs.mg)


def test_the_download_explains_its_codes_and_has_the_hours_and_the_battery(fleet):
    Device.objects.update(battery=63, last_contact=at(7))
    archive = download(fleet, "/me/download/without-samples/")
    key = {row["code"]: row["meaning"] for row in rows(archive, "key")}
    assert key["bweep"] == "Sweeping, big broom"
    assert {row["activity"] for row in rows(archive, "bouts")} <= key.keys()
    [hours] = rows(archive, "hours")
    assert (hours["crew"], hours["start"], hours["end"]) == ("Market", "06:00:00", "14:00:00")
    assert [row["battery_percent"] for row in rows(archive, "watch_now")] == ["63"]
    assert len(archive.namelist()) == len(set(archive.namelist()))


def test_the_download_names_what_is_lost_and_holds_the_rest(fleet):
    default_storage.delete(record(fleet.worker.watch, at(9), ("walk", 10)).file)
    person = Person.objects.create(worker=fleet.worker)
    LabelledFile.objects.create(person=person, name="a.csv", samples="labelled/lost", labels=[])
    archive = download(fleet)
    assert [row["start"] for row in rows(archive, "samples/lost")] == ["2026-06-01T09:00:00Z"]
    assert len(rows(archive, "samples/2026-06-01")) == 120 * 25


def test_a_worker_sees_who_looked_but_not_what_they_searched_for(fleet):
    AuditEntry.record(make_login("curious"), "view", "/?q=colleague", crews=[fleet.crew.pk])
    page = fleet.own.get("/me/views/").text
    assert "curious" in page
    assert "colleague" not in page


def test_the_account_of_what_is_collected_gives_the_periods_in_force(fleet):
    assert "has not chosen" in fleet.own.get("/me/data/").text
    retention.choose(make_login("other", admin=True), {"samples": 45, "results": None})
    assert "45 days" in fleet.own.get("/me/data/").text


@pytest.mark.parametrize("path", ["/me/", "/me/download/"])
def test_a_login_that_is_no_worker_has_no_record(fleet, path):
    assert fleet.supervisor.get(path).status_code == 404
