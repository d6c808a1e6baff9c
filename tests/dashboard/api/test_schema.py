"""Schemathesis makes requests from the API's own description, and holds every answer to it.

BROOMLINE_API_EXAMPLES=200 makes the run thorough.
"""

import os
from datetime import timedelta

import pytest
import schemathesis
from django.contrib.auth.models import User
from django.core.handlers.wsgi import WSGIHandler
from django.core.signals import request_finished, request_started
from django.db import close_old_connections, transaction
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.errors import FailureGroup
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from core.clock import DAY, EPOCH
from core.models import Channel, Loss
from dashboard.models import ProviderGroup
from fleet import changes
from fleet.models import ApiToken
from fleet.models.logins import Scope, ServiceToken
from registry import versions
from registry.models import ModelVersion
from rights import disputes
from streets import recording
from tests.dashboard.api.conftest import Api
from tests.factories import MONDAY, at, change, make_crew, make_login, make_worker, record
from tests.streets.conftest import town  # noqa: F401
from tests.streets.town import ROUND, do, segments_of, settle
from timelines.models import Shift
from training.models import Person, Reprocessing, Run
from uploads import events
from uploads.models import FileImport, Forwarder

EXAMPLES = int(os.environ.get("BROOMLINE_API_EXAMPLES", 2))  # for each operation, of valid and of invalid requests
CHECKS = [not_a_server_error, status_code_conformance, content_type_conformance, response_schema_conformance]


@pytest.fixture
def application(db):
    """The site, within the test's transaction, which the end of a request would otherwise close."""
    for signal in request_started, request_finished:
        signal.disconnect(close_old_connections)
    yield WSGIHandler()
    for signal in request_started, request_finished:
        signal.connect(close_old_connections)


@pytest.fixture
def worker(town, model_file):  # noqa: F811
    """Someone with a row in each list."""
    worker = town.worker
    do(worker, at(6), *ROUND)
    settle()
    activity = worker.corrections.first().activity
    disputes.open_dispute(make_login("001", worker=worker), worker.days.get(date=MONDAY), at(6), at(7), activity, "No")
    worker.labels.create(start=at(6), end=at(7), activity=activity)
    worker.alerts.create(crew=town.crew, kind="silent")
    town.site.hot_days.create(date=MONDAY)
    recording.record(town.admin, town.site, MONDAY, segments_of(town.site, "Far Road"), "Seen")
    ServiceToken.issue("Map", [Scope.READ_STREETS], [town.site], at(0))
    version = versions.register("First", model_file)
    Run.objects.create(kind=Run.Kind.CHECK, version=version, due=None, error="Out of memory")
    Person.objects.get_or_create(worker=worker)
    Reprocessing.objects.create(first=MONDAY, last=MONDAY, days=1, version=version)
    Channel.objects.create(user=town.admin, transport="push").messages.create(kind="test", transport="push")
    schedule = {"recipients": ["it@example.org"], "language": "en", "next_first": MONDAY}
    town.admin.report_schedules.create(by="worker", worker=worker, **schedule)
    town.admin.service_schedules.create(site=town.site, **schedule)
    ProviderGroup.objects.create(name="foremen").crews.add(town.crew)
    Forwarder.objects.create(name="The city's", key_hash="0")
    Loss.objects.create(name="samples/gone", problem=Loss.Fault.MISSING)
    FileImport.objects.create(device=worker.watch, name="monday.csv", options={})
    record(worker.watch, EPOCH, ("walk", 5))  # a wrong clock
    events.store(worker.watch.pk, events.Reported("sos", None, None))
    change(changes.cover, worker, make_crew("Station"), MONDAY + 7 * DAY, make_worker("002"))
    change(changes.mark_present, worker, MONDAY)
    change(changes.mark_absent, worker, MONDAY.replace(day=2), MONDAY.replace(day=3), "sick")
    return worker


def test_no_request_fails_the_server_and_every_answer_is_as_described(application, worker):
    keys = [ApiToken.issue(User.objects.get(username="admin")), worker.watch.issue_key()]
    # Random names would find nothing, so half of the requests name real rows.
    real = {
        "staff_number": worker.staff_number,
        "watch": "watch-002",
        "site_id": worker.site_id,
        "crew_id": make_crew().pk,
    }
    real_ids = {
        "crews": make_crew().pk,
        "absences": worker.rosters.get().pk,
        "assignments": worker.assignments.get().pk,
        "emergencies": worker.alerts.get(kind="sos").pk,
        "models": ModelVersion.objects.get().pk,
        "shifts": Shift.objects.get(day__worker=worker, start=at(6)).pk,
        "watch-states": worker.watch.pk,
    }
    succeeded = set()

    def try_out(operation):
        modes = [operation.as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode]

        @settings(
            max_examples=2 * EXAMPLES,
            derandomize=True,
            database=None,
            deadline=None,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        )
        @given(st.one_of(modes), st.booleans())
        def answers_as_described(case, made_up):
            if not made_up:
                case.path_parameters = with_values(case.path_parameters, real | {"id": real_ids.get(kind, 1)})
                case.query = real_query(operation) if case.method == "GET" else case.query
                case.body = with_values(case.body, real)
            for key in keys:
                with transaction.atomic():
                    answer = case.call(headers={"Authorization": f"Bearer {key}", "Accept-Encoding": "identity"})
                    transaction.set_rollback(True)
                case.validate_response(answer, checks=CHECKS)
                if answer.status_code < 300:
                    succeeded.add(operation.label)
                if answer.status_code != 401:
                    break

        kind = operation.path.split("/")[3]
        answers_as_described()

    operations = [
        found.ok() for found in schemathesis.openapi.from_wsgi("/api/schema/", application).get_all_operations()
    ]
    failures = []
    for operation in operations:
        try:
            try_out(operation)
        except FailureGroup as failure:
            failures.append(f"{operation.label}: {failure.message}")
    assert not failures, "\n".join(failures)
    assert {f"GET /api/v1/{name}/" for name in ("workers", "rosters", "covers", "assignments")} <= succeeded
    assert {"GET /api/v1/streets/look-up/", "GET /api/v1/workers/{staff_number}/trail/"} <= succeeded
    assert {f"GET /api/v1/{name}/{{id}}/" for name in ("emergencies", "shifts", "watch-states")} <= succeeded
    assert "GET /api/v1/workers/{staff_number}/samples/" in succeeded
    assert len(succeeded) > len(operations) / 2


def test_no_list_comes_again_while_nothing_changes(worker, monkeypatch):
    monkeypatch.setattr("dashboard.api.lists.LONGEST_TRANSACTION", timedelta())
    api = Api(ApiToken.issue(User.objects.get(username="admin")))
    lists = {
        path.removeprefix("/api/v1/").rstrip("/")
        for path, operations in api.client.get("/api/schema/").json()["paths"].items()
        if any(parameter["name"] == "changed_since" for parameter in operations.get("get", {}).get("parameters", []))
    }
    copies = [api.copy(name) for name in lists - {"me/looks", "log"}]  # reading the others adds to the log
    copies = [copy for copy in copies if "{" not in copy.path]  # a worker's shifts have their own test
    assert sum(copy.catch_up() > 0 for copy in copies) > 30
    assert {copy.path for copy in copies if copy.catch_up()} == {"alerts"}  # its open emergency always comes


def real_query(operation):
    """A query that finds the worker's Monday, since only an answer with rows shows that they are as described."""
    is_of_moments = operation.path.endswith(("/timeline/", "/trail/", "/samples/"))
    span = {"from": at(6).isoformat(), "to": at(7).isoformat()} if is_of_moments else {"from": MONDAY, "to": MONDAY}
    return {name: str(value) for name, value in (span | {"date": MONDAY, "street": "High Street"}).items()}


def with_values(sent, values):
    """What was generated, with these values wherever it has their names."""
    if isinstance(sent, list):
        return [with_values(item, values) for item in sent]
    if isinstance(sent, dict):
        return {name: values[name] if name in values else with_values(item, values) for name, item in sent.items()}
    return sent
