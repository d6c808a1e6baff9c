"""The second time, in Chromium. tests/site/test_every_form.py sends every form; this shows what only a browser does."""

import threading
import time

import pytest
from django.contrib import messages
from django.contrib.sessions.models import Session
from django.forms import CharField, Form
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.template import RequestContext, Template
from django.urls import include, path
from playwright.sync_api import expect

from core.errors import Refusal
from dashboard.access import everyone
from fleet.keys import hash_key
from fleet.models import ApiToken
from tests.factories import PASSWORD, make_login

saved = []
tapped_twice = threading.Event()


class NoteForm(Form):
    note = CharField()


@everyone
def write_note(request):
    form = NoteForm(request.POST or None)
    if not form.is_valid():
        return render(request, "form.html", {"title": "Note", "form": form})
    if form.cleaned_data["note"] == "refuse this":
        raise Refusal("Not that note.")
    saved.append(form.cleaned_data["note"])
    if saved == ["slow"]:
        tapped_twice.wait(10)
    messages.success(request, "Saved.")
    return redirect("account")


@everyone
def live(request):
    page = """{% extends "base.html" %}{% block content %}<div id="live" data-refresh="0.1">
        <a href="#here">link</a> <input name="typed"> <b>{{ now }}</b></div>{% endblock %}"""
    return HttpResponse(Template(page).render(RequestContext(request, {"now": time.time()})))


urlpatterns = [path("note/", write_note), path("live/", live), path("", include("sanitation_site.urls"))]


@pytest.fixture
def page(live_server, visit, settings):
    settings.ROOT_URLCONF = __name__
    saved.clear()
    make_login("admin", admin=True)
    return visit(live_server, "admin").page


def save(page, note=None):
    if note:
        page.fill("[name=note]", note)
    page.get_by_role("button", name="Save").click()


def log_in_again(page, username):
    page.fill("[name=username]", username)
    page.fill("[name=password]", PASSWORD)
    page.get_by_role("button", name="Log in").click()
    page.wait_for_url("**/note/")


def test_a_double_tap_and_back_act_once(page):
    page.goto("/note/")
    page.fill("[name=note]", "slow")
    taps = []
    page.on("request", lambda request: request.method == "POST" and (tapped_twice.set() if taps else taps.append(1)))
    page.evaluate("const tap = () => document.querySelector('.primary').click(); tap(); setTimeout(tap, 300)")
    expect(page.get_by_text("Saved.", exact=True)).to_have_count(1, timeout=30_000)
    assert tapped_twice.is_set()
    page.go_back()
    save(page, "slow")
    expect(page.get_by_text("not done a second time")).to_be_visible()
    assert saved == ["slow"]
    page.goto("/note/")
    save(page, "slow")
    page.wait_for_url("**/account/")
    assert saved == ["slow", "slow"]  # from a newly opened page it is meant


def test_what_was_typed_outlasts_a_refusal_the_language_switch_and_the_login(page):
    page.goto("/note/")
    save(page, "refuse this")
    expect(page.get_by_text("Not that note.")).to_be_visible()
    expect(page.locator("[name=note]")).to_have_value("refuse this")
    page.fill("[name=note]", "half written")
    page.get_by_role("button", name="中文").click()
    page.get_by_role("button", name="English").click()
    page.get_by_role("button", name="中文").wait_for()
    expect(page.locator("[name=note]")).to_have_value("half written")
    Session.objects.all().delete()
    save(page)
    log_in_again(page, "admin")
    expect(page.get_by_text("that was not saved")).to_be_visible()
    save(page)
    page.wait_for_url("**/account/")
    assert saved == ["half written"]

    make_login("another")
    page.goto("/note/")
    Session.objects.all().delete()
    save(page, "private")
    log_in_again(page, "another")
    expect(page.locator("[name=note]")).to_have_value("")


def test_a_new_key_outlasts_a_reload_and_the_language_switch(page):
    page.goto("/account/")
    page.get_by_role("button", name="Issue a new token").click()
    key = page.inner_text("#token")
    page.reload()
    page.get_by_role("button", name="中文").click()
    expect(page.locator("html")).to_have_attribute("lang", "zh-hans")
    assert page.inner_text("#token") == key
    assert ApiToken.objects.get().key_hash == hash_key(key)


def test_a_live_region_goes_on_under_a_focus_and_a_selection(page):
    page.goto("/live/")
    page.evaluate("""document.querySelector('#live input').value = 'kept'; document.querySelector('#live a').focus();
        getSelection().selectAllChildren(document.querySelector('#live b'))""")
    expect(page.locator("#live b")).not_to_have_text(page.inner_text("#live b"))
    expect(page.locator("#live input")).to_have_value("kept")
    expect(page.locator("#live a")).to_be_focused()


def test_a_refresh_that_hangs_is_given_up_and_the_page_says_so(page):
    page.add_init_script("AbortSignal.timeout = AbortSignal.timeout.bind(AbortSignal, 500)")
    page.route("**/live/", lambda route: route.request.is_navigation_request() and route.continue_())
    page.goto("/live/")
    page.locator("body.offline").wait_for()
    page.unroute("**/live/")
    page.locator("body:not(.offline)").wait_for()
