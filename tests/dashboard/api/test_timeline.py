from datetime import date, timedelta

import pytest
from django.utils import timezone

from fleet.models import ApiToken, AuditEntry
from tests.factories import at, make_crew, make_login, make_worker, record, work_off
from timelines.models import Horizon

TIMELINE = "/api/v1/workers/001/timeline/"


@pytest.fixture
def ask(client, active_model):
    worker = make_worker(crew=make_crew(time_zone="Asia/Kolkata"))
    record(worker.watch, at(6), ("walk", 60))
    work_off()
    admin = make_login("admin", admin=True)
    return lambda query, user=admin: client.get(
        TIMELINE + query, headers={"Authorization": f"Bearer {ApiToken.issue(user)}"}
    )


def test_bouts_cover_the_range_in_the_sites_zone_and_the_look_is_logged(ask):
    walk, gap = ask("?from=2026-06-01T11:30:00+05:30&to=2026-06-01T06:02:00Z").json()["bouts"]
    assert (walk["start"], walk["end"], walk["activity"]) == (
        "2026-06-01T11:30:00+05:30",
        "2026-06-01T11:31:00+05:30",
        "walk",
    )
    assert gap == {"start": walk["end"], "end": "2026-06-01T11:32:00+05:30", "activity": "no_data", "confidence": None}
    assert AuditEntry.objects.filter(action="view", worker__staff_number="001", note__username="admin").count() == 1


def test_the_future_and_the_newest_minutes_have_no_bout(ask):
    now = timezone.now()
    assert ask(f"?from={now - timedelta(minutes=5):%FT%TZ}&to={now + timedelta(hours=5):%FT%TZ}").json() == {
        "bouts": []
    }


@pytest.mark.parametrize(
    "query",
    [
        "?from=soon",
        "?from=2026-06-02T00:00Z&to=2026-06-01T00:00Z",
        "?from=2020-01-01T00:00Z",
        "?from=9999-12-31T23:00Z",
    ],
)
def test_a_bad_range_is_refused(ask, query):
    answer = ask(query)
    assert answer.status_code == 400
    assert "from" in answer.json()["error"]


def test_another_crews_worker_is_not_found(ask):
    assert ask("", make_login("other", supervises=[make_crew("Station")])).status_code == 404


def test_expired_dates_are_left_out_and_not_called_missing(ask):
    Horizon.advance(days_before=date(2026, 6, 2))
    assert ask("?from=2026-06-01T06:00Z&to=2026-06-01T07:00Z").json() == {"bouts": []}
