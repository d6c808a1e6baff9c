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

    def copy(self, path, **query):
        return Copy(self, path, query)


class Copy:
    """A list's rows by id, kept as docs/api.md says."""

    def __init__(self, api, path, query):
        self.api = api
        self.path = path
        self.query = query
        self.rows = {}
        self.as_of = "1970-01-01T00:00:00Z"

    def catch_up(self):
        """Gives the number of rows that came, and fails unless the copy then equals the list."""
        page = self.api.get(self.path, changed_since=self.as_of, page_size=2, **self.query)
        self.as_of = page["as_of"]
        for row_id in page["deleted"]:
            self.rows.pop(row_id, None)
        came = 0
        while page:
            self.rows |= {row["id"]: row for row in page["results"]}
            came += len(page["results"])
            page = page["next"] and self.api.client.get(page["next"]).json()
        listed = self.api.get(self.path, page_size=1000, **self.query)["results"]
        assert self.rows == {row["id"]: row for row in listed}, self.path
        return came


@pytest.fixture
def api(db):
    return Api(ServiceToken.issue("Personnel", Scope.values, [make_crew().site], timezone.now() + 9 * DAY))
