"""Every address of the site, as each role and as nobody. `urls/` says who may open which."""

import re
from pathlib import Path
from types import SimpleNamespace

import pytest
from django.contrib.auth.models import User
from django.template.loader import render_to_string
from django.test import Client
from django.urls import resolve
from django.utils import timezone

from core.clock import DAY
from dashboard.api.auth import ANY_SCOPE
from fleet.models import Site
from fleet.models.logins import Scope, ServiceToken
from tests.site.addresses import AREA_OF, routes
from tests.site.forms import undone
from tests.site.urls import ANYONE, CREW, NAME, WORKER

PROJECT = Path(__file__).parents[2]
NAMED_BY_ALLAUTH = ("account_", "mfa_", "openid_connect_")


def ask(client, method, url):
    """Whatever the request changes is undone."""
    with undone(client):
        response = getattr(client, method)(url)
        response.body = response.getvalue().decode(errors="replace")
    return response


def lets_in(answer):
    return answer.status_code not in (401, 403, 404, 405) and "login/?next=" not in answer.get("Location", "")


def names_the_worker(answer):
    return "=Marked" in answer.body


@pytest.fixture
def refusals_drawn_once(monkeypatch):
    """Most answers are "Not allowed" or "Not found". Those pages differ only by login, and are slow to draw."""
    drawn = {}

    def get_template(name):
        def render(context, request):
            if (name, request.user.pk) not in drawn:
                drawn[name, request.user.pk] = render_to_string(name, context, request)
            return drawn[name, request.user.pk]

        return SimpleNamespace(render=render)

    monkeypatch.setattr("django.views.defaults.loader", SimpleNamespace(get_template=get_template))


def test_every_url_is_known():
    assert {name for name, _ in routes()} == set(AREA_OF)


def test_urls_are_named_in_one_way():
    own_names = [name for name, _ in routes() if not name.startswith(NAMED_BY_ALLAUTH)]
    assert not [name for name in own_names if not re.fullmatch(r"[a-z]+(-[a-z]+)*", name)]
    assert not [route for _, route in routes() if re.search(r"<\w+>|<int:(?!(\w+_)?pk>)", route)]


def test_templates_link_by_name():
    literal = re.compile(r'(href|action|src)="/')
    assert not [path for path in PROJECT.glob("templates/**/*.html") if literal.search(path.read_text())]


@pytest.mark.usefixtures("refusals_drawn_once")
def test_each_role_opens_what_it_may_and_nothing_else(addresses):
    wrong = []
    for role in sorted(ANYONE):
        client = Client(raise_request_exception=False)
        if role != "nobody":
            client.force_login(User.objects.get(username=role))
        for address in addresses:
            answers = [ask(client, method, address.url) for method in ("get", "post")]
            faults = {
                "access": any(map(lets_in, answers)) != (role in address.who_may),
                "error": any(answer.status_code == 500 for answer in answers),
                "policy": any("Content-Security-Policy" not in answer for answer in answers),
                "markup": any(NAME in answer.body for answer in answers if "html" in answer.get("Content-Type", "")),
                "leak": role not in CREW | WORKER and any(map(names_the_worker, answers)),
            }
            statuses = [answer.status_code for answer in answers]
            wrong += [(role, address.url, fault, statuses) for fault, found in faults.items() if found]
    assert not wrong, "\n".join(map(str, wrong))


def test_each_scope_opens_its_part_of_the_api_and_nothing_else(scene, addresses):
    def client_with(scopes, sites):
        key = ServiceToken.issue("Test", scopes, sites, timezone.now() + DAY)
        return Client(raise_request_exception=False, headers={"Authorization": f"Bearer {key}"})

    clients = {scope: client_with([scope], Site.objects.all()) for scope in Scope}
    every_scope = client_with(Scope.values, Site.objects.all())
    far_site = client_with(Scope.values, Site.objects.filter(time_zone="Asia/Kolkata"))
    wrong = []
    opened = set()
    for address in addresses:
        view = getattr(resolve(address.url).func, "cls", None)
        if "nobody" in address.who_may or (view and not view.authentication_classes):
            continue
        if view is None:  # a page
            if lets_in(ask(every_scope, "get", address.url)):
                wrong.append((address.url, "a token opens a page"))
            continue
        for method in (method for method in ("get", "post", "put", "patch", "delete") if hasattr(view, method)):
            needed = getattr(view, "scopes", {}).get(method.upper())
            answers = {scope: ask(client, method, address.url) for scope, client in clients.items()}
            let_in = {scope for scope, answer in answers.items() if answer.status_code not in (401, 403)}
            opened |= let_in if needed != ANY_SCOPE else set()
            faults = {
                "it names no scope": needed is None and "manager" in address.who_may,
                "another scope opens it": let_in != (set(Scope) if needed == ANY_SCOPE else {needed} - {None}),
                "a reading scope changes something": method != "get" and needed and not needed.endswith(":write"),
                "error": any(answer.status_code == 500 for answer in answers.values()),
                "the scope for streets names a worker": names_the_worker(answers[Scope.READ_STREETS]),
                "any scope opens a worker": needed == ANY_SCOPE and any(map(names_the_worker, answers.values())),
                "another site's token names a worker": names_the_worker(ask(far_site, method, address.url)),
            }
            wrong += [(method, address.url, fault) for fault, found in faults.items() if found]
    assert not wrong, "\n".join(map(str, wrong))
    assert opened == set(Scope), "A scope that opens nothing should not be offered."
