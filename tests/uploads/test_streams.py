"""Streamed messages as the web server takes them: in batches, with the same answers as Django gives singly."""

import gzip
import json
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO
from unittest.mock import Mock

import numpy as np
import pytest
from django.core.handlers.wsgi import WSGIHandler
from django.db import DatabaseError, connections
from django.test import RequestFactory
from django.test.utils import CaptureQueriesContext
from django.utils import timezone
from rest_framework.request import Request

from core import commits
from fleet.models import Device
from sanitation_site.web import buffering
from tests.factories import make_worker, stored_recording
from tests.uploads.test_sensor_logger import PUSH, START, WALK, gather_a_minute_later, message
from uploads import fragments, positions
from uploads.api import contact, pushes
from uploads.models import Fragment, LastRefusal, Trail, Upload


class Server:
    def __init__(self):
        self.django = Mock(wraps=WSGIHandler())
        self.application = buffering.Buffered(self.django)

    def post(self, key, body, query="", method="POST", **headers):
        """The status and the body of the answer."""
        body = json.dumps(body) if isinstance(body, dict) else body
        request = RequestFactory().generic(method, f"{PUSH}?token={key}{query}", body, "application/json", **headers)
        environ = request.environ | {"wsgi.input": BytesIO(request.body)}
        start_response = Mock()
        content = b"".join(self.application(environ, start_response))
        status, headers = start_response.call_args.args
        assert ("X-Content-Type-Options", "nosniff") in headers
        return int(status[:3]), content.decode()


@pytest.fixture
def server(transactional_db, monkeypatch):
    monkeypatch.setattr(buffering, "_routine_threads", lambda: 1)
    server = Server()
    yield server
    server.application.routine_requests.submit(connections.close_all).result()


def test_each_watch_of_a_batch_gets_its_own_answer_and_keeps_its_own_samples(server, watch):
    other = make_worker("002").watch
    other_key = other.issue_key()
    half = message(0)
    del half["payload"][10:]
    sent = [(watch.key, message(second)) for second in range(30)] + [(other_key, half)]
    with ThreadPoolExecutor(len(sent)) as phones:
        answers = list(phones.map(lambda each: server.post(*each), sent))
    assert answers == [(200, '{"samples":25}')] * 30 + [(200, '{"samples":10}')]
    assert not server.django.called
    gather_a_minute_later()
    assert np.array_equal(stored_recording(Upload.objects.get(session__device=watch.device)).mg, WALK.mg)
    assert Upload.objects.get(session__device=other).samples == 10
    assert not Device.objects.filter(last_useful=None).exists()


def test_a_batch_takes_no_more_queries_for_more_watches_and_leaves_out_what_is_unsound(db):
    def take(keys, bodies):
        posts = [
            RequestFactory().post(f"{PUSH}?token={key}", bodies.get(key, message(0)), "application/json")
            for key in keys
        ]
        with CaptureQueriesContext(connections["default"]) as queries:
            receipts = pushes.take_together([Request(post) for post in posts])
        return receipts, len(queries)

    keys = [make_worker(str(number)).watch.issue_key() for number in range(1, 9)]
    Device.objects.update(last_useful=timezone.now())
    contact._uncharged.clear()
    receipts, queries = take(["wrong", "", *keys], {keys[0]: "{"})
    assert receipts == [None] * 3 + [{"samples": 25}] * 7
    assert queries == take(keys[:1], {})[1]
    assert Fragment.objects.count() == 8


def test_a_batch_with_nothing_sound_does_not_wait_for_the_write_lock(transactional_db, monkeypatch):
    commit = Mock()
    monkeypatch.setattr(commits, "_commit_with_others", commit)
    post = RequestFactory().post(f"{PUSH}?token=wrong", message(0), "application/json")
    assert pushes.take_together([Request(post)]) == [None]
    assert not commit.called


def test_a_message_that_must_be_refused_is_refused_as_ever(server, watch, settings):
    assert server.post("wrong", message(0))[0] == 401
    assert server.post(watch.key, message(0), method="PUT")[0] == 405
    assert server.post(watch.key, message(0), HTTP_HOST="elsewhere.example")[0] == 400
    assert "not valid JSON" in server.post(watch.key, "{")[1]
    assert LastRefusal.objects.get().cause == "unreadable"
    status, words = server.post(watch.key, {"payload": [{"name": "accelerometer"}]})
    assert (status, words[:24]) == (499, "Only the phone's sensors")

    Device.objects.update(allowance_used_until=timezone.now() + 2 * contact.ALLOWANCE)
    assert server.post(watch.key, message(0))[0] == 429
    Device.objects.update(allowance_used_until=None, key_hash=None)
    assert server.post(watch.key, message(0))[0] == 401
    assert not Fragment.objects.exists()


def test_a_site_on_https_takes_no_message_in_the_clear(settings, server):
    settings.SECURE_SSL_REDIRECT = True
    server.django.side_effect = WSGIHandler()  # its middleware reads the settings once
    key = make_worker().watch.issue_key()
    assert server.post(key, message(0))[0] == 301
    assert server.post(key, message(0), secure=True)[0] == 200
    assert Fragment.objects.count() == 1


def test_positions_gzip_and_a_verdict_in_the_body_all_work(server, watch):
    positions.set_collected(True)
    located = message(0)
    located["payload"].append({"name": "location", "time": START * 10**9, "values": {"latitude": 12, "longitude": 77}})
    assert server.post(watch.key, located) == (200, '{"samples":25}')
    assert Trail.objects.exists()
    packed = gzip.compress(json.dumps(message(1)).encode())
    assert server.post(watch.key, packed, HTTP_CONTENT_ENCODING="gzip") == (200, '{"samples":25}')
    assert server.post(watch.key, message(2), "&verdict=body") == (200, '{"status":200,"samples":25}')
    assert Fragment.objects.count() == 3


def test_a_batch_that_fails_is_tried_singly_and_acknowledged_only_once_it_is_stored(server, watch, monkeypatch):
    failures = [DatabaseError()] * 3
    keep = fragments.keep

    def fail_at_first(rows):
        if failures:
            raise failures.pop()
        keep(rows)

    monkeypatch.setattr(fragments, "keep", fail_at_first)
    assert server.post(watch.key, message(0))[0] == 503
    assert not Fragment.objects.exists()
    assert server.post(watch.key, message(0))[0] == 200
    assert Fragment.objects.count() == 1
