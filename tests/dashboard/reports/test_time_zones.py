"""A reader whose first site keeps UTC asks about a site where it is another date."""

from datetime import timedelta

import pytest

from core.clock import DAY
from tests.factories import MONDAY, at, make_crew, make_login, make_worker
from tests.shifts import make_shift
from timelines.models.reports import ReportSchedule

HOUR = 3600
SUNDAY = MONDAY - DAY
TUESDAY = MONDAY + DAY
AHEAD_AND_BEHIND = [("Asia/Shanghai", 18, TUESDAY), ("America/Denver", 2, SUNDAY)]


@pytest.fixture(autouse=True)
def reader(db, client):
    make_crew()
    client.force_login(make_login("admin", admin=True))


@pytest.mark.parametrize(("zone", "hour", "today"), AHEAD_AND_BEHIND)
def test_today_is_the_date_at_the_site_that_is_asked_about(client, clock, zone, hour, today):
    crew = make_crew("Far", zone)
    make_worker("001", crew)
    clock(at(hour))
    for asked in ({"site": crew.site_id}, {"crew": crew.pk}, {"worker": "001"}):
        context = client.get("/reports/", asked).context
        assert context["typed"]["to"] == str(today)
        assert f"from={today}&to={today}" in dict(context["periods"])["Today"]
        assert client.get("/api/v1/reports/", asked).json()["to"] == str(today)
    assert client.get("/reports/").context["typed"]["to"] == str(MONDAY)

    breaks = client.get("/reports/breaks/", {"crew": crew.pk})
    assert f'value="{today}"' in breaks.text
    assert breaks.context["earlier"] == today - timedelta(today.weekday() + 1)


def test_no_change_is_claimed_until_the_period_is_over_at_the_site(client, clock):
    def change_of_work():
        return client.get("/reports/", {"from": MONDAY, "to": MONDAY}).context["headline"].figures[0].change

    worker = make_worker("001", make_crew("Far", "America/Denver"))
    make_shift(worker, at(12 - 24), at(20 - 24), ("sweep", 4 * HOUR))
    make_shift(worker, at(12), at(20), ("sweep", 3 * HOUR))
    clock(at(26))  # Monday evening in Denver: a night shift could still start
    assert change_of_work() == ""
    clock(at(31))
    assert change_of_work() == "−25%"


@pytest.mark.parametrize(("zone", "hour", "today"), AHEAD_AND_BEHIND)
def test_a_schedule_begins_with_the_period_that_is_running_at_its_sites(client, clock, settings, zone, hour, today):
    settings.EMAIL_ENABLED = True
    crew = make_crew("Far", zone)
    clock(at(hour))
    for query in (f"crew={crew.pk}", ""):
        client.post(f"/reports/schedules/?{query}", {"period": "day", "recipients": "office@example.org"})
    assert [order.next_first for order in ReportSchedule.objects.order_by("pk")] == [today, min(today, MONDAY)]
