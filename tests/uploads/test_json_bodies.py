import codecs
import tracemalloc

import pytest

from tests.factories import at
from uploads import feeds
from uploads.api import bodies
from uploads.api.bodies import parse_json
from uploads.errors import Malformed, TooMuch


def nested(depth):
    return b'{"a":' + b"[" * (depth - 1) + b"1" + b"]" * (depth - 1) + b"}"


def test_a_body_is_parsed_without_a_copy():
    body = codecs.BOM_UTF8 + '{"note": "🧹"'.encode() + b" " * 10**6 + b"}"
    tracemalloc.start()
    try:
        assert parse_json(body) == {"note": "🧹"}
        _now, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < len(body) / 2


def test_keys_and_texts_are_counted_before_parsing(monkeypatch):
    monkeypatch.setattr(bodies, "SMALL_BODY", 0)
    monkeypatch.setattr(bodies, "MOST_VALUES", 3)
    assert parse_json(b'{"a": "b", "c": 1}') == {"a": "b", "c": 1}
    with pytest.raises(TooMuch):
        parse_json(b'{"a": "b", "c": "d"}')


def test_values_may_nest_as_deep_as_the_limit():
    assert parse_json(nested(254)[:-1] + b', "b": []}')["b"] == []


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (nested(255), "over 254 deep"),
        (nested(100_000), "over 254 deep"),
        ('{"a": "é"}'.encode("cp1252"), "UTF-8"),
        ("{}".encode("utf-16"), "UTF-8"),
        (b'{"a": NaN}', "not valid JSON"),
        (b'{"a": 1e999}', "not valid JSON"),
        (rb'{"a": "\ud800"}', "not valid JSON"),
        (b"", "not valid JSON"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_body_is_refused_by_cause(body, cause):
    with pytest.raises(Malformed, match=cause):
        parse_json(body)


def test_an_event_is_kept_though_its_place_is_too_large_for_a_float():
    body = b'{"kind": "sos", "time": "%s", "lat": %d, "lon": 1}' % (at(6).isoformat().encode(), 10**400)
    [event] = feeds.read_own_event(parse_json(body)).events
    assert (event.stated, event.place) == (at(6), None)
