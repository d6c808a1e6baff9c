import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

RELEASE = Path(__file__).parents[1] / "releases" / "0.1.0"
TABLE = "time,x,y,z\n" + "".join(f"{1780300000 + n / 25:.2f},0,0,1\n" for n in range(250))
IMPORTS = """
INSERT INTO uploads_fileimport
       (device_id, name, file, options, received, state, claimed_until, tries, progress, outcome)
VALUES (1, 'a.csv', 'imports/a', '{}', '2026-06-01', 'waiting', '2026-06-01', 1, 0, ''),
       (1, 'b.csv', '', '{}', '2026-06-01', 'done', '2026-06-01', 1, 1, '5 samples'),
       (1, 'c.csv', '', '{}', '2026-06-01', 'failed', '2026-06-01', 1, 0, 'No columns')
"""
AFTER_THE_UPGRADE = """
from sanitation_site.start import prepare_site, start_django
start_django()
prepare_site()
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


def test_the_first_releases_pending_work_is_done_and_its_uploads_are_still_known(tmp_path):
    folder = shutil.copytree(RELEASE, tmp_path / "data")
    (folder / "files/imports").mkdir()
    (folder / "files/imports/a").write_text(TABLE)
    with closing(sqlite3.connect(folder / "broomline.sqlite3")) as database, database:
        database.execute(IMPORTS)
    environment = os.environ | {"BROOMLINE_DATA": str(folder), "DJANGO_SETTINGS_MODULE": "sanitation_site.settings"}
    subprocess.run([sys.executable, "-c", AFTER_THE_UPGRADE], env=environment, check=True)
