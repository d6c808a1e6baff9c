"""Without a roster, work over midnight is one shift, on the date that it began."""

from itertools import permutations

import pytest

from tests.factories import MONDAY, at, make_worker, record, work_off
from timelines import summaries
from timelines.models import Shift


def shifts(worker):
    return list(Shift.objects.filter(day__worker=worker).values_list("day__date", "start", "end"))


@pytest.mark.parametrize("order", list(permutations([23, 24.5, 25])))
def test_it_is_one_shift_in_whatever_order_its_samples_come(active_model, order):
    worker = make_worker()
    for hour in (*order, 33):
        record(worker.watch, at(hour), ("walk", 30))
        work_off()
    assert shifts(worker) == [(MONDAY, at(23), at(25, 0, 30)), (at(24).date(), at(33), at(33, 0, 30))]


def test_midnight_divides_wear_that_is_too_long_for_one_shift(active_model, monkeypatch):
    monkeypatch.setattr(summaries, "LONGEST_OVER_MIDNIGHT_S", 2 * 3600)
    worker = make_worker()
    for hour in (23, 24.5, 26):
        record(worker.watch, at(hour), ("walk", 30))
        work_off()
    assert shifts(worker) == [(MONDAY, at(23), at(23, 0, 30)), (at(24).date(), at(24.5), at(26, 0, 30))]
