"""A prepared query gives what the same queryset would, whichever call came first."""

from datetime import timedelta

import pytest

from core import prepared
from core.models import Message
from fleet.models import Assignment
from tests.factories import LONG_AGO, at, make_worker

pytestmark = pytest.mark.django_db


def assignments(staff_number, start, end):
    rows = Assignment.objects.filter(worker__staff_number__gte=staff_number).select_related("worker__site")
    return rows.during(start - timedelta(hours=1), end).order_by("pk")


def test_it_selects_the_same_rows_in_one_query(django_assert_num_queries):
    for number in ("1", "2", "3'; --"):
        make_worker(number)
    Assignment.objects.filter(worker__staff_number="2").update(end=at(6))
    select = prepared.select(assignments)
    sizes = []
    for arguments in [("1", at(6), at(9)), ("2", at(7), at(9)), ("2", at(6), None), ("1", LONG_AGO, LONG_AGO)]:
        expected = [(row.pk, row.end, row.worker.site.name) for row in assignments(*arguments)]
        with django_assert_num_queries(1):
            assert [(row.pk, row.end, row.worker.site.name) for row in select(*arguments)] == expected
        sizes.append(len(expected))
    assert sizes == [3, 1, 2, 0]


def test_a_subquery_takes_each_calls_values_and_runs_within_the_outer_query(django_assert_num_queries):
    for kind in ("first", "second", "%s"):
        Message.objects.create(kind=kind)
    ids_of = prepared.subquery(lambda kind: Message.objects.filter(kind=kind).values_list("pk", flat=True))
    with django_assert_num_queries(1):
        both = Message.objects.filter(pk__in=ids_of("second")) | Message.objects.filter(pk__in=ids_of("%s"))
        assert sorted(both.values_list("kind", flat=True)) == ["%s", "second"]


def test_a_subquery_can_stand_within_a_prepared_query():
    ids = [Message.objects.create(kind=kind).pk for kind in ("first", "second")]
    ids_of = prepared.subquery(lambda kind: Message.objects.filter(kind=kind).values_list("pk", flat=True))
    select = prepared.select(lambda kind: Message.objects.filter(pk__in=ids_of(kind)))
    assert [message.pk for kind in ("first", "second", "third") for message in select(kind)] == ids


def test_it_stores_each_value_as_its_column_needs():
    update = prepared.update(lambda kind, **fields: (Message.objects.filter(kind=kind), fields))
    for kind in ("first", "second"):
        Message.objects.create(kind=kind)
    for kind, details, sent in [("first", {"ids": [1]}, at(6)), ("second", {"ids": [2]}, at(7)), ("first", "%s", None)]:
        assert update(kind, details=details, sent=sent) == 1
        assert Message.objects.values_list("details", "sent").get(kind=kind) == (details, sent)
    assert update("third", details={}, sent=at(8)) == 0


def test_an_answer_is_remembered_only_within_the_block():
    count = prepared.remembered(lambda kind: Message.objects.filter(kind=kind).count())
    with prepared.remembering():
        assert count("first") == 0
        for kind in ("first", "second"):
            Message.objects.create(kind=kind)
        assert (count("first"), count("second")) == (0, 1)
    assert count("first") == 1
    Message.objects.create(kind="first")
    assert count("first") == 2
