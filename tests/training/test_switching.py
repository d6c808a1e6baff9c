from dataclasses import replace

import pytest
from django.core.files.storage import default_storage

from core.errors import Refusal
from fleet.models import AuditEntry
from registry import versions
from registry.activities import legend
from tests.factories import at, make_login, make_worker, record, work_off
from tests.training.helpers import correct, import_now, labelled_csv, run_now
from timelines.models import Shift
from training import files, switching
from training.models import Person, Run
from training.switching import Verdict
from uploads.models import Calibration


@pytest.fixture
def admin(db):
    return make_login("admin", admin=True)


@pytest.fixture
def muddled(active_model):
    """It takes walking for sweeping and sweeping for walking, and claims a perfect score."""
    model, swap = versions.load(active_model), {"walk": "sweep", "sweep": "walk"}
    wrong = replace(model, labels=tuple(swap.get(name, name) for name in model.labels), scores=None)
    version = versions.register("Muddled", wrong.to_bytes())
    version.scores = model.scores | {"macro_f1": 1.0}
    version.save()
    return version


def test_the_first_model_needs_no_override(admin, model_file):
    switching.switch(versions.register("First", model_file), admin)
    assert versions.active_version().name == "First"


def test_a_model_that_is_unchecked_untested_or_worse_needs_a_reason(admin, active_model, muddled):
    def refused_as(verdict):
        assert switching.verdict(muddled, active_model) == verdict
        with pytest.raises(Refusal, match="give a reason"):
            switching.switch(muddled, admin, " ")

    refused_as(Verdict.NOT_COMPARED)
    run_now(Run.Kind.CHECK, version=muddled)
    refused_as(Verdict.UNTESTED)
    import_now("new.csv", labelled_csv(9))
    run_now(Run.Kind.CHECK, version=muddled)
    refused_as(Verdict.WORSE)
    switching.switch(muddled, admin, "A trial")
    assert AuditEntry.objects.latest("pk").note.detail == "Muddled: override (worse): A trial"

    assert switching.verdict(active_model, muddled) == Verdict.NOT_COMPARED
    run_now(Run.Kind.CHECK, version=active_model)
    switching.switch(active_model, admin)
    assert versions.active_version() == active_model


def test_a_comparison_shows_how_totals_would_change_and_corrections_stay(active_model, muddled):
    worker = make_worker()
    record(worker.watch, at(6), ("walk", 300))
    correct(worker, at(6), at(6, 1), "dump")
    work_off()
    run_now(Run.Kind.CHECK, version=muddled)
    totals = muddled.checked.totals
    assert totals["active"]["walk"] == totals["candidate"]["sweep"] == totals["changed_s"] > 220
    assert totals["active"]["dump"] == totals["candidate"]["dump"] == 60


def test_rolling_back_twice_by_mistake_stays_rolled_back_and_is_no_way_round_the_gate(admin, active_model, muddled):
    with pytest.raises(Refusal, match="active last"):
        switching.roll_back(muddled, admin)
    switching.switch(muddled, admin, "A trial")
    for _ in range(2):
        switching.roll_back(active_model, admin)
    assert versions.active_version() == active_model


def test_a_file_damaged_in_storage_leaves_the_active_model_in_place(admin, active_model, muddled):
    with default_storage.open(muddled.file.name, "r+b") as file:
        file.truncate(100)
    with pytest.raises(Refusal, match="damaged"):
        switching.switch(muddled, admin, "A trial")
    assert versions.active_version() == active_model


def test_uploading_a_lost_model_again_mends_it(active_model, model_file):
    default_storage.delete(active_model.file.name)
    assert versions.register_once("Again", model_file) == active_model
    assert versions.stored_bytes(versions.active_version()) == model_file


def test_a_comparison_stops_counting_once_its_peoples_files_are_removed(admin_client, active_model, model_file):
    same = versions.register("The same", model_file)
    import_now("new.csv", labelled_csv(9))
    run_now(Run.Kind.CHECK, version=same)
    assert switching.verdict(same, active_model) == Verdict.NO_WORSE
    assert "Not compared on your workers" in admin_client.get(f"/models/{same.pk}/compare/").text
    files.remove_files(Person.objects.get())
    assert switching.verdict(same, active_model).needs_override
    assert "are gone" in admin_client.get(f"/models/{same.pk}/compare/").text
    assert "Labels have changed" in admin_client.get(same.get_absolute_url()).text


def test_a_comparison_of_totals_uses_the_stored_calibration_as_timelines_do(active_model, model_file):
    worker = make_worker()
    Calibration.objects.create(device=worker.watch, start=at(0), x=3000, y=-3000, z=3000)
    record(worker.watch, at(6), ("walk", 150), ("sweep", 150))
    work_off()
    same = versions.register("The same", model_file)
    run_now(Run.Kind.CHECK, version=same)
    shown = {legend()[int(code)].name: seconds for code, seconds in Shift.objects.get().recorded.items()}
    assert same.checked.totals["candidate"] == shown
    assert shown.get("walk", 0) + shown.get("sweep", 0) < 250  # the calibration does matter
