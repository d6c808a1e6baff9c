from datetime import UTC, date, datetime, timedelta

import pytest
from django.utils import timezone

from core.clock import to_second
from core.errors import Refusal
from core.models import Priority
from fleet.models import AuditEntry, Membership
from registry.models import Activity
from rights.models import Dispute
from tests.factories import MONDAY, at, make_crew, make_login, make_roster, make_worker, record, work_off
from timelines import corrections
from timelines.models import Block, Shift
from timelines.models.corrections import Correction


def stretch(fleet, start="06:00:30", end="06:10", **more):
    return {"start": start, "end": end, "activity": fleet.ids["sweep"], "reason": "Swept <b>here</b>"} | more


def correct(fleet, client=None, shift=None, **typed):
    url = f"/disputes/shifts/{(shift or fleet.shift).pk}/correct/"
    return (client or fleet.supervisor).post(url, stretch(fleet, **typed))


def dispute(fleet, **typed):
    return fleet.own.post(f"/me/shifts/{fleet.shift.pk}/dispute/", stretch(fleet, **typed))


def swept(fleet):
    return Shift.objects.get(pk=fleet.shift.pk).totals(timezone.now()).get(fleet.ids["sweep"], 0)


def test_a_correction_changes_the_summary_at_once_and_outlives_reprocessing(fleet):
    assert correct(fleet).url == f"/shifts/{fleet.shift.pk}/"
    assert swept(fleet) == 570
    Block.objects.mark_stale(Priority.REPROCESS)
    work_off()
    assert swept(fleet) == 570
    assert AuditEntry.objects.get(action="correct").worker == fleet.worker


def test_the_worker_sees_a_correction_as_text_with_what_the_model_had_said(fleet):
    correct(fleet)
    page = fleet.own.get("/me/corrections/").text
    for shown in ("Swept &lt;b&gt;here", "Walking", "No data", "Sweeping, small broom", "supervisor"):
        assert shown in page
    assert sum(Correction.objects.get().model_said.values()) == 570


def test_a_withdrawn_correction_no_longer_counts_but_the_worker_still_sees_it(fleet):
    correct(fleet)
    url = f"/disputes/corrections/{Correction.objects.get().pk}/withdraw/"
    assert (fleet.stranger.post(url).status_code, fleet.own.post(url).status_code) == (404, 403)
    fleet.supervisor.post(url)
    assert (swept(fleet), Correction.objects.count(), fleet.worker.corrections.count()) == (0, 0, 0)
    assert "Withdrawn by" in fleet.own.get("/me/corrections/").text


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ({"start": "05:59"}, "not in a shift"),
        ({"end": "14:00:01"}, "not in a shift"),
        ({"start": "07:00"}, "end must be after the start"),
        ({"start": "soon"}, "valid time"),
        ({"activity": "-1"}, "valid choice"),
    ],
)
def test_a_bad_stretch_is_refused_and_the_reason_is_not_lost(fleet, typed, message):
    for answer in (correct(fleet, **typed), dispute(fleet, **typed)):
        assert message in answer.text
        assert "Swept &lt;b&gt;here" in answer.text
    assert not Correction.objects.exists()
    assert not Dispute.objects.exists()


def test_the_future_cannot_be_corrected_and_a_reason_is_needed(fleet):
    admin, sweep, now = make_login("other", admin=True), Activity.objects.get(name="sweep"), timezone.now()
    with pytest.raises(Refusal, match="not come yet"):
        corrections.correct(admin, fleet.worker, now - timedelta(minutes=1), now + timedelta(minutes=1), sweep, "Why")
    with pytest.raises(Refusal, match="reason"):
        corrections.correct(admin, fleet.worker, at(6), at(7), sweep, " ")


def test_a_new_supervisor_cannot_touch_a_day_in_the_former_crew(fleet):
    correct(fleet)
    dispute(fleet)
    Membership.objects.update(last_day=MONDAY)
    Membership.objects.create(worker=fleet.worker, crew=make_crew("Harbour"), first_day=date(2026, 6, 2))
    pk = Dispute.objects.get().pk
    answers = [
        correct(fleet, fleet.stranger),
        fleet.stranger.post(f"/disputes/corrections/{Correction.objects.get().pk}/withdraw/"),
        fleet.stranger.get(f"/disputes/{pk}/"),
        fleet.stranger.post(f"/disputes/{pk}/uphold/"),
    ]
    assert {answer.status_code for answer in answers} == {404}
    assert fleet.worker.name not in fleet.stranger.get("/disputes/").text
    assert fleet.worker.name in fleet.supervisor.get("/disputes/").text


def test_a_foreman_cannot_correct_or_decide_on_their_own_record(fleet):
    correct(fleet)
    fleet.worker.user.crews.add(fleet.crew)
    dispute(fleet)
    assert "your own record" in correct(fleet, fleet.own).text
    fleet.own.post(f"/disputes/corrections/{Correction.objects.get().pk}/withdraw/")
    assert fleet.own.post(f"/disputes/{Dispute.objects.get().pk}/uphold/").status_code == 404
    assert (Correction.objects.count(), Dispute.objects.get().state) == (1, "open")


def test_times_in_a_night_shift_find_their_date_even_when_the_clocks_go_back(fleet):
    eve = date(2026, 10, 24)
    worker = make_worker("002", make_crew("Night", "Europe/Berlin"))
    make_roster(worker, ("22:00", "06:00"), first_day=eve, last_day=eve)
    record(worker.watch, at(20, day=eve), ("walk", 10))
    work_off()
    shift = Shift.objects.get(day__worker=worker)
    correct(fleet, fleet.admin, shift, start="23:30", end="06:00")
    assert "02:30 twice" in correct(fleet, fleet.admin, shift, start="02:30", end="04:00").text
    later = datetime(2026, 10, 25, 1, 30, tzinfo=UTC)
    correct(fleet, fleet.admin, shift, start="02:30", end="04:00", start_second=to_second(later))
    assert list(worker.corrections.values_list("start", "end")) == [
        (at(21, 30, day=eve), at(29, day=eve)),
        (later, at(27, day=eve)),
    ]


def test_an_upheld_dispute_becomes_one_correction_however_often_it_is_sent(fleet):
    dispute(fleet)
    dispute(fleet)
    url = f"/disputes/{Dispute.objects.get().pk}/uphold/"
    assert swept(fleet) == 0
    fleet.supervisor.post(url)
    assert "already closed" in fleet.admin.post(url).text
    assert (swept(fleet), Dispute.objects.get().correction) == (570, Correction.objects.get())
    assert "Upheld" in fleet.own.get("/me/disputes/").text


def test_a_rejection_needs_an_answer_which_the_worker_reads(fleet):
    dispute(fleet)
    url = f"/disputes/{Dispute.objects.get().pk}/reject/"
    assert "Say why" in fleet.supervisor.post(url).text
    fleet.supervisor.post(url, {"answer": "We walked together."})
    assert "We walked together." in fleet.own.get("/me/disputes/").text
    assert swept(fleet) == 0


def test_withdrawing_the_correction_of_an_upheld_dispute_opens_it_again(fleet):
    dispute(fleet)
    fleet.supervisor.post(f"/disputes/{Dispute.objects.get().pk}/uphold/")
    fleet.supervisor.post(f"/disputes/corrections/{Correction.objects.get().pk}/withdraw/")
    assert (Dispute.objects.get().state, swept(fleet)) == ("open", 0)


def test_only_the_worker_can_open_or_withdraw_a_dispute(fleet):
    assert fleet.supervisor.post(f"/me/shifts/{fleet.shift.pk}/dispute/", stretch(fleet)).status_code == 404
    dispute(fleet)
    url = f"/me/disputes/{Dispute.objects.get().pk}/withdraw/"
    assert fleet.admin.post(url).status_code == 404
    fleet.own.post(url)
    assert Dispute.objects.get().state == "withdrawn"
