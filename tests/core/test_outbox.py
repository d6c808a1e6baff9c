"""Every kind of email, through a real mail server: each recipient gets it once, or a page says why not."""

import socket
import threading
from contextlib import ExitStack
from datetime import timedelta
from unittest.mock import Mock

import pytest
from django.utils import timezone

from core import outbox
from core.errors import Outage
from core.models import Message
from core.outbox.courier import Courier, start_courier
from core.outbox.sending import Recipient, deliver
from core.outbox.transports import TRANSPORTS
from dashboard.reports import scheduling
from sanitation_site import environment
from tests.factories import at, deliver_due, make_crew, make_login, make_worker
from tests.mail import PASSWORD, mail_server
from tests.shifts import make_shift
from tests.sites import eventually
from timelines.alerts.checking import check_site
from timelines.models.reports import ReportSchedule
from timelines.reports import Question

pytestmark = pytest.mark.django_db


@outbox.kind("greeting")
def greeting(message):
    return outbox.Letter("Hello\r\nBcc: x@example.org", "Text")


@pytest.fixture
def start_server(settings, monkeypatch, tmp_path):
    with ExitStack() as stack:

        def start(scheme="smtp+tls"):
            mailbox = stack.enter_context(mail_server(tmp_path, scheme))
            for name, value in mailbox.environment.items():
                monkeypatch.setenv(name, value)
            for name, value in (environment.email() | {"EMAIL_ENABLED": True}).items():
                setattr(settings, name, value)
            return mailbox

        yield start


def deliver_again():
    Message.objects.pending().update(due=timezone.now())
    deliver_due()


def supervisor(name, crew):
    login = make_login(name, supervises=[crew])
    login.email = f"{name}@example.org"
    login.save()
    return login


@pytest.mark.parametrize("scheme", ["smtp+tls", "smtp+ssl", "smtps"])
def test_a_message_arrives_once_and_its_subject_stays_one_line(start_server, scheme):
    mailbox = start_server(scheme)
    for _ in range(2):
        outbox.send("greeting", outbox.by_email("a@example.org", "en"), topic="same")
        deliver_again()
    [(address, email)] = mailbox.received
    assert (address, email["Subject"], email["Bcc"]) == ("a@example.org", "Hello Bcc: x@example.org", None)
    assert Message.objects.get().outcome == Message.Outcome.SENT


def test_one_deferred_or_refused_recipient_of_a_report_affects_no_other(start_server, client):
    mailbox = start_server()
    mailbox.replies = {"slow@example.org": "450 Mailbox busy", "gone@example.org": "550 No such <b>user"}
    owner = supervisor("owner", make_crew())
    addresses = ["slow@example.org", "gone@example.org", "fine@example.org"]
    scheduling.schedule(owner, Question(at(0).date(), at(0).date()), "day", addresses, "en")
    ReportSchedule.objects.update(next_first=at(0).date(), due=at(33))
    scheduling.queue_next(*ReportSchedule.objects.claim(1))
    deliver_again()
    assert mailbox.addresses() == ["fine@example.org"]
    client.force_login(owner)
    page = client.get("/reports/schedules/").text
    assert "asked to try later (450 Mailbox busy)" in page
    assert "refused it (550 No such &lt;b&gt;user)" in page
    mailbox.replies = {}
    deliver_again()
    assert mailbox.addresses() == ["fine@example.org", "slow@example.org"]


def test_one_crews_refused_alert_holds_up_no_other_crews(start_server, client):
    mailbox = start_server()
    mailbox.refused_text = "Worker 1"
    for number, name in enumerate(["Market", "Station"], 1):
        worker = make_worker(str(number), make_crew(name))
        supervisor(name, make_crew(name))
        make_shift(worker, at(6), at(14))
    check_site(worker.site, at(7))
    deliver_again()
    assert mailbox.addresses() == ["Station@example.org"]
    client.force_login(make_login("admin", admin=True))
    assert "554 Looks like spam" in client.get("/system/messages/").text


def test_a_wrong_login_or_certificate_is_named_and_the_message_waits(start_server, settings, monkeypatch):
    mailbox = start_server()
    outbox.send("greeting", outbox.by_email("a@example.org", "en"))
    settings.EMAIL_HOST_PASSWORD = "wrong"
    deliver_again()
    assert "did not accept the site's login" in outbox.trouble_with("email")
    settings.EMAIL_HOST_PASSWORD = PASSWORD
    with monkeypatch.context() as patch:
        patch.delenv("SSL_CERT_FILE")
        deliver_again()
    assert "No secure connection" in outbox.trouble_with("email")
    deliver_again()
    assert (mailbox.addresses(), outbox.trouble_with("email")) == (["a@example.org"], "")


def test_a_message_that_is_deferred_for_days_is_given_up(start_server):
    start_server().replies = {"a@example.org": "451 Later"}
    outbox.send("greeting", outbox.by_email("a@example.org", "zh-hans"))
    Message.objects.update(created=timezone.now() - timedelta(hours=1))
    deliver_again()
    assert Message.objects.get().due > timezone.now() + timedelta(minutes=10)
    Message.objects.update(created=timezone.now() - timedelta(days=3))
    deliver_again()
    assert Message.objects.get().outcome == Message.Outcome.FAILED


@pytest.mark.django_db(transaction=True)
def test_a_server_that_hangs_holds_up_no_other_transport(settings, monkeypatch):
    delivered = []
    monkeypatch.setattr("core.outbox.courier.HANGS_AFTER_S", 60)
    monkeypatch.setitem(TRANSPORTS, "test", lambda message, letter: delivered.append(message.address))
    courier = Courier()
    with socket.create_server(("127.0.0.1", 0)) as silent:
        settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
        settings.EMAIL_ENABLED = True
        settings.EMAIL_HOST, settings.EMAIL_PORT = silent.getsockname()
        outbox.send("greeting", [to for number in range(9) for to in outbox.by_email(f"{number}@example.org", "en")])
        outbox.send("greeting", [Recipient("test", "last", "en")])
        while courier.start_next():
            pass
        assert eventually(lambda: delivered, 5) == ["last"]
        assert not Message.objects.filter(transport="email").exclude(error="").exists()
    eventually(lambda: not courier.under_way)
    assert Message.objects.failing().count() == 4


@pytest.mark.django_db(transaction=True)
def test_urgent_messages_to_one_address_go_in_order_under_one_claim_and_fail_alone(monkeypatch):
    tried = []

    def transport(message, letter):
        tried.append((message.topic, message.claim))
        if message.topic == "1":
            raise Outage("Busy")

    monkeypatch.setitem(TRANSPORTS, "test", transport)
    for topic in "012":
        outbox.send("greeting", [Recipient("test", "hook", "en")], topic=topic, urgent=True)
    outbox.send("greeting", [Recipient("test", "hook", "en")], topic="digest")
    courier = Courier()
    assert courier.start_next()
    eventually(lambda: not courier.under_way)
    topics, claims = zip(*tried, strict=True)
    assert topics == ("0", "1", "2")
    assert len(set(claims)) == 1
    outcomes = [message.outcome for message in Message.objects.order_by("pk")]
    assert outcomes == ["sent", "retrying", "sent", "waiting"]


@pytest.mark.django_db(transaction=True)
def test_messages_that_wait_behind_a_slow_one_keep_their_lease(monkeypatch, settings):
    settings.LEASE_S = 600
    monkeypatch.setattr("core.jobs.RENEW_EVERY_S", 0.01)
    for topic in "01":
        outbox.send("greeting", [Recipient("test", "hook", "en")], topic=topic, urgent=True)
    claimed = Message.objects.claim(2)
    first_lease = Message.objects.get(topic="1").due

    def slow(message, letter):
        eventually(lambda: Message.objects.get(topic="1").due > first_lease, 5)

    monkeypatch.setitem(TRANSPORTS, "test", slow)
    deliver(claimed)
    assert [message.outcome for message in Message.objects.all()] == ["sent", "sent"]


@pytest.mark.django_db(transaction=True)
def test_a_message_counts_as_sent_while_the_next_of_its_claim_hangs(monkeypatch):
    monkeypatch.setattr("core.jobs.RENEW_EVERY_S", 0.01)
    for topic in "01":
        outbox.send("greeting", [Recipient("test", "hook", "en")], topic=topic, urgent=True)

    def hangs_at_the_second(message, letter):
        if message.topic == "1":  # a crash now must not send the first again
            eventually(lambda: Message.objects.get(topic="0").sent, 5)

    monkeypatch.setitem(TRANSPORTS, "test", hangs_at_the_second)
    deliver(Message.objects.claim(2))
    assert [message.outcome for message in Message.objects.all()] == ["sent", "sent"]


@pytest.mark.parametrize(("transport", "digests"), [("test", 12), ("email", 8)])
def test_messages_that_hang_make_way_for_others_and_leave_room_for_an_emergency(monkeypatch, transport, digests):
    monkeypatch.setattr("core.outbox.courier.HANGS_AFTER_S", 0)
    ended = threading.Event()
    monkeypatch.setattr("core.outbox.courier.Courier._deliver", lambda courier, claimed: ended.wait(30))
    courier = Courier()
    outbox.send("greeting", [Recipient(transport, str(number), "en") for number in range(30)])
    while courier.start_next():
        pass
    outbox.send("greeting", [Recipient(transport, "urgent", "en")], urgent=True)
    started = courier.start_next()
    ended.set()
    assert started
    assert len(courier.under_way) == digests + 1


@pytest.mark.django_db(transaction=True)
def test_the_courier_outlasts_a_machine_that_is_out_of_threads(monkeypatch, settings):
    settings.LEASE_S = 0
    start = Mock(side_effect=[RuntimeError("can't start new thread"), SystemExit])
    monkeypatch.setattr("core.outbox.courier.Thread", Mock(return_value=Mock(start=start)))
    outbox.send("greeting", [Recipient("test", "urgent", "en")], urgent=True)
    with pytest.raises(SystemExit):  # which only a second try at the same message reaches
        Courier().run()


def test_a_courier_that_cannot_start_ends_its_process_and_so_is_started_again(monkeypatch):
    monkeypatch.setattr("core.outbox.courier.get_ready", Mock(side_effect=MemoryError))
    with pytest.raises(MemoryError):
        start_courier()


def test_a_digest_that_grew_is_not_taken_for_a_copy_and_none_joins_an_emergency():
    hook = Recipient("webhook", "channel 1", "en")
    outbox.send("alerts", [hook], urgent=True, ids=[1])
    outbox.add_to_digest("alerts", hook, [2])
    before = Message.objects.latest("pk").identity
    outbox.add_to_digest("alerts", hook, [3])
    assert [message.details["ids"] for message in Message.objects.order_by("pk")] == [[1], [2, 3]]
    assert Message.objects.latest("pk").identity != before
