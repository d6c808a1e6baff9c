"""A site that release 0.1.0 stopped with work of every kind waiting, and its backup, open whole with one command.

It runs on the kind of database that the tests run on. `0.1.0-backups/write.py` shows what is in them.
"""

import json
import shutil
import signal
import sys
from pathlib import Path
from uuid import uuid4

import pytest
from django.db import connection

from tests.mail import mail_server
from tests.operations.conftest import postgres  # noqa: F401
from tests.operations.stacks import Site

BACKUPS = Path(__file__).with_name("0.1.0-backups")
BACKUP = BACKUPS / connection.vendor
AS_0_1_0_FINISHED = json.loads(BACKUP.with_suffix(".json").read_text())

LOAD_WITHOUT_UPGRADE = f"""
from pathlib import Path
from sanitation_site.backups import databases
databases.load(next(Path({str(BACKUP)!r}).glob("database-*")))
"""
# The worst moment: a migration has changed the tables, and has not been noted yet.
KILLED_IN_THE_LAST_MIGRATION = """
import os, signal, sys
from sanitation_site.cli import main
from sanitation_site.start import start_django
start_django()
from django.db.migrations.executor import MigrationExecutor

def record_migration(self, migration, real=MigrationExecutor.record_migration):
    if len(self.loader.graph.nodes.keys() - self.recorder.applied_migrations().keys()) == 1:
        os.kill(os.getpid(), signal.SIGKILL)
    real(self, migration)

MigrationExecutor.record_migration = record_migration
main(sys.argv[1:])
"""
# Two daily reports, as they were stored before schedules were jobs. One is two periods behind.
SCHEDULES_OF_AN_EARLIER_RELEASE = """
from datetime import timedelta
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.utils import timezone

apps = MigrationExecutor(connection).migrate([("timelines", "0007_answers_in_files")]).apps
owner = apps.get_model("auth", "User").objects.create(username="owner")
for days_ago in (2, 0):
    first = timezone.localdate() - timedelta(days_ago)
    schedule = {"recipients": ["a@example.org"], "period": "day", "by": "crew", "next_first": first}
    apps.get_model("timelines", "ReportSchedule").objects.create(owner=owner, **schedule)
"""
# Prints, after each turn, how many days before today each queued period begins.
TURNS_TODAY_AND_TOMORROW = """
from datetime import date, timedelta
from unittest.mock import patch
from django.utils import timezone
from core.models import Message
from dashboard.reports.tasks import send_reports

tonight = timezone.localtime().replace(hour=23, minute=59, second=59)
for days_on in (0, 0, 1):
    with patch("django.utils.timezone.now", return_value=tonight + timedelta(days_on)):
        send_reports()
    firsts = [date.fromisoformat(message.details["first"]) for message in Message.objects.filter(kind="report")]
    print(sorted((tonight.date() - first).days for first in firsts))
"""


@pytest.fixture
def mailbox(tmp_path):
    with mail_server(tmp_path) as mailbox:
        yield mailbox


@pytest.fixture
def site(tmp_path, mailbox, request):
    database = {}
    if connection.vendor == "postgresql":
        database = request.getfixturevalue("postgres").new_database(f"site_{uuid4().hex}")
    return Site(tmp_path / "data", BROOMLINE_SECRET_KEY="simulated", **database, **mailbox.environment)


def assert_whole(site, mailbox):
    found = json.loads(site.python(f"from tests.releases.upgraded import finish; finish({AS_0_1_0_FINISHED!r})"))
    assert found == {
        "timelines": AS_0_1_0_FINISHED["timelines"],
        "unfinished jobs": [],
        "models": ["First", "Second"],
        "labelled files": ["first.csv", "second.csv"],
        "seconds labelled on the worker": 30,
        "reprocessings finished": 1,
        "erasures finished": 2,
        "watches with samples": [
            f"watch-{name}" for name in ("claimed", "finished", "importing", "set-aside", "streaming", "waiting")
        ],
        "files that no row needs": [],
        "files that are lost": [],
        "retention": {"samples": 20_000, "results": 30_000},
        "an upload with the old key": 201,
        "the old password": True,
    }
    assert mailbox.addresses() == ["supervisor@example.org"]


def test_a_stopped_site_is_upgraded_whole_even_after_a_kill(site, mailbox):
    site.python(LOAD_WITHOUT_UPGRADE)
    assert "files of this site's database are not in" in site.broomline("process", "prepare").stderr
    shutil.copytree(BACKUP / "files", site.data / "files")

    killed = site.run(sys.executable, "-c", KILLED_IN_THE_LAST_MIGRATION, "process", "prepare")
    assert killed.returncode == -signal.SIGKILL, killed.stderr
    for command in (["import", __file__, "--device=watch-waiting"], ["recover", "admin"]):
        assert "An earlier release wrote this site" in site.broomline(*command).stderr
    again = site.broomline("process", "prepare")
    assert (again.returncode, again.stderr) == (0, "")
    assert_whole(site, mailbox)


def test_its_backup_is_restored_whole(site, mailbox):
    done = site.broomline("restore", BACKUP)
    assert (done.returncode, done.stderr) == (0, "")
    assert_whole(site, mailbox)


def test_stored_report_schedules_send_each_period_once_after_an_upgrade(site):
    site.python(LOAD_WITHOUT_UPGRADE)
    shutil.copytree(BACKUP / "files", site.data / "files")
    site.python(SCHEDULES_OF_AN_EARLIER_RELEASE)
    upgrade = site.broomline("process", "prepare")
    assert (upgrade.returncode, upgrade.stderr) == (0, "")
    assert site.python(TURNS_TODAY_AND_TOMORROW).splitlines() == ["[1, 2]", "[1, 2]", "[0, 0, 1, 2]"]
