from datetime import timedelta

import pytest
from django.utils import timezone

from core.clock import EPOCH
from core.errors import Refusal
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
