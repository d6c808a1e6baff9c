"""Every address of the site, as each role and as nobody. `urls/` says who may open which."""

import re
from pathlib import Path

import pytest
from django.contrib.auth.models import User
from django.db import transaction
from django.test import Client

from tests.site.addresses import AREA_OF, routes
from tests.site.urls import ANYONE, CREW, NAME, WORKER

PROJECT = Path(__file__).parents[2]
NAMED_BY_ALLAUTH = ("account_", "mfa_", "openid_connect_")


def ask(client, method, url):
    """Whatever the request changes is undone."""
    with transaction.atomic():
        response = getattr(client, method)(url)
        response.body = response.getvalue().decode(errors="replace")
        transaction.set_rollback(True)
    return response


def lets_in(answer):
    return answer.status_code not in (401, 403, 404, 405) and "login/?next=" not in answer.get("Location", "")


def test_every_url_is_known():
    assert {name for name, _ in routes()} == set(AREA_OF)


def test_urls_are_named_in_one_way():
    own_names = [name for name, _ in routes() if not name.startswith(NAMED_BY_ALLAUTH)]
    assert not [name for name in own_names if not re.fullmatch(r"[a-z]+(-[a-z]+)*", name)]
    assert not [route for _, route in routes() if re.search(r"<\w+>|<int:(?!(\w+_)?pk>)", route)]


def test_templates_link_by_name():
    literal = re.compile(r'(href|action|src)="/')
    assert not [path for path in PROJECT.glob("templates/**/*.html") if literal.search(path.read_text())]


@pytest.mark.parametrize("role", sorted(ANYONE))
def test_each_role_opens_what_it_may_and_nothing_else(addresses, role):
    wrong = []
    for address in addresses:
        client = Client(raise_request_exception=False)
        if role != "nobody":
            client.force_login(User.objects.get(username=role))
        answers = [ask(client, method, address.url) for method in ("get", "post")]
        faults = {
            "access": any(map(lets_in, answers)) != (role in address.who_may),
            "error": any(answer.status_code == 500 for answer in answers),
            "policy": any("Content-Security-Policy" not in answer for answer in answers),
            "markup": any(NAME in answer.body for answer in answers if "html" in answer.get("Content-Type", "")),
            "leak": role not in CREW | WORKER and any("=Marked" in answer.body for answer in answers),
        }
        statuses = [answer.status_code for answer in answers]
        wrong += [(address.url, fault, statuses) for fault, found in faults.items() if found]
    assert not wrong
