import io
import random
from contextlib import suppress
from datetime import date, time

import pytest
import xlsxwriter
from django.db import transaction
from django.db.models import Q

from core.errors import Refusal
from fleet.imports import cells
from fleet.imports.planning import plan_import
from fleet.imports.table import read_table
from fleet.models import Assignment, Device, Hours, LoginCode, Worker
from tests.factories import MONDAY, at, make_crew, make_login, make_worker, record, work_off
from timelines.models import Shift

pytestmark = pytest.mark.django_db
FILES = {
    "workers": "staff number,name,crew,watch\n017,Worker 017,Market,W-1\n001,Renamed,Station,W-2\n",
    "watches": "serial,model\nW-1,Band\nwatch-001,Band\n",
    "assignments": "staff no,device,start,end\n001,watch-002,2026-06-01 10:00,\n002,watch-001,2026-06-02,2026-06-03\n",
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


def test_a_stray_cell_far_away_is_refused():
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        book.add_worksheet().write(1_000_000, 16_000, "x")
    with pytest.raises(Refusal, match="too large"):
        plan(file.getvalue())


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
    assert 0 < imported < 150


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
