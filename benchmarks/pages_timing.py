"""Finds every address in the URL configuration, and times those that answer a GET."""

import re
from collections.abc import Callable, Iterator
from time import perf_counter, process_time
from typing import Any
from urllib.parse import urlencode

import numpy as np
from django.apps import apps
from django.conf import settings
from django.contrib.auth.models import User
from django.db import connection
from django.test import Client
from django.urls import URLPattern, URLResolver, get_resolver
from django.utils import timezone

from core.clock import DAY, from_second, to_second
from dashboard.supervise import digest
from fleet.models import ApiToken, Worker
from timelines.models import Shift
from timelines.models.alerts import Alert
from uploads.models import Upload

ROLES = "admin", "supervisor"
ONLY_FOR = {"/api/v1/me/looks/": ["worker"], "/me/": ["worker"], "/metrics/": ["admin"], "/api/v1/uploads/": ["admin"]}
SECONDS_PER_PAGE = 5  # a slow page gets fewer runs
# The model whose first row stands for an id, by the part of the address before it. The first worker has real samples.
MODELS = {
    "activities": "registry.Activity",
    "assignments": "fleet.Assignment",
    "changes": "fleet.Rewrite",
    "clocks": "uploads.WatchSession",
    "crews": "fleet.Crew",
    "devices": "fleet.Device",
    "disputes": "rights.Dispute",
    "escalation": "fleet.Site",
    "groups": "dashboard.ProviderGroup",
    "limits": "fleet.Site",
    "logins": "auth.User",
    "models": "registry.ModelVersion",
    "rosters": "fleet.Roster",
    "sites": "fleet.Site",
    "watch-states": "fleet.Device",
}
SKIPPED = (
    r"/\^|.*<token>|/language/",  # catch-alls, one-time links and a redirect
    r"/api/v1/(uploads|sensor-logger|positions|events|owntracks|traccar-\w+)/$",  # for devices to post to
    r"/api/v1/streets/(look-up|report|day|all)|/streets/.*<pk>",  # they need a map, as in benchmarks.streets
    r"/login/sso/|/account/(link|confirm|second-factor/.+)",  # they need a provider or a second factor
)


def routes(patterns: list[URLPattern | URLResolver], prefix: str = "/") -> Iterator[str]:
    for entry in patterns:
        route = prefix + str(entry.pattern)
        yield from routes(entry.url_patterns, route) if isinstance(entry, URLResolver) else [route]


def query_strings() -> dict[str, dict[str, str]]:
    """The heavy ways to ask, by route, each under a short name."""
    today = timezone.localdate()
    now = to_second(timezone.now())
    days = f"from={today - 89 * DAY}&to={today}"
    last_hour = urlencode({"from": from_second(now - 3600), "to": from_second(now)})
    reports = {f"90 days by {by}": f"{days}&by={by}" for by in ("worker", "crew", "site", "date")}
    reports |= {"90 days, one site": f"{days}&site=1", "90 days, one worker": f"{days}&by=date&worker=0001"}
    return {
        "/reports/": reports | {"90 days, last page": f"{days}&page=999"},
        "/api/v1/reports/": reports,
        "/api/v1/workers/<staff_number>/shifts/": {"90 days": f"{days}&page_size=100"},
        "/api/v1/workers/<staff_number>/samples/": {"": last_hour},
        **{route: {"search": "q=a+0"} for route in ("/devices/", "/labels/", "/setup/workers/", "/privacy/erase/")},
        "/": {"search": "q=a+0", "all workers": "show=workers", "one crew": "crew=1"},
        "/search/": {"": "find=a+0"},
        "/shifts/<pk>/signal/": {"": f"start={now - 900}&end={now - 780}"},
    }


def filled(route: str) -> str:
    worker = Worker.objects.earliest("pk")
    named = {"staff_number": worker.staff_number, "day": timezone.localdate(), "kind": "workers"}

    def example(match: re.Match[str]) -> str:
        before, name = match.groups()
        if name in named:
            return f"{before}/{named[name]}"
        if before == "shifts":
            return f"{before}/{Shift.objects.filter(day__worker=worker).latest('start').pk}"
        if before == "uploads":
            return f"{before}/{Upload.objects.filter(device__assignments__worker=worker).latest('pk').pk}"
        if before == "absences":
            return f"{before}/{worker.rosters.get(absent=True).pk}"
        if before == "emergencies":
            return f"{before}/{worker.alerts.get(kind=Alert.Kind.SOS).pk}"
        model = MODELS.get(before)
        row = apps.get_model(model).objects.order_by("pk").first() if model else None
        return f"{before}/{row.pk if row else 0}"  # a page without an example shows up as a 404

    return re.sub(r"([\w-]*)/<(\w+)>", example, route)


def time_all(only: str, runs: int) -> dict[tuple[str, str], dict[str, Any]]:
    """The timings by page and role."""
    digest.renew()  # as the site does in the background
    clients = {role: client_of(role) for role in (*ROLES, "worker")}
    timings = {}
    for route in (re.sub(r"<\w+:", "<", route) for route in routes(get_resolver().url_patterns)):
        if re.match("|".join(SKIPPED), route) or not re.search(only, route):
            continue
        for name, query in ({"": ""} | query_strings().get(route, {})).items():
            for role in next((roles for start, roles in ONLY_FOR.items() if route.startswith(start)), ROLES):
                address = f"{filled(route)}?{query}"
                status = fetch(clients[role], address)["status"]  # also warms the caches
                if status != 405 and (role, status) != ("supervisor", 403):
                    timings[f"{route} {name}".strip(), role] = time_one(clients[role], address, runs)
    return timings


def time_one(client: Client, address: str, runs: int) -> dict[str, Any]:
    tries = [fetch(client, address)]
    ends = perf_counter() + SECONDS_PER_PAGE
    while len(tries) < runs and perf_counter() < ends:
        tries.append(fetch(client, address))
    slowest = {name: float(np.percentile([one[name] for one in tries], 95)) for name in ("wall", "cpu")}
    slowest["usual cpu"] = float(np.median([one["cpu"] for one in tries]))
    return tries[0] | slowest | {"fault": f"status {tries[0]['status']}" if tries[0]["status"] != 200 else ""}


def client_of(username: str) -> Client:
    user = User.objects.get(username=username)
    token = ApiToken.issue(user)
    if user.is_superuser:
        settings.METRICS_TOKEN = token
    headers = {"Host": "localhost", "Accept-Encoding": "gzip", "Authorization": f"Bearer {token}"}
    client = Client(raise_request_exception=False, headers=headers)
    client.force_login(user)
    return client


def fetch(client: Client, address: str) -> dict[str, Any]:
    queries = []

    def counted(execute: Callable[..., Any], sql: str, *arguments: Any) -> Any:
        queries.append(sql)
        return execute(sql, *arguments)

    wall = perf_counter()
    cpu = process_time()
    with connection.execute_wrapper(counted):
        response = client.get(address, follow=True)
        size = len(response.getvalue())
    times = {"wall": 1000 * (perf_counter() - wall), "cpu": 1000 * (process_time() - cpu)}
    export = "attachment" in response.get("Content-Disposition", "") or "/print/" in address
    return times | {"status": response.status_code, "queries": len(queries), "bytes": size, "export": export}
