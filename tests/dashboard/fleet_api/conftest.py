import pytest
from django.test import Client
from django.utils import timezone

from core.clock import DAY
from fleet.models.logins import Scope, ServiceToken
from tests.factories import make_crew


class Api:
    """A program with a service token for the test site."""

    def __init__(self, key):
        self.client = Client(headers={"Authorization": f"Bearer {key}"})

    def ask(self, method, path, body=None, **query):
        address = f"/api/v1/{path}/"
        return getattr(self.client, method)(address, body, content_type="application/json", query_params=query)

    def get(self, path, **query):
        answer = self.client.get(f"/api/v1/{path}/", query)
        assert answer.status_code == 200, answer.text
        return answer.json()

    def send(self, method, path, body=None, **query):
        answer = self.ask(method, path, body, **query)
        assert answer.status_code == 200, answer.text
        return answer.json()

    def sync(self, path, *rows, **query):
        return self.send("post", path, {path: rows}, **query)


@pytest.fixture
def api(db):
    return Api(ServiceToken.issue("Personnel", Scope.values, [make_crew().site], timezone.now() + 9 * DAY))
