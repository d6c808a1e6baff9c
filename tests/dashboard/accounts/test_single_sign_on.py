"""Single sign-on in Chromium, against an OpenID provider on loopback."""

from contextlib import ExitStack
from datetime import timedelta

import pytest
import requests
from allauth.socialaccount.models import SocialAccount
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.utils import timezone
from oidc_provider_mock import run_server_in_thread
from playwright.sync_api import expect

from dashboard.models import ProviderGroup
from fleet.access import describe_roles
from fleet.models import AuditEntry
from sanitation_site import sign_in
from tests.factories import PASSWORD, make_crew, make_login

VARIABLES = {"CLIENT_ID": "broomline", "CLIENT_SECRET": "secret", "NAME": "City login"}


class Provider:
    def __init__(self, stack):
        self.url = f"http://localhost:{stack.enter_context(run_server_in_thread()).server_port}"
        self.stop = stack.close

    def knows(self, subject, **claims):
        requests.put(f"{self.url}/users/{subject}", json=claims).raise_for_status()


@pytest.fixture
def provider(settings, monkeypatch):
    monkeypatch.setenv("AUTHLIB_INSECURE_TRANSPORT", "1")
    with ExitStack() as stack:
        provider = Provider(stack)
        for name, value in (VARIABLES | {"URL": provider.url}).items():
            monkeypatch.setenv(f"BROOMLINE_OIDC_{name}", value)
        settings.SOCIALACCOUNT_PROVIDERS = sign_in.providers()
        yield provider


@pytest.fixture
def open_browser(browser, live_server):
    with ExitStack() as stack:

        def open_page():
            context = stack.enter_context(browser.new_context(base_url=live_server.url))
            # The provider's page names a stylesheet on another host, which must not be fetched.
            context.route(lambda url: not url.startswith("http://localhost:"), lambda route: route.abort())
            return context.new_page()

        yield open_page


def authorise(page, subject):
    page.get_by_role("link", name="Continue with City login").click()
    page.fill("input[name=sub]", subject)
    page.get_by_role("button", name="Authorize").click()
    page.locator(".brand").wait_for()


def sign_on(page, subject, address="/account/"):
    page.context.clear_cookies()
    page.goto(address)
    authorise(page, subject)


def use_password(page, username):
    page.context.clear_cookies()
    page.goto("/login/")
    page.fill("[name=username]", username)
    page.fill("[name=password]", PASSWORD)
    page.get_by_role("button", name="Log in").click()


def roles(username):
    return describe_roles(User.objects.get(username=username))


def test_a_first_login_a_changed_group_a_removed_user_and_a_provider_that_is_down(provider, open_browser, settings):
    settings.SECOND_FACTOR_ROLES = {"manager"}  # the provider sees to that
    crew = make_crew()
    make_login("admin", admin=True)
    page = open_browser()
    use_password(page, "admin")
    for group, field in [("foremen", "crews"), ("depot heads", "managed_sites")]:
        page.goto("/setup/groups/new/")
        page.fill("[name=name]", group)
        page.check(f"[name={field}]")
        page.get_by_role("button", name="Save").click()
        page.wait_for_url("**/setup/groups/")

    provider.knows("u1", preferred_username="mei", email="mei@city.example", groups=["foremen", "canteen"])
    sign_on(page, "u1", f"/crews/{crew.pk}/")
    assert page.url.endswith(f"/crews/{crew.pk}/")
    assert roles("mei") == "supervisor of Market"
    assert not User.objects.get(email="mei@city.example").has_usable_password()
    assert SocialAccount.objects.get().extra_data == {}
    assert Session.objects.filter(expire_date__lte=timezone.now() + timedelta(hours=12)).count() == 1

    provider.knows("u1", preferred_username="renamed", groups=["depot heads"])
    sign_on(page, "u1")
    expect(page.get_by_text("Manager of Site in UTC")).to_be_visible()
    assert roles("mei") == "manager of Site in UTC"
    assert AuditEntry.objects.filter(note__detail="mei: Roles from single sign-on: manager of Site in UTC").exists()

    provider.knows("u1", groups=["canteen"])
    second_browser = open_browser()
    sign_on(second_browser, "u1")
    expect(second_browser.get_by_text("The provider named these: canteen.")).to_be_visible()
    assert roles("mei") == "none"
    page.reload()
    assert "/login/" in page.url
    page.get_by_role("link", name="Continue with City login").click()
    page.get_by_role("button", name="Deny").click()
    expect(page.get_by_text("The provider did not let you in")).to_be_visible()

    provider.stop()
    page.goto("/login/")
    page.get_by_role("link", name="Continue with City login").click()
    expect(page.get_by_text("The provider cannot be reached")).to_be_visible()
    use_password(page, "admin")
    expect(page.get_by_role("button", name="Log out")).to_be_visible()


def test_only_its_owner_links_a_login_that_exists(provider, open_browser):
    ProviderGroup.objects.create(name="foremen").crews.add(make_crew())
    ProviderGroup.objects.create(name="it", admin=True)
    make_login("admin", admin=True)
    User.objects.update(email="it@city.example")
    same_address = {"email": "it@city.example", "email_verified": True, "groups": ["foremen"]}
    page = open_browser()

    provider.knows("u1", preferred_username="other", **same_address)
    sign_on(page, "u1")
    assert [roles("admin"), roles("other")] == ["admin", "supervisor of Market"]
    provider.knows("u2", preferred_username="Admin", **same_address | {"groups": ["it"]})
    sign_on(page, "u2")
    expect(page.get_by_text("already has a login called Admin")).to_be_visible()
    assert User.objects.count() == 2

    use_password(page, "admin")
    page.get_by_role("link", name="admin").click()
    page.goto("/login/sso/?process=connect")  # without confirming the password
    page.fill("input[name=sub]", "u2")
    page.get_by_role("button", name="Authorize").click()
    expect(page.get_by_text("start from its account page")).to_be_visible()
    page.goto("/account/link/")
    page.fill("[name=password]", PASSWORD)
    page.get_by_role("button", name="Confirm").click()
    authorise(page, "u2")
    expect(page.get_by_text("You log in through single sign-on")).to_be_visible()
    use_password(page, "admin")
    expect(page.get_by_text("The username or the password is wrong.")).to_be_visible()

    User.objects.filter(username="other").update(is_active=False)
    sign_on(page, "u1")
    expect(page.get_by_text("This login is blocked")).to_be_visible()


@pytest.mark.parametrize(
    ("variables", "advice"),
    [({"URL": "https://id.example"}, "Set all of"), (VARIABLES | {"URL": "http://id.example"}, "https address")],
)
def test_wrong_settings_end_the_start_with_advice(monkeypatch, variables, advice):
    for name, value in variables.items():
        monkeypatch.setenv(f"BROOMLINE_OIDC_{name}", value)
    with pytest.raises(SystemExit, match=advice):
        sign_in.providers()
