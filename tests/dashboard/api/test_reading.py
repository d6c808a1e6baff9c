"""What the API reads beyond the fleet. tests/site/test_every_url.py has which roles and scopes open what."""

import gzip
from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.utils import timezone

from core.clock import DAY
from core.models import Channel
from fleet import changes
from fleet.models import AuditEntry, Crew, Site, Worker
from fleet.models.logins import Scope, ServiceToken
from registry.activities import activities_named
from registry.models import Activity, ModelVersion
from rights import disputes, retention
from streets import handing, recording
from streets.models import Beat
from tests.dashboard.api.conftest import Api
from tests.factories import MONDAY, at, change, make_crew, make_login, make_roster, make_worker, record
from tests.streets.town import ROUND, do, import_streets, make_beat, segments_of, settle
from timelines.models.alerts import Alert, HotDay
from timelines.models.corrections import Correction
from training.models import Check, Label, Run

MONDAYS = {"from": "2026-06-01T00:00:00Z", "to": "2026-06-02T00:00:00Z"}


@pytest.fixture
def worker(db):
    """Has swept High Street on Monday, by the timeline that three corrections make."""
    worker = make_worker()
    make_roster(make_crew(), ("06:00", "07:00"), last_day=MONDAY + DAY)
    import_streets(worker.site)
    make_beat(make_crew())
    do(worker, at(6), *ROUND)
    settle()
    return worker


def dispute(worker):
    login = worker.user or make_login("001", worker=worker)
    [clean] = activities_named(["clean"])
    return disputes.open_dispute(login, worker.days.get(date=MONDAY), at(6), at(6, 1), clean, "Litter")


def test_a_day_on_the_streets_reads_as_the_pages_show_it(api, worker):
    positions = api.get("workers/001/trail", **MONDAYS)["positions"]
    assert (len(positions), positions[0]["time"]) == (240, "2026-06-01T06:00:00+00:00")
    assert "2 days" in api.ask("get", "workers/001/trail", **{"from": at(0), "to": at(49)}).text

    found = api.get("streets/look-up", street="high", date=MONDAY)
    assert (found["street"], found["verdict"]) == ("High Street", "The street was swept.")
    assert found["metres"]["swept"] == pytest.approx(400, abs=15)
    assert found["sections"][0]["visits"][0]["start"].startswith("2026-06-01T06:0")
    assert "Back Lane; Mill Lane" in api.ask("get", "streets/look-up", street="lane").json()["error"]

    [beat] = api.get("beats")["results"]
    assert (beat["crew"]["name"], beat["weekdays"], len(beat["streets"])) == ("Market", [1, 2, 3, 4, 5, 6, 7], 5)
    recording.record(make_login("admin", admin=True), worker.site, MONDAY, segments_of(worker.site, "Far Road"), "Seen")
    [sweep] = api.get("streets/recorded-sweeps")["results"]
    assert (sweep["streets"], sweep["author"], round(sweep["length_m"])) == (["Far Road"], "admin", 200)

    def entries(report):
        [row] = api.get(f"reports/{report}", **{"from": MONDAY, "to": MONDAY})["results"]
        return row["entries"]

    assert entries("attendance") == [{"date": "2026-06-01", "state": "seen", "reason": ""}]
    assert entries("breaks")[0]["longest_seconds"] == 1640
    assert entries("heavy-work")[0]["known_seconds"] == 3600


def test_a_map_file_comes_in_ranges_as_qgis_asks_for_it(api, worker):
    address = f"/api/v1/streets/day.geojson?date={MONDAY}"
    whole = api.client.get(address).content
    part = api.client.get(address, headers={"Range": "bytes=10-99", "Accept-Encoding": "gzip"})
    assert (part.status_code, part.content) == (206, whole[10:])
    assert part["Content-Range"] == f"bytes 10-{len(whole) - 1}/{len(whole)}"


def test_the_roll_call_has_each_members_standing_and_beats(api):
    present, absent = make_worker("1"), make_worker("2")
    today = timezone.localdate()
    import_streets(present.site, first_day=today)
    make_beat(make_crew(), first_day=today)
    handing.hand(None, Beat.objects.get(), today, present)
    change(changes.mark_present, present, today)
    change(changes.mark_absent, absent, today, today)
    roll = api.get("roll-call")["results"]
    assert [(row["standing"], row["beats"]) for row in roll] == [("started", ["Centre"]), ("absent", [])]
    assert [row["worker"]["id"] for row in api.get("roll-call", standing="absent")["results"]] == [absent.pk]


def test_a_record_is_read_only_for_the_days_in_ones_crews_and_each_look_is_logged(client, worker):
    dispute(worker)
    Label.objects.create(worker=worker, start=at(6), end=at(6, 5), activity=Correction.objects.first().activity)
    station = make_crew("Station")
    change(changes.move, worker, station, MONDAY + DAY)
    settle()

    def counts(login):
        client.force_login(login)
        lists = [client.get(f"/api/v1/{name}/").json()["count"] for name in ("disputes", "corrections", "labels")]
        return [*lists, len(client.get("/api/v1/workers/001/trail/", MONDAYS).json()["positions"])]

    assert counts(make_login("later", supervises=[station])) == [0, 0, 0, 0]
    assert counts(make_login("then", supervises=[make_crew()])) == [1, 3, 1, 240]
    assert AuditEntry.objects.filter(worker=worker, note__username="then").count() == 4


def test_a_copy_hears_of_decisions_withdrawals_and_deletions(api, worker, monkeypatch):
    monkeypatch.setattr("dashboard.api.lists.LONGEST_TRANSACTION", timedelta())
    admin = make_login("admin", admin=True)
    opened = dispute(worker)
    alert = Alert.objects.create(worker=worker, crew=make_crew(), kind=Alert.Kind.LOW_BATTERY)
    hot_day = HotDay.objects.create(site=worker.site, date=MONDAY)
    lists = ["disputes", "corrections", "alerts", "hot-days", "beats", "logins", "activities"]
    copies = {name: api.copy(name) for name in lists}
    still_open = api.copy("alerts", state="open")

    def catch_up():
        for copy in *copies.values(), still_open:
            copy.catch_up()

    catch_up()
    assert copies["disputes"].rows[opened.pk]["record_said"] == {"sweep": 60}
    assert (list(still_open.rows), list(copies["hot-days"].rows)) == ([alert.pk], [hot_day.pk])
    disputes.uphold(admin, opened)
    Alert.objects.update_now(closed=timezone.now())
    make_beat(make_crew(), "Lanes", ["Mill Lane"], first_day=MONDAY + DAY)
    catch_up()
    assert (copies["disputes"].rows[opened.pk]["state"], still_open.rows) == ("upheld", {})
    disputes.withdraw_correction(admin, Correction.objects.last())
    hot_day.delete()
    catch_up()
    assert copies["disputes"].rows[opened.pk]["state"] == "open"
    worker.delete()
    User.objects.filter(service_token=None).delete()
    catch_up()
    assert [name for name, copy in copies.items() if copy.rows] == ["beats", "activities"]


def test_a_copy_follows_a_record_that_a_change_to_the_past_hides_or_hands_on(api, worker, monkeypatch):
    monkeypatch.setattr("dashboard.api.lists.LONGEST_TRANSACTION", timedelta())
    dispute(worker)
    copies = [api.copy("disputes"), api.copy("corrections")]

    def counts():
        settle()
        for copy in copies:
            copy.catch_up()
        return [len(copy.rows) for copy in copies]

    assert counts() == [1, 3]
    elsewhere = Crew.objects.create(site=Site.objects.create(name="Elsewhere", time_zone="UTC"), name="Quay")
    change(changes.move, worker, elsewhere, MONDAY)
    assert counts() == [0, 0]
    change(changes.undo, changes.recent_rewrites()[0])
    assert counts() == [1, 3]
    change(changes.set_roster, make_crew(), MONDAY, MONDAY, [])
    assert counts() == [1, 0]


def test_a_copy_hears_where_a_call_for_help_was_once_the_watch_has_a_fix(api, monkeypatch):
    monkeypatch.setattr("dashboard.api.lists.LONGEST_TRANSACTION", timedelta())
    headers = {"Authorization": f"Bearer {make_worker().watch.issue_key()}"}
    alerts = api.copy("alerts")
    call = {"kind": "sos", "time": timezone.now()}
    for place in {}, {"lat": 51.5, "lon": 0.1}:
        api.client.post("/api/v1/events/", call | place, "application/json", headers=headers)
        alerts.catch_up()
    assert [alert["place"]["lat"] for alert in alerts.rows.values()] == [51.5]


def test_what_a_record_said_outlasts_a_merge_of_its_activity(api, worker):
    dispute(worker)
    Activity.objects.filter(name="sweep").update(merged_into=activities_named(["bweep"])[0], listed=False)
    assert api.get("disputes")["results"][0]["record_said"] == {"bweep": 60}


def test_an_alert_whose_transaction_ends_after_a_reading_is_not_missed(api):
    worker = make_worker()
    alerts = api.copy("alerts")
    stamped = timezone.now()
    alerts.catch_up()
    Alert.objects.create(worker=worker, crew=make_crew(), kind=Alert.Kind.SILENT, changed_at=stamped)
    assert alerts.catch_up() == 1


def test_what_concerns_all_sites_needs_a_token_of_all_sites(api, client):
    worker = make_worker()
    admin = make_login("admin", admin=True)
    AuditEntry.record(admin, "view", "/", crews=[make_crew("Station").pk, make_crew().pk])
    AuditEntry.record(admin, "edit", "Set the name", worker=worker)
    assert [entry["detail"] for entry in api.get("log", login="ADMIN")["results"]] == ["Set the name", "/"]
    assert [
        entry["crew"]["name"] for entry in api.get("log", worker="001", login="admin", action="view")["results"]
    ] == ["Market"]
    worker.delete()
    assert api.get("log", action="edit")["results"][0]["worker"] is None
    assert [(login["username"], login["admin"]) for login in api.get("logins")["results"]] == [("admin", True)]
    assert api.get("service-tokens")["results"][0]["name"] == "Personnel"

    make_crew("Harbour", "Asia/Kolkata")
    for name in "log", "models", "logins", "service-tokens", "channels", "training/runs", "system":
        assert "every site" in api.ask("get", name).json()["error"]
    client.force_login(admin)
    asked = {"name": "Audit", "scopes": Scope.READ_LOG, "expires": timezone.localdate() + DAY}
    assert "every site" in client.post("/setup/tokens/new/", asked | {"sites": make_crew().site_id}).text
    client.post("/setup/tokens/new/", asked | {"sites": list(Site.objects.values_list("pk", flat=True))})
    assert ServiceToken.objects.filter(name="Audit").count() == 1


def test_a_model_has_the_sites_scores_or_else_its_own_but_no_simulated_ones(api):
    def scores(f1):
        return {"macro_f1": f1, "accuracy": 1, "coverage": 1, "flattering": False, "activities": []}

    for simulated in True, False, False:
        version = ModelVersion.objects.create(labels=["sweep"], people=[], scores=scores(0.9), simulated=simulated)
    Check.objects.create(version=version, made=timezone.now(), scores=scores(0.7), on_workers=True)
    checked, claimed, made_up = (row["scores"] for row in api.get("models")["results"])
    assert (checked["macro_f1"], claimed["macro_f1"], claimed["checked"], made_up) == (0.7, 0.9, None, None)


def test_raw_samples_are_read_only_on_shift_and_for_an_hour_at_most(api):
    worker = make_worker()
    make_roster(make_crew(), ("06:00", "07:00"))
    record(worker.watch, at(5, 59), ("walk", 120))
    samples = api.get("workers/001/samples", **{"from": at(5, 30), "to": at(6, 30)})
    assert samples["times"][0] == pytest.approx(at(6).timestamp(), abs=1)
    assert samples["times"][-1] == pytest.approx(at(6, 1).timestamp(), abs=1)
    assert len(samples["times"]) == len(samples["x"]) == len(samples["z"])
    assert "60 minutes" in api.ask("get", "workers/001/samples", **{"from": at(5), "to": at(7)}).text


def test_a_large_answer_is_the_same_packed_and_plain(api):
    worker = make_worker()
    record(worker.watch, at(6), ("walk", 600))
    asking = ("/api/v1/workers/001/samples/", {"from": at(6), "to": at(7)})
    plain = api.client.get(*asking)
    packed = api.client.get(*asking, headers={"Accept-Encoding": "gzip"})
    assert len(plain.content) > 2**16
    assert gzip.decompress(packed.content) == plain.content
    assert (packed["Content-Encoding"], int(packed["Content-Length"])) == ("gzip", len(packed.content))
    assert "Accept-Encoding" in packed["Vary"]


@pytest.mark.parametrize(
    ("taken", "asked", "gives_samples"),
    [
        (at(6, 30), at(6, 31), True),
        (at(7, 30), at(7, 31), False),
        (at(5, 30), at(6, 31), False),
        (at(6, 30, day=MONDAY + DAY), at(7, 31), False),
    ],
    ids=["on shift", "off shift", "sent late", "off shift, with a wrong clock"],
)
def test_a_live_test_gives_no_samples_from_off_shift(api, monkeypatch, taken, asked, gives_samples):
    worker = make_worker()
    make_roster(make_crew(), ("06:00", "07:00"))
    record(worker.watch, taken, ("walk", 30))
    worker.watch.uploads.update(received=asked)
    monkeypatch.setattr(timezone, "now", lambda: asked)
    latest = api.get(f"watch-states/{worker.watch.pk}/live")["latest"]
    assert latest["rate_hz"] == pytest.approx(25, abs=1)
    assert bool(latest["samples"]) == gives_samples


def test_a_look_at_a_watchs_uploads_is_logged_for_whoever_made_them(api):
    former = make_worker("1")
    record(former.watch, at(6), ("walk", 30))
    change(changes.hand_over, former.watch, make_worker("2"), at(7))
    assert len(api.get(f"watch-states/{former.watch.pk}")["latest_uploads"]) == 1
    looks = AuditEntry.objects.filter(action=AuditEntry.Action.VIEW)
    assert [look.worker for look in looks] == [former]


def test_a_channel_is_read_by_its_owner_and_never_with_its_address(api, client):
    owner = make_login("owner", supervises=[make_crew()])
    channel = Channel(user=owner, transport=Channel.Transport.APPRISE, name="Pager", failing=True)
    channel.secrets = {"url": "ntfy://example.org/hush"}
    channel.save()
    channel.messages.create(kind="test", transport=channel.transport, due=None, error="No answer")
    [listed] = api.get("channels")["results"]
    [message] = api.get("messages", channel=channel.pk)["results"]
    assert (listed["name"], listed["login"], listed["failing"]) == ("Pager", "owner", True)
    assert (message["outcome"], message["error"]) == ("failed", "No answer")
    assert "hush" not in str([listed, message])
    for login, count in (owner, 1), (make_login("other", supervises=[make_crew()]), 0):
        client.force_login(login)
        assert [client.get(f"/api/v1/{name}/").json()["count"] for name in ("channels", "messages")] == [count, count]


def test_an_emergencys_route_needs_the_scope_for_positions(api):
    worker = make_worker()
    call = {"kind": "sos", "time": timezone.now(), "lat": 51.5, "lon": 0.1}
    Api(worker.watch.issue_key()).ask("post", "events", call)
    path = f"emergencies/{Alert.objects.get().pk}"
    assert [place["lat"] for place in api.get(path)["route"]] == [51.5]
    pager = Api(ServiceToken.issue("Pager", [Scope.READ_ALERTS], [worker.site], timezone.now() + DAY))
    assert (pager.get(path)["calls"], pager.get(path)["route"]) == (1, None)
    [chain] = pager.get("escalation-chains")["results"]
    assert [crew["name"] for crew in chain["unreachable_crews"]] == ["Market"]


@pytest.mark.parametrize("lacking", ["assignments", "memberships"])
def test_a_token_of_all_sites_reads_a_call_for_help_that_belongs_to_no_crew(api, monkeypatch, lacking):
    monkeypatch.setattr("dashboard.api.lists.LONGEST_TRANSACTION", timedelta())
    worker = make_worker()
    watch = Api(worker.watch.issue_key())
    getattr(worker, lacking).all().delete()
    watch.ask("post", "events", {"kind": "sos"})
    path = f"emergencies/{Alert.objects.get().pk}"
    assert api.get(path)["calls"] == 1
    Alert.objects.update_now(closed=timezone.now())
    alerts = api.copy("alerts")
    assert alerts.catch_up() == 1

    make_crew("Harbour", "Asia/Kolkata")
    assert api.ask("get", path).status_code == 404
    alerts.catch_up()
    assert alerts.rows == {}


def test_the_privacy_system_and_training_pages_are_read(api):
    period = next(iter(retention.in_force()))
    retention.choose(make_login("admin", admin=True), {period: 45})
    privacy = api.get("privacy")
    assert (privacy["chosen"], privacy["periods"][0]["name"], privacy["periods"][0]["days"]) == (True, period, 45)
    assert api.get("system")["disk"]["free"] > 0
    Run.objects.create(kind=Run.Kind.TRAIN, due=None, error="Out of memory")
    [run] = api.get("training/runs")["results"]
    assert (run["kind"], run["state"], run["error"]) == ("train", "failed", "Out of memory")


def test_a_worker_without_a_login_is_told_from_one_who_does_not_exist(api):
    make_worker()
    Worker.objects.update(user=None)
    errors = [api.ask("get", f"workers/{number}/login").json()["error"] for number in ("001", "002")]
    assert errors == ["This worker has no login.", "No worker has this staff number."]
