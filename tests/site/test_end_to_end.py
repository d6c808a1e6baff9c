"""From a watch to a browser, through the processes that `broomline serve` and `broomline demo` start."""

import csv
import gzip
import io
import json
import re
import subprocess
import sys
from datetime import datetime
from itertools import groupby
from pathlib import Path

import psutil
import pytest
import requests
from pyarrow import parquet

from recognition.model import load_model
from tests import databases
from tests.factories import PASSWORD
from tests.sites import BROOMLINE, eventually, running

SET_UP = """
import json
from django.contrib.auth.models import User
from fleet.models import ApiToken
from tests.factories import make_worker
print(json.dumps([make_worker().watch.issue_key(), ApiToken.issue(User.objects.get())]))
"""
ACTIVATE = "from registry import versions\nversions.activate(versions.register('Real', open({!r}, 'rb').read()))"


def broomline(*arguments, **options):
    return subprocess.run(
        [*BROOMLINE, *map(str, arguments)], capture_output=True, text=True, check=True, **options
    ).stdout


def bearer(key):
    return {"Authorization": f"Bearer {key}"}


def as_timeline(rows, threshold):
    """A timeline calls a bout under the threshold unsure, where `classify` gives the best guess."""
    named = [(row, "unsure" if float(row["confidence"]) < threshold else row["activity"]) for row in rows]
    joined = [(name, [row for row, _ in group]) for name, group in groupby(named, key=lambda pair: pair[1])]
    return [
        (datetime.fromisoformat(group[0]["start"]), datetime.fromisoformat(group[-1]["end"]), name)
        for name, group in joined
    ]


def test_a_real_recording_in_chunks_gives_the_bouts_of_classify_and_shows_on_the_page(recordings, tmp_path, visit):
    (people := tmp_path / "people").mkdir()
    for path in sorted((recordings / "linework-short/train").iterdir())[:3]:
        parquet.write_table(parquet.read_table(path)[: 25 * 600], people / path.name)
    broomline("train", people, "--output", model := tmp_path / "real.model")
    person = min((recordings / "linework/test").iterdir())
    rows = list(csv.DictReader(io.StringIO(broomline("classify", person, "--model", model))))
    expected = as_timeline(rows, load_model(model.read_bytes()).threshold)

    databases.copy_sqlite(tmp_path / "site/broomline.sqlite3")
    with running(tmp_path / "site") as site:
        admin = visit(site.url)
        admin.page.goto(eventually(lambda: re.search(r"http\S+/welcome/\S+", site.log.read_text()))[0])
        for field, text in {"username": "first", "password1": PASSWORD, "password2": PASSWORD}.items():
            admin.page.fill(f"[name={field}]", text)
        admin.page.get_by_role("button", name="Create").click()
        admin.page.get_by_role("button", name="Log out").wait_for()
        key, token = json.loads(site.python(SET_UP))

        table, uploads = parquet.read_table(person), []
        for first in reversed(range(0, len(table), 32 * 240)):
            chunk = table[first : first + 32 * 240].to_pydict()
            body = {"session": "s", "start": chunk["time"][0].isoformat(), "rate_hz": 32, "unit": "g"}
            body["samples"] = list(zip(chunk["x"], chunk["y"], chunk["z"], strict=True))
            headers = bearer(key) | {"Content-Type": "application/json", "Content-Encoding": "gzip"}
            unsized = iter([gzip.compress(json.dumps(body).encode())])  # sent chunked, as small HTTP clients do
            uploads.append(requests.post(f"{site.url}/api/v1/uploads/", unsized, headers=headers).json()["id"])

        def states():
            return {
                requests.get(f"{site.url}/api/v1/uploads/{id}/", headers=bearer(key)).json()["state"] for id in uploads
            }

        assert states() == {"waiting"}
        site.python(ACTIVATE.format(str(model)))
        eventually(lambda: states() == {"done"})
        span = {"from": rows[0]["start"], "to": rows[-1]["end"]}
        bouts = requests.get(f"{site.url}/api/v1/workers/001/timeline/", span, headers=bearer(token)).json()["bouts"]
        assert [(*map(datetime.fromisoformat, (b["start"], b["end"])), b["activity"]) for b in bouts] == expected

        eventually(lambda: not site.sql("SELECT id FROM timelines_day WHERE due IS NOT NULL"))
        admin.page.goto("/workers/001/")
        admin.page.locator(".bouts .xtick").first.wait_for()
        admin.page.get_by_role("link", name="Show as a table").first.click()
        admin.page.get_by_role("link", name="Back to the shift").wait_for()
        shown = [row.lower().split("\t")[:2] for row in admin.page.locator("tbody tr").all_inner_texts()]
        titles = {"walk": "walking", "not_worn": "not worn"}
        assert [[cell.strip() for cell in row] for row in shown] == [
            [f"{start:%H:%M:%S}", titles.get(name, name)] for start, _, name in expected[:100]
        ]
        admin.page.goto("about:blank")


def test_the_demo_fills_itself_takes_other_watches_and_stops_whole(tmp_path, visit):
    with running(tmp_path / "demo", "demo") as site:
        eventually((site.folder / "demo.json").exists, 300)
        demo = json.loads((site.folder / "demo.json").read_text())
        supervisor = visit(demo["url"], **demo["logins"]["supervisor"])
        supervisor.page.get_by_text("all data on this site is simulated").wait_for()
        supervisor.page.get_by_role("link", name="Worker 001").click()
        supervisor.page.locator(".bouts .xtick").first.wait_for()
        supervisor.page.goto("/alerts/closed/")
        supervisor.page.get_by_text("No alert has closed yet").wait_for()  # as a false one would have
        supervisor.page.goto("about:blank")

        client = [sys.executable, Path("examples/client.py").resolve(), site.url, demo["spare"]["device_key"], "25"]
        subprocess.run(client, input="0.3,0.1,0.9\n-0.2,0.4,1.1\n" * 500, text=True, check=True, cwd=tmp_path)
        assert not list((tmp_path / "outbox").iterdir())
        (file := tmp_path / "watch.csv").write_text("x,y,z\n" + "0.3,0.1,0.9\n-0.2,0.4,1.1\n" * 100)
        stored = broomline(
            "import", file, "--device=demo-spare", "--rate=25", "--start=2026-12-01T06:00Z", env=site.environment
        )
        assert "200 samples" in stored
        processes = site.children()
    assert site.process.returncode == 0
    assert not [process for process in processes if process.is_running() and process.status() != psutil.STATUS_ZOMBIE]
    assert "Traceback" not in site.log.read_text()


def test_the_demo_keeps_out_of_a_real_sites_folder(tmp_path):
    (tmp_path / "secret-key").write_text("a real site's")
    with pytest.raises(subprocess.CalledProcessError) as refusal:
        broomline("demo", env={"BROOMLINE_DATA": str(tmp_path)})
    assert "holds a real site" in refusal.value.stderr


INTERRUPTED_IN_A_FINALISER = """
import signal, sys, time
from sanitation_site.services import running_site

class Interrupted:
    def __del__(self):
        signal.raise_signal(signal.SIGINT)

def prepare():
    Interrupted()
    time.sleep(10)
    sys.exit("It went on.")

with running_site("127.0.0.1", 0, prepare):
    pass
"""


def test_ctrl_c_stops_a_site_even_if_it_lands_in_a_finaliser():
    done = subprocess.run([sys.executable, "-c", INTERRUPTED_IN_A_FINALISER], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
