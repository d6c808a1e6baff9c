import shutil
from datetime import timedelta
from types import SimpleNamespace
from unittest.mock import Mock

import pytest
from django.db import OperationalError
from django.test import Client
from django.utils import timezone
from prometheus_client.parser import text_string_to_metric_families

from core.background import note_arrival
from core.jobs import all_queues
from core.models import DiskReading, Heartbeat, Message
from core.models.jobs import TRIES
from dashboard.operations import disk
from tests.factories import at, deliver_due, make_crew, make_login, make_worker, record
from timelines.models import Block, Day

pytestmark = pytest.mark.django_db
GB = 2**30


@pytest.fixture(autouse=True)
def usage(monkeypatch):
    usage = SimpleNamespace(total=500 * GB, free=100 * GB)
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: usage)
    return usage


@pytest.fixture
def troubled_site():
    """One block set aside, one late by ten minutes, a silent training worker, and ten days of disk."""
    now = timezone.now()
    record(make_worker().watch, at(6), ("walk", 600))
    first, second = Block.objects.order_by("start")
    Block.objects.filter(pk=first.pk).update(due=None, tries=TRIES, error="ValueError: The file <b> is cut short.")
    Block.objects.filter(pk=second.pk).update(due=now - timedelta(minutes=10))
    note_arrival("timelines.tasks.work_off")
    for process, minutes in [("recognition", 0), ("chores", 0), ("beat", 0), ("training", 30)]:
        Heartbeat.objects.create(process=process, seen=now - timedelta(minutes=minutes))
    DiskReading.objects.create(taken=now - timedelta(days=2), free=119 * GB)


def test_health_needs_no_login_and_silent_workers_do_not_fail_it(client, troubled_site, usage):
    response = client.get("/health/")
    assert (response.status_code, response.json()) == (200, {"database": True, "disk": True, "workers": False})
    usage.free = 0
    assert client.get("/health/").status_code == 503


@pytest.mark.parametrize(("token", "header"), [("", ""), ("", "Bearer "), ("right", ""), ("right", "Bearer wröng")])
def test_metrics_are_closed_without_the_token(client, settings, token, header):
    settings.METRICS_TOKEN = token
    assert client.get("/metrics/", headers={"Authorization": header}).status_code == 401


def test_metrics_give_the_backlog_its_age_and_the_failures(client, settings, troubled_site):
    settings.METRICS_TOKEN = "right"
    text = client.get("/metrics/", headers={"Authorization": "Bearer right"}).text
    found = {
        (sample.name.removeprefix("broomline_"), *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    }
    assert (found["backlog_blocks", "backlog"], found["backlog_blocks", "live"]) == (1, 0)
    assert 600 <= found["backlog_age_seconds", "backlog"] < 900
    assert (found["jobs_set_aside", "block"], found["jobs_failing", "block"]) == (1, 0)
    assert (found["alive", "recognition"], found["alive", "training"]) == (1, 0)
    assert found["disk_days_left",] == pytest.approx(100 / 9.5, rel=0.01)


def test_the_pace_is_the_faster_of_the_last_day_and_the_last_week():
    assert disk.disk().days_left is None
    for days, free in [(7, 114), (1.001, 110), (0.1, 109)]:
        DiskReading.objects.create(taken=timezone.now() - timedelta(days=days), free=free * GB)
    assert disk.disk().days_left == pytest.approx(10, rel=0.01)


def test_admins_get_one_email_a_day_while_the_disk_is_low(settings, mailoutbox, usage):
    settings.EMAIL_ENABLED = True
    for user in (make_login("admin", admin=True), make_login("supervisor")):
        user.email = f"{user.username}@example.org"
        user.save()
    disk.take_reading()
    assert not mailoutbox
    for _ in range(2):
        DiskReading.objects.update(taken=timezone.now() - timedelta(days=1))
        Message.objects.update(created=timezone.now() - timedelta(days=1))
        usage.free -= 10 * GB
        disk.take_reading()
        disk.take_reading()
        deliver_due()
    assert [email.to for email in mailoutbox] == [["admin@example.org"]] * 2
    assert "Days left at this pace: 9." in mailoutbox[0].body


def test_only_admins_hear_of_troubles(client, troubled_site):
    client.force_login(make_login("supervisor", supervises=[make_crew()]))
    assert "set aside" not in client.get("/", follow=True).text
    assert client.get("/system/").status_code == client.post("/system/retry/").status_code == 403
    client.force_login(make_login("admin", admin=True))
    page = client.get("/", follow=True).text
    assert all(trouble in page for trouble in ("disk is filling up", "has stopped", "set aside"))


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("width", [1280, 375])
def test_an_admin_sees_why_work_was_set_aside_and_tries_it_again(live_server, visit, troubled_site, width):
    days = Day.objects.update(due=None, tries=TRIES, error="The worker process died on every try.")
    make_login("admin", admin=True)
    admin = visit(live_server, "admin", width=width)
    admin.page.get_by_role("link", name="See the System page").first.click()
    admin.page.get_by_text("ValueError: The file <b> is cut short.").wait_for()
    admin.page.get_by_role("row", name="Training").get_by_text("Stopped").wait_for()
    admin.check_page()
    admin.page.get_by_role("button", name="Try all again").click()
    admin.page.get_by_text(f"Jobs that will be tried again: {days + 1}.").wait_for()
    assert not any(jobs.set_aside().exists() for jobs in all_queues().values())


@pytest.mark.parametrize(
    ("error", "status", "words"),
    [(OperationalError("gone"), 503, "cannot reach its database"), (KeyError("bug"), 500, "an error of its own")],
)
def test_a_page_that_fails_says_so_in_words(db, monkeypatch, error, status, words):
    client = Client(raise_request_exception=False)
    client.force_login(make_login("an admin", admin=True))
    monkeypatch.setattr("dashboard.operations.status.backlog", Mock(side_effect=error))
    page = client.get("/system/")
    assert page.status_code == status
    assert words in page.text
