"""What 0.1.0 left pending is still pending after the migrations."""

import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

THEN = "'2026-06-01 06:00:00'"
LATER = "'2099-01-01 00:00:00'"
LEFT_BY_0_1_0 = f"""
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
READ = """
from sanitation_site.start import start_django
start_django()
from sanitation_site.upgrading import upgrade
upgrade()
from training.models import *
print([(each.key, each.held_out, each.counts.get().labelled_s) for each in Person.objects.due_now()])
print([(each.name, bool(each.due), each.problem) for each in Run.objects.order_by("pk")])
print([str(each.date) for each in UnsureTime.objects.due_now()])
print([(bool(each.due), each.cursor, each.marked_s, each.expired_s) for each in Reprocessing.objects.order_by("pk")])
print(Check.objects.values_list("on_workers", "pair_on_workers", "totals").get())
from registry.models import Activity
print([[each.name for each in Activity.objects.filter(**{mark: True})] for mark in ("sweeps_street", "heavy")])
"""


def test_pending_work_and_checks_are_carried_over(tmp_path):
    folder = shutil.copytree(Path(__file__).parents[1] / "releases/0.1.0", tmp_path / "data")
    with closing(sqlite3.connect(folder / "broomline.sqlite3")) as database:
        database.executescript(LEFT_BY_0_1_0)
    environment = os.environ | {"BROOMLINE_DATA": str(folder), "DJANGO_SETTINGS_MODULE": "sanitation_site.settings"}
    found = subprocess.check_output([sys.executable, "-c", READ], env=environment, text=True)
    assert found.splitlines() == [
        "[('worker', True, 70)]",
        "[('Waiting', True, ''), ('Refused', False, 'It has no labels.')]",
        "['2026-06-01']",
        "[(False, 2, 900, 300), (True, 1, 300, 0)]",
        "(True, False, {'candidate': {'sweep': 40, 'unsure': 5}, 'active': {'walk': 45}})",
        "[['bweep', 'sweep'], ['bweep', 'dump']]",
    ]
