import pytest

from core import bulk
from core.models import Message
from tests.factories import at

pytestmark = pytest.mark.django_db


def message(number):
    return {"kind": "test", "topic": f"100% of {number}", "details": {"ids": [number]}, "sent": at(number % 24)}


def stored(row_id):
    return Message.objects.values("kind", "topic", "details", "sent").get(pk=row_id)


def test_rows_come_back_as_they_were_given_with_defaults_for_the_rest():
    ids = bulk.insert(Message, [message(number) for number in range(bulk.BATCH + 1)])
    assert [stored(ids[0]), stored(ids[-1])] == [message(0), message(bulk.BATCH)]
    assert Message.objects.due_now().filter(tries=0, error="", user=None).count() == len(ids)


def test_rows_that_exist_can_be_skipped():
    bulk.insert(Message, [message(1)])
    [new] = bulk.insert(Message, [message(1), message(2)], skip_existing=True)
    assert stored(new) == message(2)


def test_an_update_writes_only_the_fields_that_it_names():
    first, second = bulk.insert(Message, [message(1), message(2)])
    bulk.update(Message, [{"id": first, **message(3)}], ["details", "sent"])
    assert stored(first) == message(3) | {"topic": message(1)["topic"]}
    assert stored(second) == message(2)
