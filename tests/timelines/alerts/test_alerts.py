import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from fleet.models import Device
from tests.factories import MONDAY, at, make_crew, make_login, make_worker
from tests.shifts import make_shift
from timelines.alerts.checking import check_site
from timelines.alerts.mail import email_new_alerts
from timelines.models import Block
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
        patch.setattr("timelines.alerts.mail.send_mail", refuse)
        email_new_alerts()
    email_new_alerts()
    email_new_alerts()
    [message] = mailoutbox
    assert message.to == ["Market@example.org"]
    assert "Worker 001 (001): Watch silent" in message.body
