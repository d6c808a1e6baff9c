"""Every address of the site, as each role and as nobody."""

import re

import pytest
from django.contrib.auth.models import User
from django.db import transaction
from django.test import Client
from django.urls import URLResolver, get_resolver

from core.clock import DAY, EPOCH
from registry.models import Activity
from rights import disputes
from tests.factories import at, make_crew, make_login, make_roster, make_worker, record, work_off
from timelines.corrections import correct
from timelines.models import Shift
from timelines.models.alerts import Alert, HotDay
from timelines.models.reports import ReportSchedule
from training.models import Person, Run

# `worker` is the one whom the addresses name, `colleague` is in the same crew, and `stranger` supervises another site.
ADMIN = {"admin"}
CREW = ADMIN | {"supervisor"}
SUPERVISORS = CREW | {"stranger"}
LOGINS = SUPERVISORS | {"worker", "colleague", "roleless"}
WHO_MAY = [
    (LOGINS | {"nobody"}, "login login-code password-forgot password-reset set_language health api-schema api-docs"),
    (LOGINS, "fleet logout account account-password account-email account-token account-token-revoke api-workers"),
    (CREW | {"worker"}, "worker shift shift_bouts shift_signal api-shifts api-timeline"),
    ({"worker", "colleague"}, "me my_corrections my_disputes my_views my_data my_download my_small_download"),
    ({"worker"}, "withdraw_dispute dispute_shift"),
    (
        SUPERVISORS,
        """alerts closed_alerts hot_days alert_limits reports report-print report-csv report-xlsx report-schedules
        api-report setup setup-workers devices labels disputes""",
    ),
    (
        CREW,
        """crew acknowledge_alert unmark_hot_day report-schedule-stop setup-crew setup-crew-roster setup-roster
        setup-roster-delete setup-worker setup-worker-roster setup-swap setup-absent setup-present setup-extend
        label_worker label_walk label_save label_shift label_signal dispute uphold_dispute reject_dispute
        correct_shift withdraw_correction""",
    ),
    (
        ADMIN,
        """edit_alert_limits setup-sites setup-site-new setup-site setup-site-delete setup-crew-new setup-crew-edit
        setup-crew-delete setup-worker-new setup-worker-edit setup-worker-move setup-worker-code setup-import
        setup-import-confirm setup-import-template setup-logins setup-login-new setup-login setup-login-code
        device-new device-unassigned device-clocks device-clock device device-edit device-key device-revoke
        device-import device-hand-over device-assign device-assignment device-unassign training_data import_labels
        add_public_dataset remove_labelled_files release_person activities new_activity edit_activity remove_activity
        models train discard_run upload_version reprocess stop_reprocessing version check_version download_version
        delete_version compare_version switch_version roll_back privacy erasures erase_worker log system
        retry_set_aside admin""",
    ),
    (set(), "api-uploads api-upload api-sensor-logger metrics welcome api-unknown"),  # no login opens these
]
ALLOWED = {name: roles for roles, names in WHO_MAY for name in names.split()}
NAME = "<i>=Marked</i>"


def routes(patterns, prefix="/"):
    for entry in patterns:
        route = prefix + str(entry.pattern).lstrip("^")
        if getattr(entry, "namespace", None) == "admin":
            yield from [
                ("admin", route),
                ("admin", f"{route}fleet/worker/"),
                ("admin", f"{route}auth/user/<id>/change/"),
            ]
        elif isinstance(entry, URLResolver):
            yield from routes(entry.url_patterns, route)
        else:
            yield entry.name, route


@pytest.fixture
def examples(active_model):
    """The id of a row for each kind of address, by the word before the id."""
    crew = make_crew()
    worker = make_worker(crew=crew, name=NAME)
    make_login("admin", admin=True), make_login("roleless"), make_login("colleague", worker=make_worker("002"))
    make_login("stranger", supervises=[make_crew("Harbour", "Asia/Kolkata")])
    supervisor, login = make_login("supervisor", supervises=[crew]), make_login("worker", worker=worker)
    roster, upload = make_roster(crew, ("06:00", "07:00")), record(worker.watch, at(6), ("walk", 120))
    record(worker.watch, EPOCH, ("walk", 5))
    work_off()
    shift, activity = Shift.objects.get(day__worker=worker, start=at(6)), Activity.objects.get(name="sweep")
    rows = {
        "alerts": Alert.objects.create(worker=worker, crew=crew, kind=Alert.Kind.LOW_BATTERY),
        "activities": activity,
        "assignments": worker.assignments.get(),
        "clocks": upload.session,
        "corrections": correct(supervisor, worker, at(6), at(6, 1), activity, NAME),
        "crews": crew,
        "data": Person.objects.create(name="From a file", kept_out=True),
        "devices": worker.watch,
        "disputes": disputes.open_dispute(login, shift.day, at(6, 1), at(6, 2), activity, NAME),
        "hot-days": HotDay.objects.create(site=crew.site, date=crew.site.today() + DAY),
        "limits": crew.site,
        "logins": supervisor,
        "models": active_model,
        "rosters": roster,
        "runs": Run.objects.create(kind=Run.Kind.values[0], name=NAME),
        "schedules": ReportSchedule.objects.create(
            owner=supervisor, recipients=[], by="worker", next_first=at(0).date()
        ),
        "shifts": shift,
        "sites": crew.site,
        "uploads": upload,
        "user": login,
    }
    return {word: row.pk for word, row in rows.items()}


def address(route, examples):
    named = {"staff_number": "001", "day": "2026-06-01", "kind": "workers", "token": "wrong", "uidb64": "MQ"}

    def example(match):
        return f"{match[1]}/{named.get(match[2]) or examples[match[1]]}"

    return re.sub(r"([\w-]*)/<(?:\w+:)?(\w+)>", example, route)


def ask(client, method, url):
    """Whatever the request changes is undone."""
    with transaction.atomic():
        response = getattr(client, method)(url)
        response.body = response.getvalue().decode(errors="replace")
        transaction.set_rollback(True)
    return response


def test_every_url_is_known():
    assert {name for name, _ in routes(get_resolver().url_patterns)} == set(ALLOWED)


@pytest.mark.parametrize("role", sorted(LOGINS | {"nobody"}))
def test_each_role_opens_what_it_may_and_nothing_else(examples, role):
    wrong = []
    for name, route in routes(get_resolver().url_patterns):
        client, url = Client(raise_request_exception=False), address(route, examples)
        if role != "nobody":
            client.force_login(User.objects.get(username=role))
        answers = [ask(client, method, url) for method in ("get", "post")]
        let_in = [
            answer
            for answer in answers
            if answer.status_code not in (401, 403, 404, 405) and "login/?next=" not in answer.get("Location", "")
        ]
        faults = {
            "access": bool(let_in) != (role in ALLOWED[name]),
            "error": any(answer.status_code == 500 for answer in answers),
            "policy": any("Content-Security-Policy" not in answer for answer in answers),
            "markup": any(NAME in answer.body for answer in answers if "html" in answer.get("Content-Type", "")),
            "leak": role not in CREW | {"worker"} and any("Marked" in answer.body for answer in answers),
        }
        wrong += [(url, fault, [a.status_code for a in answers]) for fault, found in faults.items() if found]
    assert not wrong
