from datetime import date, datetime
from smtplib import SMTPDataError, SMTPServerDisconnected
from zoneinfo import ZoneInfo

import pytest
from django.core.mail.backends.locmem import EmailBackend
from django.utils import timezone

from core.models import Message
from core.models.jobs import TRIES
from dashboard.reports import files
from dashboard.reports.tasks import send_reports
from fleet.models import Crew, Site
from tests.factories import MONDAY, at, deliver_due, make_login
from timelines.models.reports import Period, ReportSchedule


def send_due():
    send_reports()
    deliver_due()


@pytest.fixture
def order(city, client, clock, settings):
    """Schedules a daily report on Monday, as the supervisor, and moves on to the time to send it."""
    settings.EMAIL_ENABLED = True

    def post(query="", recipients="office@example.org"):
        clock(at(12))
        client.force_login(city.boss)
        response = client.post(f"/reports/schedules/?{query}", {"period": "day", "recipients": recipients})
        clock(at(33))
        return response

    return post


def test_a_period_is_sent_once_when_it_is_due_even_by_two_workers_at_once(city, order, clock, mailoutbox, monkeypatch):
    Crew.objects.filter(pk=city.market.pk).update(name="Market\nBcc: x@example.org")
    order(f"crew={city.market.pk}", " a@example.org；b@example.org, a@example.org")
    clock(at(32, 59))
    send_due()
    assert not mailoutbox

    def overtaken(report):
        monkeypatch.setattr(files, "as_xlsx", as_xlsx)
        send_due()
        return as_xlsx(report)

    as_xlsx = files.as_xlsx
    monkeypatch.setattr(files, "as_xlsx", overtaken)
    clock(at(33))
    send_due()
    send_due()
    assert sorted(message.recipients() for message in mailoutbox) == [["a@example.org"], ["b@example.org"]]
    assert mailoutbox[0].subject == "Broomline: By worker · Market Bcc: x@example.org · Mon 1 Jun 2026"


def test_a_report_holds_what_its_owner_may_see_at_the_time_of_sending(city, order, mailoutbox, clock):
    order()
    order(f"crew={city.market.pk}")
    city.boss.crews.set([city.east])
    send_due()
    assert ["Shift time: 0:30" in message.body for message in mailoutbox] == [True]
    assert "no longer" in Message.objects.last().error
    city.boss.is_active = False
    city.boss.save()
    clock(at(57))
    send_due()
    assert len(mailoutbox) == 1


@pytest.mark.parametrize(
    ("step", "trouble", "sent_later"),
    [
        ("open", ConnectionRefusedError(), 1),
        ("send_messages", SMTPDataError(451, "later"), 1),
        ("send_messages", SMTPDataError(554, "never"), 0),
        ("send_messages", SMTPServerDisconnected(), 0),
    ],
)
def test_an_email_is_tried_again_only_if_it_surely_did_not_go(
    order, mailoutbox, monkeypatch, step, trouble, sent_later
):
    def fail(*args):
        raise trouble

    order()
    with monkeypatch.context() as patch:
        patch.setattr(EmailBackend, step, fail)
        send_due()
    assert Message.objects.get().error
    Message.objects.pending().update(due=timezone.now())
    send_due()
    assert len(mailoutbox) == sent_later
    assert bool(Message.objects.get().error) != bool(sent_later)


def test_a_schedule_that_raises_is_set_aside_holds_up_no_other_and_loses_no_period(city, order, clock, mailoutbox):
    order(recipients="first@example.org")
    order(recipients="second@example.org")
    broken = ReportSchedule.objects.first()
    ReportSchedule.objects.filter(pk=broken.pk).update(recipients=1)
    for minute in range(TRIES):
        clock(at(33, minute))
        send_due()
    assert [email.to for email in mailoutbox] == [["second@example.org"]]
    assert "TypeError" in ReportSchedule.objects.set_aside().get(pk=broken.pk, next_first=MONDAY).error

    ReportSchedule.objects.filter(pk=broken.pk).update(recipients=broken.recipients)
    ReportSchedule.objects.try_once_more()
    send_due()
    assert [email.to for email in mailoutbox] == [["second@example.org"], ["first@example.org"]]


def test_a_schedule_waits_for_a_site_whose_time_zone_has_changed(order, clock, mailoutbox):
    order()
    Site.objects.update(time_zone="Pacific/Honolulu")
    send_due()
    assert not mailoutbox
    clock(datetime(2026, 6, 2, 9, tzinfo=ZoneInfo("Pacific/Honolulu")))
    send_due()
    assert len(mailoutbox) == 1


def test_a_schedule_needs_email_and_good_addresses_and_is_its_owners_to_stop(city, order, client, settings):
    assert "“office” is not an email address" in order(recipients="office").text
    settings.EMAIL_ENABLED = False
    assert "Email is not set up" in order().text
    settings.EMAIL_ENABLED = True
    order()
    stop = f"/reports/schedules/{ReportSchedule.objects.get().pk}/stop/"
    client.force_login(make_login("other", supervises=[city.market]))
    assert "office@example.org" not in client.get("/reports/schedules/").text
    assert client.post(stop).status_code == 404
    client.force_login(city.admin)
    client.post(stop)
    assert not ReportSchedule.objects.exists()


def test_weeks_begin_on_monday_and_months_have_their_own_length():
    assert Period.WEEK.around(date(2026, 6, 7)) == (MONDAY, date(2026, 6, 7))
    assert Period.MONTH.around(date(2028, 2, 10)) == (date(2028, 2, 1), date(2028, 2, 29))
