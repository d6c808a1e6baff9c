from datetime import timedelta

import pytest
from django.urls import reverse
from django.utils import timezone

from core.clock import EPOCH
from core.errors import Refusal
from fleet.models import AuditEntry
from tests.factories import at, record, timeline, work_off
from timelines.models import Block
from uploads import clocks
from uploads.models import Upload, WatchSession

TO_MONDAY = (at(6) - EPOCH).total_seconds()


@pytest.mark.parametrize("start", [EPOCH, timezone.now() + timedelta(hours=3)], ids=["1970", "future"])
def test_an_impossible_time_is_kept_but_out_of_timelines(watch, start):
    upload = record(watch.device, start, ("walk", 30))
    assert not Block.objects.exists()
    assert clocks.sessions_with_bad_clock().get().count == 1
    assert "clock" in watch.get(f"/api/v1/uploads/{upload.pk}/").json()["reason"]


def test_a_watch_that_is_hours_behind_gives_itself_away_when_it_sends(watch):
    its_now = timezone.now() - timedelta(hours=5.5)
    body = {"session": "s", "start": its_now.isoformat(), "rate_hz": 25, "unit": "g", "samples": [[0, 0, 1]]}
    assert watch.post(body | {"sent": its_now.isoformat()}).json()["bad_clock"]
    assert clocks.likely_offset_s(WatchSession.objects.get()) == pytest.approx(5.5 * 3600, abs=30)


def test_an_offset_puts_earlier_and_later_uploads_right_and_can_be_changed(watch, active_model):
    record(watch.device, EPOCH, ("walk", 60))
    assert clocks.correct(WatchSession.objects.get(), TO_MONDAY) == 0
    record(watch.device, EPOCH + timedelta(seconds=60), ("walk", 60))
    work_off()
    assert timeline(watch.worker, at(6), at(7)) == [("walk", 120), ("no_data", 3480)]

    clocks.correct(WatchSession.objects.get(), TO_MONDAY + 1800)
    work_off()
    assert timeline(watch.worker, at(6), at(7)) == [("no_data", 1800), ("walk", 120), ("no_data", 1680)]


def test_an_offset_that_is_no_better_is_refused(watch):
    record(watch.device, EPOCH, ("walk", 30))
    with pytest.raises(Refusal, match="before 2010"):
        clocks.correct(WatchSession.objects.get(), 3600)
    assert Upload.objects.get().bad_clock


def test_a_watch_that_says_it_is_years_ago_is_held_back(watch):
    body = {"session": "s", "start": "2017-01-01T00:00:00Z", "rate_hz": 25, "unit": "g", "samples": [[0, 0, 1]]}
    assert watch.post(body).json()["bad_clock"]


@pytest.mark.parametrize(("days", "held_back"), [(364, False), (366, True)])
def test_the_limit_is_a_year(watch, monkeypatch, days, held_back):
    monkeypatch.undo()  # the real limit
    start = timezone.now() - timedelta(days)
    body = {"session": "s", "start": start.isoformat(), "rate_hz": 25, "unit": "g", "samples": [[0, 0, 1]]}
    assert watch.post(body).json()["bad_clock"] == held_back


def test_the_page_suggests_the_measured_error_and_says_whose_time_changes(watch, admin_client):
    its_now = timezone.now().replace(microsecond=0) - timedelta(hours=1)
    recorded = its_now - timedelta(hours=3)
    body = {"session": "s", "start": recorded.isoformat(), "rate_hz": 25, "unit": "g", "samples": [[0, 0, 1]]}
    watch.post(body | {"sent": its_now.isoformat()})
    address = reverse("device-clock", args=[WatchSession.objects.get().pk])

    suggested = admin_client.get(address).context["proposed"]
    assert (suggested.start - recorded).total_seconds() == pytest.approx(3600, abs=10)
    assert [wearer.worker for wearer in suggested.wearers] == [watch.worker]
    refused = admin_client.post(address, {"began": "2099-01-01T06:00:00"})
    assert "in the future" in refused.text
    assert 'value="2099-01-01T06:00:00"' in refused.text
    assert Upload.objects.get().bad_clock

    admin_client.post(address, {"began": "2026-06-01T06:00:00"})
    assert Upload.objects.get().start == at(6)
    assert AuditEntry.objects.get(action="edit").worker == watch.worker
