import pytest
from django.contrib.auth.models import User

from fleet.imports.columns import KINDS
from fleet.imports.sheets import ImportedSheet, read_sheets
from fleet.models import Crew, LoginCode, Site, Worker
from tests.factories import MONDAY, make_crew, make_login, make_worker, post_and_confirm

pytestmark = pytest.mark.django_db


@pytest.fixture(autouse=True)
def admin(client):
    client.force_login(user := make_login("admin", admin=True), "django.contrib.auth.backends.ModelBackend")
    return user


def enrol(client, number):
    data = {"staff_number": number, "name": "Worker", "crew": make_crew().pk, "first_day": MONDAY}
    return client.post("/setup/new-worker/", data)


def test_a_workers_username_follows_their_staff_number_but_takes_over_no_login(client):
    assert "code>017<" in enrol(client, "017").text
    client.post("/setup/workers/017/edit/", {"staff_number": "018", "name": "Worker"})
    assert "Another login" in client.post("/setup/workers/018/edit/", {"staff_number": "admin", "name": "Worker"}).text
    enrol(client, "Admin")
    client.post("/setup/workers/Admin/code/")
    assert dict(Worker.objects.values_list("staff_number", "user__username")) == {"018": "018", "Admin": None}
    assert LoginCode.objects.get().user.username == "018"


def test_a_new_crew_needs_hours_or_the_choice_of_none_and_can_bring_its_supervisor(client):
    data = {"site": make_crew().site_id, "name": "Station", "first_day": MONDAY, "new_supervisor": "station"}
    data |= {"hours-TOTAL_FORMS": 1, "hours-INITIAL_FORMS": 0}
    assert "Give the working hours" in client.post("/setup/crews/new/", data).text
    assert "already exists" in client.post("/setup/crews/new/", data | {"name": "Market", "unrostered": "on"}).text
    client.post("/setup/crews/new/", data | {"unrostered": "on"})
    assert LoginCode.objects.get().user.crews.get().name == "Station"


def test_an_admin_makes_other_admins_but_cannot_lock_themselves_out(client, admin):
    client.post("/setup/logins/new/", {"username": "second", "admin": "on", "is_active": "on"})
    client.post(f"/setup/logins/{admin.pk}/", {"username": "admin"})
    assert User.objects.filter(is_superuser=True, is_active=True).count() == 2


def test_a_worker_cannot_move_to_another_time_zone(client):
    worker = make_worker()
    for crew in make_crew("Station"), make_crew("Far", "Asia/Shanghai"):
        post_and_confirm(client, "/setup/workers/001/move/", {"crew": crew.pk, "first_day": MONDAY})
    assert worker.memberships.on(MONDAY).get().crew.name == "Station"


def test_only_unused_crews_and_sites_are_deleted(client):
    make_worker()
    for crew in make_crew(), make_crew("Far", "Asia/Shanghai"):
        client.post(f"/setup/crews/{crew.pk}/delete/")
        client.post(f"/setup/sites/{crew.site_id}/delete/")
    assert (Crew.objects.get().name, Site.objects.get().time_zone) == ("Market", "UTC")


def test_a_template_holds_its_columns(client):
    assert list(read_sheets(client.get("/setup/import/rosters.xlsx").content)) == [
        ImportedSheet("rosters", [KINDS["rosters"].columns])
    ]
