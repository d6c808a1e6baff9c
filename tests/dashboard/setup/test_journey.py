import csv

from fleet.keys import hash_key
from fleet.models import Device, Hours, Worker
from tests.factories import PASSWORD, make_login, make_worker


def test_an_admin_sets_up_an_empty_site_and_a_worker_logs_in(live_server, visit, tmp_path):
    make_login("admin", admin=True)
    admin = visit(live_server, "admin", width=375)
    page = admin.page

    def click(name, role="button"):
        page.get_by_role(role, name=name).first.click()
        page.wait_for_load_state()

    click("Add a site", "link")
    page.get_by_label("Name").fill("North")
    page.get_by_label("Time zone").select_option("Asia/Shanghai")
    click("Save")
    click("Add a crew", "link")
    page.fill("[name=name]", "Market")
    click("Add a row")
    for name, value in {"0-start": "05:00", "0-end": "09:00", "1-start": "14:00", "1-end": "18:00"}.items():
        page.fill(f"[name=hours-{name}]", value)
    admin.check_page()
    click("Save")
    click("Import", "link")
    (file := tmp_path / "workers.csv").write_text("Staff no;Name;Crew;Watch\n017;=<b>Worker</b>;Market;W-1\n")
    page.set_input_files("[name=file]", file)
    click("Preview")
    click("Import")
    admin.check_page()
    with page.expect_download() as download:
        click("Download as CSV", "link")
    _, code, key = csv.reader(download.value.path().read_text("utf-8-sig").splitlines())
    assert code[1:3] == ["017", "'=<b>Worker</b>"]
    assert Device.objects.get().key_hash == hash_key(key[3])
    assert Hours.objects.count() == 2

    Device.objects.create(serial="W-2").issue_key()
    page.goto("/workers/017/")
    click("Absent today")
    click("Undo absence")
    click("Swap watch", "link")
    click("Hand over")
    assert Worker.objects.get().assignments.get(end=None).device.serial == "W-2"

    click("Log out")
    click("I have a login code", "link")
    for name, value in {
        "username": "017",
        "code": code[3],
        "new_password1": PASSWORD,
        "new_password2": PASSWORD,
    }.items():
        page.fill(f"[name={name}]", value)
    click("Choose this password")
    assert page.url.endswith("/me/")


def test_a_long_name_leaves_a_chinese_badge_on_one_line(live_server, visit):
    make_worker(name="Maximiliane Featherstonehaugh-Cholmondeley")
    make_login("admin", admin=True)
    admin = visit(live_server, "admin", width=340)
    admin.page.goto("/setup/workers/")
    admin.page.get_by_role("button", name="中文").click()
    assert admin.page.get_by_text("无账号").bounding_box()["height"] < 25
    admin.check_page()
