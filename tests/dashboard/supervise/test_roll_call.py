from datetime import timedelta

import pytest
from django.core.cache import cache
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from core.clock import DAY
from dashboard.supervise import digest
from fleet import changes
from fleet.models import Device, Roster, Worker
from registry.models import Activity
from rights.models import Dispute
from tests.factories import MONDAY, at, change, make_crew, make_login, make_roster, make_worker
from tests.shifts import make_shift
from timelines.models import Day
from timelines.models.alerts import Alert
from timelines.summaries import summarise_due_days


@pytest.fixture
def set_clock(monkeypatch):
    return lambda moment: monkeypatch.setattr(timezone, "now", lambda: moment)


@pytest.fixture
def crew(client, db, set_clock):
    """Its shift began at 06:00, it is now 07:00, and its supervisor is logged in."""
    set_clock(at(7))
    crew = make_crew()
    make_roster(crew, ("06:00", "14:00"))
    client.force_login(make_login("boss", supervises=[crew]))
    return crew


def at_work(number, crew, *script, **options):
    worker = make_worker(number, crew, **options)
    make_shift(worker, at(6), at(14), *script)
    return worker


def rows(client, query=""):
    return {row.worker.staff_number: row for row in client.get(f"/{query}").context["rows"]}


def tally(client):
    return dict(client.get("/").context["tally"])


def test_only_a_worn_watch_counts_as_started_and_each_silence_has_its_reason(client, crew):
    at_work("working", crew, ("sweep", 3600))
    at_work("charging", crew, ("not_worn", 3600))
    for number in ("flat", "new", "far", "near"):
        at_work(number, crew)
    contacts = {"flat": (at(-3), 4), "far": (at(-3), 80), "near": (at(6, 58), 80), "charging": (at(7), 100)}
    for number, (moment, battery) in contacts.items():
        Device.objects.filter(serial=f"watch-{number}").update(last_contact=moment, battery=battery)
    at_work("bare", crew).assignments.all().delete()

    assert tally(client) == {"started": 1, "unheard": 6}
    assert list(rows(client))[-1] == "working"
    assert {number: row.why_unheard for number, row in rows(client, "?show=unheard").items()} == {
        "bare": "No watch",
        "new": "Watch never connected",
        "charging": "Watch not put on",
        "near": "In reach, no samples yet",
        "flat": "Watch flat? 4%, 10 h ago",
        "far": "Last contact 10 h ago",
    }
    assert not Roster.objects.filter(absent=True).exists()


def test_each_tap_shows_before_the_day_is_summarised_again(client, crew):
    make_worker("001", crew)
    assert tally(client) == {"unheard": 1}
    taps = {"mark-present": "started", "unmark-present": "unheard", "absent": "absent", "present": "unheard"}
    for tap, standing in taps.items():
        address = f"/setup/workers/001/{MONDAY}/{tap}/"
        assert address in client.get("/").text
        client.post(address)
        assert tally(client) == {standing: 1}


def test_a_night_shift_is_called_until_it_ends_also_for_the_absent(client, crew, set_clock):
    make_roster(crew, ("22:00", "06:00"), first_day=MONDAY + DAY)
    make_shift(make_worker("001", crew), at(46), at(54), ("sweep", 3 * 3600))
    change(changes.mark_absent, make_worker("002", crew), MONDAY + DAY, MONDAY + DAY)
    set_clock(at(49))
    assert {(row.standing, row.day) for row in rows(client).values()} == {
        ("started", "2026-06-02"),
        ("absent", "2026-06-02"),
    }
    set_clock(at(55))
    assert tally(client) == {"later": 2}


def test_someone_enrolled_after_midnight_is_called_with_their_crews_night_shift(client, crew, set_clock):
    make_roster(crew, ("22:00", "06:00"), first_day=MONDAY + DAY)
    make_shift(make_worker("001", crew), at(46), at(54), ("sweep", 3 * 3600))
    set_clock(at(49))
    change(changes.enrol, "002", "Worker 002", crew, MONDAY + DAY)
    assert (rows(client)["002"].standing, rows(client)["002"].day) == ("unheard", "2026-06-02")
    days = Day.objects.filter(worker__staff_number="002")
    days.update(due=at(49))
    assert summarise_due_days(days) == 2
    assert (rows(client)["002"].standing, rows(client)["002"].day) == ("unheard", "2026-06-02")


def test_the_second_part_of_a_split_shift_is_called_afresh(client, crew, set_clock):
    worker = make_worker("001", crew)
    make_shift(worker, at(5), at(8), ("sweep", 7200))
    make_shift(worker, at(15), at(18))
    assert tally(client) == {"started": 1}
    set_clock(at(15, 30))
    assert tally(client) == {"unheard": 1}


def test_cover_shows_to_both_crews_and_nothing_else_of_the_other(client, crew):
    station = make_crew("Station")
    absent = make_worker("001", crew)
    borrowed = make_worker("002", station)
    make_worker("003", station)
    change(changes.mark_absent, absent, MONDAY, MONDAY, "sick")
    change(changes.cover, borrowed, crew, MONDAY, absent)
    page = client.get("/").text
    assert all(words in page for words in ("Covered by Worker 002", "Covers for Worker 001", "Sick"))
    assert "Worker 003" not in page
    client.force_login(make_login("lender", supervises=[station]))
    assert list(rows(client)) == ["003"]
    assert "Worker 002 (002) → Market" in client.get("/").text


def test_namesakes_disputes_and_a_shifts_alerts_show(client, crew):
    first = at_work("001", crew, ("sweep", 3600), name="Li Wei")
    at_work("002", crew, ("sweep", 3600), name="Li Wei")
    last = at_work("003", crew, ("sweep", 3600), name="Zhao Min")
    dispute = Dispute.objects.create(day=last.days.get(), start=at(6), end=at(7), activity=Activity.objects.first())
    assert [(number, row.has_namesake) for number, row in rows(client).items()] == [
        ("003", False),
        ("001", True),
        ("002", True),
    ]
    assert f"/disputes/{dispute.pk}/" in client.get("/").text

    Alert.objects.create(worker=first, crew=crew, kind="long_work", date=MONDAY, closed=at(7), note="Sent to rest")
    Alert.objects.create(worker=first, crew=crew, kind="low_battery", date=MONDAY - DAY)
    page = client.get(first.days.get().shifts.get().get_absolute_url()).text
    assert "Sent to rest" in page
    assert "Low battery" not in page


def test_a_manager_sees_a_row_for_each_crew_of_their_own_sites(client, crew):
    ten = make_crew("Ward 10")
    two = make_crew("Ward 2")
    at_work("001", ten, ("sweep", 1800), ("walk", 1800))
    at_work("002", ten)
    change(changes.mark_absent, make_worker("003", two), MONDAY, MONDAY)
    at_work("far", make_crew("Far", "Asia/Shanghai"), ("sweep", 3600))
    make_shift(Worker.objects.get(staff_number="001"), at(-18), at(-10), ("sweep", 7200))
    Device.objects.filter(serial="watch-001").update(last_contact=at(7), battery=50)
    Alert.objects.create(worker=Worker.objects.get(staff_number="002"), crew=ten, kind="silent")
    manager = make_login("manager")
    crew.site.managers.add(manager)
    client.force_login(manager)

    context = client.get("/").context
    figures = [
        (row.crew.name, row.planned, row.started, row.unheard, row.absent, row.alerts, row.sound_watches)
        for row in context["page"]
    ]
    assert figures == [("Market", 0, 0, 0, 0, 0, 0), ("Ward 2", 1, 0, 0, 1, 0, 0), ("Ward 10", 2, 1, 1, 0, 1, 1)]
    assert [row.trend_hours for row in context["page"]] == [0, 0, 2]
    [until_ten_to_seven] = context["by_hour"]["chart"].bars
    assert until_ten_to_seven.description.splitlines() == [
        "06:00: 2 on shift",
        "Sweeping, small broom: 0.6",
        "Walking: 0.4",
        "No data: 1.0",
    ]
    assert client.get("/?sort=unheard").context["page"][0].crew == ten
    assert list(rows(client, f"?crew={ten.pk}")) == ["002", "001"]


def test_a_stored_digest_shows_each_manager_what_a_live_one_does(client, crew, monkeypatch):
    at_work("001", crew, ("sweep", 3600))
    at_work("002", make_crew("Station"), ("walk", 3600))
    at_work("far", make_crew("Far", "Europe/London"), ("clean", 3600))
    manager = make_login("manager")
    crew.site.managers.add(manager)
    client.force_login(manager)
    live = client.get("/").context["by_hour"]
    monkeypatch.setattr(digest, "MOST_WORKERS_LIVE", 2)
    digest.renew()
    assert len(cache.get(digest.CACHE_KEY).crew_ids) == 3
    make_crew("Added since")
    assert client.get("/").context["by_hour"] == live


def test_more_workers_take_no_more_queries(client, crew):
    def count():
        with CaptureQueriesContext(connection) as queries:
            client.get("/")
        return len(queries)

    at_work("001", crew, ("sweep", 600))
    count()
    few = count()
    for number in range(2, 6):
        at_work(f"00{number}", crew, ("sweep", 600))
    assert count() == few


def test_a_running_shift_is_drawn_up_to_now(client, crew):
    shift = at_work("001", crew, ("sweep", 3600)).days.get().shifts.get()
    data = client.get(shift.get_absolute_url()).context["account"]["picture"].data
    assert timedelta(seconds=data["end"] - data["start"]) == timedelta(hours=1)
    strip = rows(client)["001"].strip
    assert [path for _, path in strip.paths] == [f"M0 0H{strip.cells}V{strip.height}H0z"]


def test_a_site_with_nothing_at_all_says_so(client, db):
    client.force_login(make_login("admin", admin=True))
    assert "There are no workers yet" in client.get("/").text
    assert "There are no crews yet" in client.get("/?show=crews").text
    make_crew("Market")
    make_crew("Station")
    assert [row.planned for row in client.get("/").context["page"]] == [0, 0]
