from datetime import UTC, date, timedelta
from zoneinfo import ZoneInfo

import pytest
from django.utils import timezone

from core.clock import DAY
from fleet import changes
from fleet.models import Assignment
from registry.activities import legend
from tests.factories import (
    MONDAY,
    at,
    change,
    make_crew,
    make_login,
    make_roster,
    make_week,
    make_worker,
    record,
    timeline,
    work_off,
)
from timelines import staleness
from timelines.models import Day, PlannedUntil, Shift
from timelines.reading import readable_samples
from uploads import unassigned


@pytest.fixture
def worker(active_model):
    return make_worker()


def totals(worker, now=None):
    """Of each shift, by name."""
    work_off()
    names, shifts = legend(), Shift.objects.filter(day__worker=worker)
    return [{names[code].name: s for code, s in shift.totals(now or timezone.now()).items() if s} for shift in shifts]


def test_a_rostered_shift_adds_up_and_hides_what_lies_outside(worker):
    make_roster(worker, ("06:00", "07:00"), last_day=MONDAY)
    record(worker.watch, at(5, 58), ("walk", 300))
    assert totals(worker) == [{"walk": 180, "no_data": 3420}]
    assert Day.objects.get(date=MONDAY).outside_s == 120
    assert timeline(worker, at(5), at(8)) == [("walk", 180), ("no_data", 3420)]
    assert len(readable_samples(None, worker, at(5), at(8))) == 180 * 25


def test_correcting_the_roster_corrects_the_summary(worker):
    make_roster(worker, ("06:00", "07:00"), last_day=MONDAY)
    record(worker.watch, at(5, 58), ("walk", 300))
    work_off()
    change(changes.set_roster, worker, MONDAY, MONDAY, make_week(("05:30", "07:00")))
    assert totals(worker) == [{"walk": 300, "no_data": 5100}]


def test_the_newest_minutes_are_not_yet_missing(worker):
    make_roster(worker, ("06:00", "14:00"), last_day=MONDAY)
    record(worker.watch, at(6), ("walk", 120))
    assert totals(worker, now=at(6, 9)) == [{"walk": 120}]
    assert totals(worker, now=at(6, 30)) == [{"walk": 120, "no_data": 1080}]


def test_samples_after_midnight_reach_the_night_shift(worker):
    make_roster(worker, ("23:00", "01:00"), last_day=MONDAY)
    record(worker.watch, at(24, 50), ("walk", 60))
    assert totals(worker) == [{"walk": 60, "no_data": 7140}]


@pytest.mark.parametrize(("day", "hours"), [(date(2026, 3, 28), 7), (date(2026, 10, 24), 9)])
def test_a_night_shift_has_its_true_length_when_the_clocks_change(active_model, day, hours):
    worker = make_worker(crew=make_crew(time_zone="Europe/Berlin"))
    make_roster(worker, ("22:00", "06:00"), first_day=day, last_day=day)
    record(worker.watch, at(22, day=day), ("walk", 60))
    assert totals(worker) == [{"walk": 60, "no_data": hours * 3600 - 60}]


def test_without_a_roster_shifts_are_when_the_watch_was_worn(worker):
    record(worker.watch, at(6), ("walk", 60), ("flat battery", 600), ("walk", 60))
    record(worker.watch, at(15), ("run", 60))
    assert totals(worker) == [{"walk": 120, "no_data": 600}, {"run": 60}]


def test_a_watch_that_changes_hands_splits_and_a_late_correction_moves_the_split(worker):
    relief = make_worker("002")
    record(worker.watch, at(6), ("walk", 200))
    work_off()
    change(changes.hand_over, worker.watch, relief, at(6, 2))
    assert (totals(worker), totals(relief)) == ([{"walk": 120}], [{"walk": 80}])
    change(changes.unassign, Assignment.objects.get(worker=relief, device=worker.watch))
    assert totals(relief) == []
    assert [gap.recorded() for gap in unassigned.gaps()] == [(at(6, 2), at(6, 3, 20))]


def test_a_move_leaves_old_days_with_the_old_crew(worker):
    old, new = make_crew(), make_crew("Station")
    record(worker.watch, at(6), ("walk", 60))
    record(worker.watch, at(30), ("run", 60))
    change(changes.move, worker, new, MONDAY + DAY)
    work_off()
    assert list(Day.objects.filter(date__lte=MONDAY + DAY).order_by("date").values_list("crew", flat=True)) == [
        old.pk,
        new.pk,
    ]
    for crew, seen in [(old, "walk"), (new, "run")]:
        names = {name for name, _ in timeline(worker, at(0), at(48), make_login(crew.name, supervises=[crew]))}
        assert names == {seen, "no_data"}


def test_a_silent_watch_still_has_its_shifts_even_after_the_site_was_down(worker):
    today = worker.site.today()
    make_roster(make_crew(), ("06:00", "07:00"))
    PlannedUntil.objects.create(site=worker.site, date=today - 3 * DAY)
    staleness.add_new_days()
    assert totals(worker, now=timezone.now() + timedelta(days=1)) == [{"no_data": 3600}] * 3


@pytest.mark.parametrize("roster_comes_first", [True, False])
@pytest.mark.parametrize(
    ("enrolled", "first_day", "nights"),
    [
        (at(25), MONDAY - DAY, [MONDAY, MONDAY + DAY]),
        (at(25), MONDAY + DAY, [MONDAY + DAY]),
        (at(30), MONDAY, [MONDAY + DAY]),  # as the shift ends, but while another crew's goes on
    ],
)
def test_a_newcomer_has_the_night_shift_that_was_running_though_their_watch_is_silent(
    db, monkeypatch, enrolled, first_day, nights, roster_comes_first
):
    monkeypatch.setattr(timezone, "now", lambda: enrolled.replace(tzinfo=ZoneInfo("Asia/Shanghai")).astimezone(UTC))
    make_roster(make_crew("Late", "Asia/Shanghai"), ("23:00", "07:00"))
    crew = make_crew("Night", "Asia/Shanghai")
    if roster_comes_first:
        make_roster(crew, ("22:00", "06:00"), first_day=MONDAY - DAY)
    change(changes.enrol, "001", "Worker 001", crew, first_day)
    if not roster_comes_first:
        make_roster(crew, ("22:00", "06:00"), first_day=MONDAY - DAY)
    monkeypatch.undo()
    work_off()
    assert list(Shift.objects.values_list("day__date", flat=True)) == nights
