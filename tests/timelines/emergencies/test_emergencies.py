from datetime import timedelta
from unittest.mock import Mock

import numpy as np
import pytest
from django.utils import timezone

from core.clock import EPOCH, to_micros
from core.errors import Outage
from core.models import Channel, Message
from core.outbox.transports import TRANSPORTS
from fleet import changes
from fleet.models import Device, Hours, Site
from recognition.signal.recording import Recording, even_times
from tests.factories import MONDAY, at, change, deliver_due, make_crew, make_login, make_roster, make_worker, work_off
from tests.shifts import make_shift
from timelines.alerts.checking import check_site
from timelines.emergencies import answering
from timelines.emergencies.chain import unreachable_crews
from timelines.emergencies.tasks import escalate_emergencies
from timelines.letters import announce_finished_shifts
from timelines.models.alerts import Alert
from timelines.models.emergencies import Emergency, EscalationStep
from uploads import events, samples
from uploads.models import Event


@pytest.fixture
def worker(db, settings):
    settings.EMAIL_ENABLED = True
    return make_worker()


def reachable(name, **role):
    login = make_login(name, **role)
    login.email = f"{name}@example.org"
    login.save()
    return login


@pytest.fixture
def call(client):
    def post(device, kind="sos", time=None, **place):
        body = {"kind": kind, "time": (time or timezone.now()).isoformat(), **place}
        headers = {"Authorization": f"Bearer {device.issue_key()}"}
        assert client.post("/api/v1/events/", body, "application/json", headers=headers).status_code < 300

    return post


def told(mailoutbox):
    """Who got an email since this was last asked."""
    deliver_due()
    names = sorted(email.to[0].split("@")[0] for email in mailoutbox)
    mailoutbox.clear()
    return names


def next_step():
    Emergency.objects.pending().update(due=timezone.now())
    escalate_emergencies()


@pytest.mark.parametrize("clock_error", [timedelta(), timedelta(days=-40), timedelta(days=400), EPOCH - timezone.now()])
def test_a_call_opens_one_emergency_whatever_the_clock_says_and_it_never_closes_by_itself(
    worker, call, client, clock_error
):
    time = timezone.now() + clock_error
    for _ in range(2):
        call(worker.watch, time=time)
    call(worker.watch, time=time + timedelta(seconds=30), lat=60.1, lon=24.9)
    check_site(worker.site, timezone.now() + timedelta(days=30))
    client.force_login(make_login("boss", supervises=[make_crew()]))
    [alert] = client.get("/api/v1/alerts/?worker=001").json()["results"]
    assert (alert["kind"], alert["closed"], alert["place"]["lat"]) == ("sos", None, 60.1)
    client.force_login(make_login("other", supervises=[make_crew("Station")]))
    assert client.get("/api/v1/alerts/?worker=001").json()["results"] == []


def test_a_device_that_nobody_wears_reaches_the_admins_at_once(worker, call, mailoutbox):
    reachable("admin", admin=True), reachable("boss", supervises=[make_crew()])
    spare = Device.objects.create(serial="spare")
    call(spare, "fall"), call(spare, "fall")
    deliver_due()
    [email] = mailoutbox
    assert email.to == ["admin@example.org"]
    assert email.subject == "Fall reported: Device spare, which is assigned to nobody"


def test_it_escalates_until_someone_takes_it_and_again_if_they_hand_it_back(worker, call, mailoutbox):
    boss, _ = reachable("boss", supervises=[make_crew()]), reachable("admin", admin=True)
    reachable("other", supervises=[make_crew("Station")])
    call(worker.watch, lat=60.12345, lon=24.9)
    deliver_due()
    assert "60.1" not in mailoutbox[0].body
    assert told(mailoutbox) == ["boss"]
    escalate_emergencies()
    assert told(mailoutbox) == []
    for expected in (["admin"], ["admin", "boss"]):
        next_step()
        assert told(mailoutbox) == expected
    answering.take(boss, Alert.objects.get())
    next_step()
    assert told(mailoutbox) == []
    answering.hand_back(boss, Alert.objects.get())
    assert told(mailoutbox) == ["boss"]


def test_a_sites_own_chain_passes_those_whom_nothing_reaches_and_shows_it_to_the_told(worker, call, mailoutbox):
    make_login("boss", supervises=[make_crew()])
    on_duty = reachable("duty", supervises=[make_crew("Station")])
    assert unreachable_crews(Site.objects.all()) == {worker.site: [make_crew()]}
    EscalationStep.objects.create(site=worker.site, who="supervisors")
    EscalationStep.objects.create(site=worker.site, who="login", user=on_duty)
    assert unreachable_crews(Site.objects.all()) == {}
    call(worker.watch)
    assert told(mailoutbox) == ["duty"]
    assert answering.to_answer(on_duty).get().kind == "sos"


def test_a_foremans_own_call_goes_past_them(worker, call, mailoutbox):
    reachable("001", supervises=[make_crew()], worker=worker), reachable("admin", admin=True)
    call(worker.watch)
    assert told(mailoutbox) == ["admin"]


def test_a_new_call_is_heard_though_an_old_one_was_taken_and_left_open(worker, call, mailoutbox):
    boss = reachable("boss", supervises=[make_crew()])
    call(worker.watch, time=timezone.now() - timedelta(hours=3))
    answering.take(boss, Alert.objects.get())
    assert told(mailoutbox) == []
    call(worker.watch)
    assert told(mailoutbox) == ["boss"]
    assert Alert.objects.unanswered().count() == 1


def test_a_new_call_is_heard_though_a_slow_clock_dates_it_before_the_one_that_was_taken(worker, call, mailoutbox):
    boss = reachable("boss", supervises=[make_crew()])
    now = timezone.now()
    call(worker.watch, time=now - timedelta(hours=1))
    Event.objects.update(received=now - timedelta(hours=1))
    for minutes_back, expected in [(180, ["boss"]), (179, [])]:  # a new call, and the device's repeat of it
        answering.take(boss, Alert.objects.get())
        assert told(mailoutbox) == []
        call(worker.watch, time=now - timedelta(minutes=minutes_back))
        assert told(mailoutbox) == expected


def test_the_calls_that_waited_in_a_dead_spot_raise_one_alarm_at_the_latest_place(worker, call, mailoutbox):
    reachable("boss", supervises=[make_crew()])
    for minutes_back in (45, 30, 15):
        call(worker.watch, time=timezone.now() - timedelta(minutes=minutes_back), lat=minutes_back, lon=24.9)
    assert told(mailoutbox) == ["boss"]
    assert (Emergency.objects.get().calls, Alert.objects.get().called_from.lat) == (3, 15)


def test_a_new_call_goes_to_the_crew_of_today_and_says_its_own_time(worker, call, mailoutbox):
    boss, _ = reachable("boss", supervises=[make_crew()]), reachable("new", supervises=[make_crew("Station")])
    now = timezone.now()
    call(worker.watch, time=now - timedelta(hours=3))
    answering.take(boss, Alert.objects.get())
    assert told(mailoutbox) == []
    change(changes.move, worker, make_crew("Station"), now.date())
    call(worker.watch, time=now)
    deliver_due()
    [email] = mailoutbox
    assert email.to == ["new@example.org"]
    assert f"Reported 2 times, last at {now:%H:%M}" in email.body
    assert answering.to_answer(boss).exists()


def test_a_slow_clock_does_not_put_off_the_reminders(worker, call):
    reachable("admin", admin=True)
    call(worker.watch, time=timezone.now() - timedelta(days=40))
    next_step()
    assert Emergency.objects.get().due <= timezone.now() + timedelta(minutes=5)


def test_a_call_without_a_time_is_heard_soon_after_a_test_was_closed(worker):
    untimed = events.Reported("sos", None, None)
    events.store(worker.watch.pk, untimed)
    answering.close(make_login("admin", admin=True), Alert.objects.get(), "test", "")
    Event.objects.update(received=timezone.now() - timedelta(minutes=1))
    events.store(worker.watch.pk, untimed)
    assert Alert.objects.unanswered().count() == 1


def test_a_former_supervisor_is_not_reminded(worker, call, mailoutbox):
    boss, _ = reachable("boss", supervises=[make_crew()]), reachable("admin", admin=True)
    call(worker.watch)
    next_step()
    assert told(mailoutbox) == ["admin", "boss"]
    boss.crews.clear()
    next_step()
    assert told(mailoutbox) == ["admin"]


def test_a_channel_that_fails_reaches_nobody_until_a_message_gets_through(worker, call, mailoutbox, monkeypatch):
    boss = reachable("boss", supervises=[make_crew()])
    Channel.objects.create(transport="webhook")  # it gets through, but is no step of the chain
    monkeypatch.setitem(TRANSPORTS, "webhook", Mock())
    with monkeypatch.context() as broken:
        broken.setitem(TRANSPORTS, "email", Mock(side_effect=Outage("No answer")))
        call(worker.watch)
        deliver_due()
    assert unreachable_crews(Site.objects.all()) == {worker.site: [make_crew()]}

    reachable("admin", admin=True)
    escalate_emergencies()  # the three minutes are not over
    assert told(mailoutbox) == ["admin"]
    answering.close(boss, Alert.objects.get(), "test", "")
    call(worker.watch, "fall")
    assert told(mailoutbox) == ["admin", "boss"]
    call(worker.watch, "sos")
    escalate_emergencies()
    assert told(mailoutbox) == ["boss"]


@pytest.mark.parametrize(
    ("hours_late", "clock_error_s", "caller"),
    [(3, None, "001"), (3, 2, "001"), (50, 2, "001"), (50, None, "002"), (3, -3 * 3600, "002"), (0.1, -400, "002")],
)
def test_a_late_call_is_of_who_had_the_watch_then_and_both_crews_hear_of_it(
    worker, call, mailoutbox, hours_late, clock_error_s, caller
):
    reachable("boss", supervises=[make_crew()])
    reachable("next", supervises=[make_crew("Station")])
    now = timezone.now()
    change(changes.hand_over, worker.watch, make_worker("002", make_crew("Station")), now - timedelta(minutes=2))
    Device.objects.update(clock_error_s=clock_error_s)
    call(worker.watch, time=now - timedelta(hours=hours_late))
    deliver_due()
    is_in_doubt = caller == "001"
    assert Alert.objects.get().worker.staff_number == caller
    assert ("passed to Worker 002 (002)" in mailoutbox[0].body) == is_in_doubt
    assert told(mailoutbox) == (["boss", "next"] if is_in_doubt else ["next"])


def fall(start, impact_mg=3500, still_s=200):
    """Half a minute of walking, an impact, stillness, and walking again."""
    chance = np.random.default_rng(0)
    parts = [chance.normal(0, 200, (750, 3)), [[impact_mg, 0, -1000]], chance.normal(0, 8, (25 * still_s, 3))]
    mg = (np.vstack([*parts, parts[0]]) + np.array([0, 0, 1000])).astype(np.int16)
    return Recording(even_times(to_micros(start), 25, len(mg)), mg)


@pytest.mark.parametrize(
    ("hour", "impact_mg", "still_s", "opens"),
    [(6.05, 3500, 200, 1), (6.05, 2300, 200, 0), (6.05, 3500, 160, 0), (7.1, 3500, 200, 0), (8.1, 3500, 200, 0)],
    ids=["on shift", "soft", "moved again", "planned break", "off shift"],
)
def test_an_impact_and_three_motionless_minutes_open_a_check_once(worker, monkeypatch, hour, impact_mg, still_s, opens):
    monkeypatch.setattr("timelines.emergencies.opening.IMPACTS_MATTER_FOR", timezone.now() - at(0))
    make_roster(worker, ("06:00", "08:00"), last_day=MONDAY)
    Hours.objects.update(break_start="07:00", break_end="07:30")
    recording = fall(at(hour), impact_mg, still_s)
    for first in range(0, len(recording), 1500):  # a minute at a time, and with no model
        samples.store(worker.watch, "s", Recording(recording.times[first:][:1500], recording.mg[first:][:1500]))
        work_off()
    Alert.objects.update(closed=timezone.now())
    worker.watch.blocks.mark_stale()
    work_off()
    assert list(Alert.objects.values_list("kind", flat=True)) == ["check"] * opens


def test_an_old_recording_opens_no_check(worker):
    samples.store(worker.watch, "s", fall(at(6)))
    work_off()
    assert not Alert.objects.exists()


def test_an_outage_sends_one_message_and_gathers_the_stragglers_into_one_more(worker, mailoutbox):
    reachable("boss", supervises=[make_crew()])
    for number in range(12):
        make_shift(make_worker(f"x{number}"), at(6), at(14), ("sweep", 60 * (number // 3) + 1))
    for minute in range(31, 36):
        check_site(worker.site, at(6, minute))
        deliver_due()
    assert [email.subject for email in mailoutbox] == ["Broomline: 3 new alerts"]
    Message.objects.pending().update(due=timezone.now())
    deliver_due()
    assert [email.subject for email in mailoutbox[1:]] == ["Broomline: 9 new alerts"]


def test_each_channel_carries_only_what_its_person_chose(worker, call):
    boss = reachable("boss", supervises=[make_crew()])
    boss.channels.create(transport="email", least_severity=Channel.Wanted.NONE)
    sms = boss.channels.create(transport="apprise", least_severity=Channel.Wanted.EMERGENCIES)
    phone, hook = boss.channels.create(transport="push"), Channel.objects.create(transport="webhook")
    make_shift(worker, at(6), at(14))
    check_site(worker.site, at(7))
    call(worker.watch)
    queued = set(Message.objects.values_list("channel", "kind", "priority"))
    assert queued == {
        *[(phone.pk, "alerts", 1), (hook.pk, "alerts", 1)],
        *[(sms.pk, "emergency", 0), (phone.pk, "emergency", 0), (hook.pk, "alerts", 0)],
    }


def test_a_finished_shift_is_announced_once(worker):
    Channel.objects.create(transport="webhook", events=["shift.finished"], created=at(0))
    shift = make_shift(worker, at(6), at(14))
    for now, expected in [(at(14, 5), []), (at(14, 15), [shift.pk]), (at(15), [shift.pk])]:
        announce_finished_shifts(now)
        assert [message.details["shift_id"] for message in Message.objects.all()] == expected
