import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from core.models import Message
from fleet.models import Device
from registry.models import Activity
from tests.factories import MONDAY, at, deliver_due, make_crew, make_login, make_roster, make_worker, record, work_off
from tests.shifts import make_shift
from timelines.alerts.checking import check_site
from timelines.alerts.wording import explanation
from timelines.corrections import correct
from timelines.models import Block, Shift
from timelines.models.alerts import Alert, HotDay

HOUR = 3600


@pytest.fixture
def worker(db):
    return make_worker()


def open_at(worker, now):
    check_site(worker.site, now)
    return sorted(Alert.objects.open().values_list("kind", flat=True))


def test_a_silent_watch_fires_once_and_closes_when_heard_again(worker):
    make_shift(worker, at(6), at(14), ("sweep", HOUR))
    assert open_at(worker, at(7, 29)) == []
    assert open_at(worker, at(7, 31)) == open_at(worker, at(8)) == ["silent"]
    make_shift(worker, at(6), at(14), ("sweep", HOUR), ("waiting", HOUR))
    assert open_at(worker, at(8, 1)) == []
    assert Alert.objects.get().closed == at(8, 1)


def test_a_watch_that_calls_in_without_samples_is_silent_unless_the_site_is_behind(worker):
    make_shift(worker, at(6), at(14), ("sweep", HOUR))
    Device.objects.update(last_contact=at(8))
    worker.days.update(due=at(7))
    assert open_at(worker, at(8)) == []
    worker.days.update(due=None)
    assert open_at(worker, at(8)) == ["silent"]


@pytest.mark.parametrize(
    ("between", "expected"),
    [
        (("daily", 600), []),
        (("daily", 599), ["long_work"]),
        (("no_data", 1200), ["long_work"]),
        (("unsure", 1200), ["long_work"]),
        (("not_worn", 1200), ["long_work"]),
    ],
)
def test_only_worn_minutes_without_work_or_travel_are_a_break(worker, between, expected):
    make_shift(worker, at(6), at(14), ("sweep", 2 * HOUR), between, ("walk", 2 * HOUR))
    assert open_at(worker, at(10, 25)) == expected


def test_a_gap_is_not_work_either(worker):
    make_shift(worker, at(6), at(14), ("sweep", HOUR), ("no_data", 3 * HOUR), ("sweep", HOUR))
    assert open_at(worker, at(11)) == []


def test_a_hot_day_has_stricter_limits(worker):
    make_shift(worker, at(6), at(14), ("sweep", 2 * HOUR))
    assert open_at(worker, at(8)) == []
    HotDay.objects.create(site=worker.site, date=MONDAY)
    assert open_at(worker, at(8)) == ["long_work"]


def test_a_worker_without_a_roster_raises_no_alerts_about_hours(worker):
    make_shift(worker, at(-6), at(-1), ("sweep", 5 * HOUR), rostered=False)
    make_shift(worker, at(6), at(12), ("sweep", 6 * HOUR), rostered=False)
    assert open_at(worker, at(12)) == open_at(worker, at(13)) == []


def test_a_watch_may_come_off_for_the_planned_break(worker):
    script = ("sweep", HOUR), ("not_worn", HOUR)
    make_shift(worker, at(6), at(14), *script)
    assert open_at(worker, at(8)) == ["not_worn"]
    make_shift(worker, at(6), at(14), *script, break_start=at(7), break_end=at(7, 30))
    assert open_at(worker, at(8)) == []


def test_rest_is_measured_between_days_and_not_inside_a_split_shift(worker):
    for start, end in [(-10, -2), (6, 10), (12, 16)]:
        make_shift(worker, at(start), at(end))
    assert open_at(worker, at(6, 5)) == ["short_rest"]
    assert Alert.objects.get().amount == 8 * HOUR
    assert open_at(worker, at(12, 5)) == []


def test_a_wavering_battery_fires_once(worker):
    for battery, expected in [(15, 0), (14, 1), (16, 1), (14, 1), (60, 0)]:
        Device.objects.update(battery=battery, last_contact=at(6))
        assert open_at(worker, at(6)) == ["low_battery"] * expected
    assert Alert.objects.count() == 1


def test_samples_that_were_set_aside_are_failed_uploads(worker):
    Block.objects.create(device=worker.watch, start=0, due=None, tries=4)
    assert open_at(worker, at(6)) == ["failed_uploads"]
    Block.objects.mark_stale()
    assert open_at(worker, at(6)) == []


def test_a_check_makes_no_more_queries_for_more_workers(worker):
    def queries():
        with CaptureQueriesContext(connection) as made:
            check_site(worker.site, at(12))
        return len(made)

    make_shift(worker, at(6), at(14), ("sweep", 5 * HOUR))
    few = queries()
    for number in range(5):
        make_shift(make_worker(f"x{number}"), at(6), at(14), ("sweep", 5 * HOUR))
    assert queries() == few


def test_an_alert_is_emailed_once_to_its_own_crew_even_after_a_failure(worker, settings, mailoutbox, monkeypatch):
    def refuse(*args):
        raise ConnectionRefusedError

    settings.EMAIL_ENABLED = True
    for name in ("Market", "Station"):
        login = make_login(name, supervises=[make_crew(name)])
        login.email = f"{name}@example.org"
        login.save()
    make_shift(worker, at(6), at(14))
    check_site(worker.site, at(7))
    with monkeypatch.context() as patch:
        patch.setattr("django.core.mail.backends.locmem.EmailBackend.open", refuse)
        deliver_due()
    for _ in range(2):
        check_site(worker.site, at(7))
        Message.objects.pending().update(due=timezone.now())
        deliver_due()
    [message] = mailoutbox
    assert message.to == ["Market@example.org"]
    assert "Worker 001 (001): Watch silent" in message.body


def test_a_watch_laid_down_for_the_planned_break_is_not_said_to_have_worked_through(worker):
    script = ("sweep", 2 * HOUR), ("unsure", 600), ("not_worn", 1200), ("walk", 2 * HOUR)
    make_shift(worker, at(6), at(14), *script, break_start=at(8), break_end=at(8, 30))
    assert open_at(worker, at(10, 35)) == []


def test_a_silence_that_outlasts_the_shift_is_not_said_to_have_ended(worker):
    make_shift(worker, at(6), at(14), ("sweep", HOUR))
    assert (open_at(worker, at(13)), open_at(worker, at(14, 1))) == (["silent"], [])
    assert Alert.objects.get().ending == Alert.Ending.SHIFT_ENDED


@pytest.mark.parametrize(
    ("contact", "said"), [(None, "never connected"), (at(7, 55), "no usable movement"), (at(6), "flat or out of reach")]
)
def test_a_silent_watch_says_what_is_known_of_it(worker, contact, said):
    make_shift(worker, at(6), at(14))
    Device.objects.update(last_contact=contact)
    open_at(worker, at(8))
    assert said in explanation(Alert.objects.get())


def test_a_worker_without_a_watch_is_not_said_to_have_a_flat_one(worker):
    make_shift(worker, at(6), at(14))
    worker.assignments.update(end=at(0))
    open_at(worker, at(8))
    assert explanation(Alert.objects.get()).endswith("No watch is assigned to this worker.")


def test_an_open_alert_follows_why_the_watch_is_silent(worker):
    make_shift(worker, at(6), at(14))
    worker.assignments.update(end=at(0))
    open_at(worker, at(8))
    worker.assignments.update(end=None)
    open_at(worker, at(9))
    alert = Alert.objects.get()
    assert (alert.opened, alert.closed) == (at(8), None)
    assert explanation(alert).endswith("The watch has never connected.")


def test_a_night_shift_runs_into_a_hot_day_and_its_alerts_keep_its_date(worker):
    make_shift(worker, at(22), at(30), ("sweep", 3 * HOUR))
    HotDay.objects.create(site=worker.site, date=at(24).date())
    assert (open_at(worker, at(23, 55)), open_at(worker, at(25))) == ([], ["long_work"])
    assert Alert.objects.get().working_date == MONDAY


def test_a_correction_of_missing_time_neither_closes_the_alert_nor_raises_the_watchs_share(worker, active_model):
    make_roster(worker, ("06:00", "08:00"), last_day=MONDAY)
    record(worker.watch, at(6), ("walk", 60))
    work_off()
    correct(make_login("admin", admin=True), worker, at(6), at(7), Activity.objects.get(name="sweep"), "I saw her")
    assert open_at(worker, at(7)) == ["silent"]
    assert Shift.objects.get().worn_s == 60
