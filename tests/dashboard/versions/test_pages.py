import pickle
from dataclasses import replace

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from registry import versions
from registry.models import ModelVersion
from tests.factories import make_login
from training.models import Reprocessing, Run


@pytest.fixture(autouse=True)
def admin(client, db):
    client.force_login(make_login("admin", admin=True))


def upload(client, data):
    return client.post("/models/upload/", {"file": SimpleUploadedFile("From town.model", data)}, follow=True)


def test_a_model_comes_down_as_it_went_up_and_its_own_scores_are_only_a_claim(client, model_file):
    for _ in range(2):
        page = upload(client, model_file).text
    version = ModelVersion.objects.get()
    assert "Not yet checked on your workers" in page
    assert "own claim" in page
    assert (version.active, version.runs.pending().count()) == (False, 1)
    assert client.get(f"/models/{version.pk}/download/").content == model_file
    offering_gzip = client.get(f"/models/{version.pk}/download/", headers={"Accept-Encoding": "gzip"})
    assert (offering_gzip["Content-Encoding"], offering_gzip.content) == ("identity", model_file)


def test_a_damaged_or_foreign_file_is_refused_and_leaves_the_active_model(client, active_model, model_file):
    for data in (model_file[:-200], pickle.dumps({"labels": ["walk"]})):
        assert "not a Broomline model" in upload(client, data).text
    assert ModelVersion.objects.get().active


def test_a_simulated_model_shows_no_accuracy_and_cannot_judge_real_work(client, active_model):
    response = upload(client, replace(versions.load(active_model), simulated=True).to_bytes())
    assert not response.context["report"]
    switch = f"/models/{response.context['version'].pk}/switch/"
    assert (
        "cannot judge real work"
        in client.post(switch, {"reason": "Why not"}, HTTP_REFERER="/models/", follow=True).text
    )
    assert versions.active_version() == active_model


def test_only_a_model_that_was_never_active_can_be_deleted(client, active_model, model_file):
    for version in (active_model, versions.register("Spare", model_file)):
        client.post(f"/models/{version.pk}/delete/")
    assert list(ModelVersion.objects.all()) == [active_model]


def test_one_training_runs_at_a_time_and_can_be_cancelled(client):
    for _ in range(2):
        client.post("/models/train/", {"name": "Spring", "recipe": "default"})
    client.post(f"/models/runs/{Run.objects.get().pk}/discard/")
    assert not Run.objects.exists()


@pytest.mark.parametrize(
    ("first", "last", "cause"),
    [("2026-06-02", "2026-06-01", "before the first"), ("0001-01-01", "9999-12-31", "no shifts"), ("x", "", "valid")],
)
def test_reprocessing_refuses_dates_that_make_no_sense(client, active_model, first, last, cause):
    url = "/models/reprocess/"
    assert cause in client.post(url, {"first": first, "last": last}, HTTP_REFERER=url, follow=True).text
    assert not Reprocessing.objects.exists()
