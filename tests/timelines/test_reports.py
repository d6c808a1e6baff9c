import random
from collections import Counter
from datetime import timedelta

import pytest
from django.utils import timezone

from fleet import changes
from fleet.models import Worker
from recognition.bouts import NOT_WORN, UNSURE, WAITING
from registry.activities import activities_named
from tests.factories import MONDAY, at, change, make_crew, make_login, make_roster, make_worker, record, work_off
from timelines import rollups
from timelines.models import Day, Shift
from timelines.models.reports import Grouping, Rollup
from timelines.reports import Question, Report
from timelines.rollups import Tallier

FIRST, TODAY = MONDAY - timedelta(4), MONDAY + timedelta(3)
NOW = at(3, day=TODAY)  # in the middle of yesterday's night shifts


@pytest.fixture
def admin(db):
    return make_login("admin", admin=True)


@pytest.fixture
def crews(db, monkeypatch):
    """Days on both sides of a month's end, in any crew or none, with ended, running and future shifts."""
    monkeypatch.setattr(timezone, "now", lambda: NOW)
    chance, crews = random.Random(5), [make_crew("A"), make_crew("B"), make_crew("C", "Europe/Lisbon")]
    codes = [UNSURE, NOT_WORN, WAITING, *(activity.pk for activity in activities_named(["walk", "dump"]))]
    for number in range(6):
        worker = make_worker(f"{number}", crews[number % 3])
        for date in (FIRST + timedelta(n) for n in range(8)):
            crew = chance.choice([*crews, None])
            day = Day.objects.create(worker=worker, date=date, crew=crew, end=at(24, day=date))
            for hour in chance.sample([1, 10, 22], chance.randrange(4)):
                start, end = at(hour, day=date), at(hour + 8, day=date)
                last_data = min(end, NOW - timedelta(minutes=chance.choice([1, 50])))
                recorded = {code: chance.randrange(600) for code in chance.sample(codes, 3)}
                data = {"recorded": recorded, "last_data": last_data} if start < NOW and chance.random() < 0.8 else {}
                Shift.objects.create(day=day, start=start, end=end, **data)
    return crews


def check(user, shifts, first=FIRST, last=TODAY, **within):
    """Every grouping gives what the shifts themselves say."""
    shifts = shifts.filter(day__date__range=(first, last)).select_related("day__worker", "day__crew")
    keys = {
        "worker": (lambda day: day.worker_id, lambda row: row.worker.pk),
        "crew": (lambda day: day.crew or day.worker.site, lambda row: (row.crews or row.sites)[0]),
        "site": (lambda day: (day.crew or day.worker).site_id, lambda row: row.sites[0].pk),
        "date": (lambda day: day.date, lambda row: row.day),
    }
    for by in Grouping.values:
        expected, report, (of_day, of_row) = Counter(), Report(user, Question(first, last, by, **within)), keys[by]
        for shift in shifts:
            totals = shift.totals(timezone.now())
            expected.update({(of_day(shift.day), code): seconds for code, seconds in totals.items()})
            expected[of_day(shift.day), "shifts"] += any(totals.values())
        found = Counter()
        for row in report:
            found.update(
                {(of_row(row), s.code): seconds for s, seconds in zip(report.states, row.seconds, strict=True)}
            )
            found[of_row(row), "shifts"] = row.shifts
            assert sum(row.seconds) == row.shift_s
        assert found == expected
        assert report.total.shift_s == sum(row.shift_s for row in report) > 0


def test_totals_are_those_of_the_shifts_with_all_some_or_no_rollups(crews, admin, monkeypatch):
    def check_all():
        shifts, worker = Shift.objects.all(), Worker.objects.first()
        check(admin, shifts)
        check(admin, shifts, MONDAY - timedelta(1), MONDAY + timedelta(1))
        check(admin, shifts.filter(day__crew=crews[1]), crew=crews[1])
        check(admin, shifts.filter(day__worker=worker), worker=worker)
        site = crews[0].site
        check(
            admin,
            shifts.filter(day__crew__site=site) | shifts.filter(day__crew=None, day__worker__site=site),
            site=site,
        )
        check(boss, shifts.filter(day__crew=crews[0]))

    boss = make_login("boss", supervises=crews[:1])
    check_all()
    rollups.settle()
    assert Rollup.objects.filter(settled__gt=0).count() == 6
    monkeypatch.setattr(timezone, "now", lambda: NOW + timedelta(hours=2))
    check_all()
    Rollup.objects.filter(crew=crews[1], month=MONDAY).delete()
    activities_named(["paint"])
    check(admin, Shift.objects.all())


def test_settled_dates_are_not_added_up_again(crews, admin):
    question = Question(FIRST, MONDAY, crew=crews[0])
    before = Report(admin, question).total
    rollups.settle()
    Shift.objects.update(recorded={})  # behind the rollups' back
    assert Report(admin, question).total == before


def test_erased_and_expired_days_leave_the_totals(crews, admin):
    rollups.settle()
    Day.objects.filter(date__lte=FIRST + timedelta(1)).delete()
    Worker.objects.first().delete()
    check(admin, Shift.objects.all())
    rollups.settle()
    check(admin, Shift.objects.all())


def test_a_change_while_a_rollup_is_worked_out_is_not_lost(crews, admin, monkeypatch):
    def overtaken(self, days, *fields):
        answer = add_up(self, days, *fields)
        rollups.unsettle(days.values_list("crew", "date"))
        Shift.objects.filter(day__in=days).update(recorded={})
        return answer

    add_up = Tallier.add_up
    with monkeypatch.context() as patch:
        patch.setattr(Tallier, "add_up", overtaken)
        rollups.settle()
    check(admin, Shift.objects.all())


def test_late_samples_and_a_corrected_crew_reach_a_settled_report(active_model, admin):
    worker, other = make_worker(), make_crew("Harbour")
    make_roster(worker, ("06:00", "07:00"), last_day=MONDAY)
    for minute in (0, 30):
        record(worker.watch, at(6, minute), ("walk", 60))
        work_off()
        check(admin, Shift.objects.all())
        rollups.settle()
    change(changes.move, worker, other, MONDAY)
    work_off()
    assert [row.crews for row in Report(admin, Question(MONDAY, MONDAY))] == [[other]]
