"""What 0.1.0 left pending is still pending after the migrations, and can then be done."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.mail import mail_server
from tests.operations.stacks import Site

RIGHTS = """
INSERT INTO rights_retention (id, samples_days, results_days, chosen, samples_gone_before, results_gone_before)
    VALUES (1, 9000, NULL, '2026-01-01 00:00:00', '2025-01-02 03:00:00', '2025-01-01');
INSERT INTO rights_erasure (worker_id, requested, finished)
    VALUES (NULL, '2026-01-01 00:00:00', '2026-01-01 00:01:00'), (1, '2026-06-02 00:00:00', NULL);
INSERT INTO rights_doomedfile (name) VALUES ('labelled/doomed');
"""
GO_ON_ERASING = """
import json
from fleet.models import Worker
from rights import erasure, retention
from rights.models import Erasure
from timelines.models import Horizon
from uploads.imports.tasks import read_waiting_files
from uploads.models import Upload
due = Erasure.objects.pending().count()
read_waiting_files()  # an erasure waits for the watch's files
erasure.carry_out()
print(json.dumps({
    "due": due,
    "left": [Erasure.objects.filter(finished=None).count(), Worker.objects.count(), Upload.objects.count()],
    "days": [retention.in_force()[name] for name in ("samples", "results")],
    "horizon": [str(Horizon.current().days_before), str(Horizon.current().samples_before)],
}))
"""

THEN = "'2026-06-01 06:00:00'"
LATER = "'2099-01-01 00:00:00'"
TRAINING = f"""
INSERT INTO training_person
    (id, key, name, public, kept_out, trained, checkable, missing_s, changed, recount, worker_id)
VALUES (1, 'worker', '', 0, 1, 0, 1, 0, {THEN}, {THEN}, 1), (2, 'stranger', 'p2', 0, 0, 1, 1, 0, {THEN}, {LATER}, NULL);
INSERT INTO training_tally (person_id, activity_id, labelled_s, corrected_s) VALUES (1, 2, 70, 5);
INSERT INTO training_run (due, priority, tries, error, kind, name, created, options, file, progress, failure)
VALUES ({THEN}, 1, 0, '', 'train', 'Waiting', {THEN}, '{{}}', '', 0, ''),
       (NULL, 1, 0, '', 'import', 'Refused', {THEN}, '{{}}', '', 1, 'It has no labels.');
INSERT INTO training_dayfit (date, stale, kinds) VALUES ('2026-06-01', 1, '{{}}'), ('2026-06-02', 0, '{{}}');
INSERT INTO training_reprocessing
    (first, last, started, finished, stopped, days, days_fed, cursor, blocks, expired_blocks)
VALUES ('2026-06-01', '2026-06-01', {THEN}, {THEN}, 0, 2, 2, 2, 3, 1),
       ('2026-06-01', '2026-06-02', {THEN}, NULL, 0, 2, 1, 1, 1, 0);
INSERT INTO training_check (version_id, rival_id, made, scores, pair, totals)
VALUES (1, 1, {THEN}, '{{"people": [{{"person": "worker"}}]}}', '[{{"people": [{{"person": "stranger"}}]}}]',
        '{{"candidate": {{"2": 40, "-3": 5}}, "active": {{"5": 45}}}}');
"""
READ_TRAINING = """
from training.models import *
print([(each.key, each.held_out, each.counts.get().labelled_s) for each in Person.objects.due_now()])
print([(each.name, bool(each.due), each.problem) for each in Run.objects.order_by("pk")])
print([str(each.date) for each in UnsureTime.objects.due_now()])
print([(bool(each.due), each.cursor, each.marked_s, each.expired_s) for each in Reprocessing.objects.order_by("pk")])
print(Check.objects.values_list("on_workers", "pair_on_workers", "totals").get())
from registry.models import Activity
print([[each.name for each in Activity.objects.filter(**{mark: True})] for mark in ("sweeps_street", "heavy")])
"""

TABLE = "time,x,y,z\n" + "".join(f"{1780300000 + n / 25:.2f},0,0,1\n" for n in range(250))
IMPORTS = """
INSERT INTO uploads_fileimport
       (device_id, name, file, options, received, state, claimed_until, tries, progress, outcome)
VALUES (1, 'a.csv', 'imports/a', '{}', '2026-06-01', 'waiting', '2026-06-01', 1, 0, ''),
       (1, 'b.csv', '', '{}', '2026-06-01', 'done', '2026-06-01', 1, 1, '5 samples'),
       (1, 'c.csv', '', '{}', '2026-06-01', 'failed', '2026-06-01', 1, 0, 'No columns')
"""
GO_ON_IMPORTING = """
from fleet.models import Device
from uploads import bundles, samples, tasks
from uploads.imports.tasks import read_waiting_files
from tests.factories import stored_recording
from uploads.models import FileImport, Upload

old = {upload.pk: stored_recording(upload) for upload in Upload.objects.all()}
tasks.pack_finished_days()
assert Upload.objects.filter(bad_clock=False, packed=True).count() == 2 == Upload.objects.count() - 1
for id, recording in old.items():
    assert samples.store(Device.objects.get(), "again", recording).pk == id
    assert bundles.find_id(Upload.objects.all(), id).samples == len(recording)

read_waiting_files()
found = [(job.state, job.problem or job.outcome[:11]) for job in FileImport.objects.order_by("pk")]
assert found == [("done", "250 samples"), ("done", "5 samples"), ("failed", "No columns")], found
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


@pytest.fixture(scope="module")
def upgraded(tmp_path_factory):
    data = shutil.copytree(Path(__file__).with_name("0.1.0"), tmp_path_factory.mktemp("upgraded") / "data")
    with closing(sqlite3.connect(data / "broomline.sqlite3")) as database:
        database.executescript(RIGHTS + TRAINING + IMPORTS)
    (data / "files/labelled").mkdir(exist_ok=True)
    (data / "files/labelled/doomed").write_bytes(b"samples")
    (data / "files/imports").mkdir()
    (data / "files/imports/a").write_text(TABLE)
    Site(data).python(SCHEDULES_OF_AN_EARLIER_RELEASE)
    done = Site(data).broomline("process", "prepare")
    assert (done.returncode, done.stderr) == (0, "")
    return data


@pytest.fixture
def site(upgraded, tmp_path):
    return Site(shutil.copytree(upgraded, tmp_path / "data"))


def test_the_periods_and_an_unfinished_erasure_are_carried_over(site):
    assert json.loads(site.python(GO_ON_ERASING)) == {
        "due": 1,
        "left": [0, 0, 0],
        "days": [9000, None],
        "horizon": ["2025-01-01", "2025-01-02 03:00:00+00:00"],
    }
    assert {path.parent.name for path in (site.data / "files").rglob("*/*") if path.is_file()} == {"models"}


def test_pending_trainings_and_checks_are_carried_over(site):
    assert site.python(READ_TRAINING).splitlines() == [
        "[('worker', True, 70)]",
        "[('Waiting', True, ''), ('Refused', False, 'It has no labels.')]",
        "['2026-06-01']",
        "[(False, 2, 900, 300), (True, 1, 300, 0)]",
        "(True, False, {'candidate': {'sweep': 40, 'unsure': 5}, 'active': {'walk': 45}})",
        "[['bweep', 'sweep'], ['bweep', 'dump']]",
    ]


def test_pending_imports_are_done_and_the_uploads_are_still_known(site):
    site.python(GO_ON_IMPORTING)


def test_stored_report_schedules_send_each_period_once_after_an_upgrade(site, tmp_path):
    with mail_server(tmp_path) as mailbox:
        site.environment |= mailbox.environment
        assert site.python(TURNS_TODAY_AND_TOMORROW).splitlines() == ["[1, 2]", "[1, 2]", "[0, 0, 1, 2]"]
