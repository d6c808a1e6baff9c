import re

import pytest
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.core import mail, signing
from django.test import Client
from django.utils import timezone

from core.models import Message
from dashboard.accounts.first_admin import welcome_link
from dashboard.accounts.recovery import issue_code
from dashboard.accounts.tasks import clear_expired
from fleet.logins import email_recipients
from fleet.models import ApiToken, AuditEntry, LoginCode
from tests.core.test_transports import KEYS
from tests.factories import PASSWORD, deliver_due, make_login, make_worker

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


@pytest.mark.parametrize("backend", [None, "django.contrib.auth.backends.ModelBackend"], ids=["today's", "of 0.1.0"])
def test_a_session_holds_until_its_login_is_blocked(client, user, backend):
    client.force_login(user, backend)
    assert client.get("/account/").context["user"] == user
    user.is_active = False
    user.save()
    assert client.get("/account/").url == "/login/?next=/account/"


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
        client.post("/login/forgot/", {"email": "A@fleet.example"})
        deliver_due()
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


def log_in(username, password=PASSWORD, **options):
    client = Client(**options)
    client.answer = client.post("/login/", {"username": username, "password": password})
    return client


def is_logged_in(client):
    return client.get("/account/").status_code == 200


def test_a_staff_number_logs_in_whatever_its_case():
    make_login("Ö-17b", worker=make_worker("Ö-17b"))
    assert is_logged_in(log_in(" ö-17B "))
    make_login("ö-17b")
    assert not is_logged_in(log_in("ö-17B"))
    assert log_in("Ö-17b").get("/account/").context["user"].username == "Ö-17b"


def test_a_lock_holds_for_one_name_at_one_address_until_a_new_code(user):
    make_login("colleague")
    for name in ["admin", "ADMIN"] * 5:
        log_in(name, "wrong")
    assert log_in("admin").answer.status_code == 429
    assert is_logged_in(log_in("colleague"))
    assert is_logged_in(log_in("admin", REMOTE_ADDR="127.0.0.2"))
    issue_code(None, user)
    assert is_logged_in(log_in("admin"))


@pytest.mark.parametrize("typed", ["aydın", "\N{FULLWIDTH LATIN SMALL LETTER A}ydın"])
def test_logins_from_an_earlier_release_that_differ_only_in_case_have_a_lock_each(client, typed):
    make_login("aydın")
    other = make_login("aydin")
    for _ in range(10):
        log_in(typed, "wrong")
    assert is_logged_in(log_in("aydin"))
    issue_code(None, other)
    assert log_in("aydın").answer.status_code == 429
    code = LoginCode.issue(other)
    statuses = [
        client.post("/login/code/", {"username": name, "code": code} | NEW).status_code for name in ("AYDIN", "aydin")
    ]
    assert statuses == [200, 302]  # a third spelling has its own count, and so must open neither


@pytest.mark.parametrize("way", ["change", "code", "link", "block"])
def test_a_changed_credential_ends_the_old_ones(client, user, settings, way):
    settings.EMAIL_ENABLED = True
    User.objects.update(email="a@fleet.example")
    other_browser = log_in("admin")
    ApiToken.issue(user)
    code = LoginCode.issue(user)
    other_browser.post("/channels/push/", {"endpoint": "https://fcm.googleapis.com/lost", "name": "Lost", **KEYS})
    assert user.channels.exists()
    if way == "change":
        own_browser = log_in("admin")
        own_browser.post("/channels/push/", {"endpoint": "https://fcm.googleapis.com/own", "name": "Own", **KEYS})
        own_browser.post("/account/password/", {"old_password": PASSWORD} | NEW)
    elif way == "code":
        client.post("/login/code/", {"username": "admin", "code": code} | NEW)
    elif way == "link":
        client.post("/login/forgot/", {"email": "a@fleet.example"})
        deliver_due()
        client.post(client.get(re.search(r"/login/reset/\S+", mail.outbox[0].body)[0]).url, NEW)
    else:
        make_login("second", admin=True)
        second = log_in("second")
        for may_log_in in {}, {"is_active": "on"}:
            assert second.post(f"/setup/logins/{user.pk}/", {"username": "admin"} | may_log_in).status_code == 302
    assert not is_logged_in(other_browser)
    assert [channel.name for channel in user.channels.all()] == (["Own"] if way == "change" else [])
    assert not ApiToken.objects.exists()
    assert not LoginCode.objects.exists()
    assert AuditEntry.objects.filter(action=AuditEntry.Action.LOGIN).exists()


def test_a_link_that_failed_is_not_promised_and_does_not_use_up_the_limit(client, user, settings):
    settings.EMAIL_ENABLED = True
    User.objects.update(email="a@fleet.example")

    def ask(address="a@fleet.example"):
        return client.post("/login/forgot/", {"email": address}, follow=True).text

    ask()
    Message.objects.update(error="The mail server cannot be reached.")
    assert "Email is held up" in ask()
    assert "Email is held up" in ask("nobody@fleet.example")
    assert Message.objects.count() == 1
    Message.objects.update(due=None)
    ask()
    deliver_due()
    assert len(mail.outbox) == 1


def test_expired_sessions_are_cleared_and_those_of_the_last_release_go_on(user):
    client = log_in("admin")
    session = Session.objects.get()
    plain = signing.dumps(session.get_decoded(), salt=client.session.key_salt, compress=True)
    Session.objects.update(session_data=plain)
    clear_expired()
    assert is_logged_in(client)
    Session.objects.update(expire_date=timezone.now())
    clear_expired()
    assert not Session.objects.exists()


def test_a_login_keeps_its_language(client, user, settings):
    settings.EMAIL_ENABLED = True
    User.objects.update(email="a@fleet.example")
    log_in("admin").post("/language/", {"language": "zh-hans"})
    assert 'lang="zh-hans">\n' in log_in("admin").get("/account/").text[:100]
    assert [recipient.language for recipient in email_recipients(User.objects.all())] == ["zh-hans"]
    client.post("/language/", {"language": "en"})
    client.post("/login/", {"username": "admin", "password": PASSWORD})
    assert [recipient.language for recipient in email_recipients(User.objects.all())] == ["en"]


def test_the_welcome_link_does_not_come_back_when_the_last_admin_goes(client):
    link = re.search(r"/welcome/.*", welcome_link())[0]
    client.post(link, {"username": "first", "password1": PASSWORD, "password2": PASSWORD})
    assert client.get("/system/").status_code == 200
    User.objects.update(is_superuser=False)
    assert Client().get(link).status_code == 404
