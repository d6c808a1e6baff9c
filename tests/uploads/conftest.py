import json

import pytest

from tests.factories import make_worker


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
