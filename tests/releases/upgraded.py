"""Does the waiting work of a site that was upgraded from `0.1.0-backups`. It runs in a process of that site."""

import json
from datetime import timedelta

from django.contrib.auth.models import User
from django.db.models import Sum
from django.test import Client
from django.utils import timezone

from core.jobs import all_queues
from core.models import Loss
from registry.models import ModelVersion
from rights.models import Erasure, Retention
from sanitation_site.stored_files import needed_files, stored_files
from tests.factories import PASSWORD, at, deliver_due
from tests.sites import run_every_task
from training.models import LabelledFile, Person, Reprocessing
from uploads.models import Upload

MOST_ROUNDS = 8


def finish(expected):
    """Print what the site then holds, as JSON."""
    deliver_due()
    _work_until_nothing_is_due()
    needed = set(needed_files())
    stored = set(stored_files())
    labelled = Person.objects.filter(worker__staff_number="finished")
    found = {
        "timelines": {number: _timeline(number, expected["token"]) for number in expected["timelines"]},
        "unfinished jobs": [f"{job.describe()}: {job.error}" for job in _unfinished_jobs()],
        "models": sorted(ModelVersion.objects.values_list("name", flat=True)),
        "labelled files": sorted(LabelledFile.objects.values_list("name", flat=True)),
        "seconds labelled on the worker": labelled.aggregate(seconds=Sum("counts__labelled_s"))["seconds"],
        "reprocessings finished": Reprocessing.objects.exclude(finished=None).count(),
        "erasures finished": Erasure.objects.exclude(finished=None).count(),
        "watches with samples": sorted(set(Upload.objects.values_list("device__serial", flat=True))),
        "files that no row needs": sorted(stored - needed),
        "files that are lost": sorted(needed - stored | set(Loss.objects.values_list("name", flat=True))),
        "retention": Retention.objects.get().days,
        "an upload with the old key": _upload(expected["key"]),
        "the old password": User.objects.get(username="admin").check_password(PASSWORD),
    }
    print(json.dumps(found))


def _work_until_nothing_is_due():
    """Send every task, as beat does. A job that would wait for some seconds is due in the next round."""
    for _ in range(MOST_ROUNDS):
        for jobs in all_queues().values():
            _due_soon(jobs).update(due=timezone.now())
        run_every_task()
        if not _unfinished_jobs():
            return


def _due_soon(jobs):
    return jobs.filter(due__lt=timezone.now() + timedelta(minutes=1))


def _unfinished_jobs():
    return [job for jobs in all_queues().values() for job in _due_soon(jobs) | jobs.exclude(error="")]


def _client(key):
    return Client(headers={"Host": "localhost", "Authorization": f"Bearer {key}"})


def _timeline(staff_number, token):
    span = {"from": at(6).isoformat(), "to": at(7).isoformat()}
    return _client(token).get(f"/api/v1/workers/{staff_number}/timeline/", span).json().get("bouts")


def _upload(key):
    message = {"session": "new", "start": timezone.now(), "rate_hz": 25, "unit": "mg", "samples": [[0, 0, 1000]] * 25}
    return _client(key).post("/api/v1/uploads/", message, content_type="application/json").status_code
