"""What a manager may do to logins, and service tokens. tests/site/test_every_url.py has who opens which page."""

import pytest
from django.contrib.auth.models import User
from django.urls import reverse
from django.utils import timezone

from core.clock import DAY
from core.errors import Refusal
from dashboard.accounts.recovery import issue_code
from fleet import access, changes
from fleet.models import Assignment, AuditEntry, Device
from fleet.models.logins import Scope, ServiceToken
from tests.factories import LONG_AGO, change, make_crew, make_login, make_worker, post_and_confirm

pytestmark = pytest.mark.django_db


@pytest.fixture
def crew():
    return make_crew()


@pytest.fixture
def far_crew():
    return make_crew("Harbour", "Asia/Kolkata")


@pytest.fixture
def manager(crew, client):
    user = make_login("manager")
    user.managed_sites.add(crew.site)
    client.force_login(user)
    return user


def test_a_manager_has_only_the_lower_logins_of_their_own_sites(manager, crew, far_crew):
    make_login("worker", worker=make_worker("1", crew))
    make_login("supervisor", supervises=[crew])
    make_login("inspector").inspected_sites.add(crew.site)
    make_login("admin who sweeps", admin=True, worker=make_worker("2", crew))
    make_login("manager who supervises", supervises=[crew]).managed_sites.add(crew.site)
    make_login("supervisor at both", supervises=[crew, far_crew])
    make_login("far worker", worker=make_worker("3", far_crew))
    make_login("roleless")
    ServiceToken.issue("Map", [Scope.READ_STREETS], [crew.site], timezone.now() + DAY)
    assert {user.username for user in access.managed_logins(manager)} == {"worker", "supervisor", "inspector"}
    assert not access.managed_logins(User.objects.get(username="supervisor"))
    with pytest.raises(Refusal):
        issue_code(manager, User.objects.get(username="admin who sweeps"))


def test_a_manager_cannot_give_a_higher_role_or_another_sites_crew(client, manager, crew, far_crew):
    asked = {"username": "new", "is_active": "on", "admin": "on", "managed_sites": crew.site_id}
    for crews in [], [far_crew.pk]:
        assert client.post("/setup/logins/new/", asked | {"crews": crews}).context["form"].errors
    client.post("/setup/logins/new/", asked | {"crews": crew.pk})
    assert access.roles_of(User.objects.get(username="new")) == {access.Role.SUPERVISOR}


def test_a_new_staff_number_renames_no_login_of_a_higher_role(client, manager, crew):
    admin = make_login("1", admin=True, worker=make_worker("1", crew))
    sweeper = make_login("2", worker=make_worker("2", crew))
    for number in "1", "2":
        post_and_confirm(
            client, reverse("setup-worker-edit", args=[number]), {"staff_number": f"{number}0", "name": "A"}
        )
    assert User.objects.get(pk=admin.pk).username == "1"
    assert User.objects.get(pk=sweeper.pk).username == "20"


def test_a_manager_is_offered_no_button_that_is_an_admins(client, manager, crew):
    make_login("1", admin=True, worker=make_worker("1", crew))
    make_login("2", worker=make_worker("2", crew))
    make_worker("3", crew)
    for number, offered in ("1", False), ("2", True), ("3", True):
        page = client.get(reverse("setup-worker", args=[number]))
        assert (reverse("setup-worker-code", args=[number]) in page.text) == offered


def test_a_manager_has_no_watch_that_another_sites_worker_has_worn(manager, crew, far_crew):
    own, moved = make_worker("1", crew).watch, make_worker("2", crew).watch
    spare = Device.objects.create(serial="spare")
    Assignment.objects.create(worker=make_worker("3", far_crew), device=moved, start=LONG_AGO - DAY, end=LONG_AGO)
    assert set(access.managed_devices(manager)) == {own, spare}
    assert not access.managed_devices(make_login("supervisor", supervises=[crew]))


def test_a_service_token_reads_its_sites_under_its_name_until_it_ends(client, crew, far_crew):
    make_worker("near", crew)
    make_worker("far", far_crew)
    client.force_login(make_login("admin", admin=True))
    asked = {"name": "Payroll", "scopes": Scope.READ_TIMELINES, "sites": crew.site_id}
    assert client.post("/setup/tokens/new/", asked | {"expires": "2020-01-01"}).context["form"].errors
    key = client.post("/setup/tokens/new/", asked | {"expires": timezone.localdate() + 2 * DAY}).context["key"]

    def read(staff_number):
        return client.get(f"/api/v1/workers/{staff_number}/timeline/", headers={"Authorization": f"Bearer {key}"})

    assert [read("near").status_code, read("far").status_code] == [200, 404]
    assert "Payroll" in AuditEntry.objects.get(worker__staff_number="near").note.username
    token = ServiceToken.objects.get()
    assert token.last_used
    assert key not in client.get("/setup/tokens/").text
    assert "Payroll" not in client.get("/setup/logins/").text
    assert client.post(f"/setup/logins/{token.user_id}/code/").status_code == 404
    ServiceToken.objects.update(expires=timezone.now())
    assert "expired" in read("near").text
    ServiceToken.objects.update(expires=timezone.now() + DAY)
    client.post(f"/setup/tokens/{token.pk}/revoke/")
    assert read("near").status_code == 401


def test_a_manager_gives_back_a_supervisors_only_crew_unless_an_admin_took_it(client, manager, crew, far_crew):
    supervisor = make_login("supervisor", supervises=[crew])
    far_manager = make_login("far manager")
    far_manager.managed_sites.add(far_crew.site)
    edit = reverse("setup-crew-edit", args=[crew.pk])
    post_and_confirm(client, edit, {"name": crew.name})
    assert not supervisor.crews.exists()
    assert not access.managed_logins(far_manager)
    client.post(reverse("setup-login-edit", args=[supervisor.pk]), {"username": "renamed", "is_active": "on"})
    post_and_confirm(client, edit, {"name": crew.name, "supervisors": supervisor.pk})
    assert crew.supervisors.get().username == "renamed"
    access.set_roles(supervisor, crews=[])
    assert not access.managed_logins(manager)


def test_a_deleted_crews_supervisor_stays_with_its_managers(client, manager, crew):
    supervisor = make_login("supervisor", supervises=[crew])
    client.post(reverse("setup-crew-delete", args=[crew.pk]))
    assert not supervisor.crews.exists()
    assert list(access.managed_logins(manager)) == [supervisor]


def test_only_the_provider_changes_the_crews_of_its_logins(client, manager, crew):
    here = make_login("here", supervises=[crew])
    elsewhere = make_login("elsewhere", supervises=[make_crew("Station")])
    for login in here, elsewhere:
        login.socialaccount_set.create(provider="sso", uid=login.username)
    edit = reverse("setup-crew-edit", args=[crew.pk])
    page = client.get(edit)
    assert not page.context["form"].fields["supervisors"].queryset
    assert "Through single sign-on, also: here" in page.text
    post_and_confirm(client, edit, {"name": "Square"})
    assert here.crews.get().name == "Square"
    with pytest.raises(Refusal, match="single sign-on"):
        change(changes.add_supervisor, crew, elsewhere)  # as an import would
