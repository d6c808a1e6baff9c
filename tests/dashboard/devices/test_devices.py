from django.core.files.uploadedfile import SimpleUploadedFile

from core.clock import EPOCH
from fleet.keys import hash_key
from fleet.models import Device
from tests.factories import at, make_crew, make_login, make_worker, record, timeline, work_off
from uploads import events
from uploads.imports.tasks import read_waiting_files
from uploads.models import FileImport


def test_an_admin_enrols_a_watch_and_gives_its_stray_samples_to_a_worker(live_server, visit, active_model, tmp_path):
    worker = make_worker()
    worker.assignments.all().delete()
    make_login("admin", admin=True)
    admin = visit(live_server, "admin", width=375)
    page = admin.page
    page.goto("/devices/new/")
    page.get_by_label("Serial number").fill("<b>7</b>")
    page.get_by_role("button", name="Enrol").click()
    device = Device.objects.get(key_hash=hash_key(page.locator("#key").inner_text()))
    admin.check_page()

    record(device, EPOCH, ("walk", 60))
    page.goto("/devices/clocks/")
    admin.check_page()
    page.get_by_role("link", name="Put right").click()
    page.get_by_label("really begin").fill("2026-06-01T06:00")
    page.get_by_role("button", name="Show the result").click()
    page.get_by_role("button", name="Move them to").click()

    page.get_by_role("link", name="Unassigned samples").click()
    admin.check_page()
    page.get_by_role("link", name="Assign", exact=True).click()
    page.get_by_label("staff number").fill("001")
    page.get_by_role("button", name="Save").click()
    assert "Worker 001 (001): Gets <b>7</b>" in page.locator("main").inner_text()
    admin.check_page()
    page.get_by_role("button", name="Confirm").click()
    page.get_by_role("heading", name="<b>7</b>").wait_for()
    admin.check_page()
    work_off()
    assert timeline(worker, at(6), at(6, 1)) == [("walk", 60)]
    assert worker.assignments.get().end == at(6, 1)

    events.store(worker.assignments.get().device_id, events.Reported("sos", None, None))  # its banner is no refusal
    (file := tmp_path / "watch.csv").write_text("x;y;z\n" + "0,01;0,02;1\n0,3;0;0,9\n" * 100)
    page.get_by_role("link", name="Import a file").click()
    page.get_by_label("File", exact=True).set_input_files(file)
    page.get_by_text("If the file does not say").click()
    page.get_by_label("Start").fill("2026-06-01T08:00")
    page.get_by_label("Samples a second").fill("25")
    page.get_by_role("button", name="Import").click()
    page.locator("#imports").get_by_text("Waiting").wait_for()
    read_waiting_files()
    page.get_by_text("200 samples (csv), from 2026-06-01 08:00 UTC").wait_for()
    admin.check_page()


def test_a_supervisor_sees_only_the_watches_of_their_crew(client, db):
    make_worker("001"), make_worker("002", make_crew("Station"))
    client.force_login(make_login("supervisor", supervises=[make_crew()]))
    assert [device.serial for device in client.get("/devices/").context["page"]] == ["watch-001"]


def test_an_assignment_that_overlaps_is_refused_with_its_cause(admin_client):
    first, _ = make_worker("001"), make_worker("002")
    answer = admin_client.post(
        f"/devices/{first.watch.pk}/assignments/new/", {"worker": "002", "start": "2026-06-01T06:00"}
    )
    assert "has watch" in answer.text
    assert first.watch.assignments.count() == 1


def test_only_an_admin_may_send_a_large_body(client, db):
    watch = make_worker().watch
    answer = client.post(f"/devices/{watch.pk}/import/", {"file": SimpleUploadedFile("big.csv", b"0" * 2**21)})
    assert answer.status_code == 413
    assert not FileImport.objects.exists()
