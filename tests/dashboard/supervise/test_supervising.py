import re
from datetime import UTC, date, datetime, timedelta

import pytest
from django.contrib.auth.models import User
from django.utils import timezone
from django.utils.html import strip_tags

from core.clock import to_second
from fleet.models import Membership
from registry.models import ModelVersion
from tests.factories import MONDAY, at, make_crew, make_login, make_roster, make_worker, record, work_off
from tests.shifts import make_shift
from timelines.models import Shift
from timelines.models.alerts import Alert


@pytest.fixture
def worker(client, db):
    client.force_login(User.objects.create_superuser("admin"))
    return make_worker()


def totals(response):
    return {total.state.name: total for total in response.context["account"]["totals"]}


def test_the_worker_page_opens_on_the_latest_shift_however_old(client, worker):
    make_shift(worker, at(6), at(14), ("sweep", 600))
    assert client.get("/workers/001/").context["date"] == MONDAY
    assert "No shift on this day" in client.get("/workers/001/?date=2026-06-02").text
    for typed in ("soon", "9999-12-31", "0001-01-01"):
        assert "notice error" in client.get(f"/workers/001/?date={typed}").text


def test_a_few_unsure_seconds_do_not_make_one_emptying_two(client, worker):
    script = ("dump", 20), ("unsure", 4), ("dump", 16), ("walk", 60), ("dump", 30), ("unsure", 90), ("dump", 10)
    found = totals(client.get(make_shift(worker, at(6), at(7), *script).get_absolute_url()))
    assert (found["dump"].bouts, found["dump"].longest_s, found["unsure"].seconds) == (3, 36, 94)
    assert sum(total.seconds for total in found.values()) == 3600


def test_time_without_a_break_is_not_called_work(client, worker):
    shift = make_shift(worker, at(6), at(6, 48), *[("sweep", 60), ("daily", 300)] * 8)
    page = " ".join(strip_tags(client.get(shift.get_absolute_url()).text).split())
    assert "Work and travel seen 8 min Longest time without a break 43 min" in page


@pytest.mark.parametrize("checked", [True, False])
def test_ranges_come_only_from_people_who_were_checked(client, worker, active_model, checked):
    count = len(active_model.labels)
    even = [1 / count] * count
    fit = {"people": 9, "labels": active_model.labels, "shares": even, "mistaken_for": [even] * count}
    ModelVersion.objects.update(range_fit=fit | {"reach": 2} if checked else None)
    record(worker.watch, at(6), ("sweep", 300))
    work_off()
    response = client.get(Shift.objects.get().get_absolute_url())
    sweep = totals(response)["sweep"]
    assert (sweep.range_s[0] < sweep.seconds <= sweep.range_s[1]) if checked else sweep.range_s is None
    assert ("walk" in totals(response)) == checked  # it was not found, but has an upper end
    assert ("Too few people were checked" in response.text) != checked


def test_a_strip_shows_even_one_second_that_is_not_an_activity(client, worker):
    script = ("sweep", 9000), ("unsure", 1), ("no_data", 1), ("not_worn", 1), ("waiting", 1), ("sweep", 19796)
    shift = make_shift(worker, at(6), at(14), *script)
    [row] = client.get(f"/crews/{shift.day.crew_id}/?date={MONDAY}").context["rows"]
    assert {state.name for state, _ in row["strip"].paths} == {name for name, _ in script}


def test_a_strip_stacks_varied_work_beside_a_larger_everyday_share(client, worker):
    every_four_minutes = ("bweep", 32), ("sweep", 32), ("clean", 32), ("dump", 32), ("daily", 112)
    shift = make_shift(worker, at(6), at(14), *every_four_minutes * 120)
    [row] = client.get(f"/crews/{shift.day.crew_id}/?date={MONDAY}").context["rows"]
    drawn = row["strip"]
    work = "".join(path for state, path in drawn.paths if state.kind == "work")
    boxes = [map(int, box) for box in re.findall(r"M(\d+) (\d+)H(\d+)V(\d+)", work)]
    area = sum((right - left) * (bottom - top) for left, top, right, bottom in boxes)
    assert area / (drawn.cells * drawn.height) == pytest.approx(128 / 240, abs=0.02)


def test_a_printed_range_is_never_narrower_than_the_true_one(client, worker):
    shift = make_shift(worker, at(6), at(7), ("sweep", 75))
    [code] = shift.recorded
    Shift.objects.update(low={code: 110}, high={code: 125})
    assert "1 min – 3 min" in client.get(shift.get_absolute_url()).text


def test_without_a_model_a_shift_shows_when_the_watch_moved(client, worker):
    record(worker.watch, at(6), ("walk", 300), ("table", 300), ("sweep", 300))
    work_off()
    picture = client.get(Shift.objects.get().get_absolute_url()).context["account"]["picture"]
    assert [lane.title for lane in picture.lanes] == ["Worn, and moving", "Worn, and not moving"]
    assert picture.moving_s == pytest.approx(600, abs=40)


def test_the_fleet_lists_those_who_need_attention_first_and_finds_by_name(client, worker):
    now = timezone.now().replace(microsecond=0)
    make_shift(make_worker("002"), now - timedelta(minutes=5), now + timedelta(hours=1), ("sweep", 60), ("unsure", 3))
    Alert.objects.create(worker=make_worker("003"), crew=make_crew(), kind="silent")
    response = client.get("/")
    assert [row.worker.staff_number for row in response.context["rows"]] == ["003", "002", "001"]
    assert [state.name for state, _ in response.context["rows"][1].strip.paths] == ["sweep", "unsure"]
    assert response.context["rows"][1].latest.name == "sweep"
    assert [row.worker for row in client.get("/?q=worker+001").context["rows"]] == [worker]


def test_a_new_supervisor_sees_nothing_of_the_days_in_a_former_crew(client, worker):
    shift, station = make_shift(worker, at(6), at(14), ("sweep", 600)), make_crew("Station")
    worker.memberships.update(last_day=MONDAY)
    Membership.objects.create(worker=worker, crew=station, first_day=date(2026, 6, 2))
    client.force_login(make_login("station", supervises=[station]))
    for page in ("", "bouts/", "signal/"):
        assert client.get(shift.get_absolute_url() + page).status_code == 404
    context = client.get(f"/workers/001/?date={MONDAY}").context
    assert (context["accounts"], context["trend"]) == ([], None)
    assert client.get("/").context["rows"][0].latest is None


def test_each_login_lands_where_it_belongs(client, worker):
    shift = make_shift(worker, at(6), at(14), ("sweep", 600))
    client.force_login(make_login("own", worker=worker))
    assert client.get("/").url == "/me/"
    assert client.get(shift.get_absolute_url()).status_code == client.get("/workers/001/").status_code == 200
    client.force_login(make_login("nobody"))
    assert "nothing here for you yet" in client.get("/").text


def test_a_time_zone_stays_on_one_line_beside_the_menu(live_server, visit, transactional_db):
    crew = make_crew(time_zone="Asia/Shanghai")
    make_shift(make_worker(crew=crew), at(0), at(8), ("sweep", 60), break_start=at(4), break_end=at(5))
    make_login("boss", supervises=[crew])
    page = visit(live_server, "boss", width=1000).page
    page.goto(f"/workers/001/?date={MONDAY}")
    assert page.locator("dd", has_text="Asia/Shanghai").bounding_box()["height"] < 30


def test_a_supervisor_reads_a_night_on_which_the_clocks_go_back(live_server, visit, active_model):
    crew, start = make_crew(time_zone="Europe/London"), datetime(2026, 10, 24, 22, tzinfo=UTC)
    worker = make_worker(crew=crew, name="<b>Worker 001</b>")
    make_roster(crew, ("23:00", "03:00"), first_day=date(2026, 10, 24), last_day=date(2026, 10, 24))
    record(worker.watch, start, ("walk", 120))
    work_off()
    make_login("boss", supervises=[crew])
    visitor = visit(live_server, "boss")
    page = visitor.page
    visitor.check_page()
    page.get_by_role("link", name="<b>Worker 001</b>").click()
    page.get_by_role("link", name="Open the shift").click()
    page.get_by_role("link", name="<b>Worker 001</b>").wait_for()
    page.locator(".bouts .xtick").first.wait_for()
    hours = [tick for tick in page.locator(".bouts .xtick").all_text_contents() if tick.endswith(":00")]
    assert hours == ["23:00", "00:00", "01:00", "01:00", "02:00", "03:00"]
    page.evaluate("document.addEventListener('stretch', (event) => (window.stretch = event.detail))")
    area = page.locator(".bouts .plot").bounding_box()
    assert not page.evaluate("'Plotly' in window")
    page.mouse.click(area["x"] + area["width"] * 60 / 18000, area["y"] + 15)
    page.locator(".signal .js-line").first.wait_for()
    chosen = page.evaluate("stretch")
    assert to_second(start) <= chosen["start"] < chosen["end"] <= to_second(start) + 120
    page.mouse.move(area["x"] + area["width"] * 0.4, area["y"] + 15)
    page.mouse.down()
    page.mouse.move(area["x"] + area["width"] * 0.6, area["y"] + 15, steps=3)
    page.mouse.up()
    page.wait_for_timeout(300)
    assert page.evaluate("stretch.start") == pytest.approx(to_second(start) + 7200, abs=60)
    visitor.check_page()
    page.goto(f"/crews/{crew.pk}/?date=2026-10-24")
    assert page.locator(".ticks span").all_text_contents()[::2] == hours
    visitor.check_page()
