"""The one error policy, shown on the simplest kind of job."""

from datetime import timedelta

import pytest
from django.db import OperationalError, connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from core import jobs
from core.errors import LostFile, Outage, Refusal
from core.models import Message
from core.models.jobs import TRIES
from tests.sites import eventually


def failing_with(error):
    def work(job):
        raise error

    return work


@pytest.mark.parametrize(
    ("error", "waits", "tries", "reason"),
    [
        (Refusal("No such thing."), False, 0, "No such thing."),
        (Outage("Not yet."), True, 0, "Not yet."),
        (OperationalError("locked"), True, 0, "OperationalError: locked"),
        (LostFile("It is gone."), False, TRIES, "It is gone."),
        (ZeroDivisionError("by zero"), False, TRIES, "ZeroDivisionError: by zero"),
    ],
)
def test_each_kind_of_error_has_one_outcome_and_holds_up_no_other_job(db, error, waits, tries, reason):
    bad, good = Message.objects.create(), Message.objects.create()
    for _ in range(TRIES + 1):
        Message.objects.pending().update(due=timezone.now())
        jobs.work_through(Message.objects.all(), lambda job: job == bad and failing_with(error)(job))
    bad.refresh_from_db()
    good.refresh_from_db()
    assert (bad.due is not None, bad.tries, bad.error) == (waits, tries, reason)
    assert (good.due, good.error) == (None, "")


def test_a_job_that_finishes_itself_is_written_once(db):
    Message.objects.create()
    [job] = Message.objects.claim(1)
    with CaptureQueriesContext(connection) as queries:
        jobs.carry_out(job, lambda job: job.finish(sent=timezone.now()))
    assert sum(query["sql"].startswith("UPDATE") for query in queries) == 1
    assert Message.objects.get().state == "done"


def test_a_silent_job_keeps_its_lease(transactional_db, monkeypatch):
    def work(job):
        Message.objects.update(due=timezone.now())
        eventually(Message.objects.filter(due__gt=timezone.now() + timedelta(seconds=10)).exists, 30)

    monkeypatch.setattr(jobs, "RENEW_EVERY_S", 0.02)
    Message.objects.create()
    assert jobs.work_through(Message.objects.all(), work) == 1
    assert Message.objects.values_list("due", "error").get() == (None, "")
