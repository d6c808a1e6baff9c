import json
from datetime import time

import pytest

from tests.factories import MONDAY, at, make_roster, make_worker, work_off
from timelines.models import Day
from uploads import positions


class Watch:
    """A device's side of the API."""

    def __init__(self, client, worker):
        self.client, self.worker, self.device = client, worker, worker.watch
        self.key = self.device.issue_key()

    def post(self, body, content_type="application/json", path="/api/v1/uploads/", **headers):
        body = json.dumps(body) if isinstance(body, dict) else body
        return self.client.post(path, body, content_type, headers={"Authorization": f"Bearer {self.key}"} | headers)

    def get(self, path):
        return self.client.get(path, headers={"Authorization": f"Bearer {self.key}"})


@pytest.fixture
def watch(db, client):
    return Watch(client, make_worker())


@pytest.fixture
def tracked(watch):
    """A watch on a site that collects positions. Its wearer works from 06:00 to 14:00, with a break from 10:00."""
    positions.set_collected(True)
    roster = make_roster(watch.worker, ("06:00", "14:00"), last_day=MONDAY)
    roster.hours.update(break_start=time(10), break_end=time(10, 30))
    Day.objects.get_or_create(worker=watch.worker, date=MONDAY, defaults={"end": at(24)})
    Day.objects.mark_stale()
    work_off()
    return watch
