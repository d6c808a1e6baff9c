from datetime import date, time
from importlib import import_module
from itertools import pairwise

import pytest
from django.apps import apps
from django.utils import timezone

from core.clock import DAY
from fleet import changes
from fleet.models import Roster
from fleet.plans import plan_days, plan_fleet, working_day
from tests.factories import LONG_AGO, MONDAY, at, change, make_crew, make_roster, make_worker

pytestmark = pytest.mark.django_db


def shifts(worker, day=MONDAY):
    return [shift[:2] for shift in plan_days(worker, day, day)[0].shifts]


@pytest.mark.parametrize(("eve", "start", "hours"), [(date(2026, 3, 28), 21, 7), (date(2026, 10, 24), 20, 9)])
def test_a_night_shift_follows_the_wall_clock_when_it_changes(eve, start, hours):
    crew = make_crew(time_zone="Europe/Berlin")
    make_roster(crew, ("22:00", "06:00"), first_day=LONG_AGO.date())
    worker = make_worker(crew=crew)
    assert shifts(worker, eve) == [(at(start, day=eve), at(start + hours, day=eve))]
    week = plan_days(worker, eve - 2 * DAY, eve + 2 * DAY)
    assert all(one.end == other.start for one, other in pairwise(week))
    assert week == [plan_days(worker, plan.date, plan.date)[0] for plan in week]


def test_a_shift_that_starts_in_the_skipped_hour_starts_after_it():
    worker, day = make_worker(crew=make_crew(time_zone="Europe/Berlin")), date(2026, 3, 29)
    make_roster(worker, ("02:30", "08:00"), first_day=day)
    assert shifts(worker, day) == [(at(1, 30, day=day), at(6, day=day))]


def test_a_split_shift_has_two_parts_and_other_weekdays_are_off():
    worker = make_worker()
    make_roster(make_crew(), ("14:00", "18:00"), ("05:00", "09:00")).hours.update(weekdays="1")
    assert shifts(worker) == [(at(5), at(9)), (at(14), at(18))]
    assert shifts(worker, MONDAY + DAY) == []


def test_a_morning_shift_gives_way_to_the_night_before_and_loses_its_break():
    worker = make_worker()
    make_roster(worker, ("22:00", "06:00"), last_day=MONDAY)
    make_roster(worker, ("04:00", "12:00"), first_day=MONDAY + DAY).hours.update(break_start="05:00", break_end="05:30")
    assert plan_days(worker, MONDAY + DAY, MONDAY + DAY)[0].shifts == [(at(30), at(36), None, None)]


@pytest.mark.parametrize("hour", [22, 26])
def test_a_break_lies_in_its_night_shift(hour):
    worker = make_worker()
    make_roster(worker, ("22:00", "06:00")).hours.update(break_start=time(hour % 24), break_end=time(hour % 24, 30))
    assert plan_days(worker, MONDAY, MONDAY)[0].shifts[0][2:] == (at(hour), at(hour, 30))


def test_the_workers_own_roster_wins_then_the_later_then_the_shorter():
    worker, days = make_worker(), [MONDAY + n * DAY for n in range(4)]
    make_roster(worker, ("09:00", "20:00"), first_day=days[2], last_day=days[2])
    make_roster(worker, ("08:00", "20:00"), first_day=days[2])
    make_roster(make_crew(), ("07:00", "20:00"), first_day=days[1])
    make_roster(make_crew(), ("10:00", "20:00"), first_day=days[3])
    make_roster(make_crew(), ("06:00", "20:00"))
    assert [shifts(worker, day)[0][0].hour for day in days] == [6, 7, 9, 8]


def test_an_absence_beats_later_hours_and_one_day_of_it_can_be_undone():
    worker = make_worker()
    worker.rosters.create(first_day=MONDAY - DAY, last_day=MONDAY + 2 * DAY, absent=True)
    make_roster(worker, ("06:00", "14:00"))
    change(changes.end_absence, worker, MONDAY + DAY)
    assert [bool(shifts(worker, MONDAY + n * DAY)) for n in range(4)] == [False, True, False, True]


def test_the_working_day_lasts_until_its_night_shift_ends_even_for_the_absent():
    worker = make_worker()
    make_roster(make_crew(), ("22:00", "06:00"))
    change(changes.mark_absent, worker, MONDAY, MONDAY)
    assert [working_day(worker, at(hour)) for hour in (29, 30)] == [MONDAY, MONDAY + DAY]


def test_a_move_changes_the_crew_from_its_day_and_moving_back_undoes_it():
    worker, market, station = make_worker(), make_crew(), make_crew("Station")
    change(changes.leave, worker, MONDAY + DAY)
    change(changes.move, worker, station, MONDAY)
    assert [plan.crew_id for plan in plan_days(worker, MONDAY - DAY, MONDAY + DAY)] == [market.pk, station.pk, None]
    change(changes.move, worker, market, MONDAY)
    assert list(worker.memberships.values_list("crew", "last_day")) == [(market.pk, MONDAY)]


def test_new_hours_leave_a_holiday_standing_but_hours_within_it_hold():
    worker, crew = make_worker(), make_crew()
    make_roster(crew, last_day=MONDAY + 3 * DAY)
    make_roster(crew, ("07:00", "15:00"), first_day=MONDAY + DAY)
    make_roster(crew, ("09:00", "11:00"), first_day=MONDAY + 2 * DAY, last_day=MONDAY + 2 * DAY)
    starts = [[start.hour for start, _end in shifts(worker, MONDAY + n * DAY)] for n in range(5)]
    assert starts == [[], [], [9], [], [7]]


def test_upgrading_keeps_the_days_that_were_worked_after_new_hours_cancelled_a_holiday():
    worker, today = make_worker(), timezone.localdate()
    make_roster(make_crew(), first_day=today - 2 * DAY, last_day=today + DAY)
    make_roster(make_crew(), ("07:00", "15:00"), first_day=today - DAY)
    import_module("fleet.migrations.0003_sort_keys_and_holidays").keep_past_days_of_holidays(apps, None)
    assert [bool(shifts(worker, today + n * DAY)) for n in range(-2, 3)] == [False, True, True, False, True]


@pytest.mark.parametrize("absences", [True, False])
def test_one_workers_plans_are_those_that_the_fleets_give(absences):
    days, nights = make_crew("Days"), make_crew("Nights")
    make_roster(days, ("06:00", "10:00"), ("14:00", "18:00"), first_day=LONG_AGO.date())
    make_roster(nights, ("22:00", "06:00"), first_day=LONG_AGO.date())
    mover, other = make_worker("001", nights), make_worker("002", days)
    change(changes.move, mover, days, MONDAY + DAY)
    make_roster(mover, ("08:00", "12:00"), first_day=MONDAY + 2 * DAY, last_day=MONDAY + 2 * DAY)
    Roster.objects.create(worker=other, absent=True, first_day=MONDAY, last_day=MONDAY)

    together = plan_fleet([mover, other], MONDAY, MONDAY + 3 * DAY, absences=absences)
    assert [len(plan.shifts) for plan in together[mover.pk]] == [1, 2, 1, 2]
    assert together == {one.pk: plan_days(one, MONDAY, MONDAY + 3 * DAY, absences=absences) for one in (mover, other)}
