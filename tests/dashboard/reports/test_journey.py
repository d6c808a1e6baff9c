from pathlib import Path


def test_a_supervisor_on_a_phone_reads_saves_prints_and_schedules_a_report(city, live_server, visit, settings):
    settings.EMAIL_ENABLED = True
    visitor = visit(live_server, "boss", width=375)
    page = visitor.page
    page.goto("/reports/?by=crew")
    page.get_by_label("From").fill("2026-06-01")
    page.get_by_label("To", exact=True).fill("2026-06-02")
    page.get_by_role("button", name="Show").click()
    page.get_by_role("link", name="Market").click()
    page.get_by_role("link", name="Worker 001").wait_for()
    assert page.locator("tfoot td").all_inner_texts()[:2] == ["2", "2:00"]
    visitor.check_page()

    with page.expect_download() as download:
        page.get_by_role("link", name="CSV").click()
    assert "Worker 001,001,Market" in Path(download.value.path()).read_text("utf-8-sig")

    page.get_by_role("link", name="Print").click()
    page.get_by_role("link", name="Back to the report").click()
    page.get_by_role("link", name="Email regularly").click()
    page.get_by_label("Email addresses").fill("office@example.org")
    page.get_by_role("button", name="Schedule").click()
    page.get_by_role("heading", name="By worker · Market", exact=True).wait_for()
    visitor.check_page()
    page.get_by_role("button", name="Stop").click()
    page.get_by_text("No report is scheduled.").wait_for()
