"""The street pages, the service report in every form, and the API."""

import io
from base64 import b64decode
from datetime import datetime, timedelta

import openpyxl
import pytest
import shapely
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from django.utils import timezone

from core.clock import DAY, midnight
from core.jobs import work_through
from dashboard.reports.scheduling import queue_next
from fleet.models import AuditEntry
from fleet.models.logins import Scope, ServiceToken
from registry.activities import activities_named
from streets import beats, cover, importing, rounds
from streets.models import Beat, Round, ServiceSchedule, StreetDay, StreetMap
from streets.states import StreetState
from tests.factories import MONDAY, at, deliver_due, make_crew, make_login, make_worker
from tests.streets.town import ROUND, do, import_streets, make_beat, segments_of, settle, street_file
from timelines import corrections
from timelines.models import Shift
from timelines.packing import pack_bouts

JUNE = {"from": "2026-06-01", "to": "2026-06-30"}
ONE_DAY = {"from": MONDAY, "to": MONDAY}
MARKUP = "=<b>Odd</b> & Co"


def logged_in(user):
    client = Client()
    client.force_login(user)
    return client


@pytest.fixture
def admin(town):
    """An admin's client, once the worker has done their round."""
    do(town.worker, at(6), *ROUND)
    settle()
    return logged_in(town.admin)


@pytest.fixture
def inspector(town):
    user = make_login("inspector")
    town.site.inspectors.add(user)
    return logged_in(user)


def listed(segments):
    return ",".join(map(str, segments))


def look_up(client, street, day=MONDAY, page=""):
    return client.get(f"/streets/look-up/{page}", {"q": street, "date": day})


def report(client, **query):
    return client.get("/api/v1/streets/report/", query).json()


def test_a_site_without_streets_sees_no_map(db):
    page = logged_in(make_login("supervisor", supervises=[make_crew()])).get("/streets/").text
    assert "No streets yet" in page
    assert "leaflet" not in page


@pytest.mark.parametrize(
    ("street", "day", "verdict"),
    [
        ("high  STREET", MONDAY, "The street was swept."),
        ("mill", MONDAY, "The street was due, and was not swept."),
        ("High Street", MONDAY + DAY, "It is not known whether the street was swept."),
        ("High Street", MONDAY - DAY, "The street was not due that day, and no sweeping was recorded."),
        ("High Street", "", "The street is still due."),
    ],
)
def test_a_look_up_answers_in_one_sentence(admin, street, day, verdict):
    assert look_up(admin, street, day).context["verdict"] == verdict


def test_a_street_is_found_without_its_accents_but_they_tell_two_apart(town):
    names = ["İnönü Caddesi", "Calle Peña", "Calle Pena"]
    import_streets(town.site, street_file({name: [(0, 90 * row), (200, 90 * row)] for row, name in enumerate(names)}))
    make_beat(town.crew, streets=names)
    client = logged_in(town.admin)
    for typed, name in [("inonu", "İnönü Caddesi"), ("calle peña", "Calle Peña"), ("calle pena", "Calle Pena")]:
        assert look_up(client, typed).context["found"].name == name
    report = client.get("/streets/report/", ONE_DAY | {"q": "inonu", "by": "street"})
    assert [line.street for line in report.context["page"]] == ["İnönü Caddesi"]


def test_a_look_up_says_when_where_and_how_sure(admin):
    [section] = look_up(admin, "High Street").context["found"].sections
    [visit] = section.visits
    assert section.ends == ["Back Lane", "Mill Lane"]
    assert at(6) <= visit.start < at(6, 1) < at(6, 22) < visit.end < at(6, 24)
    assert visit.confidence > 0.9
    assert look_up(admin, "High Street", MONDAY + 2 * DAY).context["found"].last_before == visit
    assert list(look_up(admin, "lane").context["page"]) == ["Back Lane", "Mill Lane"]
    assert look_up(admin, "lane", "2026-02-30").status_code == 400


def test_a_long_street_with_one_block_left_out_is_not_called_swept(town):
    import_streets(town.site, street_file({"Long Road": [(0, 0), (3000, 0)]}))
    make_beat(town.crew, streets=["Long Road"])
    do(town.worker, at(6), (250, 0), ("sweep", 3600, 3000, 0))
    settle()
    page = look_up(logged_in(town.admin), "Long Road")
    assert page.context["verdict"] == "Part of the street was swept."
    assert [(round(part.length_m), len(part.visits)) for part in page.context["found"].sections] == [
        (231, 0),
        (2769, 1),
    ]


@pytest.mark.parametrize(
    ("now", "verdict"),
    [
        (at(12), "The street is still due."),
        (at(36), "Part of the street was due that day, and was not swept. Another part is due by the end of the week."),
    ],
)
def test_a_part_that_is_due_once_a_week_does_not_hide_that_the_daily_part_was_missed(town, monkeypatch, now, verdict):
    weekly_part = segments_of(town.site, "North Road")[:1]
    beats.save(town.site, {"Weekly": beats.WantedTerms(weekly_part, town.crew, "")}, MONDAY)
    do(town.worker, at(6), *ROUND)
    settle()
    client = logged_in(town.admin)
    monkeypatch.setattr(timezone, "now", lambda: now)
    assert look_up(client, "North Road").context["verdict"] == verdict


def test_a_few_metres_round_a_corner_are_not_part_of_the_street(town):
    do(town.worker, at(6), (0, 0), ("sweep", 1400, 400, 0), ("sweep", 40, 400, 12), ("daily", 2160, 400, 12))
    settle()
    page = look_up(logged_in(town.admin), "Mill Lane")
    assert 0 < page.context["found"].totals[StreetState.SWEPT] < 15
    assert page.context["verdict"] == "The street was due, and was not swept, but perhaps for a few metres."


@pytest.mark.parametrize(("now", "look"), [(at(12), StreetState.STILL_DUE), (at(12) + DAY, StreetState.NOT_VISITED)])
def test_the_reports_map_calls_a_passed_street_missed_only_once_its_day_is_over(town, monkeypatch, now, look):
    do(town.worker, at(6), *ROUND)
    settle()
    client = logged_in(town.admin)
    monkeypatch.setattr(timezone, "now", lambda: now)
    runs = b64decode(client.get("/streets/report/", ONE_DAY).context["map"]["runs"])
    assert {runs[segment] // cover.SLOTS for segment in segments_of(town.site, "Mill Lane")} == {look}
    assert {runs[segment] // cover.SLOTS for segment in segments_of(town.site, "High Street")} == {StreetState.SWEPT}


def test_the_reports_map_does_not_let_a_few_metres_stand_for_a_segment_that_is_still_due(town, monkeypatch):
    do(town.worker, at(6), (0, 0), ("sweep", 1400, 400, 0), ("sweep", 40, 400, 12), ("daily", 2160, 400, 12))
    settle()
    client = logged_in(town.admin)
    monkeypatch.setattr(timezone, "now", lambda: at(12))
    assert look_up(client, "Mill Lane").context["found"].totals[StreetState.SWEPT] > 0
    runs = b64decode(client.get("/streets/report/", ONE_DAY).context["map"]["runs"])
    assert {runs[segment] // cover.SLOTS for segment in segments_of(town.site, "Mill Lane")} == {StreetState.STILL_DUE}


def test_the_map_and_the_look_up_say_that_a_street_still_due_may_have_been_swept(town, monkeypatch):
    do(town.worker, at(6), *ROUND, silent=(0, 3600))
    settle()
    client = logged_in(town.admin)
    monkeypatch.setattr(timezone, "now", lambda: at(12))
    assert "more may have been swept" in client.get("/streets/").text
    assert "still due, unless" in look_up(client, "High Street").context["verdict"]


def test_todays_pages_say_how_far_they_lag(town, monkeypatch):
    def said_at(moment):
        monkeypatch.setattr(timezone, "now", lambda: moment)
        client = logged_in(town.admin)
        until = report_of_street(client)["complete_until"]
        pages = [client.get(f"/streets/{page}") for page in ("", "report/", "report/print/")]
        for page in (*pages, look_up(client, "High Street"), look_up(client, "Mill", page="answer/")):
            assert ("may not be shown yet" in page.text) == bool(until)
        return until and datetime.fromisoformat(until)

    def report_of_street(client):
        return client.get("/api/v1/streets/look-up/", {"street": "High Street", "date": MONDAY}).json()

    do(town.worker, at(6), *ROUND)
    settle()
    StreetDay.objects.update(as_of=at(8))
    assert said_at(at(9)) is None

    Round.objects.mark_stale()
    assert said_at(at(9) + timedelta(minutes=1)) is None
    assert said_at(at(10)) == at(9)

    cover.add_up(StreetDay.objects.get(date=MONDAY))
    Round.objects.update(packed_passes=b"")
    rounds.match_due(Round.objects.all())
    assert said_at(at(11)) == at(9), "the round is matched, but the day was added up without it"

    settle()
    assert said_at(at(12)) is None

    Round.objects.mark_stale()
    Round.objects.filter(date=MONDAY).claim(1)
    assert said_at(at(12) + timedelta(seconds=1)) == at(11), "a round that is being matched is not shown yet"
    Round.objects.update(due=None, claim=None, tries=4, error="Damaged")
    cover.add_up(StreetDay.objects.get(date=MONDAY))
    assert said_at(at(13)) == at(11), "nor is one that was set aside"


def test_an_inspector_and_a_complainant_learn_no_name(town, admin, inspector):
    chosen = listed(segments_of(town.site, "Back Lane"))
    admin.post(f"/streets/records/?date={MONDAY}", {"segments": chosen, "reason": "Aino's watch was flat"})
    answer = look_up(admin, "Back Lane", page="answer/")
    assert answer.context["verdict"] == "A supervisor recorded the street as swept."
    addresses = ["/streets/", "/streets/report/", "/streets/report/print/", "/api/v1/streets/report.geojson"]
    for page in (answer, *(inspector.get(address, {"date": MONDAY, **JUNE}) for address in addresses)):
        assert page.status_code == 200
        assert "Aino" not in page.text
        assert "Market" not in page.text


def test_only_supervisors_see_where_workers_last_were(town, inspector):
    now = timezone.now().replace(microsecond=0)
    do(town.worker, now - timedelta(minutes=15), (0, 0), ("walk", 300, 400, 0))
    day = town.worker.days.order_by("date").last()
    Shift.objects.create(day=day, start=now - DAY / 24, end=now + DAY / 24, packed_bouts=pack_bouts([]))
    [seen] = logged_in(make_login("own", supervises=[town.crew])).get("/streets/").context["workers"]
    assert (seen["name"], seen["age"]) == ("Aino Virtanen", "10 min ago")
    assert AuditEntry.objects.filter(action="view", crew=town.crew).count() == 1
    for client in (inspector, logged_in(make_login("other", supervises=[make_crew("Harbour")]))):
        assert "Aino" not in client.get("/streets/", {"crew": town.crew.pk}).text


def test_every_form_of_the_report_agrees(town, admin):
    make_beat(town.crew, MARKUP, ["Mill Lane", "Back Lane"])
    settle()
    answer = report(admin, **ONE_DAY, by="street")
    expected = {"due_m": 1600, "swept_m": 400, "passed_m": 300, "not_visited_m": 900, "unknown_m": 0}
    assert {key: answer["total"][key] for key in expected} == pytest.approx(expected, abs=15)
    assert [(row["beat"], row["street"]) for row in answer["results"][:3]] == [
        (MARKUP, "Back Lane"),
        (MARKUP, "Mill Lane"),
        ("Centre", "Far Road"),
    ]
    swept_m = answer["total"]["swept_m"]

    features = admin.get("/streets/report/geojson/", ONE_DAY).json()["features"]
    assert sum(feature["properties"]["swept_m"] for feature in features) == pytest.approx(swept_m, abs=0.5)
    book = openpyxl.load_workbook(io.BytesIO(admin.get("/streets/report/xlsx/", ONE_DAY).content))
    for sheet in book:
        total = [cell for cell in list(sheet.values)[-1] if cell is not None]
        assert total[2] == pytest.approx(swept_m / 1000, abs=0.001)
    assert [cell.data_type for cell in book["By beat"]["A"] if cell.value == MARKUP] == ["s"]
    for address in ("/streets/report/", "/streets/report/print/", "/streets/"):
        page = admin.get(address, {"date": MONDAY, **ONE_DAY}).text
        assert f"{swept_m / 1000:.2f} km" in page
        assert "=&lt;b&gt;Odd" in page
        assert MARKUP not in page


def test_a_street_counts_each_time_it_was_due_for_the_beat_it_was_in(town, admin):
    make_beat(town.crew, "Weekly", ["High Street"], weekdays="")
    make_beat(town.crew, "Later", ["Far Road"], weekdays="02", first_day=MONDAY + 7 * DAY)
    settle()
    rows = {row["beat"]: row for row in report(admin, **JUNE)["results"]}
    due_m = {"Centre": 30 * 1000 + 7 * 200, "Later": 7 * 200, "Weekly": 4 * 400}
    assert {beat: row["due_m"] for beat, row in rows.items()} == pytest.approx(due_m, rel=0.002)
    assert (rows["Weekly"]["swept_m"], rows["Weekly"]["unknown_m"]) == pytest.approx((400, 1200), abs=15)
    assert rows["Later"]["not_visited_m"] == 0


def test_an_issued_report_is_frozen_and_changes_make_a_revision(town, admin, inspector):
    issue = "/streets/report/issue/?from=2026-06-01&to=2026-06-30"
    assert "not over" in admin.post("/streets/report/issue/", headers={"Referer": "/streets/"}, follow=True).text
    admin.post(issue)
    first = report(admin, **JUNE, by="street")
    assert first["revision"] == 1

    Beat.objects.update(name="Renamed")
    assert "Nothing has changed" in admin.post(issue, headers={"Referer": "/streets/"}, follow=True).text
    corrections.correct(town.admin, town.worker, at(6), at(6, 23, 20), *activities_named(["clean"]), "Litter")
    assert "still being worked out" in admin.post(issue, headers={"Referer": "/streets/"}, follow=True).text
    import_streets(town.site, street_file({"Elsewhere": [(0, 900), (99, 900)]}), MONDAY + 40 * DAY)
    make_worker("002")  # an inspector sees no beat of a crew of one
    settle()
    assert report(inspector, **JUNE, by="street") == first
    assert "See the draft of revision 2" in inspector.get("/streets/report/", JUNE).text
    assert report(admin, **JUNE, revision="draft")["total"]["swept_m"] == 0

    admin.post(issue)
    assert [report(admin, **JUNE)[key] for key in ("revision", "count")] == [2, 1]
    assert report(admin, **JUNE, by="street", revision=1) == first
    assert "not been issued" in report(admin, **JUNE, revision=3)["error"]


def test_a_scheduled_report_goes_out_once_for_each_period(town, admin, settings, mailoutbox):
    settings.EMAIL_ENABLED = True
    admin.post("/streets/report/emails/", {"period": "day", "recipients": "city@example.org"})
    assert ServiceSchedule.objects.get().due == midnight(town.site.today() + DAY, town.site.zone) + DAY * 9 / 24
    ServiceSchedule.objects.update(next_first=MONDAY, due=at(33))
    queue_next(*ServiceSchedule.objects.claim(1))
    deliver_due()
    [email] = mailoutbox
    assert "Swept: 0.40 km" in email.body
    assert "Not issued" in email.body
    assert email.attachments[0].filename == "service-2026-06-01-to-2026-06-01.xlsx"

    queue_next(*ServiceSchedule.objects.claim(1))
    town.admin.is_active = False
    town.admin.save()
    deliver_due()
    assert len(mailoutbox) == 1
    assert ServiceSchedule.objects.get().next_first == MONDAY + 2 * DAY


def test_a_map_program_opens_a_day_with_a_token_in_the_address(town, admin):
    key = ServiceToken.issue("GIS", [Scope.READ_STREETS], [town.site], timezone.now() + DAY)
    answer = Client().get(
        "/api/v1/streets/day.geojson", {"token": key, "date": MONDAY}, headers={"Accept": "application/geo+json"}
    )
    assert answer["Content-Type"] == "application/geo+json"
    assert shapely.from_geojson(answer.content).is_valid
    stretches = [feature["properties"] for feature in answer.json()["features"]]
    assert {one["street"] for one in stretches if one["state"] == "swept" and one["length_m"] > 20} == {"High Street"}
    assert sum(one["length_m"] for one in stretches) == pytest.approx(1600, abs=3)
    assert Client().get("/api/v1/streets/day.geojson").status_code == 401


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"name": "CENTRE"}, "Another beat has this name."),
        ({"segments": ""}, "Choose at least one street"),
        ({"segments": "1,999"}, "imported again meanwhile"),
        ({"weekdays": []}, "Tick at least one day."),
        ({"first_day": "2099-01-01"}, "to today"),
    ],
)
def test_a_bad_beat_is_refused_with_the_form_kept(town, change, complaint):
    form = {
        "name": "East",
        "crew": town.crew.pk,
        "segments": "1",
        "how_often": "days",
        "weekdays": ["0"],
        "first_day": MONDAY,
    }
    assert complaint in logged_in(town.admin).post("/streets/beats/add/", form | change, follow=True).text
    assert Beat.objects.count() == 1


def test_a_bad_street_file_is_refused_by_cause_and_changes_nothing(town):
    client = logged_in(town.admin)
    client.post("/streets/import/", {"file": SimpleUploadedFile("roads.zip", b"PK\3\4")})
    assert "Reading roads.zip" in client.get("/streets/import/").text
    work_through(StreetMap.objects.all(), importing.read)
    assert "zip archive" in client.get("/streets/import/").text
    client.post(f"/streets/drafts/{importing.draft_of(town.site).pk}/accept/", {"first_day": town.site.today()})
    assert StreetMap.objects.in_use(town.site).count() == 1


def test_beats_are_made_from_a_column(town):
    import_streets(town.site, street_file(ward={"High Street": "Market", "Mill Lane": "Ward 2"}))
    form = {"beat_column": "ward", "how_often": "weekly", "first_day": MONDAY}
    page = logged_in(town.admin).post("/streets/beats/from-column/", form, follow=True)
    assert [(terms.beat.name, terms.crew, round(metres)) for terms, metres in page.context["rows"]] == [
        ("Centre", town.crew, 900),
        ("Market", town.crew, 400),
        ("Ward 2", None, 300),
    ]
    assert "Some beats have no crew" in page.text
