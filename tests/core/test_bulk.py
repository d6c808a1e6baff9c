import gc
from contextlib import suppress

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


def test_rows_are_read_as_django_reads_them_and_a_deferred_field_when_it_is_asked_for():
    first, _second = bulk.insert(Message, [message(1), message(2)])
    [row] = bulk.read(Message.objects.filter(pk__in=bulk.among([first])), deferring=["topic"])
    assert row.get_deferred_fields() == {"topic"}
    assert {name: getattr(row, name) for name in message(1)} == message(1)
    row.save()
    assert Message.objects.count() == 2


def test_no_row_is_among_no_ids():
    bulk.insert(Message, [message(1)])
    assert Message.objects.filter(pk__in=bulk.among([])).count() == 0
    assert Message.objects.exclude(pk__in=bulk.among([])).count() == 1


def test_garbage_is_collected_again_after_the_outermost_block_even_if_it_fails():
    with suppress(KeyError), bulk.without_collecting_garbage():
        with bulk.without_collecting_garbage():
            pass
        assert not gc.isenabled()
        raise KeyError
    assert gc.isenabled()
