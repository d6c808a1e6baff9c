import csv
import io
import re
from datetime import timedelta

import openpyxl
import pytest
from django.core import mail as django_mail

from dashboard.reports import log_entries, scheduling, wording
from fleet.models import AuditEntry, Crew, Membership, Site, Worker
from registry.models import Activity, ModelVersion
from tests.factories import MONDAY, at, deliver_due, make_login, work_off
from timelines import rollups
from timelines.models import Horizon, Shift
from timelines.models.reports import ReportSchedule
from timelines.reports import Question

DAY = {"from": "2026-06-01", "to": "2026-06-01"}
PATHS = ["/reports/", "/reports/print/", "/reports/csv/", "/reports/xlsx/", "/api/v1/reports/"]


def in_csv(response):
    return list(csv.reader(io.StringIO(response.content.decode("utf-8-sig"))))


def in_xlsx(content):
    return list(openpyxl.load_workbook(io.BytesIO(content)).active.iter_rows())


def xlsx_seconds(content):
    rows = [[cell.value for cell in row if isinstance(cell.value, timedelta)] for row in in_xlsx(content)]
    return [[round(time.total_seconds()) for time in row] for row in rows if row]


def on_page(response):
    rows = [re.findall(r">([\d,]+):(\d\d)<(?:/td|span)", row) for row in response.text.split("<tr>")]
    return [[int(hours.replace(",", "")) * 60 + int(minutes) for hours, minutes in row] for row in rows if row]


@pytest.mark.parametrize(("by", "shift_s"), [("worker", [3600, 1800]), ("site", [1800, 3600]), ("date", [5400])])
def test_every_form_gives_the_same_totals_in_each_sites_own_time_zone(city, client, settings, by, shift_s):
    client.force_login(city.admin)
    rollups.settle()
    page, printed, as_csv, xlsx, api = (client.get(path, DAY | {"by": by}) for path in PATHS)
    answer = api.json()
    rows = [[row["shift_seconds"], *row["seconds"].values()] for row in [*answer["results"], answer["total"]]]
    assert [row[0] for row in rows] == [*shift_s, 5400]
    assert answer["total"]["seconds"]["no_data"] == 5400 - 430

    header, *lines = in_csv(as_csv)
    seconds = [[int(cell) for title, cell in zip(header, line, strict=True) if "seconds" in title] for line in lines]
    assert seconds == rows[:-1]
    assert xlsx_seconds(xlsx.content) == rows
    assert on_page(page) == on_page(printed)
    for minutes, exact in zip(on_page(page), rows, strict=True):
        assert minutes[0] == sum(minutes[1:])
        assert all(abs(shown * 60 - true) < 60 for shown, true in zip(minutes, exact, strict=True))

    settings.EMAIL_ENABLED = True
    row = scheduling.schedule(city.admin, Question(MONDAY, MONDAY, by), "day", ["office@example.org"], "en")
    row.next_first = MONDAY
    scheduling.start(row)
    scheduling.queue_next(*ReportSchedule.objects.claim(1))
    deliver_due()
    assert xlsx_seconds(django_mail.outbox[0].attachments[0].content) == rows
    assert "Shift time: 1:30" in django_mail.outbox[0].body


def test_an_export_is_the_same_however_many_queries_it_takes(city, client, monkeypatch):
    client.force_login(city.admin)
    at_once = in_csv(client.get("/reports/csv/", DAY))
    assert [line[1] for line in at_once[1:]] == ["001", "002"]
    monkeypatch.setattr("timelines.reports.DAYS_PER_QUERY", 1)
    assert in_csv(client.get("/reports/csv/", DAY)) == at_once


def test_moving_a_worker_leaves_old_reports_as_they_were(city, client):
    client.force_login(city.admin)

    def reports():
        return [client.get("/reports/csv/", DAY | {"by": by}).content for by in ("worker", "crew", "site")]

    before = reports()
    Membership.objects.filter(worker=city.first).update(last_day=MONDAY)
    harbour = Crew.objects.create(name="Harbour", site=Site.objects.create(name="Port", time_zone="UTC"))
    Membership.objects.create(worker=city.first, crew=harbour, first_day=MONDAY + timedelta(1))
    Worker.objects.filter(pk=city.first.pk).update(site=harbour.site)
    work_off()
    assert reports() == before

    client.force_login(make_login("new boss", supervises=[harbour]))
    assert client.get("/api/v1/reports/", DAY | {"worker": "001"}).json()["total"]["shift_seconds"] == 0
    assert client.get("/api/v1/workers/001/shifts/", DAY).json()["results"] == []
    client.force_login(city.boss)
    assert client.get("/api/v1/workers/").json()["results"][0]["crew"] is None
    assert client.get("/api/v1/reports/", DAY).json()["total"]["shift_seconds"] == 3600


def test_peoples_text_stays_text(city, client):
    names = ['=HYPERLINK("x")', "<r><t>b</t></r>", "<img src=x>", "@SUM(A1)"]
    Worker.objects.filter(pk=city.first.pk).update(name=names[0])
    Crew.objects.filter(pk=city.market.pk).update(name=names[1])
    Site.objects.filter(pk=city.market.site_id).update(name=names[2])
    Activity.objects.create(name="new", title=names[3], colour="#000000")
    client.force_login(city.admin)
    page, printed, as_csv, xlsx, _ = (client.get(path, DAY) for path in PATHS)
    for html in (page.text, printed.text):
        assert "&lt;r&gt;" in html
        assert "<r>" not in html
        assert "<img src=x" not in html
    header, first, second = in_csv(as_csv)
    assert as_csv.content.startswith(b"\xef\xbb\xbf")
    assert (first[0], second[:3]) == (f"'{names[0]}", ["工人 002", "002", "东城一组"])
    assert "'@SUM(A1) (seconds)" in header
    kinds = {cell.value: cell.data_type for row in in_xlsx(xlsx.content) for cell in row}
    assert [kinds[text] for text in [*names, "001"]] == ["s"] * 5


@pytest.mark.parametrize(("demo", "model", "said"), [("simulated", False, True), ("", True, True), ("", False, False)])
def test_simulated_totals_say_so_in_every_form(city, client, settings, demo, model, said):
    settings.DEMO = demo
    ModelVersion.objects.update(simulated=model)
    rollups.settle()
    client.force_login(city.admin)
    page, printed, as_csv, xlsx, api = (client.get(path, DAY) for path in PATHS)
    cells = " ".join(str(cell.value) for row in in_xlsx(xlsx.content) for cell in row)
    assert ["simulated data" in text for text in (page.text, printed.text, as_csv.text, cells)] == [said] * 4
    assert api.json()["simulated"] is client.get("/api/v1/workers/001/shifts/", DAY).json()["simulated"] is said


def test_a_supervisor_gets_only_their_crews_and_each_look_is_logged(city, client):
    client.force_login(city.boss)
    for path in PATHS:
        for other in ({"crew": city.east.pk}, {"site": city.east.site_id}, {"worker": "002"}):
            refused = client.get(path, DAY | other)
            assert (refused.status_code, "You have no such" in refused.text) == (400, True)
        assert client.get(path, DAY).status_code == 200
    assert [line[1] for line in in_csv(client.get("/reports/csv/", DAY))[1:]] == ["001"]
    assert "东城" not in client.get("/reports/", DAY).text
    assert client.get("/api/v1/workers/002/shifts/").status_code == 404
    logged = AuditEntry.objects.filter(user=city.boss).values_list("action", "crew")
    assert set(logged) == {("view", city.market.pk), ("export", city.market.pk)}

    client.force_login(make_login("002", worker=city.second))
    assert {client.get(path).status_code for path in PATHS} == {403}
    assert [row["staff_number"] for row in client.get("/api/v1/workers/").json()["results"]] == ["002"]


def test_a_report_says_when_its_first_dates_have_expired(city, client):
    Horizon.objects.create(days_before=MONDAY)
    client.force_login(city.admin)
    assert "have expired" not in client.get("/reports/", DAY).text
    assert "before Mon 1 Jun 2026 have expired" in client.get("/reports/", DAY | {"from": "2026-05-31"}).text


def test_a_sum_over_many_crews_is_logged_once(city, client, monkeypatch):
    monkeypatch.setattr(log_entries, "MOST_CREWS_IN_A_SUM", 1)
    client.force_login(city.admin)
    for by in ("date", "crew"):
        client.get("/reports/", DAY | {"by": by})
    logged = AuditEntry.objects.filter(action="view").order_by("pk").values_list("crew", flat=True)
    assert list(logged) == [None, city.market.pk, city.east.pk]


def test_a_bad_query_gets_its_cause(db, client):
    client.force_login(make_login("admin", admin=True))
    for query, cause in {
        "from=01/02/2026": "year-month-day",
        "from=2026-02-30": "year-month-day",
        "from=2026-06-02&to=2026-06-01": "before the first",
        "to=0001-01-01": "1970",
        "from=9999-12-31": "2199",
        "from=1990-01-01": "10 years",
        "by=output": "valid choice",
        "crew=x": "no such crew",
        f"site={10**30}": "no such site",
    }.items():
        for path in ("/reports/", "/api/v1/reports/"):
            refused = client.get(f"{path}?{query}")
            assert (refused.status_code, cause in refused.text) == (400, True), query
    assert [client.get(path).status_code for path in PATHS] == [200] * 5


def test_the_api_pages_its_lists_and_documents_them(city, client, clock):
    clock(at(30, 40))
    client.force_login(city.admin)
    first = client.get("/api/v1/workers/?page_size=1").json()
    assert (first["count"], first["results"][0]["crew"]["name"]) == (2, "Market")
    assert client.get(first["next"]).json()["results"][0]["staff_number"] == "002"
    shifts = client.get("/api/v1/workers/001/shifts/").json()["results"]
    assert [(row["date"], row["shift_seconds"]) for row in shifts] == [("2026-06-01", 3600), ("2026-06-02", 1800)]
    report = client.get("/api/v1/reports/?worker=001&by=date").json()
    assert [row["seconds"] for row in report["results"]] == [row["seconds"] for row in shifts]
    assert report["unfinished"]
    [east] = client.get("/api/v1/workers/002/shifts/").json()["results"]
    assert east["start"] == "2026-06-01T06:00:00+08:00"

    shapes = client.get("/api/schema/").json()["components"]["schemas"]
    answers = {"Report": report, "ReportRow": report["results"][0], "Shift": east, "Worker": first["results"][0]}
    for name, answer in answers.items():
        assert set(shapes[name]["required"]) <= set(answer) <= set(shapes[name]["properties"])


def test_an_activity_that_no_model_knew_is_not_measured_in_any_form(city, client):
    Activity.objects.create(name="paint", title="Painting", colour="#000000")
    client.force_login(city.admin)
    page, printed, as_csv, xlsx, api = (client.get(path, DAY) for path in PATHS)
    for html in (page.text, printed.text):
        assert "Not measured, since no model of these dates knew them: Painting." in html
        assert html.count(">–</td>") == 3
    header, *lines = in_csv(as_csv)
    assert [line[header.index("Painting (seconds)")] for line in lines] == ["", ""]
    assert {len(row) for row in xlsx_seconds(xlsx.content)} == {
        len(api.json()["total"]["seconds"])
    }  # one less, and the sum
    assert api.json()["total"]["not_measured"] == ["paint"]


def test_print_goes_on_in_further_tables_where_the_activities_do_not_fit(city, client):
    for number in range(18):
        Activity.objects.create(name=f"a{number}", title=f"Task {number}", colour="#000000")
    client.force_login(city.admin)
    tables = client.get("/reports/print/", DAY).text.split("<table")[1:]
    assert [table.count('class="chip"') for table in tables] == [11, 11, 7]


def test_the_ranges_of_a_persons_days_are_added_end_to_end_in_every_form(city, client):
    walk = Activity.objects.get(name="walk").pk
    Shift.objects.update(low={walk: 60}, high={walk: 590})
    client.force_login(city.admin)
    asked = DAY | {"to": "2026-06-02", "worker": "001"}
    page, printed, as_csv, _, api = (client.get(path, asked) for path in PATHS)
    assert api.json()["total"]["ranges"]["walk"] == {"low": 120, "high": 1180}
    assert ["0:02–0:20" in html for html in (page.text, printed.text)] == [True, True]
    shift_page = client.get(f"/shifts/{Shift.objects.exclude(last_data=None)[0].pk}/")
    assert all("Ranges leave out the time" in each.text for each in (page, printed, shift_page))
    header, line = in_csv(as_csv)
    assert line[header.index("Walking, at most (s)")] == "1180"
    assert client.get("/api/v1/workers/001/shifts/", DAY).json()["results"][0]["ranges"]["walk"]["high"] == 590
    Shift.objects.exclude(last_data=None).update(low=None, high=None)
    assert client.get("/api/v1/reports/", asked).json()["total"]["ranges"] is None
    assert "too few people were checked" in client.get("/reports/", asked).text
    assert "too few people were checked" in in_csv(client.get("/reports/csv/", asked))[1][-1]


def test_all_work_has_the_sum_of_the_ranges_of_work(city, client):
    codes = dict(Activity.objects.values_list("name", "pk"))
    Activity.objects.filter(name="walk").update(kind=Activity.Kind.TRAVEL)
    Activity.objects.filter(name__in=["bweep", "sweep"]).update(kind=Activity.Kind.WORK)
    low = {codes["walk"]: 60, codes["bweep"]: 120, codes["sweep"]: 60}
    Shift.objects.update(low=low, high={code: 3 * seconds for code, seconds in low.items()})
    client.force_login(city.admin)
    page, printed, as_csv, xlsx, _ = (client.get(path, DAY | {"worker": "001"}) for path in PATHS)
    assert [html.count('</b><span class="under">0:03–0:09<') for html in (page.text, printed.text)] == [2, 2]
    cells = dict(zip(*in_csv(as_csv), strict=True))
    assert (cells["All work, at least (s)"], cells["All work, at most (s)"]) == ("180", "540")
    answer = client.get("/api/v1/reports/", DAY | {"worker": "001"}).json()
    assert answer["total"]["work_range"] == answer["results"][0]["work_range"] == {"low": 180, "high": 540}
    *_, header, line, total = openpyxl.load_workbook(io.BytesIO(xlsx.content))["Work and ranges"].values
    assert header[:5] == ("Worker", "Staff number", "All work", "All work, at least", "All work, at most")
    assert (line[:2], total[0]) == ((city.first.name, "001"), "Total")
    assert line[3:5] == total[3:5] == (timedelta(seconds=180), timedelta(seconds=540))


def test_a_staff_number_is_found_in_any_case(city, client):
    Worker.objects.filter(pk=city.first.pk).update(staff_number="Ö7a")
    client.force_login(city.admin)
    assert client.get("/api/v1/reports/", DAY | {"worker": " ö7A"}).json()["total"]["shift_seconds"] == 3600


@pytest.mark.parametrize("rough", [True, False])
def test_every_form_says_whether_ranges_are_rough(city, client, rough):
    Shift.objects.update(rough_ranges=rough)
    client.force_login(city.admin)
    assert ("ranges are rough" in client.get("/reports/", DAY).text) is rough
    assert ("ranges are rough" in client.get("/reports/csv/", DAY).text) is rough
    assert client.get("/api/v1/reports/", DAY).json()["rough_ranges"] is rough
    assert client.get("/api/v1/workers/001/shifts/", DAY).json()["results"][0]["rough_ranges"] is rough


def test_the_headline_and_the_table_round_half_a_minute_alike(city, client, clock):
    clock(at(6, 10, 30))
    client.force_login(city.admin)
    page = client.get("/reports/", DAY | {"worker": "001"})
    shift_time = next(figure for figure in page.context["headline"].figures if figure.title == "Shift time")
    assert shift_time.value == wording.clock(on_page(page)[-1][0])
