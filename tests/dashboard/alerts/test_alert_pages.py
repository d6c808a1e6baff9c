from tests.factories import MONDAY, make_crew, make_login, make_worker
from timelines.alerts.limits import limits_on
from timelines.models.alerts import Alert, HotDay


def test_another_crews_alerts_and_another_sites_hot_days_are_out_of_reach(client, db):
    crew = make_crew()
    alert = Alert.objects.create(worker=make_worker(), crew=crew, kind="silent")
    hot = HotDay.objects.create(site=crew.site, date=MONDAY)
    client.force_login(make_login("other", supervises=[make_crew("Far", "Asia/Shanghai")]))
    assert "Worker 001" not in client.get("/alerts/").text
    client.post("/alerts/acknowledge/", {"alert": alert.pk})
    assert Alert.objects.get().acknowledged is None
    assert client.post(f"/alerts/hot-days/{hot.pk}/unmark/").status_code == 404
    client.post("/alerts/hot-days/", {"site": crew.site_id, "date": "2026-06-02"})
    assert HotDay.objects.count() == 1


def test_a_supervisor_acknowledges_and_an_admin_tightens_a_hot_day(live_server, visit):
    crew = make_crew()
    Alert.objects.create(worker=make_worker(), crew=crew, kind="long_work", amount=15000)
    make_login("admin", admin=True)
    visitor = visit(live_server, "admin", width=375)
    page = visitor.page
    page.goto("/alerts/")
    page.get_by_text("no break seen for 4 h 10 min").wait_for()
    page.get_by_role("button", name="Acknowledge", exact=True).click()
    page.get_by_text("Acknowledged by admin").wait_for()
    visitor.check_page()
    page.goto(f"/alerts/limits/{crew.site_id}/")
    page.fill("[name=hot-work_min]", "300")
    page.get_by_role("button", name="Save").click()
    page.get_by_text("at least as strict").wait_for()
    visitor.check_page()
    page.fill("[name=hot-work_min]", "45")
    page.get_by_role("button", name="Save").click()
    page.get_by_text("The limits are saved").wait_for()
    page.get_by_role("link", name="Hot days").click()
    page.get_by_role("button", name="Mark as hot").click()
    page.get_by_role("button", name="Unmark").wait_for()
    assert limits_on(crew.site_id, crew.site.today()).work_min == 45
