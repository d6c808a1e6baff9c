"""From an empty site with unlabelled real uploads to a new person's shift with its ranges, in Chromium on a phone."""

from datetime import timedelta

import numpy as np
from django.utils import timezone
from playwright.sync_api import expect
from pyarrow import parquet

from registry.activities import DEFAULTS, activities_named
from tests.factories import make_login, make_worker, work_off
from timelines.models import Shift
from training import counts, tasks

TITLES = {"walk": "Walking", "push": "Pushing a cart", "type": "Typing"}
EACH_S = 70
RATE = 25
GUTTER = 52  # pixels left of the labeller's signal


def upload(client, worker, path):
    """Send EACH_S of each activity from a real recording, as the worker's watch would, with no label."""
    table = parquet.read_table(path)
    xyz = np.column_stack([table[axis].to_numpy() for axis in "xyz"])
    truth = np.array(table["label"].to_pylist())
    samples = np.concatenate([xyz[truth == name][: EACH_S * RATE] for name in TITLES])
    assert len(samples) == len(TITLES) * EACH_S * RATE
    start = (timezone.now() - timedelta(days=1)).replace(hour=6, minute=0, second=0, microsecond=0)
    body = {"session": "a", "start": start.isoformat(), "rate_hz": RATE, "unit": "g", "samples": samples.tolist()}
    key = {"Authorization": f"Bearer {worker.watch.issue_key()}"}
    assert client.post("/api/v1/uploads/", body, "application/json", headers=key).status_code == 201


def label_the_open_shift(page):
    signal = page.locator("#signal[data-loaded]")
    for number, title in enumerate(TITLES.values()):
        signal.scroll_into_view_if_needed()
        box = signal.bounding_box()
        for second, button in ((number * EACH_S + 2, page.mouse.down), ((number + 1) * EACH_S - 2, page.mouse.up)):
            share = second / (len(TITLES) * EACH_S)
            page.mouse.move(box["x"] + GUTTER + (box["width"] - GUTTER) * share, box["y"] + 150)
            button()
        page.get_by_role("button", name=title).click()
        expect(page.locator("#saving")).to_have_text("Saved", timeout=30_000)


def test_following_the_guide_for_three_people_gives_a_fourth_a_shift_with_ranges(
    recordings, transactional_db, client, live_server, visit
):
    activities_named(DEFAULTS)
    make_login("admin", admin=True)
    for number, path in enumerate(sorted((recordings / "linework-short/train").iterdir())[:4]):
        upload(client, make_worker(f"00{number}"), path)
    work_off()
    admin = visit(live_server, "admin", width=390)
    page = admin.page
    for title in ("Pushing a cart", "Typing"):
        page.goto("/labels/activities/new/")
        page.get_by_label("Title").fill(title)
        page.get_by_role("button", name="Save").click()

    for _ in range(3):
        page.goto("/labels/guide/")
        expect(page.get_by_text("too few labels to recognise a new person")).to_be_visible()
        page.get_by_role("link", name="Label their last shift").first.click()
        label_the_open_shift(page)
        counts.count_due()
    page.goto("/labels/guide/")
    expect(page.get_by_text("enough labels for a first model")).to_be_visible()
    admin.check_page()

    page.get_by_role("link", name="Train a model").click()
    page.get_by_role("button", name="Start training").click()
    expect(page.get_by_text("Waiting for its turn")).to_be_visible()
    tasks.work_off_runs()
    page.get_by_role("link", name="Activate").click()
    page.get_by_role("button", name="Activate").click()
    expect(page.get_by_text("is now active")).to_be_visible()
    work_off()

    fourth = Shift.objects.get(day__worker__labels=None, last_data__isnull=False)
    page.goto(fourth.get_absolute_url())
    expect(page.locator(".range")).to_have_count(len(TITLES))
    expect(page.get_by_text("the ranges are rough")).to_be_visible()
    for code, low in fourth.low.items():
        assert low <= fourth.recorded.get(code, 0) <= fourth.high[code]
        assert fourth.high[code] > 0.8 * EACH_S  # how often a range holds the truth is a benchmark's to show
    admin.check_page()
