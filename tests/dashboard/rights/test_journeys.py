import zipfile

from core.clock import to_second
from fleet.models import AuditEntry, Worker
from rights import erasure, retention
from tests.factories import at


def test_a_worker_on_a_phone_disputes_a_stretch_and_reads_that_it_was_upheld(fleet, live_server, visit):
    worker = visit(live_server, "worker", width=375)
    page = worker.page
    page.goto("/me/")
    worker.check_page()
    page.get_by_role("link", name="06:00–14:00").click()
    page.wait_for_load_state()
    picked = {"start": to_second(at(6, 2)), "end": to_second(at(7))}
    page.evaluate("detail => document.dispatchEvent(new CustomEvent('stretch', { detail }))", picked)
    page.select_option("#stretch_activity", label="Sweeping, small broom")
    page.fill("#stretch_reason", "The battery was flat.")
    page.get_by_role("button", name="Send the dispute").click()

    supervisor = visit(live_server, "supervisor")
    supervisor.page.goto("/disputes/")
    supervisor.page.get_by_role("link", name="Decide").click()
    supervisor.check_page()
    supervisor.page.get_by_role("button", name="Uphold").click()
    supervisor.page.get_by_text("The record is corrected").wait_for()

    page.get_by_role("link", name="Corrections").click()
    assert "06:02:00–07:00:00" in page.locator("article").inner_text()
    worker.check_page()
    page.get_by_role("link", name="My data").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download everything").click()
    assert b"The battery was flat." in zipfile.ZipFile(download.value.path()).read("corrections.csv")


def test_an_admin_chooses_periods_and_erases_a_worker(fleet, live_server, visit):
    for detail in ("Asked for A-4711", "Cart A-4711"):
        AuditEntry.record(None, "view", detail)
    admin = visit(live_server, "admin")
    page = admin.page
    page.goto("/privacy/")
    page.get_by_label("Days to keep raw samples").fill("4")
    page.get_by_label("Keep results for ever").check()
    page.get_by_role("button", name="Preview").click()
    admin.check_page()
    page.get_by_label("Days to keep raw samples").fill("90")
    page.get_by_role("button", name="Save these periods").click()
    page.get_by_text("Nothing is saved yet").wait_for()
    assert not retention.is_chosen()
    page.get_by_role("button", name="Save these periods").click()
    page.get_by_role("link", name="Erase a worker").click()
    assert retention.in_force().items() >= {"samples": 90, "results": None}.items()
    page.get_by_label("Name or staff number").fill("4711")
    page.get_by_role("button", name="Find").click()
    page.get_by_role("link", name="Erase…").click()
    page.get_by_label("Asked for").check()
    admin.check_page()
    page.get_by_label("Type the staff number").fill("A-4711")
    page.get_by_role("button", name="Erase for good").click()
    page.get_by_text("Under way").wait_for()
    erasure.carry_out()
    page.goto("/privacy/log/")
    admin.check_page()
    assert "An erased worker" in page.locator("table").inner_text()
    assert "Asked for [erased]" in page.locator("table").inner_text()
    assert "Cart A-4711" in page.locator("table").inner_text()
    assert not Worker.objects.exists()
