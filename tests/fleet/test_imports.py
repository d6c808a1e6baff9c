import io
import random
from contextlib import suppress
from datetime import date, time
from zipfile import ZipFile

import pytest
import xlsxwriter
from django.contrib.auth.models import User
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import transaction
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from core.clock import DAY
from core.errors import Refusal
from fleet import changes as fleet_changes
from fleet.imports import cells
from fleet.imports.planning import plan_import
from fleet.imports.table import read_table
from fleet.models import Assignment, Crew, Device, Hours, LoginCode, Membership, Roster, Site, Worker
from tests.factories import (
    LONG_AGO,
    MONDAY,
    at,
    change,
    make_crew,
    make_login,
    make_week,
    make_worker,
    record,
    work_off,
)
from timelines.models import Shift

pytestmark = pytest.mark.django_db
FILES = {
    "workers": "staff number,name,crew,watch\n017,Worker 017,Market,W-1\n001,Renamed,Station,W-2\n",
    "watches": "serial,model\nW-1,Band\nwatch-001,Band\n",
    "assignments": "staff no,device,start,end\n001,watch-002,2026-06-01 10:00,\n002,watch-001,2026-06-02,2026-06-03\n",
    "supervisors": "Supervisor,Team,Email\nlee,Market; Ward 2,lee@example.org\nLee,Station,\n",
    "absences": "staff number,from,until,reason\n001,2026-06-01,2026-06-03,Sick\n002,2026-06-01,,\n",
    "rosters": "crew,staff number,days,start,end,from\nMarket,,Mon-Fri,6:00,14:00,\n,001,Sat,22:00,6:00,2026-06-01\n",
}


def plan(data, kind="workers", **options):
    return plan_import(read_table(data.encode() if isinstance(data, str) else data, kind), **options)


def workbook(*rows, formats=()):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        sheet = book.add_worksheet()
        for y, row in enumerate(rows):
            for x, cell in enumerate(row):
                sheet.write(y, x, cell, book.add_format({"num_format": dict(formats).get(x, "General")}))
    return file.getvalue()


@pytest.fixture(autouse=True)
def workers():
    return make_worker("001"), make_worker("002")


@pytest.mark.parametrize("kind", FILES)
def test_the_same_file_again_changes_nothing(kind):
    changes = plan(FILES[kind], kind)
    assert changes
    changes.apply()
    again = plan(FILES[kind], kind)
    assert (bool(again), again.errors) == (False, [])


def test_a_chinese_file_with_a_title_semicolons_and_empty_rows_is_read():
    plan("\ufeff花名册\r\n\r\n姓名;备注;班组;工号\r\n工人 017;;market;017\r\n;;;\r\n").apply()
    worker = Worker.objects.get(staff_number="017")
    assert (worker.name, worker.memberships.get().crew, worker.user.username) == ("工人 017", make_crew(), "017")


def test_excels_zeros_dates_and_times_are_read_as_shown():
    plan(workbook(["Employee ID", "Name", "Team"], [17, "Worker 017", "Market"], formats={0: "0000"})).apply()
    rows = ["Staff No.", "Start", "End", "First day"], [17, time(22), time(6, 10), date(2026, 2, 1)]
    plan(workbook(*rows, formats={1: "h:mm", 2: "h:mm", 3: "mm-dd-yy"}), "rosters").apply()
    found = Hours.objects.values_list("roster__worker__staff_number", "start", "end", "roster__first_day")
    assert list(found) == [("0017", time(22), time(6, 10), date(2026, 2, 1))]


def test_errors_name_their_rows_and_nothing_is_imported():
    changes = plan(
        "staff number,name,crew,from\n7,A,Market,\n\n8,B,Market,01/02/2026\n7,C,Market,\n1,D,Market,\n9,,Market,"
    )
    assert [row for row, _ in changes.errors] == [4, 5, 6, 7]
    assert "01/02/2026” may have the day or the month first" in changes.errors[0][1]
    with pytest.raises(Refusal):
        changes.apply()
    assert Worker.objects.count() == 2


def test_a_staff_number_never_takes_over_a_login():
    make_login("admin", admin=True)
    changes = plan("staff number,name,crew\nADMIN,Worker,Market")
    changes.apply()
    assert (Worker.objects.get(staff_number="ADMIN").user, changes.codes, len(changes.notes)) == (None, [], 1)


def test_a_lost_sheet_is_replaced_only_for_what_was_never_used():
    (first := plan(FILES["workers"])).apply()
    Device.objects.filter(serial="W-2").update(last_contact=at(0))
    (second := plan(FILES["workers"], renew=True)).apply()
    assert [key.name for key in second.keys] == ["W-1"]
    assert [LoginCode.matching("017", changes.codes[0][2]).exists() for changes in (first, second)] == [False, True]


def test_a_change_to_the_fleet_after_planning_stops_the_import():
    changes = plan(FILES["workers"])
    make_worker("003")
    with pytest.raises(Refusal, match="meanwhile"):
        changes.apply()


def test_imported_assignments_and_rosters_correct_the_summaries(active_model, workers):
    record(workers[1].watch, at(10), ("walk", 120))
    work_off()
    plan(FILES["assignments"], "assignments").apply()
    plan("crew,start,end,from,until\nMarket,10:01,11:00,2026-06-01,2026-06-01", "rosters").apply()
    work_off()
    shifts = Shift.objects.filter(day__date=MONDAY)
    assert {shift.day.worker.staff_number: sum(shift.recorded.values()) for shift in shifts} == {"001": 60, "002": 0}
    assert Assignment.objects.at(at(10)).count() == 1


@pytest.mark.parametrize(
    ("read", "texts", "value"),
    [
        (
            cells.day,
            ["2026/6/13", "13/06/2026", "6/13/2026", "13.6.2026", "2026年6月13日", "13-Jun-26"],
            date(2026, 6, 13),
        ),
        (cells.clock, ["18:30", "6:30 PM", "18.30", "1830", "下午6:30", "18：30:00"], time(18, 30)),
        (cells.weekdays, ["Mon-Fri", "monday to friday", "周一至周五", "1,2,3,4,5", "Mo, Tu, Wed–Fri"], "12345"),
        (cells.weekdays, ["Sat-Mon", "星期六、星期日、星期一"], "167"),
    ],
)
def test_cells_are_read_as_people_type_them(read, texts, value):
    assert [read(text) for text in texts] == [value] * len(texts)


@pytest.mark.parametrize(
    ("sheets", "addresses", "length", "cause"),
    [
        (1, [(1_000_000, 16_000)], 1, "too large"),
        (1, [(1_000_000, 0)], 1, "too large"),
        (20, [(10_000, 200)], 1, "too large"),
        (101, [], 1, "100 sheets"),
        (1, [(row, 0) for row in range(1000)], 32_000, "30 MB"),
    ],
)
def test_a_small_workbook_that_would_fill_the_memory_is_refused(sheets, addresses, length, cause):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        for _ in range(sheets):
            sheet = book.add_worksheet()
            for row, column in addresses:
                sheet.write_string(row, column, "x" * length)
    with pytest.raises(Refusal, match=cause):
        plan(file.getvalue())


def test_the_limits_of_lines_and_columns_are_as_the_docs_state():
    longest = b"," * 199 + b"serial\n" + b"\n" * 99_998 + b"," * 199 + b"17\n"
    assert read_table(longest, "watches").rows == [(100_000, {"watch": "17"})]
    with pytest.raises(Refusal, match="limit of 100,000"):
        read_table(longest + b"\n", "watches")
    with pytest.raises(Refusal, match="watch"):
        read_table(b"," + longest, "watches")


def test_cells_without_addresses_are_read_within_the_same_limits():
    def with_row(number):
        file = io.BytesIO()
        row = b'<row r="%d"><c><v>17</v></c></row></sheetData>' % number
        with ZipFile(io.BytesIO(workbook(["serial"]))) as book, ZipFile(file, "w") as edited:
            for path in book.namelist():
                edited.writestr(path, book.read(path).replace(b"</sheetData>", row))
        return file.getvalue()

    assert read_table(with_row(2), "watches").rows == [(2, {"watch": "17"})]
    with pytest.raises(Refusal, match="too large"):
        read_table(with_row(1_000_000), "watches")


def test_damaged_files_are_imported_or_refused():
    chance, imported = random.Random(1), 0
    pieces = [b"", b",", b'"', b"\n", b"\0", b"9999", b"0", b"-", b":", b"\xff", "²".encode(), b"a" * 300]
    book = workbook(["serial"], [17])
    for kind, data in [*((kind, text.encode()) for kind, text in FILES.items()), ("watches", book)] * 30:
        place = chance.randrange(len(data))
        damaged = data[:place] + chance.choice(pieces) + data[place + chance.randrange(3) :]
        with suppress(Refusal), transaction.atomic():
            plan(damaged, kind).apply()
            for assignment in Assignment.objects.all():
                rivals = Assignment.objects.filter(Q(device=assignment.device) | Q(worker=assignment.worker))
                assert rivals.during(assignment.start, assignment.end).get() == assignment
            imported += 1
            transaction.set_rollback(True)
    assert 0 < imported < 210


def test_a_merged_cell_holds_for_each_of_its_rows():
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        sheet = book.add_worksheet()
        for y, row in enumerate([["crew", "start", "end", "days"], ["", "5:00", "9:00"], ["", "14:00", "18:00"]]):
            sheet.write_row(y, 0, row)
        sheet.merge_range("A2:A3", "Market")
        sheet.merge_range("D2:D3", "Sat")
    plan(file.getvalue(), "rosters").apply()
    assert list(Hours.objects.values_list("roster__crew__name", "weekdays")) == [("Market", "6")] * 2


def state():
    """Each worker's crew and watch now."""
    crews = dict(Membership.objects.on(timezone.localdate()).values_list("worker__staff_number", "crew__name"))
    watches = dict(Assignment.objects.filter(end=None).values_list("worker__staff_number", "device__serial"))
    return {number: (crews.get(number), watches.get(number)) for number in crews | watches}


@pytest.mark.parametrize("column", ["remark", "from", "Start date"])
@pytest.mark.parametrize("day", ["2026-06-01", "today"])
def test_an_old_sheet_undoes_no_move_leaving_or_swap(column, day):
    today = timezone.localdate()
    rows = "".join(f"{n},Worker {n},Parks,W-{n},{today if day == 'today' else day}\n" for n in (7, 8, 9))
    sheet = f"staff number,name,crew,watch,{column}\n{rows}"
    plan(sheet).apply()
    mover, leaver, swapper = Worker.objects.filter(staff_number__in="789")
    change(fleet_changes.move, mover, make_crew(), today)
    change(fleet_changes.leave, leaver, today)
    change(fleet_changes.hand_over, change(fleet_changes.enrol_device, "spare"), swapper)
    before = state()
    again = plan(sheet)
    assert (bool(again), again.errors) == (False, [])
    assert [note.split()[1:4] for note in again.notes] == [[f"{n - 5}:", "Worker", str(n)] for n in (7, 8, 9)]
    plan(sheet, renew=True).apply()
    assert state() == before


@pytest.mark.parametrize("column", ["Start date", "from"])
def test_a_changed_cell_beside_an_old_date_leaves_the_past_alone(column):
    sheet = f"Employee ID,Full name,Team,{column},Watch serial\n0201,Worker,%s,2019-05-03,%s"
    plan(sheet % ("Parks", "W-1")).apply()
    plan(sheet % ("Market", "W-2")).apply()
    worker = Worker.objects.get(staff_number="0201")
    assert list(worker.memberships.order_by("first_day").values_list("crew__name", "first_day")) == [
        ("Parks", date(2019, 5, 3)),
        ("Market", timezone.localdate()),
    ]
    assert worker.assignments.get(device__serial="W-2").start.date() == timezone.localdate()
    assert not plan(sheet % ("Market", "W-2"))


def test_a_later_date_moves_a_worker_back_and_a_last_day_ends_their_work(workers):
    change(fleet_changes.move, workers[0], make_crew("Parks"), MONDAY)
    sheet = "staff number,name,crew,from,last day\n001,Worker 001,Market,2026-06-03,\n002,Worker 002,Market,,2026-06-05"
    plan(sheet + "\n003,Long gone,Market,,2021-01-01").apply()
    assert state() == {"001": ("Market", "watch-001"), "002": (None, "watch-002")}
    plan("staff number,name,last day\n002,Worker 002,2099-01-01").apply()
    assert workers[1].memberships.get().last_day == MONDAY + 4 * DAY


def test_an_old_roster_sheet_does_not_undo_newer_hours():
    sheet = "crew,start,end\nMarket,6:00,14:00"
    for day, start in (MONDAY, "06:00"), (MONDAY + DAY, "07:00"):
        change(fleet_changes.set_roster, make_crew(), day, None, make_week((start, "14:00")))
    assert (bool(plan(sheet, "rosters")), len(plan(sheet, "rosters").notes)) == (False, 1)


def test_a_page_and_a_file_both_correct_a_handover_of_the_same_moment(workers):
    change(fleet_changes.hand_over, change(fleet_changes.enrol_device, "spare"), workers[0], at(6))
    plan("staff number,watch,from\n002,spare,2026-06-01 06:00", "assignments").apply()
    assert state() == {"001": ("Market", None), "002": ("Market", "spare")}


def test_an_import_that_rewrites_the_past_is_undone_but_for_its_new_workers():
    before = state()
    imported = plan("staff number,name,crew,watch,from\n001,Worker 001,Parks,W-1,2026-06-01\n7,New,Parks,W-7,")
    imported.apply()
    change(fleet_changes.undo, imported.rewrite)
    assert state() == before | {"7": ("Parks", "W-7")}


@pytest.mark.parametrize(
    ("sheet", "kind", "error"),
    [
        ("staff number,name,crew,from,watch\n7,A,Parks,2019-05-03,W\n8,B,Parks,2021-01-03,w", "workers", "same watch"),
        ("staff number,from\n001,46082", "absences", "lost its format"),
        ("staff number,name\n001,??", "workers", "lost letters"),
        ("staff number,name\n001,Ay?e Y?lmaz", "workers", "lost letters"),
        ("staff number,name,phone\n001,Worker 001,ask the office", "workers", "Write one phone number"),
        ("staff number,name,tracker\n001,Worker 001,watch-001", "workers", "wrong one of the columns"),
        ("crew,days,start,end,from,until\nMarket,Mon-Fri,6,14,2026-06-07,2026-06-07", "rosters", "days off"),
        ("staff number,from,reason\n001,2026-06-01,flu", "absences", "not one of these reasons"),
        ("staff number,from,to\n001,2026-06-01,2026-06-03\n1,2026-06-03,", "absences", "same worker"),
    ],
)
def test_a_row_that_would_mislead_is_refused(sheet, kind, error):
    [(_row, message)] = plan(sheet, kind).errors
    assert error in message


@pytest.mark.parametrize(
    ("text", "encoding", "name"),
    [
        ("工号,姓名,班组\n017,张三,市场组\n018,李四,市场组\n", "gbk", "张三"),
        ("工号\t姓\t名\t班组\r\n017\t张\t三\t市场组\r\n", "utf-16", "张三"),
        ("staff number;name;crew\n017;José Müller;Marché\n018;Zoë Exemple;Marché\n", "cp1252", "José Müller"),
        ("staff number,name,crew\n017,Teë Nônö-Baçvîmä,Teë Nônö-Baçvîmä\n", "utf-8", "Teë Nônö-Baçvîmä"),
    ],
)
def test_a_file_is_read_as_excel_saves_it(text, encoding, name):
    plan(text.encode(encoding)).apply()
    assert Worker.objects.get(staff_number="017").name == name


@pytest.mark.parametrize(("name", "encoding"), [("佐藤", "shift_jis"), ("陳大文", "big5"), ("Łukasz", "cp1250")])
def test_a_file_in_another_code_page_is_refused_or_shown_with_the_cause(name, encoding, admin_client):
    file = SimpleUploadedFile("workers.csv", f"staff number,name,crew\n017,{name},Market".encode(encoding))
    page = admin_client.post(reverse("setup-import"), {"kind": "workers", "file": file}).text
    assert "not text in a known encoding" in page or "Check the letters of the names" in page


@pytest.mark.parametrize(
    ("kind", "header", "row"),
    [
        ("absences", "staff number,from", "001,{day}"),
        ("rosters", "crew,start,end,from", "Market,6,14,{day}"),
        ("assignments", "staff number,watch,from,until", "001,watch-001,{day},{day}"),
        ("supervisors", "username,crew", "user-{day},Market"),
    ],
)
def test_too_many_entries_for_one_worker_or_crew_are_refused(kind, header, row, monkeypatch):
    monkeypatch.setattr("fleet.imports.planning.MOST_FOR_ONE", 2)
    rows = [row.format(day=LONG_AGO.date() - days * DAY) for days in (1, 2, 3)]
    [(number, message)] = plan("\n".join([header, *rows]), kind).errors
    assert (number, "at most 2 entries" in message) == (4, True)


def test_an_offices_own_sheet_gives_its_workers_and_nothing_else():
    plan(
        "Employee ID,First name,Last name,Team,Type,Watch,Mobile,Hire date,GPS\n"
        "0301,Ana,Example,Parks.,Part-time,n/a,+44 20 7946 0123,01/03/2026,T-1\n"
        "0302,Ben,Sample,Parks,Full-time,-,none,02/03/2026,\n"
        "0303,Cai,Test,parks,Full-time,W-0303,,14/03/2026,\n"
        "Total,3,,,,,,,\n"
    ).apply()
    members = Membership.objects.filter(crew__name="Parks").order_by("first_day")
    assert list(members.values_list("worker__name", "worker__phone", "first_day")) == [
        ("Ana Example", "+44 20 7946 0123", date(2026, 3, 1)),
        ("Ben Sample", "", date(2026, 3, 2)),
        ("Cai Test", "", date(2026, 3, 14)),
    ]
    devices = Device.objects.exclude(serial__startswith="watch-").values_list("serial", "kind", "is_tracker")
    assert (list(devices), Worker.objects.count()) == ([("T-1", "", True), ("W-0303", "", False)], 5)


def test_only_the_missing_column_is_named():
    with pytest.raises(Refusal, match=r"columns: name\.$"):
        plan("staff number,crew\n017,Market")


def test_supervisors_come_with_their_crews_and_absences_with_their_reasons():
    (supervisors := plan(FILES["supervisors"], "supervisors")).apply()
    assert [crew.name for crew in Crew.objects.filter(supervisors__email="lee@example.org")] == [
        "Market",
        "Station",
        "Ward 2",
    ]
    assert LoginCode.matching("lee", supervisors.codes[0].value).exists()
    plan(FILES["absences"], "absences").apply()
    assert set(Roster.objects.values_list("last_day", "reason")) == {(MONDAY + 2 * DAY, "sick"), (MONDAY, "")}


@pytest.mark.parametrize(
    ("sheet", "kind"),
    [
        ("staff number,name\n001,Renamed", "workers"),
        ("staff number,name,crew,watch\n7,New,Far,watch-001", "workers"),
        ("staff number,from\n1,2026-06-01", "absences"),
        ("crew,start,end\nMarket,6,14", "rosters"),
        ("username,crew\nadmin,Far", "supervisors"),
    ],
)
def test_a_manager_reaches_only_their_own_sites(sheet, kind):
    make_login("admin", admin=True)
    manager = make_login("manager")
    make_crew("Far", "Asia/Shanghai").site.managers.add(manager)
    assert len(plan(sheet, kind, user=manager).errors) == 1


def test_the_number_of_queries_does_not_grow_with_the_rows(django_assert_max_num_queries):
    for crew, watch in ("Market", "A"), ("Parks", "B"):
        rows = "".join(f"{n},Worker {n},{crew},{watch}{n}\n" for n in range(100, 200))
        with django_assert_max_num_queries(70):
            plan(f"staff number,name,crew,watch\n{rows}").apply()


def test_a_manager_replacing_a_sheet_gets_no_code_for_an_admins_login():
    plan("staff number,name,crew\n7,A,Market\n8,B,Market").apply()
    User.objects.filter(username="8").update(is_superuser=True)
    make_crew().site.managers.add(manager := make_login("manager"))
    for sheet, kind in ("staff number,name\n7,A\n8,B", "workers"), ("username,crew\n7,Market\n8,Market", "supervisors"):
        assert [code.name for code in plan(sheet, kind, user=manager, renew=True).codes] == ["7"]


def test_names_from_an_earlier_release_that_differ_only_in_case_are_kept_apart():
    sites = [Site.objects.create(name=name, time_zone="UTC") for name in ("Sarıyer", "Sariyer")]
    logins = [make_login(name) for name in ("aydın", "aydin")]
    for old, number in ("001", "İŞ-3"), ("002", "IŞ-3"):
        Worker.objects.filter(staff_number=old).update(staff_number=number)

    for sheet, kind in [
        ("staff number,name,crew\nİŞ-3,Dotted,Market\nIŞ-3,Dotless,Market\n", "workers"),
        ("username,crew,site\naydin,Quay,Sariyer\n", "supervisors"),
    ]:
        planned = plan(sheet, kind)
        assert planned.errors == []
        planned.apply()
    assert dict(Worker.objects.values_list("staff_number", "name")) == {"İŞ-3": "Dotted", "IŞ-3": "Dotless"}
    assert list(Crew.objects.filter(name="Quay").values_list("site", "supervisors")) == [(sites[1].pk, logins[1].pk)]
    assert "could be any of these: IŞ-3, İŞ-3" in str(plan("staff number,name,crew\niş-3,Who,Market\n").errors)
