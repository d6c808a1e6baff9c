"""Requests that no honest sender makes get an answer of the API's own, and never one that says to try again."""

import io
import json
from wsgiref.util import setup_testing_defaults

import pytest
from django.core.handlers.wsgi import WSGIHandler

from sanitation_site.web.buffering import Buffered
from uploads.models import Event

DEEP = "[" * 1000 + "]" * 1000


@pytest.mark.parametrize(
    ("path", "body", "status"),
    [
        ("uploads", '{"session": %s}', 400),
        ("positions", '{"positions": [{"lat": 1, "lon": 2, "time": %s}]}', 400),
        ("events", '{"kind": %s}', 400),
        ("pair", '{"code": %s}', 400),
        ("sensor-logger", '{"sessionId": %s, "payload": []}', 400),
        ("owntracks", '{"_type": "location", "tst": %s}', 200),
        ("traccar-client", '{"location": {"coords": {"latitude": 1}, "timestamp": %s}}', 200),
    ],
)
def test_a_value_that_is_nested_too_deep_is_refused_for_good(watch, path, body, status):
    assert watch.post(body % DEEP, path=f"/api/v1/{path}/").status_code == status


def test_a_call_is_taken_from_a_sender_that_accepts_no_json(watch):
    assert watch.post({"kind": "sos"}, path="/api/v1/events/", Accept="text/plain").status_code == 201
    assert Event.objects.exists()


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("parameter", ["charset=hex", "charset=undefined", "a*=x'y'%41"])
def test_an_odd_content_type_does_not_crash_the_server(parameter):
    environ = {
        "REQUEST_METHOD": "POST",
        "PATH_INFO": "/api/v1/events/",
        "QUERY_STRING": "a=1",
        "CONTENT_TYPE": f"application/json; {parameter}",
        "wsgi.input": io.BytesIO(),
    }
    setup_testing_defaults(environ)
    answer = b"".join(Buffered(WSGIHandler())(environ, lambda status, headers: None))
    assert json.loads(answer)["error"].startswith("No device key")
