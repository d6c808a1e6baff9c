import pytest

from core.clock import DAY
from fleet import changes
from fleet.models import Roster
from tests.factories import (
    MONDAY,
    at,
    change,
    make_crew,
    make_login,
    make_roster,
    make_worker,
    post_and_confirm,
    record,
    work_off,
)
from timelines.models import Day, Shift

pytestmark = pytest.mark.django_db


def hours(*shifts, first_day=MONDAY):
    data = {"kind": "hours", "first_day": first_day, "hours-TOTAL_FORMS": len(shifts), "hours-INITIAL_FORMS": 0}
    for n, times in enumerate(shifts):
        data[f"hours-{n}-weekdays"] = list("1234567")
        data |= {f"hours-{n}-{k}": v for k, v in zip(["start", "end", "break_start", "break_end"], times, strict=False)}
    return data


@pytest.fixture(autouse=True)
def worker(client):
    client.force_login(make_login("supervisor", supervises=[make_crew()]), "django.contrib.auth.backends.ModelBackend")
    return make_worker()


def test_new_hours_corrections_extensions_and_absences_reach_the_right_summaries(client, worker, active_model):
    def monday():
        work_off()
        day = Day.objects.get(date=MONDAY)
        return [shift.start for shift in Shift.objects.filter(day=day)], day.outside_s

    roster = make_roster(make_crew(), ("06:00", "14:00"))
    record(worker.watch, at(4), ("walk", 60))
    post_and_confirm(
        client, f"/setup/crews/{make_crew().pk}/roster/", hours(("03:00", "14:00"), first_day=MONDAY + DAY)
    )
    assert monday() == ([at(6)], 60)
    post_and_confirm(client, f"/setup/rosters/{roster.pk}/", hours(("05:00", "14:00")))
    assert monday() == ([at(5)], 60)
    post_and_confirm(client, f"/setup/workers/001/{MONDAY}/hours/", hours(("04:00", "14:00")))
    assert monday() == ([at(4)], 0)
    post_and_confirm(client, f"/setup/workers/001/{MONDAY}/absent/")
    assert monday() == ([], 60)
    post_and_confirm(client, f"/setup/workers/001/{MONDAY}/present/")
    assert monday() == ([at(4)], 0)


@pytest.mark.parametrize(
    ("shifts", "error"),
    [
        ([("22:00", "06:00"), ("05:00", "09:00")], "overlap"),
        ([("06:00", "14:00", "15:00", "15:30")], "within the shift"),
        ([("06:00", "")], "both a start and an end"),
        ([("", "")], "Give the working hours"),
    ],
)
def test_impossible_hours_are_refused(client, shifts, error):
    assert error in post_and_confirm(client, "/setup/workers/001/roster/", hours(*shifts)).text
    assert not Roster.objects.exists()


def test_a_supervisor_plans_only_days_in_their_own_crews(client, worker):
    change(changes.move, worker, station := make_crew("Station"), MONDAY + DAY)
    theirs = [make_roster(owner, ("06:00", "14:00"), first_day=MONDAY + DAY) for owner in (station, worker)]
    pages = [f"rosters/{roster.pk}/delete" for roster in theirs]
    pages += [f"crews/{station.pk}/roster", f"workers/001/{MONDAY + DAY}/absent", "workers/001/swap"]
    assert {post_and_confirm(client, f"/setup/{page}/").status_code for page in pages} == {404}
    assert "not in your crews" in post_and_confirm(client, "/setup/workers/001/roster/", hours(("06:00", "14:00"))).text
    assert "Station" not in client.get("/setup/workers/001/").text
    assert Roster.objects.count() == 2


def test_a_swap_cannot_take_another_workers_watch(client, worker):
    make_worker("002", make_crew("Station"))
    post_and_confirm(client, "/setup/workers/001/swap/", {"serial": "watch-002"})
    assert worker.assignments.get().end is None


def test_a_supervisor_can_end_but_not_rewrite_an_exception_from_a_former_crew(client):
    newcomer = make_worker("002", make_crew("Station"))
    roster = make_roster(newcomer, ("06:00", "14:00"))
    change(changes.move, newcomer, make_crew(), MONDAY + DAY)
    page, ending = f"/setup/rosters/{roster.pk}/", {"last_day": MONDAY + 2 * DAY, "hours-INITIAL_FORMS": 1}
    assert "not in your crews" in post_and_confirm(client, page, hours(("05:00", "14:00")) | ending).text
    post_and_confirm(client, page, hours(("06:00", "14:00")) | ending)
    assert Roster.objects.get().last_day == MONDAY + 2 * DAY
