from datetime import timedelta

import pytest
from django.template import RequestContext, Template
from django.utils import timezone

from fleet.models import Device
from recognition.bouts import NOT_WORN, UNSURE
from registry.models import ModelVersion
from tests.factories import MONDAY, at, make_crew, make_login, make_worker, record, work_off
from tests.shifts import make_shift
from tests.training.helpers import activity, correct
from timelines.models import Shift
from training import unsure
from training.models import UnsureTime


def test_the_unsure_share_is_of_answered_time_by_kind_of_watch_and_follows_new_summaries(active_model):
    day, walk = timezone.now().date() - timedelta(days=3), str(activity("walk").pk)
    first, second = make_worker("001"), make_worker("002")
    Device.objects.filter(pk=second.watch.pk).update(kind="New watch")
    for worker in (first, second):
        record(worker.watch, at(6, day=day), ("walk", 60))
    work_off()
    Shift.objects.filter(day__worker=first).update(recorded={walk: 90, str(UNSURE): 10, str(NOT_WORN): 500})
    Shift.objects.filter(day__worker=second).update(recorded={walk: 50, str(UNSURE): 50})
    unsure.add_up_due_dates()
    assert unsure.unsure_shares() == {"Test watch": {day: 0.1}, "New watch": {day: 0.5}}
    correct(second, at(6, day=day), at(6, 1, day=day), "walk")
    second.days.all().mark_stale()
    work_off()
    unsure.add_up_due_dates()
    assert unsure.unsure_shares()["New watch"] == {day: 0}


@pytest.fixture
def advice(rf):
    def rendered(shift, user):
        request = rf.get("/")
        request.user = user
        template = Template("{% load labels %}{% unsure_advice shift %}")
        return template.render(RequestContext(request, {"shift": shift})).strip()

    return rendered


def test_a_shift_that_is_mostly_unsure_says_why_and_what_each_reader_can_do(active_model, advice):
    worker = make_worker()
    supervisor = make_login("supervisor", supervises=[make_crew()])
    sources = {"version_ids": [active_model.pk], "device_ids": [worker.watch.pk]}
    mostly_sure = make_shift(worker, at(4), at(5), ("unsure", 100), ("walk", 200), **sources)
    assert advice(mostly_sure, supervisor) == ""

    shift = make_shift(worker, at(6), at(14), ("unsure", 300), ("walk", 100), ("not_worn", 3000), **sources)
    assert "unsure of 75%" in advice(shift, supervisor)
    assert "other people" in advice(shift, supervisor)
    ModelVersion.objects.update(trained_on={"people": 1, "public": False})
    assert "too few labels" in advice(shift, supervisor)
    assert "/labels/guide/" in advice(shift, supervisor)
    ModelVersion.objects.update(trained_on={"people": 9, "public": False})
    assert "/labels/workers/001/walk/" in advice(shift, supervisor)
    UnsureTime.objects.create(date=MONDAY, kinds={"Test watch": [60, 100], "Old watch": [10, 100]})
    assert "this kind of watch" in advice(shift, supervisor)
    ModelVersion.objects.update(active=False)
    assert "/models/reprocess/" in advice(shift, make_login("admin", admin=True))
    assert "/models/reprocess/" not in advice(shift, supervisor)
    assert "href" not in advice(shift, make_login("worker", worker=worker))
