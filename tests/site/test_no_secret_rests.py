"""No password, code, key or token is in the database, a backup or the logs, whether its form failed or not."""

import logging
import re
import zlib
from base64 import urlsafe_b64decode
from contextlib import suppress
from importlib import import_module
from types import SimpleNamespace

import pytest
from django.contrib.auth.tokens import default_token_generator
from django.db import connection
from django.utils.http import urlsafe_base64_encode

from fleet.models import LoginCode
from sanitation_site.backups import databases
from sanitation_site.logs import WithoutKeys
from tests.factories import PASSWORD, make_login
from tests.site.forms import NEW_PASSWORD, Browser, every_form, forms_on
from tests.site.preparations import CHANNEL_SECRET

MISTYPED = "a secret that was mistyped"
KEY_OR_CODE = re.compile(r"(?<![\w-])k[\w-]{43}(?![\w-])|(?<=>)\w{4}-\w{4}-\w{4}(?=</code>)|whsec_[^<]+")


def database_text():
    """Every value in every table, also decoded as sessions and cache entries are."""
    texts = []
    with connection.cursor() as cursor:
        for table in connection.introspection.table_names():
            cursor.execute(f"SELECT * FROM {connection.ops.quote_name(table)}")
            for value in (value for row in cursor.fetchall() for value in row):
                texts.append(bytes(value) if isinstance(value, bytes | memoryview) else str(value).encode())
                with suppress(ValueError, zlib.error):
                    texts.append(urlsafe_b64decode(texts[-1].lstrip(b".").split(b":")[0] + b"=="))
                    texts.append(zlib.decompress(texts[-1]))
    return b"\n".join(texts).decode("latin-1")


@pytest.fixture
def log_text(caplog):
    """What the site would write, were it set to say everything."""
    caplog.set_level(logging.INFO)
    caplog.set_level(logging.INFO, "django")
    caplog.handler.setFormatter(WithoutKeys())
    return lambda: caplog.text


def test_no_form_leaves_a_secret_behind(scene, addresses, log_text):
    leaks = []
    took_secrets = set()
    gave_secrets = set()
    for browser, form in every_form(scene, addresses):
        secrets = [MISTYPED, PASSWORD, NEW_PASSWORD, CHANNEL_SECRET]
        secrets += [form.values[field] for field in form.secret_fields]
        if CHANNEL_SECRET in str(form.values):
            took_secrets.add(form.name)
        for field in form.secret_fields:
            form.send(browser, **{field: MISTYPED})
            took_secrets.add(form.name)
        location = form.send(browser).get("Location", "")
        if "answer=" in location and (shown := KEY_OR_CODE.findall(browser.get(location).text)):
            secrets += shown
            gave_secrets.add(form.name)
        if form.name in took_secrets | gave_secrets:
            stored = database_text() + log_text()
            leaks += [(form.name, secret) for secret in secrets if secret in stored]
    assert not leaks
    assert {"login", "login-code", "account-password", "account_reauthenticate", "pair"} <= took_secrets
    assert {"channel-push-new", "channel-messenger-new", "channel-webhook-new"} <= took_secrets
    assert {"pair", "device-card", "server-new", "channel-webhook-new"} <= gave_secrets
    assert {"account-token", "device-key", "setup-worker-code", "service-token-new"} <= gave_secrets


@pytest.mark.django_db(transaction=True)
def test_failed_ways_in_leave_nothing_in_a_backup(log_text, tmp_path):
    def send(browser, url, **values):
        [*_, form] = forms_on(browser.get(url), url)
        return browser.get(form.send(browser, **values)["Location"])

    admin = make_login("admin", admin=True)
    code = LoginCode.issue(admin)
    weak = {"new_password1": MISTYPED, "new_password2": NEW_PASSWORD}
    stranger = Browser("nobody")
    send(stranger, "/login/", username=PASSWORD, password=MISTYPED)
    send(stranger, "/login/code/", username="admin", code=code, **weak)
    send(stranger, "/login/code/", username="amdin", code=code)
    browser = Browser("admin")
    admin.refresh_from_db()
    link = default_token_generator.make_token(admin)
    uid = urlsafe_base64_encode(str(admin.pk).encode())
    send(stranger, stranger.get(f"/login/reset/{uid}/{link}/")["Location"], **weak)
    send(browser, "/account/confirm/")
    page = send(browser, "/account/second-factor/totp/activate/", code="000")
    app_secret = re.search(r'value="([A-Z2-7]{32})"', page.text)[1]
    key = "k" + "wrong" * 8 + "key"
    stranger.get("/api/v1/workers/", headers={"Authorization": f"Bearer {key}"})
    stranger.post(f"/api/v1/sensor-logger/?token={key}", "{}", "application/json")

    databases.dump(tmp_path / "backup")
    stored = database_text() + log_text() + (tmp_path / "backup").read_text("latin-1")
    assert [
        secret for secret in (PASSWORD, MISTYPED, NEW_PASSWORD, code, link, app_secret, key) if secret in stored
    ] == []


@pytest.mark.django_db
def test_the_upgrade_drops_what_failed_logins_left():
    migration = import_module("dashboard.migrations.0004_drop_failed_logins")
    with connection.cursor() as cursor:
        cursor.execute("CREATE TABLE axes_accessattempt (post_data text)")
        cursor.execute("INSERT INTO axes_accessattempt VALUES (%s)", [MISTYPED])
        assert MISTYPED in database_text()
        migration.drop_tables(None, SimpleNamespace(connection=connection, execute=cursor.execute))
    assert MISTYPED not in database_text()
