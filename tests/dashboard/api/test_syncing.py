import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from core.clock import DAY
from fleet import changes
from fleet.models import AuditEntry, Crew, LoginCode, Revision, Site, Worker
from rights import log
from tests.factories import LONG_AGO, MONDAY, at, change, make_crew, make_login, make_roster, make_worker

LISTS = ["sites", "crews", "memberships", "covers", "workers", "rosters", "absences", "presences"]
LISTS += ["watches", "assignments"]
ANA = {"staff_number": "017", "name": "Ana Example", "phone": "020 7946 0123", "crew": "Ward 2", "hired": "2019-05-03"}


def nightly_sync(api):
    tomorrow = timezone.localdate() + DAY
    leaver = {"staff_number": "001", "name": "Worker 001", "last_day": tomorrow}
    return [
        api.sync("crews", {"name": "Ward 10", "site_id": make_crew().site_id}),
        api.sync("workers", ANA, leaver),
        api.sync("absences", {"staff_number": "017", "first_day": tomorrow, "reason": "other_duty"}),
        api.sync("assignments", {"staff_number": "017", "watch": "watch-001"}),
    ]


def test_a_nightly_sync_run_twice_changes_nothing_and_leaves_the_days_moves_alone(api):
    make_worker()
    assert [outcome["changed"] for outcome in nightly_sync(api)] == [True] * 4
    assert [crew["name"] for crew in api.get("crews")["results"]] == ["Market", "Ward 2", "Ward 10"]
    ana = api.get("workers/017")
    assert (ana["phone"], ana["crew"]["name"], ana["last_day"]) == ("020 7946 0123", "Ward 2", None)
    assert api.get("workers/001")["last_day"] == str(timezone.localdate() + DAY)
    assert [row["reason"] for row in api.get("absences")["results"]] == ["other_duty"]
    assert AuditEntry.objects.filter(action="enrol", worker=ana["id"]).get().note.username.startswith("token Personnel")
    assert not LoginCode.objects.exists()

    change(changes.move, Worker.objects.get(pk=ana["id"]), make_crew(), timezone.localdate())
    revision = Revision.objects.get().number
    again = nightly_sync(api)
    assert [(outcome["changed"], outcome["effects"]) for outcome in again] == [(False, [])] * 4
    assert "Ana Example is not moved to Ward 2" in again[1]["notes"][0]
    assert Revision.objects.get().number == revision
    api.send("patch", "workers/017", {"crew_id": ana["crew"]["id"], "phone": ""})
    assert (api.get("workers/017")["crew"], api.get("workers/017")["phone"]) == (ana["crew"], "")


def test_the_past_is_rewritten_only_on_request_and_a_dry_run_says_whose(api):
    make_worker()
    backdated = {"absences": [{"staff_number": "001", "first_day": MONDAY, "last_day": MONDAY + DAY}]}
    refused = api.ask("post", "absences", backdated)
    assert (refused.status_code, refused.json()["code"]) == (409, "rewrites_past")
    assert "001 from 2026-06-01" in refused.json()["error"]
    dry = api.send("post", "absences", backdated, dry_run="true", rewrite_past="true")
    [[days]] = [effect["rewrites"] for effect in dry["effects"]]
    assert (dry["changed"], days["worker"]["staff_number"], days["last_day"]) == (False, "001", "2026-06-02")
    assert api.get("absences")["count"] == 0
    assert api.send("post", "absences", backdated, rewrite_past="true") == dry | {"changed": True}


@pytest.mark.parametrize(
    ("row", "error"),
    [
        ({"staff_number": "8", "name": "B", "crew": "Market", "lastday": "2027-01-01"}, "row 2: lastday: Unknown"),
        ({"staff_number": "8", "name": "B", "crew": "Market", "hired": "0219-05-03"}, "row 2: hired: The year"),
        ({"staff_number": "8/9", "name": "B", "crew": "Market"}, "Row 2: Staff number: Use letters"),
        ({"staff_number": "8", "name": "B"}, "Row 2: “crew” is empty"),
        ({"staff_number": "far", "name": "B"}, "Row 2: That worker or watch belongs to a site that you do not manage"),
    ],
)
def test_one_bad_row_is_named_and_stops_the_whole_list(api, row, error):
    make_worker("far", make_crew("Far", "Asia/Shanghai"))
    answer = api.ask("post", "workers", {"workers": [ANA, row]})
    assert (answer.status_code, Worker.objects.count(), Crew.objects.count()) == (400, 1, 2)
    assert error in answer.json()["error"]


def test_a_copy_kept_by_changes_since_equals_the_lists(api, monkeypatch):
    copies = {name: api.copy(name) for name in LISTS}
    copy = {name: kept.rows for name, kept in copies.items()}

    def catch_up():
        return sum(kept.catch_up() for kept in copies.values())

    today = timezone.localdate()
    one, two, three = (make_worker(number) for number in "123")
    station = make_crew("Station")
    make_roster(make_crew(), ("06:00", "14:00"))
    change(changes.move, three, station, today + 2 * DAY)
    change(changes.mark_present, two, today)
    assert catch_up() > 10
    assert catch_up() == 0

    change(changes.cover, one, station, today + DAY, None)
    api.sync("absences", {"staff_number": "1", "first_day": MONDAY}, rewrite_past="true")
    api.send("patch", f"assignments/{one.assignments.get().pk}", {"end": at(6)}, rewrite_past="true")
    catch_up()
    [absence_id] = copy["absences"]
    api.send("delete", f"absences/{absence_id}", rewrite_past="true")
    catch_up()
    change(changes.undo, changes.recent_rewrites()[0])
    two.delete()  # as an erasure does
    catch_up()
    assert (list(copy["absences"]), len(copy["workers"]), copy["presences"]) == ([absence_id], 2, {})

    later = timezone.now() + 2 * DAY
    monkeypatch.setattr(timezone, "now", lambda: later)
    catch_up()
    assert copy["workers"][three.pk]["crew"]["name"] == "Station"


def test_a_copy_follows_workers_out_of_the_tokens_sites_and_into_them(api):
    elsewhere = Crew.objects.create(site=Site.objects.create(name="Elsewhere", time_zone="UTC"), name="Quay")
    moving, misplaced, arriving = make_worker("1"), make_worker("2"), make_worker("3", elsewhere)
    change(changes.mark_absent, arriving, MONDAY, MONDAY)
    copies = {name: api.copy(name) for name in LISTS}
    for copy in copies.values():
        copy.catch_up()
    change(changes.move, moving, elsewhere, timezone.localdate())
    change(changes.move, misplaced, elsewhere, LONG_AGO.date())
    change(changes.move, arriving, make_crew(), timezone.localdate())
    for copy in copies.values():
        copy.catch_up()
    sites = {row["staff_number"]: row["site"]["name"] for row in copies["workers"].rows.values()}
    assert sites == {"1": "Elsewhere", "3": "Site in UTC"}  # a former member's days stay the site's to read
    assert [row["serial"] for row in copies["watches"].rows.values()] == ["watch-3"]
    assert len(copies["absences"].rows) == 1


def test_a_row_deleted_between_two_pages_hides_no_other(api):
    first, *others = (make_worker(number) for number in "123")
    page = api.get("workers", changed_since="1970-01-01T00:00:00Z", page_size=1)
    first.delete()
    following = api.client.get(page["next"]).json()
    assert (following["results"][0]["id"], following["as_of"]) == (others[0].pk, page["as_of"])


def test_single_rows_are_corrected_and_deleted(api):
    worker, spare = make_worker(), make_crew("Spare")
    absence = change(changes.mark_absent, worker, MONDAY, MONDAY, "sick")
    api.send("put", f"absences/{absence.pk}", {"first_day": MONDAY, "last_day": MONDAY + DAY}, rewrite_past="true")
    assert api.get(f"absences/{absence.pk}")["last_day"] == "2026-06-02"
    api.send("delete", f"assignments/{worker.assignments.get().pk}", rewrite_past="true")
    assert api.get("assignments")["count"] == 0
    assert api.ask("put", f"crews/{spare.pk}", {"name": "market"}).status_code == 400
    assert "has had workers" in api.ask("delete", f"crews/{make_crew().pk}").json()["error"]
    api.send("delete", f"crews/{spare.pk}")
    assert Crew.objects.get().name == "Market"


def test_a_supervisor_reads_only_the_days_in_their_crews_and_changes_nothing(client, db):
    worker = make_worker()
    change(lambda planning: changes.edit_worker(planning, worker, phone="020 7946 0123"))
    change(changes.move, worker, make_crew("Station"), MONDAY + DAY)
    change(changes.leave, worker, MONDAY + 9 * DAY)
    for day in MONDAY, MONDAY + 2 * DAY:
        change(changes.mark_absent, worker, day, day)
    client.force_login(make_login("supervisor", supervises=[make_crew()]))
    seen = {name: client.get(f"/api/v1/{name}/").json()["results"] for name in LISTS}
    assert [row["first_day"] for row in seen["absences"]] == ["2026-06-01"]
    assert [(row["phone"], row["crew"], row["last_day"]) for row in seen["workers"]] == [(None, None, None)]
    assert (seen["assignments"], seen["watches"]) == ([], [])
    assert "Station" not in str(seen)
    assert client.patch("/api/v1/workers/001/", {"name": "B"}, "application/json").status_code == 403


def test_a_null_character_in_an_address_gets_the_apis_own_kind_of_error(api):
    answer = api.ask("get", "workers/0%001")
    assert (answer.status_code, answer.json()["retry"]) == (400, False)


@pytest.mark.parametrize(
    ("path", "row"),
    [
        ("assignments", {"watch": "watch-001", "end": at(6)}),
        ("workers", {"name": "B", "crew": "Market", "crew_from": "2099-06-01", "last_day": "2099-01-01"}),
        ("workers", {"name": "B", "last_day": "2099-12-31"}),
        ("workers", {"name": "B", "crew": "", "site": "", "hired": "", "last_day": None}),
        ("absences", {"first_day": MONDAY, "last_day": "", "reason": None}),
    ],
)
def test_a_second_try_changes_nothing(api, path, row):
    make_worker()
    tries = [api.sync(path, {"staff_number": "001"} | row, rewrite_past="true")["changed"] for _ in range(2)]
    assert tries == [True, False]


def test_a_name_is_the_same_in_a_list_as_in_a_file_and_a_staff_number_in_any_case(api):
    make_worker("Ab1", name="Zoë Exemple")
    assert not api.sync("workers", {"staff_number": "AB1", "name": "Zoe\u0308\u00a0 Exemple\u200b"})["changed"]
    assert api.send("patch", "workers/ab1", {"name": "B"})["changed"]
    assert api.get("workers/AB1") == api.get("workers")["results"][0]


def test_staff_numbers_from_an_earlier_release_that_differ_only_in_case_are_kept_apart(api):
    for number in "İŞ-3", "IŞ-3":
        Worker.objects.filter(pk=make_worker(f"old-{Worker.objects.count()}").pk).update(staff_number=number)
    rows = api.get("memberships", worker="IŞ-3")["results"]
    assert [row["worker"]["staff_number"] for row in rows] == ["IŞ-3"]


def test_a_damaged_or_oversized_write_is_refused_with_its_cause(api):
    worker = make_worker()
    backwards = {"staff_number": "001", "watch": "watch-001", "start": at(9), "end": at(6)}
    nested = b'{"crews": [{"name": "B", "site_id": %b}]}' % (b"[" * 1015 + b"]" * 1015)
    for path, body, query, status, cause in [
        ("workers", {"workers": [ANA]}, {"dryrun": "true"}, 400, "dryrun: Unknown"),
        ("workers", {"workers": [ANA | {"staff_number": 17.0}]}, {}, 400, "row 1: staff_number"),
        ("workers", {"workers": [ANA, None]}, {}, 400, "row 2"),
        ("workers", {"workers": [{}] * 10_001}, {}, 400, "10000"),
        ("workers", b"{}," * 400_000, {}, 413, "5 MB and 10,000 rows"),
        ("workers", b" " * 5_000_001, {}, 413, "5 MB and 10,000 rows"),
        ("crews", nested, {}, 400, ""),
        ("assignments", {"assignments": [backwards]}, {"rewrite_past": "true"}, 400, "after the start"),
    ]:
        answer = api.ask("post", path, body, **query)
        assert (answer.status_code, cause in answer.json()["error"]) == (status, True), answer.text
    assert (Worker.objects.count(), worker.assignments.get().end) == (1, None)
    assert api.ask("get", "workers", changed_since=at(0), page=2).status_code == 400


def test_a_watch_that_another_sites_worker_has_worn_is_as_closed_as_on_the_pages(api):
    worker, far = make_worker(), make_worker("far", make_crew("Far", "Asia/Shanghai"))
    assignment = change(changes.hand_over, far.watch, worker, at(6))
    assert api.ask("patch", f"assignments/{assignment.pk}", {"start": at(5)}).status_code == 404


def test_a_copy_hears_that_a_watch_was_paired(api):
    watch = make_worker().watch
    watches = api.copy("watches")
    watches.catch_up()
    watch.issue_key()
    watches.catch_up()
    assert watches.rows[watch.pk]["has_key"]


def test_a_look_is_in_the_log_of_each_worker_shown_leavers_too_and_of_no_other_crew(api):
    staying, leaver, bystander = make_worker("1"), make_worker("2"), make_worker("3", make_crew("Station"))
    change(changes.move, staying, make_crew("Station"), LONG_AGO.date())
    change(changes.move, staying, make_crew(), MONDAY)
    change(changes.leave, leaver, MONDAY + DAY)
    for worker in staying, leaver:
        change(changes.mark_absent, worker, MONDAY, MONDAY)

    def looks():
        read = [log.read_all(log.about(worker)) for worker in (staying, leaver, bystander)]
        return [sum(entry.action == "view" for entry in entries) for entries in read]

    api.get("absences")
    assert looks() == [1, 1, 0]
    for _ in range(3):
        api.get("memberships", worker="2")
    assert looks() == [1, 2, 0]
    api.send("patch", "workers/3", {"phone": "020 7946 0123"}, dry_run="true")
    assert looks() == [1, 2, 1]


def test_a_list_that_is_read_again_logs_nothing_new_and_takes_as_many_queries_for_two_workers_as_for_many(client, db):
    client.force_login(make_login("supervisor", supervises=[make_crew()]))

    def queries_after_adding(staff_numbers):
        for number in staff_numbers:
            change(changes.mark_absent, make_worker(number), MONDAY, MONDAY)
        client.get("/api/v1/absences/")
        logged = AuditEntry.objects.count()
        with CaptureQueriesContext(connection) as queries:
            client.get("/api/v1/absences/")
        assert AuditEntry.objects.count() == logged
        return len(queries)

    assert queries_after_adding("1") <= queries_after_adding("2") == queries_after_adding("3456")
    assert AuditEntry.objects.filter(action="view", crew=make_crew()).count() == 1


@pytest.mark.parametrize("path", ["crews/999", "absences/999", "assignments/999"])
def test_a_missing_record_gets_one_plain_message(api, path):
    answer = api.ask("get", path)
    error = "There is no such record, or it is not one that you may reach."
    assert (answer.status_code, answer.json()) == (404, {"code": "not_found", "error": error, "retry": False})
