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


def assert_backs_up(site, folder):
    done = site.broomline("backup", folder)
    assert (done.returncode, done.stderr) == (0, "")


def test_a_stopped_site_is_upgraded_whole_even_after_a_kill(site, mailbox, tmp_path):
    site.python(LOAD_WITHOUT_UPGRADE)
    assert "files of this site's database are not in" in site.broomline("process", "prepare").stderr
    shutil.copytree(BACKUP / "files", site.data / "files")
    assert_backs_up(site, tmp_path / "backup")

    killed = site.run(sys.executable, "-c", KILLED_IN_THE_LAST_MIGRATION, "process", "prepare")
    assert killed.returncode == -signal.SIGKILL, killed.stderr
    for command in (["import", __file__, "--device=watch-waiting"], ["recover", "admin"]):
        assert "An earlier release wrote this site" in site.broomline(*command).stderr
    again = site.broomline("process", "prepare")
    assert (again.returncode, again.stderr) == (0, "")
    assert_whole(site, mailbox)


def test_its_backup_is_restored_whole(site, mailbox, tmp_path):
    done = site.broomline("restore", BACKUP)
    assert (done.returncode, done.stderr) == (0, "")
    assert_backs_up(site, tmp_path / "backup")
    assert_whole(site, mailbox)
