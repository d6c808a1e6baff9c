from datetime import timedelta

import pytest
from django.test import TestCase
from django.utils import timezone

from core import personal_data
from core.clock import DAY
from fleet import changes
from fleet.models import ApiToken, AuditEntry, Cover, Presence, Retraction, Roster, Worker
from registry.models import Activity, ModelVersion
from rights import disputes, retention
from rights.models import Dispute
from sanitation_site.demo import simulator
from tests.factories import (
    LONG_AGO,
    MONDAY,
    at,
    change,
    make_crew,
    make_login,
    make_roster,
    make_worker,
    record,
    stored_recording,
    work_off,
)
from timelines import corrections
from timelines.models import Block, Day, Shift
from timelines.models.corrections import Correction
from timelines.seconds import worker_timeline
from training import reprocessing
from training.models import Label
from uploads import samples
from uploads.models import Upload
from uploads.packing import repack


@pytest.fixture
def admin(db):
    return make_login("admin", admin=True)


@pytest.fixture
def worker(active_model, admin):
    """With one shift long ago, which is labelled and corrected, and one an hour ago."""
    worker, walk = make_worker(), Activity.objects.get(name="walk")
    record(worker.watch, at(6), ("walk", 60))
    record(worker.watch, timezone.now() - timedelta(hours=1), ("walk", 1))
    work_off()
    corrections.correct(admin, worker, at(6), at(6, 0, 10), walk, "Seen")
    Label.objects.create(worker=worker, start=at(6), end=at(6, 1), activity=walk)
    return worker


def counts():
    return [model.objects.count() for model in (Upload, Shift, Correction, Label)]


def periods(samples_days, results_days):
    return {"samples": samples_days, "results": results_days}


def keep(admin, samples_days, results_days):
    retention.choose(admin, periods(samples_days, results_days))
    with TestCase.captureOnCommitCallbacks(execute=True):
        assert not retention.expire()


def previewed(preview, *models):
    rows = {table.model: amount.rows for table, amount in preview.deleted}
    return [rows.get(model, 0) for model in models]


def test_nothing_is_deleted_until_an_admin_chooses_and_for_ever_is_a_choice(worker, admin):
    retention.preview(periods(1, 1))
    retention.expire()
    assert (retention.is_chosen(), counts()) == (False, [2, 2, 1, 1])
    keep(admin, None, None)
    assert (retention.is_chosen(), counts()) == (True, [2, 2, 1, 1])


@pytest.mark.parametrize(
    ("days", "left"), [((30, None), [1, 2, 1, 1]), ((None, 30), [2, 1, 0, 1]), ((1, 1), [1, 1, 0, 0])]
)
def test_what_goes_is_what_the_preview_said(worker, admin, on_disk, days, left):
    preview = retention.preview(periods(*days))
    before = counts()
    keep(admin, *days)
    assert counts() == left
    gone = [was - now for was, now in zip(before, left, strict=True)]
    assert previewed(preview, Upload, Shift, Correction, Label) == gone
    assert ("labels 1," in " ".join(preview.notes)) == (days[0] is not None)
    assert len(on_disk()) == left[0]


def test_results_outlive_their_samples_through_a_new_summary_and_reprocessing(worker, admin):
    recorded = Shift.objects.first().recorded
    keep(admin, 30, None)
    former = ModelVersion.objects.create(name="Former", labels=[], people=[], simulated=True)
    Block.objects.update(version=former)
    reprocessing.begin(MONDAY, MONDAY)
    reprocessing.feed()
    Day.objects.mark_stale()
    work_off()
    assert Shift.objects.first().recorded == recorded


def test_a_late_upload_beside_expired_samples_wipes_no_result(worker, admin):
    minute = worker.pk, int(at(6).timestamp()), int(at(6, 1).timestamp())
    before = worker_timeline(*minute, corrected=False).seconds
    keep(admin, 30, None)
    record(worker.watch, at(6, 4), ("walk", 120))
    work_off()
    assert (before["activity"] >= 0).any()
    assert (worker_timeline(*minute, corrected=False).seconds == before).all()
    assert Shift.objects.first().last_data == at(6, 6)


def test_samples_that_wait_for_recognition_or_for_a_clock_stay_even_in_a_shared_file(worker, admin):
    waiting = record(worker.watch, at(9), ("walk", 10))
    misdated = samples.store(worker.watch, "reset", simulator.perform([("walk", 10)], 1000).recording)
    repack(Upload.objects.during(at(0), at(24)))
    assert Upload.objects.during(at(0), at(24)).count() == 2
    assert previewed(retention.preview(periods(30, 30)), Upload) == [1]
    keep(admin, 30, 30)
    assert set(Upload.objects.filter(end__lt=at(24))) == {waiting, misdated}
    waiting.refresh_from_db()
    assert (len(stored_recording(waiting)), waiting.position) == (waiting.samples, 0)


def test_expired_shifts_come_back_neither_by_a_roster_nor_by_a_late_upload_nor_by_a_longer_period(worker, admin):
    Worker.objects.update(enrolled=LONG_AGO)
    keep(admin, None, 30)
    assert not Block.objects.filter(start__lt=at(24).timestamp()).exists()
    keep(admin, None, None)
    make_roster(worker, ("06:00", "14:00"), first_day=MONDAY - DAY, last_day=MONDAY - DAY)
    record(worker.watch, at(7), ("walk", 10))
    work_off()
    assert not Day.objects.filter(date__lte=MONDAY).exists()


def test_the_day_of_an_open_dispute_stays_until_the_worker_has_had_time_to_read_the_answer(worker, admin):
    own, day = make_login("worker", worker=worker), worker.days.get(date=MONDAY)
    dispute = disputes.open_dispute(own, day, at(6), at(6, 1), Activity.objects.get(name="sweep"), "I swept")
    recorded = Shift.objects.first().recorded
    keep(admin, 30, 30)
    Day.objects.mark_stale()
    work_off()
    assert (counts()[:3], Shift.objects.first().recorded) == ([2, 2, 1], recorded)
    disputes.reject(admin, dispute, "You walked")
    retention.expire()
    assert (counts()[:3], Dispute.objects.get().answer) == ([2, 2, 1], "You walked")
    Dispute.objects.update(decided=timezone.now() - timedelta(days=31))
    retention.expire()
    assert (counts(), Dispute.objects.count()) == ([1, 1, 0, 0], 0)


def test_absences_covers_and_presences_go_after_their_days_and_an_old_list_brings_none_back(worker, admin, client):
    today = worker.site.today()
    for first in (MONDAY, today - 3 * DAY):
        change(changes.mark_present, worker, first)
        change(changes.mark_absent, worker, first + DAY, first + DAY, "sick")
        change(changes.cover, worker, make_crew("Harbour"), first + 2 * DAY)
    models = Presence, Roster, Cover
    assert previewed(retention.preview(periods(None, 30)), *models) == [1, 1, 1]
    logged = AuditEntry.objects.exclude(action=AuditEntry.Action.RETAIN).count()
    keep(admin, None, 30)
    retention.expire()
    assert [model.objects.count() for model in models] == [1, 1, 1]
    crews = worker.memberships.order_by("first_day").values_list("crew__name", "last_day")
    assert list(crews) == [("Market", today - 2 * DAY), ("Harbour", today - DAY), ("Market", None)]
    assert AuditEntry.objects.exclude(action=AuditEntry.Action.RETAIN).count() == logged

    old_list = {"absences": [{"staff_number": "001", "first_day": MONDAY + DAY, "reason": "sick"}]}
    headers = {"Authorization": f"Bearer {ApiToken.issue(admin)}"}
    answer = client.post("/api/v1/absences/", old_list, "application/json", headers=headers)
    assert (answer.status_code, "expired" in answer.text, Roster.objects.count()) == (200, True, 1)


def test_the_dates_of_a_deleted_absence_expire_too(worker, admin):
    yesterday = worker.site.today() - DAY
    for day in MONDAY, yesterday:
        change(changes.delete_roster, change(changes.mark_absent, worker, day, day))
    change(changes.unassign, worker.assignments.get())
    keep(admin, None, 30)
    retention.expire()
    assert set(Retraction.objects.values_list("device", "last_day")) == {(worker.watch.pk, None), (None, yesterday)}


def test_an_absence_stays_while_the_day_that_it_shaped_is_disputed(worker, admin):
    day = worker.days.get(date=MONDAY)
    walk = Activity.objects.get(name="walk")
    disputes.open_dispute(make_login("worker", worker=worker), day, at(6), at(6, 1), walk, "I was there")
    for absent in (MONDAY - DAY, MONDAY + 5 * DAY):
        change(changes.mark_absent, worker, absent, absent)
    keep(admin, None, 30)
    retention.expire()
    assert Roster.objects.get().first_day == MONDAY - DAY


def test_a_turn_that_runs_out_of_time_is_carried_on_by_the_next(worker, admin):
    retention.choose(admin, periods(30, 30))
    turns = 1
    while retention.expire(seconds=0):
        turns += 1
    assert turns > 1
    assert counts() == [1, 1, 0, 0]


def test_the_preview_stops_counting_and_says_so(worker, admin, monkeypatch):
    monkeypatch.setattr(personal_data, "MOST_COUNTED", 2)
    for hour in (7, 8):
        corrections.correct(admin, worker, at(hour), at(hour, 1), Activity.objects.get(name="walk"), "Seen")
    amounts = {table.model: amount for table, amount in retention.preview(periods(None, 30)).deleted}
    assert (amounts[Correction].rows, amounts[Correction].more) == (2, True)


def test_a_period_that_nobody_has_chosen_yet_expires_by_its_default(worker, admin, monkeypatch):
    [labels] = [table for table in personal_data.tables() if table.model is Label]
    monkeypatch.setattr(labels, "periods", [personal_data.RetentionPeriod("new", "New", "", default_days=90)])
    assert retention.in_force()["new"] == 90
    retention.expire()
    assert counts() == [2, 2, 1, 0]
