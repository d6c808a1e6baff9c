"""From an empty site to a good model and on to the next, in Chromium, on real recordings and real workers."""

import re
from datetime import UTC, datetime, timedelta

import requests
from playwright.sync_api import expect
from pyarrow import parquet

from tests import databases
from tests.factories import PASSWORD
from tests.sites import eventually, running

ENROL = """
from tests.factories import make_login, make_worker
make_login("worker", worker=(worker := make_worker()))
print(worker.watch.issue_key())
"""
MINUTES = 7
SLOW = 240_000


def first_minutes(path):
    return parquet.read_table(path)[: 25 * 60 * MINUTES]


def press(page, name, role="button"):
    page.get_by_role(role, name=name, exact=True).click(timeout=SLOW)


def start_training(page, name):
    page.goto("/models/train/")
    page.get_by_label("Name").fill(name)
    press(page, "Start training")


def open_once_checked(page, name):
    press(page, name, "link")
    expect(page.get_by_text("People it never saw")).to_be_visible(timeout=SLOW)


def test_an_admin_gets_from_an_empty_site_to_a_model_that_learns_from_a_dispute(recordings, tmp_path, visit):
    people = sorted((recordings / "linework-short/train").iterdir())[:5]
    for path in people[:4]:
        parquet.write_table(first_minutes(path), tmp_path / path.name)
    worn = first_minutes(people[4]).to_pydict()

    databases.copy_sqlite(tmp_path / "site/broomline.sqlite3")
    with running(tmp_path / "site", BROOMLINE_LEASE_S="8") as site:
        admin = visit(site.url)
        page = admin.page
        page.goto(eventually(lambda: re.search(r"http\S+/welcome/\S+", site.log.read_text()))[0])
        for field, text in {"username": "first", "password1": PASSWORD, "password2": PASSWORD}.items():
            page.fill(f"[name={field}]", text)
        press(page, "Create")

        # A watch uploads before there is a model.
        watch = {"Authorization": f"Bearer {site.python(ENROL)}"}
        last_week = datetime.now(UTC).date() - timedelta(7)
        body = {"session": "a", "start": f"{last_week}T06:00:00Z", "rate_hz": 25, "unit": "g"}
        body["samples"] = list(zip(worn["x"], worn["y"], worn["z"], strict=True))
        upload = requests.post(f"{site.url}/api/v1/uploads/", json=body, headers=watch, timeout=60).json()["id"]

        def state():
            return requests.get(f"{site.url}/api/v1/uploads/{upload}/", headers=watch, timeout=60).json()["state"]

        # Import, train, and read the scores.
        press(page, "Models", "link")
        press(page, "Get labels", "link")
        press(page, "Import files", "link")
        page.get_by_label("Labelled files").set_input_files([tmp_path / path.name for path in people[:4]])
        press(page, "Import")
        expect(page.get_by_role("button", name="Remove files")).to_have_count(4, timeout=SLOW)
        press(page, "Say what they are", "link")
        press(page, "Save")
        expect(page.get_by_role("row", name=people[3].stem)).to_contain_text("Checking", timeout=SLOW)
        admin.check_page()
        start_training(page, "Spring")
        open_once_checked(page, "Spring")
        assert float(page.locator(".figures dd").first.inner_text()) > 0.3  # guessing gives 0.1
        admin.check_page()

        # Activate, and the waiting upload becomes a timeline.
        assert state() == "waiting"
        press(page, "Use this model…", "link")
        press(page, "Activate")
        eventually(lambda: state() == "done")
        [(shift,)] = eventually(lambda: site.sql("SELECT id FROM timelines_shift WHERE version_ids != '[]'"))

        # The worker disputes a stretch, and it is upheld.
        worker = visit(site.url, "worker", width=375).page
        worker.goto(f"/shifts/{shift}/")
        expect(worker.get_by_role("main")).to_contain_text("Spring")
        seconds = next(at // 25 for at, name in enumerate(worn["label"]) if name != worn["label"][0])
        worker.get_by_text("Dispute a stretch").click()
        worker.locator("#stretch [name=start]").fill("06:00:00")
        worker.locator("#stretch [name=end]").fill(f"06:{seconds // 60:02}:{seconds % 60:02}")
        [(done,)] = site.sql(f"SELECT id FROM registry_activity WHERE name = '{worn['label'][0]}'")
        worker.locator("#stretch [name=activity]").select_option(str(done))
        worker.locator("#stretch [name=reason]").fill("That is what I did first.")
        press(worker, "Send the dispute")
        page.goto(f"/disputes/{eventually(lambda: site.sql('SELECT id FROM rights_dispute'))[0][0]}/")
        press(page, "Uphold")

        # Train again, though the training process is killed on the way.
        start_training(page, "Summer")
        eventually(lambda: site.sql("SELECT 1 FROM training_run WHERE kind = 'train' AND claim IS NOT NULL"))
        next(child for child in site.children() if child.cmdline()[-1] == "training").kill()
        assert site.sql("SELECT name FROM registry_modelversion") == [("Spring",)]
        open_once_checked(page, "Summer")
        assert site.sql("SELECT trained_on ->> 'corrected_s' FROM registry_modelversion") == [(0,), (seconds,)]

        # Compare, switch, and roll back.
        press(page, "Use this model…", "link")
        old, new = map(float, page.get_by_role("row", name="Score").get_by_role("cell").all_inner_texts()[:2])
        expect(page.get_by_text("In 1 recent shift")).to_be_visible()
        admin.check_page()
        if new < old:
            page.get_by_label("Reason for switching anyway").fill("To try it")
        press(page, "Override and switch" if new < old else "Switch")
        expect(page.get_by_text("Summer is now active")).to_be_visible()
        press(page, "Roll back to Spring")
        expect(page.get_by_text("Spring is now active")).to_be_visible()
        admin.check_page()
