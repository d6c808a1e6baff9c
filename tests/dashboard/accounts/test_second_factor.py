import re
import time
from base64 import b32decode

import pytest
from allauth.mfa.models import Authenticator
from click.testing import CliRunner
from cryptography.hazmat.primitives.hashes import SHA1
from cryptography.hazmat.primitives.twofactor.totp import TOTP
from django.contrib.auth.models import User
from django.test import Client
from playwright.sync_api import expect

from fleet.models import ApiToken, AuditEntry, LoginCode
from sanitation_site.cli import main
from tests.factories import PASSWORD, make_login, make_worker

pytestmark = pytest.mark.django_db
FACTORS = "/account/second-factor/"
NEW = {"new_password1": "another long phrase", "new_password2": "another long phrase"}


def app_code(secret, seconds_ahead=0):
    return TOTP(b32decode(secret), 6, SHA1(), 30).generate(time.time() + seconds_ahead).decode()


def log_in(username="admin"):
    client = Client()
    client.post("/login/", {"username": username, "password": PASSWORD})
    return client


def is_logged_in(client):
    return client.get("/account/").status_code == 200


def add_app(client):
    """Gives the app's secret and the recovery codes."""
    client.post("/account/confirm/", {"password": PASSWORD})
    secret = client.get(f"{FACTORS}totp/activate/").context["form"].secret
    page = client.post(f"{FACTORS}totp/activate/", {"code": app_code(secret)}, follow=True)
    return secret, page.context["unused_codes"]


def passes(code):
    client = log_in()
    client.post(f"{FACTORS}authenticate/", {"code": code})
    return is_logged_in(client)


@pytest.fixture
def admin():
    return make_login("admin", admin=True)


def test_a_role_that_needs_a_second_factor_can_only_add_one(admin, settings, django_capture_on_commit_callbacks):
    settings.SECOND_FACTOR_ROLES = {"admin"}
    make_login("001", worker=make_worker())
    assert is_logged_in(log_in("001"))
    client = log_in()
    assert client.get("/setup/").url == FACTORS
    assert client.post("/account/token/").url == FACTORS
    assert client.get("/api/v1/workers/").status_code == 403
    with django_capture_on_commit_callbacks(execute=True):
        add_app(client)
    assert client.get("/setup/").status_code == 200
    assert AuditEntry.objects.filter(note__detail="Added a second factor: totp").exists()


def test_where_a_second_factor_is_needed_a_token_from_before_it_stops_working(admin, settings, client):
    def status(key):
        return client.get("/api/v1/workers/", headers={"Authorization": f"Bearer {key}"}).status_code

    early = ApiToken.issue(admin)
    assert status(early) == 200
    settings.SECOND_FACTOR_ROLES = {"admin"}
    assert status(early) == 403
    add_app(log_in())
    assert status(early) == 403
    assert status(ApiToken.issue(admin)) == 200


@pytest.mark.parametrize("language", ["en", "zh-hans"])
def test_the_librarys_pages_use_this_sites_words(admin, language):
    client = log_in()
    client.post("/language/", {"language": language})
    pages = [client.get("/account/confirm/")]
    client.post("/account/confirm/", {"password": PASSWORD})
    pages += [client.get(FACTORS + path) for path in ("", "totp/activate/", "webauthn/add/")]
    add_app(client)
    pages += [client.get(FACTORS + path) for path in ("", "totp/deactivate/", "recovery-codes/generate/")]
    pages.append(log_in().get(f"{FACTORS}authenticate/", headers={"Accept-Language": language}))
    assert {page.status_code for page in pages} == {200}
    foreign = re.compile(r"(?i:sign.in\b|two.factor|双因素)|[a-z] (App|Keys?|Codes|Access)\b")
    assert not [found[0] for page in pages for found in foreign.finditer(page.text)]


def test_each_code_works_once_and_no_way_in_skips_it(admin, client):
    secret, recovery_codes = add_app(log_in())
    assert secret not in str(list(Authenticator.objects.values()))
    assert not is_logged_in(log_in())
    code = app_code(secret, 30)
    assert [passes(code), passes(code)] == [True, False]
    assert [passes(recovery_codes[0]), passes(recovery_codes[0])] == [True, False]
    client.post("/login/code/", {"username": "admin", "code": LoginCode.issue(admin)} | NEW)
    assert not is_logged_in(client)
    client.post(f"{FACTORS}authenticate/", {"code": recovery_codes[1]})
    assert is_logged_in(client)


def test_guessing_is_cut_short(admin):
    _secret, recovery_codes = add_app(log_in())
    assert not any(passes("wrong") for _ in range(10))
    assert not passes(recovery_codes[0])


def test_an_admin_removes_a_lost_phone(admin):
    lost_phone = log_in()
    add_app(lost_phone)
    admin.channels.create(transport="push")
    make_login("second", admin=True)
    form = {"username": "admin", "is_active": "on", "remove_second_factors": "on"}
    log_in("second").post(f"/setup/logins/{admin.pk}/", form)
    assert not is_logged_in(lost_phone)
    assert not admin.channels.exists()
    assert is_logged_in(log_in())


def test_an_operator_recovers_a_locked_out_admin(admin, client, monkeypatch):
    monkeypatch.setattr("sanitation_site.commands.recover.open_upgraded_site", lambda: None)  # it is open already
    old_browser = log_in()
    add_app(old_browser)
    User.objects.update(is_active=False, is_superuser=False)
    assert "No login is called" in CliRunner().invoke(main, ["recover", "amdin"]).output
    printed = CliRunner().invoke(main, ["recover", "Admin", "--admin"]).output
    assert not is_logged_in(old_browser)
    assert not is_logged_in(log_in())
    client.post("/login/code/", {"username": "admin", "code": re.search(r"code (\S+)$", printed)[1]} | NEW)
    assert client.get("/system/").status_code == 200
    assert AuditEntry.objects.filter(note__detail__contains="Recovered from the command line").exists()


def test_recovering_names_the_address_only_if_it_is_set(admin, settings, monkeypatch):
    monkeypatch.setattr("sanitation_site.commands.recover.open_upgraded_site", lambda: None)
    monkeypatch.delenv("BROOMLINE_URL", raising=False)
    assert CliRunner().invoke(main, ["recover", "admin"]).output.startswith("Open /login/code/ at the site's address ")

    settings.SITE_URL = "https://fleet.example"
    monkeypatch.setenv("BROOMLINE_URL", settings.SITE_URL)
    assert CliRunner().invoke(main, ["recover", "admin"]).output.startswith("Open https://fleet.example/login/code/ ")


def test_a_passkey_logs_in_without_a_password(live_server, visit, admin):
    visitor = visit(live_server, "admin", width=390)
    page = visitor.page
    chromium = page.context.new_cdp_session(page)
    chromium.send("WebAuthn.enable")
    key = {"protocol": "ctap2", "transport": "internal", "hasResidentKey": True, "hasUserVerification": True}
    chromium.send("WebAuthn.addVirtualAuthenticator", {"options": key | {"isUserVerified": True}})
    page.goto(FACTORS)
    page.get_by_role("link", name="Add").click()
    page.fill("[name=password]", PASSWORD)
    page.get_by_role("button", name="Confirm").click()
    page.check("[name=passwordless]")
    visitor.check_page()
    page.get_by_role("button", name="Add").click()
    page.wait_for_url("**/recovery-codes/")
    page.get_by_role("button", name="Log out").click()
    page.get_by_role("button", name="Use a passkey").click()
    expect(page.get_by_role("button", name="Log out")).to_be_visible(timeout=30_000)
