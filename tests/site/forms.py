"""Finds the site's forms by opening every page, and sends them as a browser would."""

import re
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass
from urllib.parse import urljoin, urlsplit

from bs4 import BeautifulSoup
from django.contrib.auth.models import User
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection, transaction
from django.test import Client
from django.urls import resolve
from django.utils import timezone

from tests.factories import PASSWORD
from tests.site.preparations import prepare

NEW_PASSWORD = "another long phrase"
WRITE = re.compile(r'(?:INSERT(?: OR IGNORE)? INTO|UPDATE|DELETE FROM) "(\w+)"')
BOOKKEEPING = {"django_session", "dashboard_submission", "dashboard_cacheentry"}
LOG = {"fleet_auditentry", "fleet_auditnote"}


class Browser(Client):
    def __init__(self, role):
        super().__init__(enforce_csrf_checks=True, raise_request_exception=False)
        self.role = role
        if role != "nobody":
            self.force_login(User.objects.get(username=role))


@dataclass
class PageForm:
    page: str
    action: str
    values: dict
    secret_fields: list

    @property
    def name(self):
        return resolve(urlsplit(self.action).path).url_name

    def send(self, browser, **changed):
        files = {
            name: SimpleUploadedFile("file.csv", value) for name, value in self.values.items() if type(value) is bytes
        }
        return browser.post(self.action, self.values | files | changed, headers={"Referer": self.page})


def usual_role(address):
    """The login that would use the address. None if no login may."""
    if "nobody" in address.who_may:
        return "nobody"
    return next((role for role in ("admin", "supervisor", "worker") if role in address.who_may), None)


def forms_on(response, url):
    """The page's POST forms, once for each address that their buttons send them to, and filled in."""
    if response.status_code != 200 or "html" not in response.get("Content-Type", ""):
        return
    for html in re.findall(r"<form\b.*?</form>", response.text, re.DOTALL):
        form = BeautifulSoup(html, "html.parser").form
        if form.get("method", "").lower() != "post":
            continue
        secret_fields = [field["name"] for field in form.select("[type=password], [name=code]")]
        buttons = {button.get("formaction"): button for button in reversed(form.select("button:not([type=button])"))}
        for action, button in buttons.items():
            pressed = {button["name"]: button.get("value", "")} if button.get("name") else {}
            yield PageForm(
                url, urljoin(url, action or form.get("action", "")), _filled_in(form) | pressed, secret_fields
            )


def every_form(scene, addresses):
    """Each form of the site, ready to act, with a browser that has just opened its page. What it then does is undone.

    An address that takes only a POST, and to which no page of the scene leads, gets a form without fields.
    """
    seen = set()
    post_only = []
    browsers = {role: Browser(role) for role in ("nobody", "admin", "supervisor", "worker")}
    for address in addresses:
        if not (role := usual_role(address)) or address.url.startswith("/api/"):
            continue
        browser = browsers[role]
        with undone(browser):
            page = browser.get(address.url)
            if page.status_code == 405 and role != "nobody":
                post_only.append(address)
            for form in forms_on(page, address.url):
                if form.name not in seen:
                    seen.add(form.name)
                    with undone(browser):
                        prepare(scene, form)
                        yield browser, form
    for address in post_only:
        if address.name not in seen:
            browser = browsers[usual_role(address)]
            with undone(browser):
                form = PageForm("/account/", address.url, {"csrfmiddlewaretoken": new_token(browser)}, [])
                prepare(scene, form)
                yield browser, form


def new_token(browser):
    """The token of a newly opened page."""
    return re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', browser.get("/login/forgot/").text)[1]


@contextmanager
def undone(browser=None):
    cookies = browser and deepcopy(browser.cookies)
    with transaction.atomic():
        yield
        transaction.set_rollback(True)
    if browser:
        browser.cookies = cookies


@contextmanager
def tables_written():
    """Gives a set that fills with the tables in which a row changed, but for those that any request writes to."""
    tables = set()

    def watch(execute, sql, params, many, context):
        result = execute(sql, params, many, context)
        if (write := WRITE.match(sql)) and (sql.startswith("INSERT") or context["cursor"].rowcount):
            tables.update({write[1]} - BOOKKEEPING)
        return result

    with connection.execute_wrapper(watch):
        yield tables


def _filled_in(form):
    """What the page offers, and a likely value for each required field that it leaves empty."""
    values = {}
    for field in form.select("input[name], select[name], textarea[name]"):
        name = field["name"]
        if field.has_attr("disabled"):
            continue
        if field.get("type") in ("checkbox", "radio"):
            is_a_list = len(form.find_all("input", attrs={"name": name})) > 1 and not form.select(
                f"[name='{name}'][checked]"
            )
            if field.has_attr("checked") or (is_a_list and name not in values):
                values.setdefault(name, []).append(field.get("value", "on"))
        elif field.name == "select":
            options = field.select("option[selected]:not([value=''])") or field.select("option:not([value=''])")
            values[name] = options[0].get("value") if options else ""
        else:
            offered = field.get("value") or field.text.strip()
            values[name] = offered or (_likely_value(field) if field.has_attr("required") else "")
    return values


def _likely_value(field):
    name = field["name"]
    by_name = {"worker": "001", "new_password1": NEW_PASSWORD, "new_password2": NEW_PASSWORD}
    by_type = {
        "password": PASSWORD,
        "email": "somebody@fleet.example",
        "number": field.get("min", "1"),
        "date": timezone.localdate().isoformat(),
        "datetime-local": f"{timezone.localtime():%Y-%m-%dT%H:%M}",
        "time": "06:01" if "end" in name else "06:00",
        "file": b"staff number,name,crew\n003,Third,Market\n",
    }
    return by_name.get(name) or by_type.get(field.get("type"), "Example")
