"""Every form of the site: sent twice, reloaded, sent after Back, and sent after the login has ended."""

import re
from copy import deepcopy
from urllib.parse import parse_qs, urlsplit

from django.contrib.sessions.models import Session

from dashboard.models import Submission
from tests.site.forms import LOG, Browser, every_form, forms_on, new_token, tables_written, undone

WRITE_NOTHING = {
    *("account_reauthenticate", "language", "logout"),  # but to the session
    "setup-import",  # it shows a preview, whose form has a name of its own
    "label-save",  # a script sends it, as JSON
}


def secrets_on(page):
    return re.findall(r"<code[^>]*>(.*?)</code>", page.text)


def faults_after_the_login_ended(browser, form):
    with undone(browser), tables_written() as written:
        Session.objects.all().delete()
        answer = form.send(browser)
    if written:
        yield f"wrote to {written} without a login"
    if parse_qs(urlsplit(answer.get("Location", "")).query).get("next") != [form.page]:
        yield "did not lead back to its page after the login"


def faults_of_the_second_time(browser, form, acted, steps_left=2):
    cookies_before = deepcopy(browser.cookies)
    with tables_written() as written:
        first = form.send(browser)
    if written - LOG:
        acted.add(form.name)
    if first.status_code == 500:
        yield "failed with an error"
    if first.status_code >= 400 or "unsent" in first.cookies:  # refused: it may try again
        if written - LOG:
            yield f"was refused with {first.status_code}, but wrote to {written}"
        return
    if "Location" not in first:
        if written - LOG:
            yield "acted, and answered with what a reload would send again"
        return

    browser.cookies = cookies_before  # a second tap drops the first answer, cookies and all
    with tables_written() as written:
        second = form.send(browser)
        page = browser.get(first["Location"], follow=True)
        reloaded = browser.get(first["Location"], follow=True)
    if written - LOG or second.get("Location") != first["Location"]:
        yield f"acted again when sent twice: {written}"
    if {page.status_code, reloaded.status_code} != {200} or secrets_on(page) != secrets_on(reloaded):
        yield f"lost its answer in a reload: {page.status_code}"

    if browser.role != "nobody" and form.name not in ("logout", "language"):
        token = new_token(browser)
        with tables_written() as written:
            form.send(browser, csrfmiddlewaretoken=token, earlier_token=form.values["csrfmiddlewaretoken"])
        if written:
            yield f"acted again after Back: {written}"

    if "answer=" in first["Location"] and steps_left > 1:  # a preview, whose own form does the deed
        for next_form in forms_on(reloaded, first["Location"]):
            if next_form.name not in ("logout", "language"):
                yield from faults_of_the_second_time(browser, next_form, acted, steps_left - 1)
                break


def test_every_form_acts_at_most_once_and_loses_nothing(scene, addresses):
    faults = []
    found = set()
    acted = set()
    for browser, form in every_form(scene, addresses):
        found.add(form.name)
        if browser.role != "nobody" and form.name not in ("logout", "language"):
            faults += [(form.name, fault) for fault in faults_after_the_login_ended(browser, form)]
        faults += [(form.name, fault) for fault in faults_of_the_second_time(browser, form, acted)]
    assert not faults, "\n".join(map(str, faults))
    assert found - acted == WRITE_NOTHING, "A form that never acts proves nothing. See tests/site/preparations.py."


def test_a_kept_page_is_only_for_its_browser_its_login_and_an_hour(scene):
    browser = Browser("admin")
    [form] = [form for form in forms_on(browser.get("/account/"), "/account/") if form.name == "account-token"]
    address = form.send(browser)["Location"]
    [key] = secrets_on(browser.get(address))
    assert Browser("admin").get(address).status_code == 410
    Session.objects.all().delete()
    assert browser.get(address)["Location"].startswith("/login/")
    for username, sees_it in ("admin", True), ("supervisor", False):
        with undone(browser):
            browser.cookies.update(Browser(username).cookies)
            assert (key in browser.get(address).text) == sees_it
    browser.cookies.update(Browser("admin").cookies)
    Submission.objects.update(sent="2020-01-01T00:00Z")
    assert browser.get(address).status_code == 410


def test_a_page_from_before_a_new_login_leads_back_but_another_sites_does_not(scene):
    browser = Browser("admin")
    new_token(browser)
    stale = {"csrfmiddlewaretoken": new_token(Browser("admin"))}
    with tables_written() as written:
        own = browser.post("/account/token/", stale, headers={"Referer": "http://testserver/account/"})
        foreign = browser.post("/account/token/", stale, headers={"Referer": "http://elsewhere.example/"})
    assert not written
    assert (own["Location"], own.cookies["unsent"].value) == ("http://testserver/account/", "login-ended")
    assert foreign.status_code == 403
