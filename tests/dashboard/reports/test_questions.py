"""The trend, the period before, attendance, breaks and heavy work."""

import pytest

from fleet import changes
from fleet.models import Presence
from registry.models import Activity
from tests.factories import MONDAY, at, change, make_crew, make_login, make_roster, make_worker, work_off
from tests.shifts import make_shift
from timelines.models.alerts import HotDay

HOUR = 3600


@pytest.fixture
def worker(db, client):
    worker = make_worker()
    client.force_login(make_login("boss", supervises=[make_crew()]))
    return worker


def shift_on(worker, days_later, *script):
    return make_shift(worker, at(6 + 24 * days_later), at(14 + 24 * days_later), *script)


def test_work_is_set_beside_the_period_before_and_drawn_by_day(worker, client):
    shift_on(worker, -2, ("sweep", 4 * HOUR))
    shift_on(worker, 0, ("sweep", 2 * HOUR), ("dump", HOUR), ("walk", HOUR))
    context = client.get("/reports/?from=2026-06-01&to=2026-06-02").context
    work = context["headline"].figures[0]
    assert (work.title, work.value, work.before) == ("All work", "3:00", "4:00")
    assert [row.seconds for row in context["trend"].rows] == [[3 * HOUR, HOUR, 0, 4 * HOUR], [0] * 4]
    assert context["trend"].chart.scale == [8, 4, 0]
    assert client.get("/api/v1/reports/?from=2026-06-01&to=2026-06-02").json()["total"]["work_seconds"] == 3 * HOUR


def test_no_change_is_claimed_where_the_periods_cannot_be_compared(worker, client, clock):
    def change_of_work():
        return client.get("/reports/?from=2026-06-01&to=2026-06-01").context["headline"].figures[0].change

    shift_on(worker, -1, ("sweep", 4 * HOUR))
    shift_on(worker, 0, ("sweep", 3 * HOUR))
    assert change_of_work() == "−25%"
    shift_on(worker, -1, ("sweep", 4 * HOUR), ("dump", 60))  # as if a model then knew another activity
    assert change_of_work() == ""


def test_a_silent_watch_is_never_absence_and_another_crews_days_stay_empty(worker, client):
    make_roster(worker, ("06:00", "14:00"))
    for days_later in range(6):
        shift_on(worker, days_later)
    day = [at(24 * days_later).date() for days_later in range(6)]
    change(changes.mark_absent, worker, day[3], day[3], "sick")
    change(changes.move, worker, make_crew("Station"), day[5])
    work_off()
    Presence.objects.create(worker=worker, date=day[2])
    shift_on(worker, 0, ("sweep", HOUR))
    shift_on(worker, 1, ("not_worn", HOUR))
    [(_, cells, counts)] = client.get("/reports/attendance/?date=2026-06-15").context["rows"]
    assert counts == [2, 1, 2]
    assert "Absent: Sick" in cells
    assert cells.count("<td></td>") == 25


def test_breaks_are_held_against_the_limit_of_their_day(worker, client):
    script = ("sweep", 2 * HOUR), ("daily", 1200), ("sweep", 3 * HOUR), ("daily", 9600)
    shift_on(worker, 0, *script), shift_on(worker, 1, *script), shift_on(worker, 2, ("sweep", 600))
    HotDay.objects.create(site=worker.site, date=at(24).date())
    [(_, cells)] = client.get(f"/reports/breaks/?date={MONDAY}").context["rows"]
    assert [text in cell for cell, text in zip(cells, [">3:00<", "3:00 !", "Too little known"], strict=False)] == [
        True
    ] * 3
    assert ("Limit 4:00<" in cells[0], "Breaks: 1<" in cells[0], "Hot: limit 1:00" in cells[1]) == (True,) * 3


def test_heavy_work_is_added_up_by_week_and_a_silent_week_is_not_known(worker, client):
    shift_on(worker, 0, ("bweep", HOUR), ("sweep", HOUR)), shift_on(worker, 6, ("dump", 2 * HOUR))
    shift_on(worker, -1)
    [(_, cells)] = client.get(f"/reports/heavy-work/?date={MONDAY}").context["rows"]
    assert cells[-1].startswith("3:00<")
    assert "25% known" in cells[-1]
    assert "Not known" in cells[-2]


def test_heavy_work_that_the_model_cannot_see_is_not_known_to_be_none(worker, client, active_model):
    def week():
        [(_, cells)] = client.get(f"/reports/heavy-work/?date={MONDAY}").context["rows"]
        return cells[-1]

    make_shift(worker, at(6), at(14), ("walk", 4 * HOUR), version_ids=[active_model.pk])
    assert week() == '0:00<span class="under">50% known</span>'
    Activity.objects.filter(pk__in=active_model.activity_ids()).update(heavy=False)
    Activity.objects.create(name="haul", title="Hauling", heavy=True)
    assert "Not known" in week()


def test_heavy_work_names_the_activities_that_a_model_lacked(worker, client, active_model):
    address = f"/reports/heavy-work/?date={MONDAY}"
    make_shift(worker, at(6), at(14), ("dump", 4 * HOUR), version_ids=[active_model.pk])
    Activity.objects.exclude(pk__in=active_model.activity_ids()).update(heavy=False)
    assert "did not know" not in client.get(address).text
    Activity.objects.create(name="haul", title="Hauling", heavy=True)
    assert "did not know them: Hauling." in client.get(address).text


@pytest.mark.parametrize("report", ["attendance", "breaks", "heavy-work"])
def test_a_cleared_date_box_shows_the_date_that_is_used(worker, client, report):
    assert f'value="{worker.site.today()}"' in client.get(f"/reports/{report}/?date=&crew=").text


def test_the_crews_to_choose_from_are_in_the_order_of_their_numbers(db, client):
    for name in ("Ward 10", "Ward 2"):
        make_crew(name)
    client.force_login(make_login("chief", admin=True))
    page = client.get("/reports/").text
    assert page.index(">Ward 2<") < page.index(">Ward 10<")
