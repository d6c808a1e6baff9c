import re

import pytest
from django.core import mail
from django.utils import timezone

from fleet.models import LoginCode
from tests.factories import PASSWORD, make_login

pytestmark = pytest.mark.django_db
NEW = {"new_password1": "another long phrase", "new_password2": "another long phrase"}


@pytest.fixture
def user():
    return make_login("admin", admin=True)


def test_wrong_passwords_lock_the_login(client, user):
    for _ in range(10):
        client.post("/login/", {"username": "admin", "password": "wrong"})
    assert client.post("/login/", {"username": "admin", "password": PASSWORD}).status_code == 429


def test_there_is_no_way_round_the_pages(client, user):
    client.force_login(user, "django.contrib.auth.backends.ModelBackend")
    assert client.get("/admin/").status_code == 404


def test_a_code_survives_a_weak_password_and_works_once(client, user):
    typed = {"username": "admin", "code": LoginCode.issue(user).lower().replace("-", " ")}
    assert client.post("/login/code/", typed | dict.fromkeys(NEW, "123")).status_code == 200
    assert [client.post("/login/code/", typed | NEW).status_code for _ in range(2)] == [302, 200]
    user.refresh_from_db()
    assert user.check_password(NEW["new_password1"])


def test_old_codes_fail_and_wrong_ones_are_throttled(client, user):
    typed = {"username": "admin", "code": LoginCode.issue(user)} | NEW
    LoginCode.objects.update(expires=timezone.now())
    assert [client.post("/login/code/", typed).status_code for _ in range(10)] == [200] * 9 + [429]
    assert client.post("/login/code/", typed | {"code": LoginCode.issue(user)}).status_code == 429


def test_a_reset_link_names_the_public_address(client, user, settings):
    assert "Email is not set up" in client.get("/login/forgot/").text
    settings.EMAIL_ENABLED, settings.SITE_URL = True, "https://fleet.example"
    client.force_login(user, "django.contrib.auth.backends.ModelBackend")
    assert client.post("/account/email/", {"email": "a@fleet.example", "password": "wrong"}).status_code == 200
    client.post("/account/email/", {"email": "a@fleet.example", "password": PASSWORD})
    client.logout()
    for _ in range(2):
        client.post("/login/forgot/", {"email": "a@fleet.example"})
    [email] = mail.outbox
    link = re.search(r"https://fleet.example(\S+)", email.body)[1]
    assert client.post(client.get(link).url, NEW).url == "/"
    assert "used up" in client.get(link).text


def test_a_token_is_shown_once_and_can_be_revoked(client, user):
    client.force_login(user, "django.contrib.auth.backends.ModelBackend")
    key = client.post("/account/token/").context["key"]
    assert key not in client.get("/account/").text
    client.post("/account/token/revoke/")
    assert client.get("/api/v1/workers/1/timeline/", headers={"Authorization": f"Bearer {key}"}).status_code == 401
