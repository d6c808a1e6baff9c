"""Previews, undoing, and the day-to-day changes, as the pages offer them."""

import re
from datetime import date

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from core.clock import DAY
from fleet import changes
from fleet.models import Cover, Device, Rewrite, Worker
from fleet.plans import plan_days
from rights import log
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
)
from uploads import positions

pytestmark = pytest.mark.django_db
SUNDAY = date(2026, 6, 7)


@pytest.fixture
def worker():
    return make_worker()


@pytest.fixture
def supervisor(client):
    client.force_login(user := make_login("supervisor", supervises=[make_crew()]))
    return user


def text(answer):
    return " ".join(re.sub(r"<.*?>", " ", answer.text.partition("<main")[2], flags=re.S).split())


def fingerprint(answer):
    return re.search(r'name="confirmed" value="(\w+)"', answer.text)[1]


def test_a_backdated_handover_is_previewed_held_to_its_preview_and_undone(admin_client, worker, monkeypatch):
    monkeypatch.setattr(timezone, "now", lambda: at(13))
    address = f"/devices/{worker.watch.pk}/hand-over/"
    make_worker("002")
    typed = {"worker": "002", "start": "2026-06-01T06:00"}
    preview = admin_client.post(address, typed)
    assert "Worker 001 (001) : Gives up watch-001" in text(preview)
    assert "Rewrites 7 h" in text(preview)
    edited = admin_client.post(address, typed | {"start": "2026-05-01T06:00", "confirmed": fingerprint(preview)})
    assert (edited.status_code, worker.assignments.get().end) == (200, None)
    done = admin_client.post(address, typed | {"confirmed": fingerprint(preview)}, follow=True)
    assert worker.assignments.get().end == at(6)

    undo = re.search(r'href="(/setup/changes/\d+/undo/)"', done.text)[1]
    admin_client.post(undo, {"confirmed": fingerprint(admin_client.get(undo))})
    assert worker.assignments.get().end is None
    assert "undone already" in text(admin_client.get(undo))
    undoing, undone, *_older = admin_client.get("/setup/changes/").context["rows"]
    assert undone["actions"] == ["Changed who wore a watch"]
    assert undoing["actions"] == ["Undid a change", "Changed who wore a watch"]


def test_the_changes_that_can_be_undone_are_searched_by_whose_they_are(admin_client, worker):
    change(changes.mark_absent, worker, MONDAY, MONDAY)
    change(changes.mark_absent, make_worker("002", name="Ömer"), MONDAY, MONDAY)
    change(changes.set_roster, make_crew(), SUNDAY, SUNDAY, [])
    for typed, names in {"ömer": ["Ömer (002)"], "001": ["Worker 001 (001)"], "market": ["Market"]}.items():
        [row] = admin_client.get("/setup/changes/", {"q": typed}).context["rows"]
        assert row["names"] == names


def test_a_refused_handover_keeps_what_was_typed(admin_client, worker):
    change(changes.hand_over, worker.watch, make_worker("002"), at(10))
    answer = admin_client.post(f"/devices/{worker.watch.pk}/hand-over/", {"worker": "001", "start": "2026-06-01T08:00"})
    assert "Worker 002 has watch watch-001" in text(answer)
    assert 'value="2026-06-01T08:00"' in answer.text


def test_an_import_is_held_to_a_preview_that_names_its_workers(admin_client, worker):
    sheet = SimpleUploadedFile("sheet.csv", b"staff number,name,crew,from\n001,Worker 001,Parks,2026-06-01")
    preview = admin_client.post("/setup/import/", {"kind": "workers", "file": sheet})
    assert "Worker 001 (001) : Moves from Market to Parks" in text(preview)
    change(changes.move, worker, make_crew("Station"), MONDAY - DAY)
    again = admin_client.post("/setup/import/confirm/", {"table": preview.context["signed"]})
    assert "Moves from Station to Parks" in text(again)
    assert not worker.memberships.filter(crew__name="Parks").exists()


def test_an_import_error_shows_its_row(admin_client, worker):
    sheet = SimpleUploadedFile("sheet.csv", b"staff number,name,crew\n7 7,<b>Ana</b>,Parks")
    preview = admin_client.post("/setup/import/", {"kind": "workers", "file": sheet})
    assert "7 7 · &lt;b&gt;Ana&lt;/b&gt; · Parks" in preview.text


@pytest.mark.parametrize(("last_day", "starts"), [(SUNDAY, [8]), (SUNDAY - DAY, None)])
def test_hours_for_one_sunday_are_not_a_day_off(client, supervisor, worker, last_day, starts):
    data = {"kind": "hours", "first_day": last_day, "last_day": SUNDAY, "hours-TOTAL_FORMS": 1}
    data |= {"hours-INITIAL_FORMS": 0, "hours-0-weekdays": list("12345"), "hours-0-start": "08:00"}
    answer = post_and_confirm(client, "/setup/workers/001/roster/", data | {"hours-0-end": "12:00"})
    [plan] = plan_days(worker, SUNDAY, SUNDAY)
    assert (plan.roster and [shift.start.hour for shift in plan.shifts]) == starts
    assert ("None of these weekdays" in answer.text) == (starts is None)


def test_a_leavers_pages_say_so_and_ask_for_the_watch_until_it_is_back(admin_client, worker):
    change(changes.leave, worker, MONDAY)
    assert "Left: last day" in text(admin_client.get("/workers/001/"))
    assert "still has watch-001" in text(admin_client.get("/setup/workers/001/"))
    assert "1 watch is with someone who has left" in text(admin_client.get("/devices/"))
    admin_client.post(f"/devices/{worker.watch.pk}/hand-over/")
    assert "has left" not in text(admin_client.get("/devices/")) + text(admin_client.get("/setup/workers/001/"))


@pytest.mark.parametrize(("zone", "hour"), [("Asia/Shanghai", 18), ("America/Denver", 2)])
def test_who_has_left_goes_by_the_sites_date_and_not_the_readers(admin_client, monkeypatch, zone, hour):
    crew = make_crew("Far", zone)
    monkeypatch.setattr(timezone, "now", lambda: at(7 * 24 + hour))  # the reader's date differs from the site's
    today = crew.site.today()
    change(changes.leave, make_worker("left", crew), today)
    change(changes.leave, make_worker("last-day", crew), today + DAY)
    assert [device.serial for device in admin_client.get("/devices/?left=1").context["page"]] == ["watch-left"]
    assert "Watches to ask back" in text(admin_client.get("/devices/?left=1"))
    assert "Starts later" not in text(admin_client.get("/setup/workers/"))


@pytest.mark.parametrize(("zone", "hour", "days_ahead"), [("Asia/Shanghai", 18, 1), ("America/Denver", 2, -1)])
def test_a_new_workers_first_day_is_today_at_the_crews_site(admin_client, monkeypatch, zone, hour, days_ahead):
    def first_day(**query):
        return admin_client.get("/setup/new-worker/", query).context["form"]["first_day"].value()

    make_crew()
    crew = make_crew("Far", zone)
    monkeypatch.setattr(timezone, "now", lambda: at(hour))
    assert first_day(crew=crew.pk) == MONDAY + days_ahead * DAY
    assert first_day() is None  # either date would be wrong for one of the crews
    monkeypatch.setattr(timezone, "now", lambda: at(12))
    assert first_day() == MONDAY


def test_a_leaver_who_is_coming_back_is_not_asked_for_the_watch(admin_client, worker):
    crew = make_crew()
    change(changes.leave, worker, MONDAY)
    change(changes.move, worker, crew, worker.site.today() + DAY)
    assert "Starts later" in text(admin_client.get("/setup/workers/"))
    assert "has left" not in text(admin_client.get("/devices/")) + text(admin_client.get("/setup/workers/001/"))
    assert f"Workers of {crew.name}" in text(admin_client.get("/setup/workers/", {"crew": crew.pk}))


@pytest.mark.parametrize("has_worked", [True, False], ids=["again", "for the first time"])
def test_someone_who_starts_later_does_so_on_every_page(admin_client, has_worked):
    crew = make_crew()
    first_day = crew.site.today() + 3 * DAY
    if has_worked:
        worker = make_worker()
        change(changes.leave, worker, MONDAY)
        change(changes.move, worker, crew, first_day)
    else:
        change(changes.enrol, "001", name="Aino", crew=crew, first_day=first_day)
    for address in "/setup/workers/", "/setup/workers/001/", "/workers/001/":
        page = text(admin_client.get(address))
        assert "Starts later" in page
        assert "Left" not in page
        assert "Absent today" not in page
    assert text(admin_client.get("/setup/workers/001/")).count("In no crew") == 3


@pytest.mark.parametrize(("address", "field"), [("/setup/crews/new/", "first_day"), ("/alerts/hot-days/", "date")])
def test_a_form_for_any_site_offers_only_a_date_that_is_today_at_all(admin_client, monkeypatch, address, field):
    make_crew()
    make_crew("Far", "Asia/Shanghai")
    for hour, offered in (12, MONDAY), (18, None):
        monkeypatch.setattr(timezone, "now", lambda hour=hour: at(hour))
        assert admin_client.get(address).context["form"][field].value() == offered


@pytest.mark.parametrize("address", ["/setup/workers/", "/devices/?left=1", "/devices/rollout/", "/?q=001"])
def test_a_leaver_sees_the_look_at_a_list_that_names_them(admin_client, worker, address):
    change(changes.leave, worker, MONDAY)
    assert worker.name in text(admin_client.get(address))
    assert [entry.action for entry in log.read_all(log.by_others(worker))].count("view") == 1


def test_a_swap_offers_only_watches_that_can_send(client, supervisor, worker):
    Device.objects.create(serial="revoked")
    Device.objects.create(serial="tracker", is_tracker=True).issue_key()
    Device.objects.create(serial="spare").issue_key()
    assert [device.serial for device in client.get("/setup/workers/001/swap/").context["page"]] == ["spare"]


def test_a_watchs_times_are_in_its_wearers_zone_which_is_named(admin_client, worker):
    far = make_worker("002", make_crew("Far", "Asia/Shanghai"))
    change(changes.hand_over, far.watch, None, at(0))
    record(far.watch, at(1), ("walk", 60))
    assert "Asia/Shanghai" in text(admin_client.get(f"/devices/{far.watch.pk}/"))
    unassigned = admin_client.get("/devices/unassigned/")
    assert "Asia/Shanghai" in text(unassigned)
    assert "start=2026-06-01T09:00:00&amp;end=2026-06-01T09:01:00" in unassigned.text


def test_a_supervisor_marks_absence_with_a_reason_and_then_presence(client, supervisor, worker):
    today = timezone.localdate()
    client.post("/setup/workers/001/absence/", {"first_day": today, "last_day": today + 2 * DAY, "reason": "sick"})
    assert "Absent Sick" in text(client.get("/setup/workers/001/"))
    client.post(f"/setup/workers/001/{today}/mark-present/")
    assert (worker.presences.get().date, worker.rosters.get().first_day) == (today, today + DAY)
    client.post(f"/setup/workers/001/{today}/absent/", {"reason": "training"})
    assert (worker.presences.count(), worker.rosters.get(first_day=today).reason) == (0, "training")


def test_a_supervisor_borrows_someone_for_a_day_and_learns_no_more_of_them(client, supervisor, worker):
    today, address = timezone.localdate(), f"/setup/crews/{make_crew().pk}/cover/"
    other = make_worker("b7", make_crew("Station"))
    change(changes.mark_absent, other, today + DAY, today + DAY, "sick")
    refused = text(client.post(address, {"worker": "b7", "day": today + DAY}))
    assert ("cannot cover" in refused, "absent" in refused) == (True, False)
    assert "two weeks" in text(post_and_confirm(client, address, {"worker": "b7", "day": today - DAY}))
    assert client.get("/workers/b7/").status_code == 404

    post_and_confirm(client, address, {"worker": "B7", "day": today, "instead_of": "001"})
    assert "Worker b7 b7" in text(client.get("/setup/workers/"))
    assert "Sick" not in text(client.get("/setup/workers/b7/"))
    client.force_login(make_login("lender", supervises=[make_crew("Station")]))
    assert "Lent to Market" in text(client.get(f"/setup/crews/{make_crew('Station').pk}/"))
    post_and_confirm(client, f"/setup/covers/{Cover.objects.get().pk}/delete/")
    assert Worker.objects.get(pk=other.pk).memberships.get().crew.name == "Station"


def test_a_supervisor_undoes_only_their_own_changes_and_only_on_days_that_are_still_theirs(client, supervisor, worker):
    make_roster(make_crew(), ("06:00", "14:00"))
    post_and_confirm(client, f"/setup/workers/001/{MONDAY}/absent/")
    own = Rewrite.objects.get()
    change(changes.move, worker, make_crew("Station"), MONDAY)
    assert client.get(f"/setup/changes/{Rewrite.objects.latest('pk').pk}/undo/").status_code == 404
    assert "outside your crews" in text(post_and_confirm(client, f"/setup/changes/{own.pk}/undo/"))
    assert worker.rosters.exists()


def test_a_finished_day_of_another_crew_cannot_be_borrowed(client, supervisor, monkeypatch):
    monkeypatch.setattr(timezone, "now", lambda: at(15))
    make_roster(make_worker("b7", make_crew("Station")), ("06:00", "14:00"))
    answer = post_and_confirm(client, f"/setup/crews/{make_crew().pk}/cover/", {"worker": "b7", "day": MONDAY})
    assert ("cannot cover" in text(answer), Cover.objects.count()) == (True, 0)


def test_an_imports_preview_lists_new_crews_in_natural_order(admin_client, worker):
    file = SimpleUploadedFile("workers.csv", b"staff number,name,crew\n7,A,Ward 10\n8,B,Ward 2")
    page = text(admin_client.post("/setup/import/", {"kind": "workers", "file": file}))
    assert "give them a roster: Ward 2, Ward 10" in page
    assert re.findall(r"(Ward \d+) : New crew", page) == ["Ward 2", "Ward 10"]


@pytest.mark.parametrize("collected", [True, False])
def test_a_preview_warns_of_positions_that_undoing_would_not_bring_back(admin_client, worker, collected):
    positions.set_collected(collected)
    file = SimpleUploadedFile("absences.csv", b"staff number,from\n001,2026-06-01")
    leaving = admin_client.post("/setup/workers/001/move/", {"first_day": MONDAY})
    absence = admin_client.post("/setup/import/", {"kind": "absences", "file": file})
    assert ["deleted within two days" in text(page) for page in (leaving, absence)] == [collected] * 2

    change(changes.leave, worker, MONDAY)
    return_to_work = text(admin_client.post("/setup/workers/001/move/", {"first_day": MONDAY, "crew": make_crew().pk}))
    assert "rewrites the past" in return_to_work
    assert "deleted within two days" not in return_to_work
