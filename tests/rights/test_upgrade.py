import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from tests.operations.stacks import Site

PENDING = """
INSERT INTO rights_retention (id, samples_days, results_days, chosen, samples_gone_before, results_gone_before)
    VALUES (1, 9000, NULL, '2026-01-01 00:00:00', '2025-01-02 03:00:00', '2025-01-01');
INSERT INTO rights_erasure (worker_id, requested, finished)
    VALUES (NULL, '2026-01-01 00:00:00', '2026-01-01 00:01:00'), (1, '2026-06-02 00:00:00', NULL);
INSERT INTO rights_doomedfile (name) VALUES ('labelled/doomed');
"""
CARRY_ON = """
import json
from sanitation_site.upgrading import upgrade
upgrade()
from fleet.models import Worker
from rights import erasure, retention
from rights.models import Erasure
from timelines.models import Horizon
from uploads.models import Upload
due = Erasure.objects.pending().count()
erasure.carry_out()
print(json.dumps({
    "due": due,
    "left": [Erasure.objects.filter(finished=None).count(), Worker.objects.count(), Upload.objects.count()],
    "days": [retention.in_force()[name] for name in ("samples", "results")],
    "horizon": [str(Horizon.current().days_before), str(Horizon.current().samples_before)],
}))
"""


def test_the_periods_and_an_unfinished_erasure_of_the_first_release_are_carried_over(tmp_path):
    data = shutil.copytree(Path(__file__).parents[1] / "releases" / "0.1.0", tmp_path / "data")
    (data / "files" / "labelled").mkdir(exist_ok=True)
    (data / "files" / "labelled" / "doomed").write_bytes(b"samples")
    with closing(sqlite3.connect(data / "broomline.sqlite3")) as database:
        database.executescript(PENDING)
    assert json.loads(Site(data).python(CARRY_ON)) == {
        "due": 1,
        "left": [0, 0, 0],
        "days": [9000, None],
        "horizon": ["2025-01-01", "2025-01-02 03:00:00+00:00"],
    }
    assert {path.parent.name for path in (data / "files").rglob("*") if path.is_file()} == {"models"}
